//! What a commit, a branch or the working tree changed.

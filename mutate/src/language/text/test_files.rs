//! Tells test code by its path, in the conventions of common test runners.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

const FOLDERS: &[&str] = &[
    "{test,tests,Tests,*.Tests,__tests__,unittest,unittests}",
    "test{,_,-}{data,cases,scripts,files,fixtures,suite}",
    "__{snapshots,fixtures,mocks}__",
];

const FILES: &[&str] = &[
    "test.*",
    "tests.*",
    "conftest.py",
    "test[_-]*",
    "*[_-]{test,tests,unittest}.*",
    "*.{test,spec}.*",
    "*_spec.{rb,lua,cr}",
    "*_SUITE.erl",
    "*{Test,Tests,IT}.{java,kt,scala,groovy,cs,fs,swift,php,cpp,cc}",
    "*{Spec,Suite}.{kt,scala,groovy,hs}",
    "Test[A-Z]*.java",
    "*.{bats,t,snap,golden}",
];

/// The extensions of languages that programs are written in.
const CODE: &str = "rs go c h cc cpp cxx hh hpp hxx m mm zig d nim swift java kt scala groovy clj cljc cs fs py pyx rb pl pm \
                    php lua js mjs cjs jsx ts mts tsx dart erl hrl ex exs hs ml cr jl sh bash";

/// Whether the file at `path` is surely code, and not what a test reads or expects.
pub(crate) fn is_code_path(path: &Path) -> bool {
    path.extension().is_some_and(|extension| CODE.split(' ').any(|known| extension == known))
}

/// Whether the file at `path`, from the top of its project, holds tests or their helpers.
pub(crate) fn is_test_path(path: &Path) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        let folders = FOLDERS.iter().map(|folder| format!("**/{folder}/**"));
        let patterns = folders.chain(FILES.iter().map(|file| format!("**/{file}")));
        let globs =
            patterns.map(|pattern| GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build());
        globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).expect("the patterns are valid")
    });
    GLOBS.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_code_with_a_similar_name() {
        let tests = "store/test_vote.py vote_test.py conftest.py app/tests.py raft/log_test.go src/log.test.js \
                     log.spec.ts tests/util.c a/test/b/Node.java src/NodeTest.java spec/node_spec.rb log_unittest.cc raft/testscripts/elect test_data/a.json";
        let code = "store/vote.py latest.py contest/vote.go attest.c src/Latest.java testament.py spec/raft.tla \
                    test_bed/node.py src/Testament.java";
        for (paths, expected) in [(tests, true), (code, false)] {
            paths.split(' ').for_each(|path| assert_eq!(is_test_path(Path::new(path)), expected, "{path}"));
        }
    }
}

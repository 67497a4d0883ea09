//! Tells test code by its path, in the conventions of common test runners.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

const FOLDERS: &[&str] = &["test", "tests", "__tests__", "testdata", "unittest", "unittests", "Tests", "*.Tests"];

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
    "*.{bats,t}",
];

/// Whether the file at `path`, from the top of its project, holds tests or their helpers.
pub(crate) fn is_test_path(path: &Path) -> bool {
    static GLOBS: LazyLock<GlobSet> = LazyLock::new(|| {
        let folders = FOLDERS.iter().map(|folder| format!("**/{folder}/**"));
        let patterns = folders.chain(FILES.iter().map(|file| format!("**/{file}")));
        let globs = patterns.map(|pattern| GlobBuilder::new(&pattern).literal_separator(true).build());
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
                     log.spec.ts tests/util.c a/test/b/Node.java src/NodeTest.java spec/node_spec.rb log_unittest.cc";
        let code = "store/vote.py latest.py contest/vote.go attest.c src/Latest.java testament.py spec/raft.tla \
                    test_bed/node.py src/Testament.java";
        for (paths, expected) in [(tests, true), (code, false)] {
            paths.split(' ').for_each(|path| assert_eq!(is_test_path(Path::new(path)), expected, "{path}"));
        }
    }
}

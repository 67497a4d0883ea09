//! Projects that several of these tests start from.

use crate::support::Project;

impl Project {
    /// A mutant's verdict, with its cause or its property.
    pub fn outcome(&self, name: &str) -> String {
        let row = self.row(name);
        let words = ["verdict", "cause", "property"].into_iter().filter_map(|key| row[key].as_str());
        words.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn has_outcomes(&self, expected: &[(&str, &str)]) {
        let found: Vec<_> = expected.iter().map(|(name, _)| (*name, self.outcome(name))).collect();
        assert_eq!(found.iter().map(|(name, outcome)| (*name, &**outcome)).collect::<Vec<_>>(), expected);
    }

    pub fn reports(&self) -> [String; 2] {
        ["reports/matrix.json", "reports/matrix.md"].map(|file| self.read(file))
    }
}

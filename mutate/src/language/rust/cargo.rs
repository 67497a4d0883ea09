//! Reads and rewrites the words of a cargo command.

use std::path::Path;

/// The subcommands that report their work as `cargo build` does.
const BUILDS: [&str; 8] = ["build", "b", "test", "t", "bench", "rustc", "check", "zigbuild"];

/// A command that runs cargo, or `cross`, perhaps through another program.
#[derive(Clone, Debug)]
pub(super) struct CargoCommand {
    pub words: Vec<String>,
    /// Where the program is among the words, and where its subcommand.
    program: usize,
    subcommand: usize,
}

impl CargoCommand {
    pub fn parse(words: &[String]) -> Option<Self> {
        let program = words.iter().position(|word| Path::new(word).ends_with("cargo") || word == "cross")?;
        let is_value = |at: usize| matches!(&*words[at - 1], "--config" | "--color" | "-Z" | "-C");
        let subcommand = (program + 1..words.len()).find(|&at| !words[at].starts_with(['+', '-']) && !is_value(at))?;
        Some(Self { words: words.to_vec(), program, subcommand })
    }

    fn name(&self) -> &str {
        &self.words[self.subcommand]
    }

    pub fn is_build(&self) -> bool {
        BUILDS.contains(&self.name())
    }

    pub fn is_test(&self) -> bool {
        matches!(self.name(), "test" | "t" | "bench")
    }

    pub fn is_nextest(&self) -> bool {
        self.name() == "nextest" && self.words.get(self.subcommand + 1).is_some_and(|word| word == "run" || word == "r")
    }

    /// Whether cargo is the first word, so that the command does nothing but run it.
    pub fn is_bare(&self) -> bool {
        self.program == 0
    }

    /// Whether it runs tests, and would do so through a runner that we name in the environment.
    pub fn takes_runner(&self) -> bool {
        let has_own = self.words.windows(2).any(|pair| pair.join(" ").contains("--config"));
        (self.is_test() || self.is_nextest()) && self.words[self.program] != "cross" && !has_own
    }

    /// The values of an option.
    pub fn values(&self, name: &str) -> Vec<String> {
        let mut command = self.clone();
        std::iter::from_fn(|| command.take_option(name, |_| true)).collect()
    }

    /// The same command, with its work in our copy, its errors on standard error and all else as JSON messages.
    pub fn reporting(mut self) -> Self {
        // Two builds in one target folder could run each other's code.
        self.take_option("--target-dir", |folder| Path::new(folder).is_absolute());
        if self.name() != "nextest" {
            self.take_option("--message-format", |_| true);
            self.words.insert(self.subcommand + 1, "--message-format=json-render-diagnostics".into());
        }
        self
    }

    /// The same command, with or without `--no-run` if it is one that runs tests.
    pub fn running_tests(mut self, runs: bool) -> Self {
        self.words.retain(|word| word != "--no-run");
        if !runs && (self.is_test() || self.is_nextest()) {
            self.words.insert(self.subcommand + 1 + usize::from(self.is_nextest()), "--no-run".into());
        }
        self
    }

    /// The build that this command does before it runs something. Apart, it tells a compile error from a failure.
    pub fn implied_build(&self) -> Option<Self> {
        let words = self.words.iter().take_while(|word| *word != "--").filter(|word| !word.contains("{seed}"));
        let mut build = Self::parse(&words.cloned().collect::<Vec<_>>())?;
        match build.name() {
            "run" | "r" => build.words[build.subcommand] = "build".into(),
            _ if (build.is_test() || build.is_nextest()) && !build.words.iter().any(|word| word == "--doc") => {}
            _ => return None,
        }
        Some(build)
    }

    /// Removes an option whose value is `unwanted`, and returns the value.
    fn take_option(&mut self, name: &str, unwanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut own = self.words.iter().enumerate().skip(self.subcommand).take_while(|(_, word)| *word != "--");
        let (place, value) = own.find_map(|(at, word)| match word.strip_prefix(name)? {
            "" => Some((at..at + 2, self.words.get(at + 1)?.clone())),
            rest => Some((at..at + 1, rest.strip_prefix('=')?.to_owned())),
        })?;
        unwanted(&value).then(|| self.words.drain(place)).map(|_| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cargo_run_implies_its_build() {
        let implied = |run| {
            let build = CargoCommand::parse(&shlex::split(run).unwrap())?.implied_build()?;
            Some(build.running_tests(false).words.join(" "))
        };
        assert_eq!(implied("cargo +beta run -r -- {seed}").as_deref(), Some("cargo +beta build -r"));
        assert_eq!(implied("cargo test --test sim case_{seed}").as_deref(), Some("cargo test --no-run --test sim"));
        assert_eq!(implied("nice cargo nextest run").as_deref(), Some("nice cargo nextest run --no-run"));
        assert_eq!(implied("cargo test --doc"), None);
        assert_eq!(implied("make test"), None);
    }
}

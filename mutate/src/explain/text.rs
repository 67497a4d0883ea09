//! An explanation in words.

use std::fmt;

use super::advice::{Advice, Part};
use super::contrast::{Sign, Standout};
use super::explanation::{Departure, Enclosing, Example, Explanation, Failed, Fall, Layer, Runs};
use crate::format::{counted, number, one_line, visible};

/// So many tests or seeds are named. The JSON has all.
const NAMED: usize = 8;

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
        let seeds = match self.seed {
            _ if !self.is_seeded || self.runs == 0 => String::new(),
            Some(seed) => format!(" on seed {seed}"),
            None => format!(" on {}", counted(self.runs, "seed")),
        };
        writeln!(f, "{}: {}{cause}{seeds}", one_line(&self.name), self.verdict)?;
        self.write_harnesses(f)?;
        if let Some(reason) = &self.accept {
            writeln!(f, "Accepted: {}", one_line(reason))?;
        }
        for text in [&self.diff].into_iter().chain(&self.detail).filter(|text| !text.is_empty()) {
            writeln!(f, "\n{}", indented(text))?;
        }
        for Failed { name, crash, message, repeat } in &self.failures {
            let name = name.as_deref().map_or("The harness".into(), one_line);
            let how = crash.map_or("failed".to_owned(), |cause| format!("crashed ({cause})"));
            writeln!(f, "\n{name} {how}:\n{}\n  Repeat it: {}", indented(message), one_line(repeat))?;
        }
        let Some(advice) = &self.strengthen else { return Ok(()) };
        self.write_reach(f)?;
        self.write_difference(f)?;
        self.write_effect(f)?;
        self.write_search(f)?;
        if let Some(property) = &self.missing_property {
            writeln!(f, "\nIt expects `{}`, which is not among the harness's properties.", one_line(property))?;
        }
        writeln!(f, "\n{advice}")
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lead = match self.part {
            Part::Workload => "Strengthen the workload.",
            Part::Faults => "Strengthen the faults.",
            Part::Checks => "Strengthen the checks.",
            Part::Budget => "Raise the budget.",
            Part::Unknown => "What to strengthen is not known.",
        };
        write!(f, "{lead} {}", one_line(&self.reason))
    }
}

impl fmt::Display for Standout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sign: Sign::Count(name) | Sign::Event(name), is_more, baseline, mutant, runs, of, is_by_seed } =
            self;
        let (share, [baseline_times, mutant_times]) =
            (format!("{runs} of {}", counted(*of, "run")), [baseline, mutant].map(|it| counted(*it, "time")));
        write!(f, "`{}`: ", one_line(name))?;
        match (is_more, baseline, mutant) {
            _ if *is_by_seed => write!(f, "in {share} whose seeds never lead the baseline to it"),
            (true, 0, _) => write!(f, "in {share}, and in none of the baseline's"),
            (true, ..) => {
                write!(f, "up to {mutant_times}; in {share} more than the baseline's most, which is {baseline}")
            }
            (false, 1, _) => write!(f, "missing from {share}, and from none of the baseline's"),
            (false, ..) => {
                write!(f, "down to {mutant}; in {share} less than the baseline's least, which is {baseline_times}")
            }
        }
    }
}

impl Explanation {
    fn write_harnesses(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Layer { name, verdict, cause, seconds } in &self.harnesses {
            let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
            let cost = seconds.map(|seconds| format!(", in about {seconds:.2} s of runs")).unwrap_or_default();
            writeln!(f, "  {}: {verdict}{cause}{cost}", one_line(name))?;
        }
        match (&self.cheapest, &self.harness) {
            (Some(name), _) => writeln!(f, "The cheapest harness that kills it is `{}`.", one_line(name)),
            (None, Some(name)) => writeln!(f, "The rest is about `{}`, which gets furthest with it.", one_line(name)),
            (None, None) => Ok(()),
        }
    }

    fn write_reach(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reached {
            None => writeln!(f, "\nThe site can have no probe, so it is not known what reaches it.")?,
            Some(Runs { times: 0, .. }) => writeln!(f, "\nThe site was never reached.")?,
            Some(runs) => writeln!(f, "\nThe site was reached {}", self.places(runs))?,
        }
        if let Some(Enclosing { file, line, runs }) = &self.enclosing {
            writeln!(
                f,
                "The nearest code around it that ran is at {}:{line}. It ran {}",
                one_line(file),
                self.places(runs)
            )?;
        }
        Ok(())
    }

    fn write_difference(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause =
            |clause: &Option<String>| clause.as_deref().map(|it| format!(": {}", one_line(it))).unwrap_or_default();
        match &self.condition_differed {
            None => return Ok(()),
            Some(Runs { times: 0, .. }) => {
                writeln!(f, "The old and the new code never differed{}.", clause(&self.never))?
            }
            Some(runs) => {
                writeln!(f, "The old and the new code differed {}", self.places(runs))?;
                self.differs_when.iter().try_for_each(|when| writeln!(f, "That is when {}.", one_line(when)))?;
            }
        }
        let Some(Example { old, new }) = &self.example else { return Ok(()) };
        writeln!(f, "For example: `{}`, and `{}`.", one_line(old), one_line(new))
    }

    fn write_search(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(seeds) = self.searched.map(|seeds| counted(seeds, "seed")) else { return Ok(()) };
        let Some(Fall { seed, property, kills, budget }) = &self.falls else {
            return writeln!(f, "\nThe search went on to {seeds}, and found no kill.");
        };
        let (kills, property) = (counted(*kills, "kill"), one_line(property.as_deref().unwrap_or("a violation")));
        writeln!(f, "\nThe search went on to {seeds}, and found {kills}, first by {property} on seed {seed}.")?;
        writeln!(f, "At that rate, a budget of {} kills it with odds of 99%.", number(*budget))
    }

    fn write_effect(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.changed_runs {
            None => {}
            Some(0) => writeln!(f, "Every run had the baseline's digest.")?,
            Some(changed) => writeln!(
                f,
                "{} of {} had another digest than the baseline's.",
                number(changed),
                counted(self.runs, "run")
            )?,
        }
        if !self.stands_out.is_empty() {
            writeln!(f, "\nWhat its runs do that the baseline's do not:")?;
        }
        self.stands_out.iter().try_for_each(|standout| writeln!(f, "  {standout}"))?;
        if let Some(seed) = self.same_trace {
            writeln!(
                f,
                "\nOn seed {seed} the digests differ, and the traces do not: they leave out what has changed."
            )?;
        }
        let Some(Departure { seed, event, before, baseline, mutant }) = &self.departure else { return Ok(()) };
        writeln!(
            f,
            "\nOn seed {seed}, the mutant's run departs from the baseline's at event {}:",
            number(*event as u64)
        )?;
        let last =
            [("baseline", baseline), ("mutant", mutant)].map(|(who, it)| (who, it.as_deref().unwrap_or("(the end)")));
        let mut events = before.iter().map(|event| ("both", event.as_str())).chain(last);
        events.try_for_each(|(who, event)| writeln!(f, "  {who:>8}  {}", one_line(event)))
    }

    /// The end of a sentence that says how often some code ran, and where.
    fn places(&self, Runs { times, seeds, tests }: &Runs) -> String {
        let more = |count: usize| if count > NAMED { ", ..." } else { "" };
        let mut text = counted(*times, "time");
        if self.is_seeded && !seeds.is_empty() {
            let named: Vec<_> = seeds.iter().take(NAMED).map(u64::to_string).collect();
            text +=
                &format!(", on {} ({}{})", counted(seeds.len() as u64, "seed"), named.join(", "), more(seeds.len()));
        }
        if tests.is_empty() {
            return text + ".";
        }
        let named =
            tests.iter().take(NAMED).map(|test| format!("\n  {:>9}  {}", number(test.times), one_line(&test.name)));
        let rest = if tests.len() > NAMED {
            format!("\n  {:>9}  and {} more", "", tests.len() - NAMED)
        } else {
            String::new()
        };
        format!("{text}, in {}:{}{rest}", counted(tests.len() as u64, "test"), String::from_iter(named))
    }
}

fn indented(text: &str) -> String {
    visible(text).lines().map(|line| format!("    {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

//! What the baseline saw at and around a survivor's sites.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::explanation::{Enclosing, Example, Explanation, Runs, TestRuns};
use crate::engine::{Setup, Task};
use crate::verdict::Reach;
use crate::weave::{Hits, Id, Landmark, LandmarkKind};

const EXAMPLE_WIDTH: usize = 100;

/// Adds to `explanation` whether the sites of `task` were reached, and made a difference. The landmarks have left what
/// they saw of values in the folder `examples`.
pub(super) fn read(setup: &Setup, examples: &Path, task: &Task, explanation: &mut Explanation) {
    let landmarks = setup.landmarks.get(&task.id).map_or(&[][..], Vec::as_slice);
    let sites = landmarks.iter().filter(|it| matches!(it.kind, LandmarkKind::Reaches));
    let (sites, coarse): (Vec<_>, _) = (sites.map(|landmark| landmark.probe).collect(), runs(setup, &[task.id]));
    // Its code may have run where no probe of the baseline's could report.
    if coarse.times == 0 && task.tally.reach != Reach::Never {
        return;
    }
    let reached = if sites.is_empty() { coarse } else { runs(setup, &sites) };
    if reached.times == 0 {
        let enclosing =
            |it: &Landmark| Enclosing { file: it.file.to_string(), line: it.line, runs: runs(setup, &[it.probe]) };
        let around = landmarks.iter().filter(|it| matches!(it.kind, LandmarkKind::Encloses));
        explanation.enclosing = around.map(enclosing).find(|it| it.runs.times > 0);
    } else {
        read_difference(setup, examples, task, landmarks, explanation);
    }
    explanation.reached = Some(reached);
}

fn read_difference(setup: &Setup, examples: &Path, task: &Task, landmarks: &[Landmark], explanation: &mut Explanation) {
    let (mut probes, mut when, mut never, mut sites) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for Landmark { probe, kind, .. } in landmarks {
        match kind {
            LandmarkKind::Differs(contrast) => {
                probes.push(*probe);
                when.push(contrast.when.as_str());
                never.push(contrast.never.as_str());
            }
            LandmarkKind::Reaches => sites += 1,
            LandmarkKind::Encloses => {}
        }
    }
    let differed = runs(setup, &probes);
    let is_seen_whole = !probes.is_empty()
        && probes.len() == sites
        && probes.iter().all(|probe| !examples.join(format!("{probe}.unknown")).exists());
    // The probe that selects trials is silent only where there is no difference.
    let is_selected = !task.facts.is_woven || runs(setup, &[task.id.difference()]).times > 0;
    if differed.times == 0 && !is_seen_whole && is_selected {
        return;
    }
    explanation.condition_differed = Some(differed);
    explanation.differs_when = (!when.is_empty()).then(|| when.join(", or "));
    explanation.never = (!never.is_empty()).then(|| never.join(", and "));
    let example = |probe: &Id| {
        let bytes = fs::read(examples.join(format!("{probe}.example"))).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        // Rust's probes keep only the start of each value.
        let (old, new) = text.split_once('\n').filter(|(old, new)| old != new)?;
        Some(near_difference(old, new))
    };
    explanation.example = probes.iter().find_map(example);
}

/// The part of two long values in which they first differ.
fn near_difference(old: &str, new: &str) -> Example {
    let start =
        old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count().saturating_sub(EXAMPLE_WIDTH / 2);
    let part = |value: &str| {
        let mark = |is_cut| if is_cut { "..." } else { "" };
        let shown: String = value.chars().skip(start).take(EXAMPLE_WIDTH).collect();
        [mark(start > 0), &shown, mark(value.chars().count() > start + EXAMPLE_WIDTH)].concat()
    };
    Example { old: part(old), new: part(new) }
}

/// Where in the baseline any of `probes` fired.
fn runs(Setup { baseline, shared, .. }: &Setup, probes: &[Id]) -> Runs {
    let times = |hits: &Hits| probes.iter().filter_map(|probe| hits.get(probe)).sum::<u64>();
    let (mut runs, mut counted, mut is_shared) = (Runs::default(), HashSet::new(), false);
    for (&seed, all) in &baseline.hits {
        for hits in all.iter().filter(|hits| times(hits) > 0) {
            if counted.insert(Arc::as_ptr(hits)) {
                runs.times += times(hits);
            } else {
                is_shared = true;
            }
            runs.seeds.push(seed);
        }
    }
    // The seeds of one worker share its counters, which do not tell which of them it was.
    if is_shared {
        runs.seeds.clear();
    }
    for (at, (program, started)) in baseline.programs.iter().zip(&shared.programs).enumerate() {
        let whole = baseline.hits.values().map(|all| times(&all[at])).sum();
        runs.tests.extend(started.test.clone().map(|name| TestRuns { name, times: whole }));
        runs.tests.extend(program.tests.iter().map(|it| TestRuns { name: it.name.clone(), times: times(&it.hits) }));
    }
    runs.seeds.sort_unstable();
    runs.seeds.dedup();
    runs.tests.retain(|test| test.times > 0);
    runs.tests.sort_by_key(|test| std::cmp::Reverse(test.times));
    runs
}

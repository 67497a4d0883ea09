//! Makes the build that many mutants share, leaving out those that keep it from building.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::build::{Attempt, Build, Builder};
use super::plan::Plan;
use crate::error::{Concerning, Result};
use crate::files;
use crate::format::counted;
use crate::language::CompileError;
use crate::weave::{Complaint, Id, Layout, Mode, Reason, Setbacks, Weave, Weaver};

/// The build that many mutants share.
pub(crate) struct Shared {
    /// As far as it could be followed.
    pub plan: Plan,
    pub build: Build,
    /// The errors of each mutant that was left out because its own code does not compile.
    pub unbuildable: BTreeMap<Id, String>,
    /// Why the compiler kept others from being woven.
    pub reasons: BTreeMap<Id, Reason>,
}

impl Builder<'_> {
    /// Builds as much of `plan` as builds. A build that fails ends before any code is generated, so it is only a check.
    pub fn shared(&mut self, plan: Plan, weaver: Option<&Weaver>) -> Result<Shared> {
        let mut layout = Layout {
            modes: plan.modes.clone(),
            has_landmarks: plan.has_landmarks,
            has_comparisons: plan.has_comparisons,
            setbacks: self.known_setbacks(),
            ..Layout::default()
        };
        self.project.progress.stage(match layout.with(Mode::Woven).len() as u64 {
            0 => "Building the baseline".to_owned(),
            count => format!("Building {} in one", counted(count, "mutant")),
        });
        let build = loop {
            let Some(weaver) = weaver.filter(|_| !layout.is_plain()) else { break self.unmutated()? };
            let weave = weaver.weave(&layout);
            match self.woven(&weave)? {
                Ok(_) if !layout.unnumbered.is_empty() => layout.unnumbered.clear(),
                Ok(build) => break Build { weave, ..build },
                Err(failure) => self.retreat(weaver, &mut layout, &weave, &failure.errors)?,
            }
        };
        self.keep_setbacks(&layout.setbacks)?;
        let Layout { modes, has_landmarks, has_comparisons, unbuildable, reasons, .. } = layout;
        Ok(Shared { plan: Plan { modes, has_landmarks, has_comparisons }, build, unbuildable, reasons })
    }

    /// Changes `layout`, whose `weave` did not build.
    fn retreat(&mut self, weaver: &Weaver, layout: &mut Layout, weave: &Weave, errors: &[CompileError]) -> Result<()> {
        let complaints: Vec<_> = errors.iter().filter_map(complaint).collect();
        let before = layout.clone();
        weaver.retreat(layout, weave, &complaints);
        if *layout != (Layout { unnumbered: Default::default(), ..before }) {
            Ok(())
        } else if layout.has_landmarks || layout.has_comparisons {
            (layout.has_landmarks, layout.has_comparisons) = (false, false);
            Ok(())
        } else {
            self.drop_culprits(weaver, layout)
        }
    }

    /// Finds by halving what keeps `layout` from building, when the errors name nothing.
    fn drop_culprits(&mut self, weaver: &Weaver, layout: &mut Layout) -> Result<()> {
        let woven = layout.with(Mode::Woven);
        let mut builds = |ids: &[Id]| -> Result<bool> {
            let mut some = layout.clone();
            some.lower(woven.iter().filter(|id| !ids.contains(id)), Mode::Probed, Reason::DoesNotBuildWoven);
            Ok(self.woven(&weaver.weave(&some))?.is_ok())
        };
        if woven.is_empty() || !builds(&[])? {
            layout.lower(&Vec::from_iter(layout.modes.keys().copied()), Mode::Plain, Reason::DoesNotBuildWoven);
            return Ok(());
        }
        let (mut culprits, mut suspects) = (Vec::new(), vec![woven.clone()]);
        while let Some(mut ids) = suspects.pop() {
            let second = ids.split_off(ids.len() / 2);
            let count = suspects.len();
            for half in [&ids, &second] {
                if !ids.is_empty() && !builds(half)? {
                    suspects.push(half.clone());
                }
            }
            // Either it is one mutant, or they fail only together.
            if suspects.len() == count {
                culprits.extend(second);
            }
        }
        layout.lower(&culprits, Mode::Probed, Reason::DoesNotBuildWoven);
        Ok(())
    }

    /// Nothing that the compiler evaluates is woven, so there is no limit.
    fn woven(&mut self, weave: &Weave) -> Result<Attempt> {
        let folders = self.worktree.folders();
        for (name, file) in entries(&folders.build_probes()) {
            if !weave.files.values().any(|woven| name.starts_with(&woven.name)) {
                files::remove(&file)?;
            }
        }
        files::empty(&folders.loaded())?;
        let attempt =
            self.build(&weave.files.iter().map(|(path, file)| (path.clone(), file.text.clone())).collect(), None)?;
        for (name, mark) in entries(&folders.loaded()) {
            files::remove(&mark)?;
            files::make_folder(&folders.loaded_by_build(&name))?;
        }
        Ok(attempt)
    }

    /// With these, a warm copy gets the same text as before, and so stays warm.
    fn known_setbacks(&self) -> Setbacks {
        let text = fs::read(self.worktree.folders().setbacks()).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    fn keep_setbacks(&self, setbacks: &Setbacks) -> Result<()> {
        let file = self.worktree.folders().setbacks();
        files::write_atomically(&file, &serde_json::to_string(setbacks).cannot("write", &file)?)
    }
}

fn complaint(error: &CompileError) -> Option<Complaint<'_>> {
    let place = error.locations.first()?;
    Some(Complaint { text: &error.text, file: &place.file, line: place.line })
}

fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path())).collect()
}

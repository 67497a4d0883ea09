//! Joining shards, and telling whole results from partial ones.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::results::Results;
use super::shard::Shard;
use super::table::Matrix;
use crate::error::{Error, Result};
use crate::format::one_line;

/// How many missing things an error names.
const NAMED: usize = 5;

impl Results {
    /// Joins every shard of one run, each with the folder it came from, into what an unsharded run gives.
    pub fn merge(mut shards: Vec<(PathBuf, Self)>) -> Result<Self> {
        shards.sort_by_key(|(_, results)| results.shard().index());
        require_one_run(&shards)?;
        let (_, mut whole) = shards.remove(0);
        let mut shares = vec![std::mem::take(&mut whole.matrix.mutants).into_iter()];
        for (_, shard) in shards {
            whole.matrix.add_baselines(&shard.matrix);
            whole.fingerprint.untracked.extend(shard.fingerprint.untracked);
            whole.evidence.extend(shard.evidence);
            whole.files.extend(shard.files);
            whole.crashes.extend(shard.crashes);
            shares.push(shard.matrix.mutants.into_iter());
        }
        // The mutants went to the shards in turn, and come back in turn.
        let count = shares.len();
        let rows = (0..whole.fingerprint.catalogue.len()).filter_map(|turn| shares[turn % count].next()).collect();
        whole.matrix.mutants = rows;
        whole.matrix.discover_properties();
        whole.fingerprint.shard = None;
        Ok(whole)
    }

    /// Refuses results, read from `path`, that do not cover every declared mutant.
    pub fn require_complete(&self, path: &Path) -> Result<()> {
        match self.shard() {
            Shard::WHOLE => self.require_own_share(path),
            shard => Err(Error::usage(format_args!(
                "the results in {} are partial: they are shard {shard}\nhelp: join all shards with `mutate merge`",
                path.display()
            ))),
        }
    }

    /// Refuses a matrix that is not the one its fingerprint describes.
    fn require_own_share(&self, path: &Path) -> Result<()> {
        let (matrix, fingerprint) = (&self.matrix, &self.fingerprint);
        let expected: Vec<_> = self.shard().select(&fingerprint.catalogue).collect();
        let present: BTreeSet<_> = matrix.mutants.iter().map(|row| &row.name).collect();
        let missing = expected.iter().filter(|name| !present.contains(*name));
        if let Some(missing) = some_of(missing.map(|name| format!("`{}`", one_line(name)))) {
            return Err(Error::usage(format_args!(
                "the results in {} are partial: they lack {missing}\nhelp: run again without names or tags",
                path.display()
            )));
        }
        let same_seeds =
            (matrix.budget, matrix.first_seed) == (fingerprint.search.budget, fingerprint.search.first_seed);
        if !same_seeds || !matrix.mutants.iter().map(|row| &row.name).eq(expected) {
            return Err(Error::usage(format_args!("the matrix in {} does not match its fingerprint", path.display())));
        }
        Ok(())
    }

    fn shard(&self) -> Shard {
        self.fingerprint.shard.unwrap_or(Shard::WHOLE)
    }
}

impl Matrix {
    /// Adds what another shard knows of the unmutated code.
    fn add_baselines(&mut self, other: &Self) {
        // Shards of a harness that does not repeat have each their own controls.
        if other.is_sampled() {
            self.baseline.add(other.baseline.clone());
        }
        // A shard runs a harness only if one of its mutants gets that far.
        for layer in &other.harnesses {
            match self.harnesses.iter_mut().find(|own| own.name == layer.name) {
                Some(own) => own.add_baselines(layer),
                None => self.add_layer(layer.clone()),
            }
        }
    }

    /// Whether the unmutated code did the same in each harness that repeats, and that both ran.
    fn has_baselines_like(&self, other: &Self) -> bool {
        let is_alike = |(own, other): (&Self, &Self)| {
            own.is_sampled()
                || own.baseline == other.baseline && own.declared_properties() == other.declared_properties()
        };
        self.layers().iter().zip(other.layers()).all(is_alike)
    }
}

/// Refuses anything but each shard of one run, once. `shards` are sorted by index.
fn require_one_run(shards: &[(PathBuf, Results)]) -> Result<()> {
    let (first_path, first) = shards.first().ok_or_else(|| Error::usage("there are no shards to merge"))?;
    let count = first.shard().count();
    for (path, shard) in shards {
        let mismatch = |how: String| {
            Error::usage(format_args!("{} does not match {}: {how}", path.display(), first_path.display()))
        };
        if let Some(what) = first.fingerprint.mismatch(&shard.fingerprint) {
            return Err(mismatch(format!("it was made from {what}")));
        }
        if shard.shard().count() != count {
            return Err(mismatch(format!("it is shard {}, and not one of {count}", shard.shard())));
        }
        if !first.matrix.has_baselines_like(&shard.matrix) {
            return Err(mismatch("its baseline behaved differently, so the harness is not deterministic".to_owned()));
        }
        shard.require_own_share(path)?;
    }
    if let Some([(one, shard), (other, _)]) = shards.array_windows().find(|[a, b]| a.1.shard() == b.1.shard()) {
        let (shard, one, other) = (shard.shard(), one.display(), other.display());
        return Err(Error::usage(format_args!("shard {shard} is repeated: it is in {one} and in {other}")));
    }
    let given: BTreeSet<_> = shards.iter().map(|(_, shard)| shard.shard().index()).collect();
    match some_of((0..count).filter(|index| !given.contains(index)).map(|index| format!("{index}/{count}"))) {
        Some(missing) => Err(Error::usage(format_args!("the results are partial: missing shard {missing}"))),
        None => Ok(()),
    }
}

/// The first few of `items` as a list, if there are any.
fn some_of(mut items: impl Iterator<Item = String>) -> Option<String> {
    let named: Vec<_> = items.by_ref().take(NAMED).collect();
    let rest = if items.next().is_some() { " and more" } else { "" };
    (!named.is_empty()).then(|| named.join(", ") + rest)
}

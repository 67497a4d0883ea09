//! Joins the results of several harnesses.

use std::collections::HashMap;

use super::results::Results;
use super::row::{Cause, Row, Verdict};
use super::table::Matrix;

impl Results {
    /// `layers` are in the order of their harnesses, each with its name. The first has a row for every mutant.
    pub fn stack(layers: Vec<(String, Self)>) -> Self {
        let mut whole = layers[0].1.clone();
        let places: HashMap<_, _> = whole.matrix.mutants.iter().map(|row| row.name.clone()).zip(0..).collect();
        for (name, Self { mut matrix, mut evidence, mut crashes, fingerprint, .. }) in layers {
            for row in std::mem::take(&mut matrix.mutants) {
                let joined: &mut Row = &mut whole.matrix.mutants[places[&row.name]];
                let mut harnesses = std::mem::take(&mut joined.harnesses);
                if harnesses.is_empty() || row.weight() > joined.weight() {
                    whole.evidence.extend(evidence.remove_entry(&row.name));
                    whole.crashes.extend(crashes.remove_entry(&row.name));
                    *joined = Row { harness: name.clone(), ..row.clone() };
                }
                let bare = Row { budget: row.budget, ..Row::default() };
                harnesses.insert(name.clone(), row.declared_as(&bare));
                joined.harnesses = harnesses;
            }
            whole.fingerprint.untracked.extend(fingerprint.untracked);
            whole.matrix.add_layer(Matrix { name, ..matrix });
        }
        whole.matrix.discover_properties();
        whole
    }
}

impl Matrix {
    /// Gives each row the verdict that the `chosen` harnesses alone have on it. One that they never ran survives them.
    pub fn keep_layers(&mut self, chosen: impl Fn(&str) -> bool) {
        for row in self.mutants.iter_mut().filter(|row| !row.harnesses.is_empty()) {
            row.harnesses.retain(|name, _| chosen(name));
            let unrun = Row { verdict: Verdict::Survived, ..Row::default() };
            let (harness, deciding) =
                row.harnesses.clone().into_iter().max_by_key(|(_, row)| row.weight()).unwrap_or((String::new(), unrun));
            *row =
                Row { harness, harnesses: row.harnesses.clone(), budget: deciding.budget, ..deciding.declared_as(row) };
        }
    }

    pub(super) fn add_layer(&mut self, mut layer: Self) {
        layer.properties.retain(|property| !property.discovered);
        for property in &layer.properties {
            if self.declared_properties().iter().all(|known| known.name != property.name) {
                self.properties.push(property.clone());
            }
        }
        self.is_seedless &= layer.is_seedless;
        self.harnesses.push(layer);
    }
}

impl Row {
    /// Whether a mutant with this verdict in one harness goes on to the next.
    pub fn goes_on(&self) -> bool {
        match self.verdict {
            Verdict::Killed => false,
            Verdict::Invalid => self.cause == Some(Cause::Unread),
            Verdict::Crashed | Verdict::Survived => true,
        }
    }

    /// How much the verdict of one harness says of a mutant. The first that says most stands for all.
    pub fn weight(&self) -> impl Ord + use<> {
        let rank = match (self.verdict, self.cause) {
            // The harness has nothing to do with the mutated file.
            (Verdict::Invalid, Some(Cause::Unread)) => 0,
            (Verdict::Survived, Some(Cause::Unreached)) => 1,
            (Verdict::Survived, Some(Cause::NoEffect)) => 2,
            (Verdict::Survived, None) => 3,
            (Verdict::Survived, Some(Cause::Reached)) => 4,
            (Verdict::Survived, Some(Cause::Unnoticed)) => 5,
            (Verdict::Survived, _) => 6,
            (Verdict::Invalid, _) => 7,
            (Verdict::Crashed, _) => 8,
            (Verdict::Killed, _) => 9,
        };
        (rank, if self.verdict == Verdict::Survived { self.runs } else { 0 })
    }
}

//! What noraft asks to have saved, and the node that comes back from it.

use std::collections::BTreeMap;

use harness::NodeSet;
use harness::plain::Request;
use noraft::{ClusterConfig, Log, LogEntries, LogEntry, LogPosition, Node, NodeId, Term};
use serde::{Deserialize, Serialize};

/// The commands, by the position that noraft gave them.
pub type Commands = BTreeMap<LogPosition, Request>;

#[derive(Serialize, Deserialize)]
pub enum Saved {
    Term(u64),
    Vote(Option<u64>),
    /// These take the place of all entries after the first so many.
    Entries(usize, Vec<SavedEntry>),
}

#[derive(Serialize, Deserialize)]
pub enum SavedEntry {
    Term(u64),
    Command(Request),
}

impl Saved {
    pub fn entries(entries: &LogEntries, commands: &Commands) -> Self {
        let save = |(position, entry)| match entry {
            LogEntry::Term(term) => SavedEntry::Term(term.get()),
            _ => SavedEntry::Command(commands[&position].clone()),
        };
        Self::Entries(entries.prev_position().index.get() as usize, entries.iter_with_positions().map(save).collect())
    }
}

pub fn restart(id: NodeId, founders: NodeSet, records: impl Iterator<Item = Saved>) -> (Node, Commands) {
    let (mut term, mut vote, mut saved) = (0, None, Vec::new());
    for record in records {
        match record {
            Saved::Term(newer) => term = newer,
            Saved::Vote(newer) => vote = newer,
            Saved::Entries(kept, entries) => {
                saved.truncate(kept);
                saved.extend(entries);
            }
        }
    }
    let (mut entries, mut commands) = (LogEntries::new(LogPosition::ZERO), Commands::new());
    for entry in saved {
        match entry {
            SavedEntry::Term(term) => entries.push(LogEntry::Term(Term::new(term))),
            SavedEntry::Command(request) => {
                entries.push(LogEntry::Command);
                commands.insert(entries.last_position(), request);
            }
        }
    }
    let mut config = ClusterConfig::new();
    config.voters.extend(founders.iter().map(|node| NodeId::new(node.0.into())));
    (Node::restart(id, Term::new(term), vote.map(NodeId::new), Log::new(config, entries)), commands)
}

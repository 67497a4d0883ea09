//! openraft's log and vote, in a journal.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;

use harness_tokio::AsyncJournal;
use openraft::storage::{IOFlushed, RaftLogStorage};
use openraft::{LogIdOptionExt, LogState, RaftLogReader};
use serde::{Deserialize, Serialize};

use crate::OpenRaft;
use crate::types::{Entry, LogId, Shared, Types, Vote};

#[derive(Serialize, Deserialize)]
pub enum Record {
    Vote(Vote),
    Append(Entry),
    TruncateAfter(Option<LogId>),
    Purge(LogId),
    Commit(Option<LogId>),
}

/// What the records add up to, whether or not they are durable.
#[derive(Default)]
pub struct Log {
    pub vote: Option<Vote>,
    pub purged: Option<LogId>,
    pub entries: BTreeMap<u64, Entry>,
    pub committed: Option<LogId>,
    /// Whether openraft's core waits for a sync. It does nothing else meanwhile.
    pub holds_up_core: bool,
}

impl Log {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Vote(vote) => self.vote = Some(vote),
            Record::Append(entry) => {
                self.entries.insert(entry.log_id.index, entry);
            }
            Record::TruncateAfter(last) => {
                self.entries.split_off(&last.next_index());
            }
            Record::Purge(last) => {
                self.entries = self.entries.split_off(&(last.index + 1));
                self.purged = Some(last);
            }
            Record::Commit(last) => self.committed = last,
        }
    }

    pub fn last(&self) -> Option<LogId> {
        self.entries.values().next_back().map(|entry| entry.log_id).or(self.purged)
    }
}

impl RaftLogReader<Types> for Shared<Log> {
    async fn try_get_log_entries<R: RangeBounds<u64> + Clone + Debug + Send>(
        &mut self,
        range: R,
    ) -> io::Result<Vec<Entry>> {
        Ok(self.lock().entries.range(range).map(|(_, entry)| entry.clone()).collect())
    }

    async fn read_vote(&mut self) -> io::Result<Option<Vote>> {
        Ok(self.lock().vote)
    }
}

pub struct LogStore {
    pub log: Shared<Log>,
    pub journal: AsyncJournal<OpenRaft>,
    pub saves_commit: bool,
}

impl LogStore {
    fn write(&mut self, record: Record) {
        self.journal.append(&record);
        self.log.lock().apply(record);
    }

    async fn save(&mut self, record: Record) -> io::Result<()> {
        self.write(record);
        self.log.lock().holds_up_core = true;
        self.journal.sync().await;
        self.log.lock().holds_up_core = false;
        Ok(())
    }
}

impl RaftLogStorage<Types> for LogStore {
    type LogReader = Shared<Log>;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let log = self.log.lock();
        Ok(LogState { last_purged_log_id: log.purged, last_log_id: log.last() })
    }

    async fn get_log_reader(&mut self) -> Shared<Log> {
        self.log.clone()
    }

    async fn save_vote(&mut self, vote: &Vote) -> io::Result<()> {
        self.save(Record::Vote(*vote)).await
    }

    async fn save_committed(&mut self, committed: Option<LogId>) -> io::Result<()> {
        if self.saves_commit {
            self.journal.append(&Record::Commit(committed));
        }
        self.log.lock().committed = committed;
        Ok(())
    }

    async fn read_committed(&mut self) -> io::Result<Option<LogId>> {
        Ok(self.log.lock().committed)
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = Entry, IntoIter: Send> + Send,
    {
        entries.into_iter().for_each(|entry| self.write(Record::Append(entry)));
        let sync = self.journal.sync();
        tokio::spawn(async {
            sync.await;
            callback.io_completed(Ok(()));
        });
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogId>) -> io::Result<()> {
        self.save(Record::TruncateAfter(last)).await
    }

    async fn purge(&mut self, last: LogId) -> io::Result<()> {
        self.save(Record::Purge(last)).await
    }
}

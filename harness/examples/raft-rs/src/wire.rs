//! A message of raft-rs, as the simulator hashes and shows it.

use std::fmt;
use std::hash::{Hash, Hasher};

use raft::prelude::{Message, MessageType};

#[derive(Clone)]
pub struct Wire(pub Message);

impl Hash for Wire {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Message { msg_type, term, log_term, index, commit, reject, context, entries, .. } = &self.0;
        (*msg_type as u8, term, log_term, index, commit, reject, context).hash(hasher);
        entries.iter().for_each(|entry| (entry.term, &entry.data).hash(hasher));
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Message { msg_type, term, log_term, index, commit, reject, context, entries, .. } = &self.0;
        write!(f, "t{term} {}", format!("{msg_type:?}").trim_start_matches("Msg"))?;
        match msg_type {
            MessageType::MsgAppend => {
                let positions: Vec<_> = entries.iter().map(|entry| format!("{}@{}", entry.index, entry.term)).collect();
                write!(f, " prev={index}@{log_term} [{}] commit={commit}", positions.join(" "))?;
            }
            MessageType::MsgRequestVote | MessageType::MsgRequestPreVote => write!(f, " last={index}@{log_term}")?,
            MessageType::MsgAppendResponse | MessageType::MsgReadIndexResp => write!(f, " {index}")?,
            MessageType::MsgSnapshot => write!(f, " {}", self.0.get_snapshot().get_metadata().index)?,
            MessageType::MsgHeartbeat | MessageType::MsgHeartbeatResponse if !context.is_empty() => {
                write!(f, " read={:04x}", harness::fingerprint(context) as u16)?;
            }
            _ => {}
        }
        f.write_str(if *reject { " rejected" } else { "" })
    }
}

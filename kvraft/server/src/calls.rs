//! The commands that call a cluster.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use kvraft::kv::{Change, Key, Output, Value};
use kvraft::{NodeId, NodeSet, Operation};

use crate::batch;
use crate::client::{Client, Options};
use crate::error::{Error, Result, cannot};
use crate::wire::{Question, Reply, Status};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the value of a key
    Get {
        key: Key,
        #[command(flatten)]
        options: Options,
    },
    /// Set a key
    Put {
        key: Key,
        #[arg(allow_negative_numbers = true)]
        value: Value,
        #[command(flatten)]
        options: Options,
    },
    /// Set a key only if it holds the expected value
    #[command(allow_missing_positional = true, allow_negative_numbers = true)]
    Cas {
        key: Key,
        /// Leave it out to expect that the key is absent
        expected: Option<Value>,
        new: Value,
        #[command(flatten)]
        options: Options,
    },
    /// Remove a key
    Delete {
        key: Key,
        #[command(flatten)]
        options: Options,
    },
    /// List the members as a node knows them, or change them
    Members {
        /// Make these nodes the voters, and wait until that is committed
        #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(..64))]
        voters: Vec<u8>,
        /// The nodes that are to get the log with no vote
        #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(..64))]
        #[arg(requires = "voters")]
        learners: Vec<u8>,
        #[command(flatten)]
        options: Options,
    },
    /// Print a node's role, term and progress
    Status(Options),
    /// Make the calls on standard input, one JSON object a line, and print an answer to each
    Batch(Options),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let change = |options, change| Client::new(options).perform(Operation::Change(change));
        let output = match self {
            Self::Get { key, options } => Client::new(options).perform(Operation::Get(key)),
            Self::Put { key, value, options } => change(options, Change::Put(key, value)),
            Self::Cas { key, expected, new, options } => change(options, Change::Cas { key, expected, new }),
            Self::Delete { key, options } => change(options, Change::Delete(key)),
            Self::Members { voters, learners, options } => return members(options, &voters, &learners),
            Self::Status(options) => return print_status(&status(options, &Question::Status, Error::Refused)?),
            Self::Batch(options) => return batch::serve(Client::new(options)).map(|()| ExitCode::SUCCESS),
        };
        match output? {
            Output::Value(Some(value)) => print(value),
            Output::Changed | Output::Swapped(true) => Ok(ExitCode::SUCCESS),
            other @ (Output::Value(None) | Output::Swapped(false)) => {
                eprintln!("{other}");
                Ok(ExitCode::FAILURE)
            }
        }
    }
}

fn status(options: Options, question: &Question, gave_up: fn(String) -> Error) -> Result<Status> {
    match Client::new(options).ask(question).map_err(gave_up)? {
        Reply::Status(status) => Ok(status),
        Reply::Refused(cause) => Err(Error::Refused(cause)),
        Reply::Response(_) | Reply::Retry(_) => Err(gave_up("a node gave a reply of the wrong kind".to_owned())),
    }
}

fn members(options: Options, voters: &[u8], learners: &[u8]) -> Result<ExitCode> {
    let [voters, learners] = [voters, learners].map(|ids| ids.iter().copied().map(NodeId).collect::<NodeSet>());
    let Status { membership, addresses, .. } = match voters.is_empty() {
        true => status(options, &Question::Status, Error::Refused)?,
        false => status(options, &Question::Reconfigure { voters, learners }, Error::Unknown)?,
    };
    let line = |node: NodeId| {
        let part = if membership.is_voter(node) { "voter" } else { "learner" };
        format!("{node}\t{part}\t{}", addresses.get(usize::from(node.0)).map_or("unknown", |address| address.as_str()))
    };
    print(Vec::from_iter(membership.members().iter().map(line)).join("\n"))
}

fn print_status(Status { id, role, term, leader, commit, applied, membership, .. }: &Status) -> Result<ExitCode> {
    let leader = leader.map_or("unknown".to_owned(), |leader| leader.to_string());
    print(format_args!(
        "id\t{id}\nrole\t{role}\nterm\t{term}\nleader\t{leader}\ncommit\t{commit}\napplied\t{applied}\nmembers\t{membership}"
    ))
}

fn print(text: impl Display) -> Result<ExitCode> {
    writeln!(io::stdout(), "{text}").map(|()| ExitCode::SUCCESS).map_err(cannot("write to standard output"))
}

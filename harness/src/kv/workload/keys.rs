//! Which calls clients make. Every value written is unique, so a read shows exactly which write it saw.

use smol_str::{SmolStr, format_smolstr};

use crate::kernel::Random;
use crate::kv::history::{Call, Outcome, Value};
use crate::kv::ledger;

/// A ledger is retired after this many appends, so that values stay short however long the run.
const LEDGER_LENGTH: u32 = 48;

enum Key {
    /// Takes every kind of call. `seen` is a recent value, so that a cas often succeeds.
    Register { name: SmolStr, seen: Value },
    /// Is only read and appended to.
    Ledger { name: SmolStr, appends: u32 },
}

pub(super) struct Keys {
    keys: Vec<Key>,
    /// Every ledger so far.
    pub ledgers: Vec<SmolStr>,
}

impl Keys {
    pub fn new(keys: u8) -> Self {
        let mut ledgers = Vec::new();
        let key = |index: u8| match index % 2 {
            0 => Key::Ledger { name: new_ledger(&mut ledgers), appends: 0 },
            _ => Key::Register { name: format_smolstr!("r{}", index / 2), seen: Value::Null },
        };
        Self { keys: (0..keys).map(key).collect(), ledgers }
    }

    /// Chooses the call that will be at `index` in the history.
    pub fn call(&mut self, index: usize, reads: bool, random: &mut Random) -> (SmolStr, Call) {
        let chosen = random.below(self.keys.len() as u64) as usize;
        match &mut self.keys[chosen] {
            Key::Register { name, .. } | Key::Ledger { name, .. } if reads => (name.clone(), Call::Read),
            Key::Ledger { name, appends } => {
                if *appends == LEDGER_LENGTH {
                    (*name, *appends) = (new_ledger(&mut self.ledgers), 0);
                }
                *appends += 1;
                (name.clone(), Call::Append(ledger::token(index)))
            }
            Key::Register { name, seen } => {
                let token = ledger::token(index);
                let call = match random.below(8) {
                    0..=2 => Call::Write(Value::Text(token)),
                    3..=5 => Call::Cas { expected: seen.clone(), new: Value::Text(token) },
                    6 => Call::Append(token),
                    _ => Call::Write(Value::Null),
                };
                (name.clone(), call)
            }
        }
    }

    /// The same for a call that nobody waits for. So many writes are then in flight at once that no search could order
    /// them, so they go to a key that is never read.
    pub fn unawaited_call(&mut self, index: usize, reads: bool, random: &mut Random) -> (SmolStr, Call) {
        if reads {
            self.call(index, true, random)
        } else {
            ("w".into(), Call::Write(Value::Text(ledger::token(index))))
        }
    }

    pub fn learn(&mut self, key: &str, call: &Call, outcome: &Outcome) {
        let value = match (call, outcome) {
            (_, Outcome::Read(value)) | (Call::Write(value), Outcome::Done) => value,
            (Call::Cas { new, .. }, Outcome::Swapped(true)) => new,
            _ => return,
        };
        for known in &mut self.keys {
            if let Key::Register { name, seen } = known
                && name == key
            {
                seen.clone_from(value);
            }
        }
    }
}

fn new_ledger(ledgers: &mut Vec<SmolStr>) -> SmolStr {
    let name = format_smolstr!("l{}", ledgers.len());
    ledgers.push(name.clone());
    name
}

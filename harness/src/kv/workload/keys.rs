//! Which calls clients make. Most values are unique, so that a read shows which write it saw.

use smol_str::{SmolStr, format_smolstr};

use crate::kernel::Random;
use crate::kv::history::{Call, Outcome, Value};
use crate::kv::ledger;
use crate::kv::settings::{CallSettings, LARGEST_UNDER_FAULTS};

/// A ledger is retired after this many appends, so that values stay short however long the run.
const LEDGER_LENGTH: u32 = 48;

const SCATTERED_KEYS: usize = 300;

/// No register has a longer name.
const KEY_BYTES: u32 = 4;

/// What is written to registers.
struct Values {
    repeats: u16,
    largest: u64,
    allows_empty: bool,
}

impl Values {
    fn draw(&self, index: usize, random: &mut Random) -> SmolStr {
        if let Some(common) = self.common(random) {
            return common;
        }
        let token = ledger::token(index);
        // The larger they may be, the rarer they are.
        if self.largest == 0 || !random.one_in(self.largest.isqrt() / 4) {
            return token;
        }
        let size = if random.one_in(3) { self.largest } else { random.below(self.largest) };
        format_smolstr!("{token}{}", ".".repeat((size as usize).saturating_sub(token.len())))
    }

    /// Now and then, one of a few values that come back.
    fn common(&self, random: &mut Random) -> Option<SmolStr> {
        let choices = if self.allows_empty { ["a", "é", ""] } else { ["a", "b", "a"] };
        (self.repeats > 0 && random.chance(self.repeats)).then(|| random.pick(&choices).into())
    }
}

enum Key {
    /// Takes every kind of call. `seen` is a recent value, so that a cas often succeeds.
    Register { name: SmolStr, seen: Value },
    /// Is only read and appended to.
    Ledger { name: SmolStr, appends: u32 },
}

pub(super) struct Keys {
    keys: Vec<Key>,
    values: Values,
    scatters: bool,
    /// Every ledger so far.
    pub ledgers: Vec<SmolStr>,
}

impl Keys {
    pub fn new(settings: CallSettings, allows_empty: bool) -> Self {
        let mut ledgers = Vec::new();
        let key = |index: u8| match index % 2 {
            0 => Key::Ledger { name: new_ledger(&mut ledgers), appends: 0 },
            _ => Key::Register { name: format_smolstr!("r{}", index / 2), seen: Value::Null },
        };
        let values = Values {
            repeats: settings.repeats,
            largest: settings.largest_value.min(LARGEST_UNDER_FAULTS).saturating_sub(KEY_BYTES).into(),
            allows_empty,
        };
        Self { keys: (0..settings.keys).map(key).collect(), values, scatters: settings.scatter, ledgers }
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
                let value = Value::Text(self.values.draw(index, random));
                let call = match random.below(8) {
                    0..=2 => Call::Write(value),
                    3..=5 => {
                        let expected = self.values.common(random).map_or_else(|| seen.clone(), Value::Text);
                        Call::Cas { expected, new: value }
                    }
                    6 => Call::Append(ledger::token(index)),
                    _ => Call::Write(Value::Null),
                };
                (name.clone(), call)
            }
        }
    }

    /// The same for a call that nobody waits for. So many writes are then in flight at once that no search could order
    /// them, so they go to keys that are never read.
    pub fn unawaited_call(&mut self, index: usize, reads: bool, random: &mut Random) -> (SmolStr, Call) {
        if reads {
            self.call(index, true, random)
        } else if self.scatters {
            (format_smolstr!("w{}", index % SCATTERED_KEYS), Call::Write(Value::Text(ledger::token(index))))
        } else {
            ("w".into(), Call::Write(Value::Text(self.values.draw(index, random))))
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

//! The calls that checkups, probes and plans ask of clients.

use smol_str::SmolStr;

use crate::kernel::{NodeId, Rivalry};
use crate::kv::history::Call;

/// A call that a client does not choose for itself.
#[derive(Clone, Debug)]
pub(super) enum Duty {
    /// These five are for checkups, and are repeated until they succeed.
    Write,
    Read,
    /// A read that stays with this node until it is answered or turned away.
    Visit(NodeId),
    Audit(SmolStr),
    Given(SmolStr, Call),
    ProbeWrite(Rivalry),
    ProbeRead(SmolStr, NodeId),
    Planned(SmolStr, Call, NodeId),
}

impl Duty {
    /// Where the call must begin, if that matters.
    pub fn node(&self) -> Option<NodeId> {
        match *self {
            Self::ProbeWrite(rivalry) => Some(rivalry.current),
            Self::ProbeRead(_, node) | Self::Visit(node) | Self::Planned(.., node) => Some(node),
            Self::Write | Self::Read | Self::Audit(_) | Self::Given(..) => None,
        }
    }

    /// What the client owes once this call, on `key`, has ended.
    pub fn sequel(self, key: &SmolStr, took_effect: bool) -> Option<Self> {
        match self {
            Self::ProbeWrite(Rivalry { deposed, .. }) if took_effect => Some(Self::ProbeRead(key.clone(), deposed)),
            Self::ProbeRead(..) | Self::Planned(..) => None,
            duty => (!took_effect).then_some(duty),
        }
    }
}

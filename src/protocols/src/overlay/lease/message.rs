//! What voters say to each other and to their applications.

use sandtable_sim::actor::Instant;
use serde::{Deserialize, Serialize};

use crate::overlay::Endpoint;

/// What a lease's voters send each other. It does not name the lease.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LeaseMessage<S>(pub(super) Body<S>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Body<S> {
    Ask(Ask<S>),
    Grant(Grant<S>),
    /// `round` is the highest that the voter has granted.
    Refuse {
        ballot: Ballot,
        round: u32,
    },
    /// I act under this ballot no more.
    Release {
        ballot: Ballot,
        save: Option<Save<S>>,
    },
}

/// Orders tenures, and so their states. No two lives of peers share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Ballot {
    pub round: u32,
    pub holder: Endpoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Version {
    pub ballot: Ballot,
    pub serial: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ask<S> {
    pub ballot: Ballot,
    /// The asker's clock. It is echoed, so that the lease counts from before the voter's promise.
    pub sent: Instant,
    /// For how many terms it asks.
    pub terms: u8,
    /// A candidate wants the voter's state.
    pub is_candidate: bool,
    pub save: Option<Save<S>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Save<S> {
    /// The voter's life, so that a message from before a wipe cannot pass for the present state.
    pub to_life: u32,
    pub version: Version,
    pub state: Option<S>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Grant<S> {
    pub ballot: Ballot,
    pub asked: Instant,
    pub terms: u8,
    pub life: u32,
    /// Whether the voter remembers all that it has ever acknowledged, or something later.
    pub is_intact: bool,
    pub version: Option<Version>,
    /// Only for a candidate.
    pub state: Option<S>,
}

/// The name of one of a lease's timers. It does not name the lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeaseTimer(pub(super) Timer);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Timer {
    Stand,
    Tick,
    Expiry,
}

/// What a lease tells an application. The two alternate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LeaseEvent<S> {
    /// This peer holds the lease, and goes on from this state, which a majority has saved. It is
    /// `None` if none ever was.
    Acquired(Option<S>),
    /// It holds the lease no more. Another may have acted since.
    Lost,
}

//! What a lease's voters observe. A state appears as the hash of its
//! [digest](sandtable_sim::actor::Digest), or as `None` before any has been saved.

use serde::{Deserialize, Serialize};

/// The peer has started as a voter.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseVoting {
    /// The lease's name.
    pub lease: u32,
    /// How many voters it has.
    pub voters: u32,
}

/// A majority has granted the peer the lease, and it has chosen the state to go on from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseElected {
    /// The lease's name.
    pub lease: u32,
    /// Whether those voters overlap every majority, even without the ones whose disks had been
    /// wiped and who had saved nothing since.
    pub by_intact_voters: bool,
}

/// The peer now holds the lease.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseAcquired {
    /// The lease's name.
    pub lease: u32,
    /// The state that it goes on from.
    pub state: Option<u64>,
}

/// The application has been allowed to act as the holder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseActed {
    /// The lease's name.
    pub lease: u32,
}

/// The holder has sent a state to the voters.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseProposed {
    /// The lease's name.
    pub lease: u32,
    /// The state.
    pub state: Option<u64>,
}

/// The holder has heard that a majority has saved a state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseSaved {
    /// The lease's name.
    pub lease: u32,
    /// The state.
    pub state: Option<u64>,
    /// Whether every voter has. That is told at most once in a tenure.
    pub by_all: bool,
}

/// The peer has noticed that it holds the lease no more.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LeaseLost {
    /// The lease's name.
    pub lease: u32,
}

//! What runs a scenario's peers: a simulation, or real processes.

use sandtable_sim::host::Host;
#[cfg(feature = "actix")]
use sandtable_sim::host::{Live, Place};

#[derive(Clone)]
pub enum Runner {
    Simulation(Host),
    /// A process for each peer.
    #[cfg(feature = "actix")]
    Processes(Live),
    /// One peer, in this process.
    #[cfg(feature = "actix")]
    OnePeer(Live, Place),
}

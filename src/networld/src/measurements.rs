//! The figures that a peer has of itself and of its links.

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

/// What a peer has measured of itself; all zero until its first benchmarks end.
///
/// ```
#[doc = crate::example::two_peers!()]
/// # sim.run_for("1s");
/// let workstation: Status = sim.view().actor::<Monitoring>(0).unwrap().status();
/// assert!(workstation.memory_mb > 4000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The processor's speed that other programs leave, in MIPS.
    pub mips: u32,
    /// Free memory, in MB.
    pub memory_mb: u32,
    /// The storage's speed, in kB/s.
    pub storage_kb_per_s: u32,
}

/// What a peer has measured of a live link.
///
/// ```
#[doc = crate::example::two_peers!()]
/// sim.network().latency("30ms");
/// sim.run_for("3s");
/// let link: LinkQuality = sim.view().actor::<Monitoring>(0).unwrap().links().next().unwrap();
/// assert_eq!((link.delay_ms.round(), link.loss), (30.0, 0.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkQuality {
    /// The peer at the other end.
    pub to: Address,
    /// Half of the mean round trip, in milliseconds.
    pub delay_ms: f32,
    /// The share of messages lost one way, taking both ways to be alike.
    pub loss: f32,
    /// Towards that peer, in kbit/s, up to 16,000; 0 until it has been measured.
    pub kbps: u16,
    /// Routers on the underlying network.
    pub hops: u8,
}

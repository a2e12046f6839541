//! actix: ordinary actors on the simulated clock, and Sandtable's peers on real sockets.
//!
//! `docs/actix.md` and `docs/live.md` are the guides. All but the wire format needs the feature
//! `actix`.

mod frame;
#[cfg(feature = "actix")]
mod live;
#[cfg(feature = "actix")]
mod ordinary;
#[cfg(feature = "actix")]
mod polled;
mod portable;
#[cfg(feature = "actix")]
mod shell;

pub use frame::{Frame, MOST_FRAME_BYTES, Refusal};
#[cfg(feature = "actix")]
pub use live::{Live, LiveReport, PeerReport, Place, Refusals};
#[cfg(feature = "actix")]
pub use ordinary::{Mail, Remote, Site};
pub use portable::{Errand, Portable};

use crate::actor::Message;
use crate::sim::Sim;

/// What runs a simulation's [`Actor`](crate::Actor)s. The run is the same on each, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Host {
    /// The kernel calls them directly
    #[default]
    Sim,
    /// Each is an actix actor, and gets every event through its mailbox
    #[cfg(feature = "actix")]
    Actix,
}

impl<M: Message> Sim<M> {
    /// Chooses the host of all peers.
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn host(&mut self, host: Host) -> &mut Self {
        self.set_hosting(match host {
            Host::Sim => None,
            #[cfg(feature = "actix")]
            Host::Actix => Some(shell::hosting()),
        });
        self
    }
}

#[cfg(all(doctest, feature = "actix"))]
#[doc = include_str!("../../docs/actix.md")]
#[doc = include_str!("../../docs/live.md")]
struct DocExamples;

//! actix: ordinary actors on the simulated clock, and Sandtable's peers on real sockets.
//!
//! `docs/actix.md` and `docs/live.md` are the guides. Running on any of these hosts needs the
//! feature `actix`.
//!
//! - To test actors that were written for actix, start with `Sim::spawn_actix` and `Site`.
//! - To run your own [`Actor`](crate::Actor)s as real processes, start with `Live`.
//! - To run them inside actix actors on the simulated clock, choose a [`Host`].
//!
//! ```
//! # use sandtable::host::Host;
#![doc = crate::actor::countdown!()]
//! let run = |host: Host| {
//!     let mut sim = Sim::new(1);
//!     sim.host(host).spawn_many(3, Countdown::new);
//!     sim.inject(0, 9);
//!     sim.run()
//! };
//! run(Host::Sim).assert_pass();
//! # #[cfg(feature = "actix")]
//! assert_eq!(run(Host::Sim), run(Host::Actix));
//! ```

mod codec;
mod errand;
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

pub use frame::MOST_FRAME_BYTES;
// For the fuzz target and the tests of the wire alone; no part of the stable API.
#[doc(hidden)]
pub use frame::{Frame, Refusal};
#[cfg(feature = "actix")]
pub use live::{Live, LiveReport, PeerReport, Place, Refusals};
#[cfg(feature = "actix")]
pub use ordinary::{Mail, Remote, Site};
pub use portable::{Errand, FactReader, Portable};

use crate::actor::Message;
use crate::sim::Sim;

/// Call before `main`, on a sealed thread.
#[doc(hidden)]
pub fn prepare_for_sealing() {
    #[cfg(feature = "tokio")]
    crate::tasks::keep_first_builder();
}

/// What runs a simulation's [`Actor`](crate::Actor)s. The run is the same on each, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Host {
    /// The kernel calls them directly.
    #[default]
    Sim,
    /// Each is an actix actor, and gets every event through its mailbox.
    #[cfg(feature = "actix")]
    Actix,
}

impl<M: Message> Sim<M> {
    /// Chooses the host of all peers.
    ///
    /// ```
    /// # use sandtable::host::Host;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.host(Host::default()).spawn_many(3, Countdown::new);
    /// assert_eq!(sim.run().peers.live, 3);
    /// ```
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn host(&mut self, host: Host) -> &mut Self {
        self.engine.set_hosting(match host {
            Host::Sim => None,
            #[cfg(feature = "actix")]
            Host::Actix => Some(shell::hosting()),
        });
        self
    }
}

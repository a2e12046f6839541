//! The framework under NetWorld (Hughes, Gilleade and Walkerdine, 2005): messages, search,
//! transfers, measured links and an index, on a ring or on a graph.
//!
//! Implement [`Plugin`], and spawn it inside a [`Framework`]. The maze game is one such plug-in,
//! which the kind `networld` runs. `docs/networld.md` describes both.
//!
//! ```
//! use std::time::Duration;
//! use sandtable::apps::networld::{
//!     Framework, FrameworkConfig, Listing, Notice, Plugin, Services, Substrate, Wire,
//! };
//! use sandtable::overlay::PastryConfig;
//! use sandtable::{Address, PeerId, Sim};
//!
//! /// Gets the song that peer 0 shares.
//! #[derive(Default)]
//! struct Fan(Option<(Listing, Vec<u8>)>);
//!
//! impl Plugin for Fan {
//!     type Message = ();
//!     type Timer = ();
//!
//!     fn on_start(&mut self, services: &mut Services<(), ()>) {
//!         if services.me() == PeerId(0).address() {
//!             services.share("song", b"la la".to_vec());
//!         }
//!         services.set_timer((), Duration::from_secs(1));
//!     }
//!
//!     fn on_timer(&mut self, services: &mut Services<(), ()>, _: ()) {
//!         services.search("song");
//!     }
//!
//!     fn on_notice(&mut self, services: &mut Services<(), ()>, notice: Notice) {
//!         match notice {
//!             Notice::Found(listing) => _ = services.fetch(listing),
//!             Notice::Fetched(listing, song) => self.0 = Some((listing, song)),
//!             _ => {}
//!         }
//!     }
//!
//!     fn on_message(&mut self, _: &mut Services<(), ()>, _from: Address, _: ()) {}
//! }
//!
//! let config = FrameworkConfig::new(Substrate::ring(PastryConfig::default(), 2));
//! let mut sim = Sim::<Wire<()>>::new(1);
//! sim.spawn_many(4, move |birth| Framework::new(birth, &config, Fan::default()));
//! sim.run_for("10s");
//! let (listing, song) = sim.view().actor::<Fan>(3).unwrap().0.as_ref().unwrap();
//! assert_eq!((listing.holder, &song[..]), (PeerId(0).address(), &b"la la"[..]));
//! ```

pub mod check;
mod config;
mod device;
mod example;
pub(crate) mod facts;
mod framework;
mod game;
mod index;
#[doc(hidden)]
pub mod kind;
mod maze;
mod measurements;
mod monitoring;
mod outbox;
mod panel;
pub mod safeguards;
#[cfg(test)]
mod tests;
mod wire;

pub use config::{FrameworkConfig, Substrate};
pub use device::Device;
pub use framework::{Framework, Plugin, Services};
pub(crate) use game::{Command, Game, GameConfig, Role, Talk};
pub(crate) use maze::{Lights, Pose, Shape};
pub use measurements::{LinkQuality, Status};
pub use monitoring::Monitoring;
pub use outbox::Notice;
pub use wire::{Directory, Listing, Report, Wire};

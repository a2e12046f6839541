//! The lockstep world: a grid of regions, each simulated by the peer closest to its key.
//!
//! `docs/world.md` gives the protocol and the reasons for its rules.
//!
//! Implement [`World`], and give it to [`WorldSetup`](crate::WorldSetup), which adds the
//! peers and every [checker](check). [`Lockstep`] shows how to put a peer together by hand.
//!
//! ```
//! use std::time::Duration;
//!
//! use sandtable::scenario::WorldSetup;
//! use sandtable::world::check::Census;
//! use sandtable::world::{Stepped, World};
//!
//! /// Each runner, an id and a distance, goes one unit a step.
//! struct Track;
//!
//! impl World for Track {
//!     type Entity = (u64, f64);
//!
//!     fn size(&self) -> [f64; 2] {
//!         [20.0, 1.0]
//!     }
//!     fn perception(&self) -> f64 {
//!         0.0
//!     }
//!     fn longest_move(&self) -> f64 {
//!         1.0
//!     }
//!     fn id(runner: &(u64, f64)) -> u64 {
//!         runner.0
//!     }
//!     fn position(runner: &(u64, f64)) -> [f64; 2] {
//!         [runner.1, 0.0]
//!     }
//!     fn step(&self, _: u32, own: &[(u64, f64)], _nearby: &[(u64, f64)]) -> Stepped<(u64, f64)> {
//!         let moved = own.iter().map(|&(id, x)| (id, x + 1.0)).collect();
//!         Stepped::new(moved, Duration::from_millis(10))
//!     }
//! }
//!
//! let setup = WorldSetup::new(Track, vec![(1, 8.0)]).peers(3).regions([2, 1]).steps(5);
//! let mut sim = setup.build(1)?;
//! sim.run().assert_pass();
//! let census = sim.monitor_mut::<Census<Track>>().unwrap();
//! assert!(census.entities().eq([&(1, 13.0)]) && census.tally().handovers == 1);
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod barrier;
mod camera;
pub mod check;
pub mod facts;
mod grid;
mod handout;
pub mod inputs;
mod loan;
mod lockstep;
mod message;
mod open;
mod plan;
mod player;
mod region_map;
mod rules;
pub mod safeguards;
mod space;
mod store;

pub use camera::Camera;
pub use grid::{Grid, Region};
pub use handout::{Handout, Share};
pub use inputs::Input;
#[doc(hidden)]
pub use inputs::InputMessage;
#[doc(hidden)]
pub use loan::LoanMessage;
use loan::{Load, Pace};
pub use lockstep::Lockstep;
#[doc(hidden)]
pub use lockstep::Outbox;
pub(crate) use message::WorldTimer;
pub use message::{State, WorldMessage};
pub use open::{Open, OpenWorld, Order, Pending, Piece, PieceOf, Scene};
pub use plan::Plan;
pub use player::{Player, Seat};
pub use rules::{Entity, Stepped, World, input_id, newborn_id};
pub use space::Space;

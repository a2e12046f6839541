//! The lockstep world: a grid of regions, each simulated by the peer closest to its key.
//!
//! `docs/world.md` gives the protocol and the reasons for its rules.

mod barrier;
mod camera;
pub mod check;
pub mod facts;
mod grid;
mod handout;
mod loan;
mod lockstep;
mod message;
mod plan;
mod region_map;
mod rules;
pub mod safeguards;
mod store;

pub use camera::Camera;
pub use grid::{Grid, Region};
pub use handout::{Handout, Share};
pub use loan::{Load, LoanMessage, Pace};
pub use lockstep::Lockstep;
pub use message::{State, WorldMessage, WorldTimer};
pub use plan::{MOST_REPLICAS, Plan};
pub use rules::{Entity, Stepped, World};

#[cfg(doctest)]
#[doc = include_str!("../../docs/world.md")]
struct DocExamples;

//! A deterministic testbed for peer-to-peer protocols and virtual worlds.

pub mod actor;
pub mod apps;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(doctest)]
mod doc_examples;
pub mod host;
pub mod input;
pub mod interest;
#[cfg(feature = "cli")]
pub mod lessons;
pub mod net;
pub mod overlay;
pub mod scenario;
pub mod sim;
pub mod trace;
pub mod world;

pub use actor::{Actor, Address, Birth, Context, Ctx, Instant, PeerId, Roster};
pub use check::{Chaos, check, replay};
pub use input::InputError;
pub use net::Latency;
pub use sim::{Churn, Fault, Outcome, Report, Sim, Target, Trigger, View};

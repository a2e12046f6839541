//! Sandtable's simulator.

pub mod actor;
pub mod check;
pub mod host;
pub mod input;
pub mod net;
pub mod sim;
pub mod trace;

pub use actor::{Actor, Address, Birth, Context, Ctx, Instant, PeerId, Roster};
pub use check::{Chaos, check, replay};
pub use input::InputError;
pub use net::Latency;
pub use sim::{Churn, Fault, Outcome, Report, Sim, Target, Trigger, View};

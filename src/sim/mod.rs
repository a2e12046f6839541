//! The event loop, peers' lives, fault plans and the fingerprint.

mod case;
mod fault;
mod judge;
mod kernel;
mod log;
mod monitor;
mod outside;
pub(crate) mod panics;
pub(crate) mod process;
mod report;
mod running;
mod simulation;
mod tap;
mod view;
mod wheel;

pub use case::Case;
pub(crate) use case::{Nuisance, Setup, Storm};
pub use fault::{Budget, Churn, Fault, FaultKind, Strike, Target, Trigger};
pub(crate) use fault::{Cue, Direction, Party};
pub use log::log_to;
pub use monitor::{Check, Life, Monitor, Status};
#[cfg(feature = "actix")]
pub(crate) use outside::Surroundings;
pub(crate) use outside::{OutsideClock, Stir};
pub use report::{FaultReport, Fingerprint, Outcome, Population, Report, Traffic, Violation};
pub use simulation::{MOST_PEERS, Sim};
pub use tap::{Envelope, Happening, Tap};
pub use view::View;

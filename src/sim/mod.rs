//! The event loop, peers' lives, fault plans and the fingerprint.

mod fault;
mod judge;
mod kernel;
mod log;
mod monitor;
mod process;
mod report;
mod running;
mod simulation;
mod tap;
mod view;
mod wheel;

pub use fault::{Churn, Fault, Target, Trigger};
pub use log::log_to;
pub use monitor::{Check, Life, Monitor, Status};
pub use report::{FaultReport, Fingerprint, Outcome, Population, Report, Traffic, Violation};
pub use simulation::{MOST_PEERS, Sim};
pub use tap::{Envelope, Happening, Tap};
pub use view::View;

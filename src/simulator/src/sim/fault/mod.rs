//! Faults, as users describe them.

mod action;
mod budget;
mod builder;
mod churn;
mod strike;
mod target;
mod trigger;
mod validate;

pub(super) use action::Action;
pub use budget::Budget;
pub use builder::Fault;
pub use churn::Churn;
pub(super) use churn::Schedule;
#[doc(hidden)]
pub use strike::{Cue, Direction, Party};
pub use strike::{FaultKind, Strike};
pub(super) use target::Aim;
pub use target::Target;
pub use trigger::Trigger;

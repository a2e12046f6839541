//! Faults, as users describe them.

mod action;
mod builder;
mod churn;
mod target;
mod trigger;

pub(super) use action::Action;
pub use builder::Fault;
pub use churn::Churn;
pub(super) use churn::Schedule;
pub(super) use target::Aim;
pub use target::Target;
pub use trigger::Trigger;

//! Faults, as users describe them.

mod budget;
mod builder;
mod churn;
mod kind;
mod session_law;
mod strike;
mod target;
mod trigger;
mod validate;

pub use budget::Budget;
pub use builder::Fault;
pub use churn::Churn;
pub(super) use churn::Schedule;
pub use kind::FaultKind;
pub use strike::Strike;
pub(crate) use strike::{Direction, Role};
pub(super) use target::Aim;
pub use target::Target;
pub(crate) use trigger::EffectKind;
pub use trigger::{Condition, Trigger};

//! The lockstep world.

mod rules;

pub use rules::{Entity, Stepped, World};

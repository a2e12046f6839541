//! Applications that run on the world and the overlay.

pub mod battle;
pub mod networld;

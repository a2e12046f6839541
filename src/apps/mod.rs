//! Applications that run on the world and the overlay.

pub mod battle;
#[cfg(feature = "mmo")]
pub mod mmo;
pub mod networld;

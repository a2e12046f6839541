//! A deterministic testbed for peer-to-peer protocols and virtual worlds.

pub mod actor;
pub mod apps;
pub mod input;
pub mod net;
pub mod world;

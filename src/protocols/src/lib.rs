//! The protocols of peer-to-peer virtual worlds, as actors and layers for Sandtable's simulator.
//!
//! The crate `sandtable` has all of this, and the examples use its paths.

pub mod interest;
pub mod overlay;
pub mod panels;
pub mod world;
mod world_setup;

pub use world_setup::{WorldPeer, WorldSetup, WorldWire};

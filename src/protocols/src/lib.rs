//! The protocols of peer-to-peer virtual worlds, as actors and layers for Sandtable's simulator:
//! a DHT with multicast, gossip, a store and leases ([`overlay`]), a world that region masters
//! step in lockstep ([`world`]), and interest matching ([`interest`]). Each comes with the
//! checkers that judge it, and [`WorldSetup`] puts a whole world into a simulation.
//!
//! The crate `sandtable` re-exports all of this, and the examples use its paths.

pub mod interest;
pub mod overlay;
pub mod panels;
pub mod world;
mod world_setup;

pub use world_setup::{WorldPeer, WorldSetup, WorldWire};

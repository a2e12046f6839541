//! The `sandtable` command, as a user runs it.

mod bad_input;
mod commands;
mod experiments;
mod explore;
mod exports;
pub mod folder;
mod formats;
mod gossip;
mod keys;
mod limits;
mod manual;
mod measurements;
mod metrics;
mod outputs;
mod play;
mod plots;
mod safety;
mod writing;

//! Other projects' crates, unchanged, under Sandtable. Each module has a test of the same name in
//! `tests/hosted`, and `cargo test -- --nocapture` shows the story of each planted bug.

pub mod game;
pub mod http;
pub mod raft;
pub mod wal;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sealing.md")]
#[doc = include_str!("../../../docs/turmoil.md")]
struct Guides;

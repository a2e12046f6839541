//! The protocols' claims at their stated size, and the golden fingerprints of small runs.
//!
//! ```sh
//! cargo test --release --test full_size -- --include-ignored --skip long_ --skip measured_
//! cargo test --release --test full_size -- --ignored long_
//! SANDTABLE_DATA=FOLDER cargo test --release --test full_size -- --ignored measured_
//! ```

mod balance;
mod battle;
mod chaos;
mod explore;
mod fingerprints;
mod gossip;
mod measured;
mod page;
mod players;
mod ring;
#[path = "../support.rs"]
mod support;
mod waterloo;

//! Each service passes under chaos, and fails with its bug planted.

mod game;
mod http;
mod raft;
mod wal;

use sandtable::Sim;
use sandtable::actor::Message;
use sandtable::check::{Failure, Sweep};

/// The first failure among so many seeds, shrunk and explained.
fn first_failure<M: Message>(seeds: u64, setup: impl Fn(&mut Sim<M>) + Sync) -> Failure {
    let findings = Sweep::new(0..seeds).run(setup).unwrap();
    let failure = findings.failure.expect("some seed finds the bug");
    println!("{failure}");
    failure
}

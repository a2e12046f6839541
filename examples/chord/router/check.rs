//! The ring becomes whole again.

use std::time::Duration;

use sandtable::View;
use sandtable::check::{Check, Convergence, Monitor, Status};

use super::Table;

/// Checks `ring-converges`: once faults stop, every running peer joins, and has its true successor
/// and predecessor.
pub struct ChordConverges(Convergence);

impl ChordConverges {
    pub fn within(limit: Duration) -> Self {
        Self(Convergence::new("ring-converges", limit))
    }

    fn flaw(view: &View) -> Option<String> {
        let running = view.actors_by_peer::<Table>().filter(|&(peer, _)| view.is_running(peer));
        let mut ring = Vec::from_iter(running);
        ring.sort_by_key(|(_, table)| table.me);
        let other = |table: &Table| (ring.len() > 1).then_some(table.me);
        let mut pairs = ring.iter().zip(ring.iter().cycle().skip(1));
        pairs.find_map(|(&(peer, table), &(next_peer, next))| {
            if !table.joined {
                Some(format!("{} has not joined the ring", view.blame(peer)))
            } else if table.successor() != other(next) {
                Some(format!("{} does not have {next_peer} as its successor", view.blame(peer)))
            } else if next.predecessor() != other(table) {
                Some(format!("{} does not have {peer} as its predecessor", view.blame(next_peer)))
            } else {
                None
            }
        })
    }
}

impl Monitor for ChordConverges {
    fn invariants(&self) -> Vec<&str> {
        vec![self.0.invariant()]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.0.judge(check, |check| Self::flaw(check))
    }
}

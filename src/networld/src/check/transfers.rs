//! Checks what plug-ins are given.

use std::collections::BTreeSet;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::sim::{Check, Monitor};

use crate::facts::{Fetched, Offered};

const INVARIANT: &str = "transfers-arrive-intact";

/// `transfers-arrive-intact`: a fetched resource is the one that was listed, and that its holder
/// shared.
#[derive(Default)]
pub struct TransfersIntact {
    offered: BTreeSet<(PeerId, u64)>,
}

impl Monitor for TransfersIntact {
    fn invariants(&self) -> Vec<&str> {
        vec![INVARIANT]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Offered { hash }) = fact.get() {
            self.offered.insert((peer, hash));
        } else if let Some(&Fetched { holder, listed, hash }) = fact.get() {
            let holder = PeerId::at(holder);
            check.judged(INVARIANT, 1);
            if hash != listed || !self.offered.contains(&(holder, hash)) {
                let text = format!("{peer} asked {holder} for {listed:016x}, and took {hash:016x}");
                check.violation(INVARIANT, text);
            }
        }
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(INVARIANT, "nothing was fetched");
    }
}

//! Mutual exclusion's test.

use sandtable_sim::actor::Fact;
use sandtable_sim::check::{Check, Life, Monitor};
use sandtable_sim::{PeerId, Sim};

use super::{Contender, Note, Section};
use crate::{DEADLINE, add_trouble, is_working};

const EXCLUSION: &str = "one-is-inside";

/// Three or four peers.
pub fn setup(sim: &mut Sim<Note>) {
    let peers = sim.size("peers", 3..=4);
    sim.spawn_many(peers, Contender::new);
    add_trouble(sim.inspect::<Contender>());

    sim.monitor(Inside(None)).eventually("all-get-their-turn", DEADLINE, |view| {
        !is_working(view.now()) && view.actors::<Contender>().all(|it| it.request.is_none())
    });
}

struct Inside(Option<PeerId>);

impl Monitor for Inside {
    fn invariants(&self) -> Vec<&str> {
        vec![EXCLUSION]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&section) = fact.get::<Section>() else { return };
        check.judged(EXCLUSION, 1);
        let before = std::mem::replace(&mut self.0, (section == Section::Entered).then_some(peer));
        if let Some(other) = before.filter(|&other| other != peer) {
            check.violation(EXCLUSION, format!("{peer} entered while {other} was inside"));
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        self.0.take_if(|inside| *inside == peer && change.is_departure());
    }
}

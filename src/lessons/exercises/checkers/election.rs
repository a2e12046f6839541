//! Exercise 14: a ring elects its highest id, as Chang and Roberts (1979) did.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a peer is told at its start.
pub struct Brief {
    /// No other peer has this one.
    pub id: u32,
    /// The only peer to which it may send.
    pub next: Address,
}

/// The messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From the user. It may come when the election is under way, or over.
    Start,
    /// The peer with this id would lead.
    Candidate(u32),
    /// It does.
    Elected(u32),
}

/// Observe this once, with the leader's id.
#[derive(Debug, Serialize)]
pub struct Leader(pub u32);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (peers, starts) = (sim.size("peers", 2..=8), sim.size("starts", 1..=4));
    let mut rng = Rng::keyed(sim.seed(), "ring", []);
    let mut ids = Vec::from_iter(1..100);
    rng.shuffle(&mut ids);
    let highest = ids[..peers as usize].iter().copied().max().unwrap_or_default();
    answer.spawn(sim, peers, move |birth| {
        let rank = birth.rank();
        Brief { id: ids[rank as usize], next: PeerId((rank + 1) % peers).address() }
    });
    for _ in 0..starts {
        let (peer, at) = (
            rng.below(peers.into()) as u32,
            rng.duration(Duration::from_millis(1)..Duration::from_millis(200)),
        );
        sim.at(at, move |sim| sim.inject(peer, Note::Start));
    }
    sim.network().latency("5ms..40ms").fifo(true);
    Ballot { peers, highest, informed: BTreeSet::new() }.preside(sim, Duration::from_secs(3));
}

struct Ballot {
    peers: u32,
    highest: u32,
    informed: BTreeSet<PeerId>,
}

impl Judge for Ballot {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(&Got { from, message: Note::Candidate(_) | Note::Elected(_) }) = fact.get() {
            let from = PeerId::at(from);
            require!(
                (from.0 + 1) % self.peers == peer.0,
                "only-to-the-next",
                "{from} sent to {peer}, which is not its next."
            );
            require!(
                now < Instant::ZERO + Duration::from_secs(2),
                "falls-silent",
                "Messages still go round. Each must end somewhere."
            );
        }
        let Some(&Leader(id)) = fact.get() else { return Ok(()) };
        require!(
            id == self.highest,
            "the-highest-leads",
            "{peer} takes {id} for the leader, but there is a peer with id {}. No candidate may \
             get past a higher peer.",
            self.highest
        );
        require!(
            self.informed.insert(peer),
            "elected-once",
            "{peer} observed its leader twice. A peer that has taken part must not stand again."
        );
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for peer in (0..self.peers).map(PeerId) {
            require!(
                self.informed.contains(&peer),
                "all-learn-the-leader",
                "{peer} never learnt the leader. The highest peer may not be told to start, so \
                 one that stops a lower candidate must stand itself."
            );
        }
        Ok(())
    }
}

//! Exercise 9: clerks never sell a seat twice, though the network splits.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Fault, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::judge::{Complaint, Judge, Ruling, require};
use super::{Answer, Exam};

/// What a clerk is told at its start.
pub struct Brief {
    /// Every clerk, this one too. A clerk can send to itself.
    pub clerks: Vec<Address>,
}

/// The messages, each about the seat with this number. Those across a partition are lost.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From a customer: sell me this seat. No clerk is asked twice for one seat.
    Book(u32),
    /// To a clerk: may I sell it?
    Ask(u32),
    /// The answer, if it is yes.
    Vote(u32),
}

/// Observe this to sell a seat.
#[derive(Debug, Serialize)]
pub struct Sold(pub u32);

const PARTITION: Duration = Duration::from_secs(10);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (clerks, seats) = (sim.size("clerks", 2..=6), sim.size("seats", 1..=6));
    answer.spawn(sim, clerks, |birth| Brief { clerks: birth.group().iter().collect() });
    let mut rng = Rng::keyed(sim.seed(), "bookings", []);
    let cut = 1 + rng.below((clerks - 1).into()) as u32;
    sim.fault(Fault::partition(0..cut).lasting(PARTITION));

    let mut booked = BTreeMap::new();
    for seat in 0..seats {
        let mut asked = Vec::from_iter((0..clerks).map(PeerId));
        rng.shuffle(&mut asked);
        asked.truncate(1 + rng.below(2) as usize);
        for &clerk in &asked {
            let at = rng.duration(Duration::from_secs(1)..Duration::from_millis(1200));
            sim.at(at, move |sim| sim.inject(clerk, Note::Book(seat)));
        }
        booked.insert(seat, asked);
    }
    sim.network().latency("10ms..100ms").duplicate(0.1);
    BoxOffice { clerks, cut, booked, sold: BTreeMap::new() }.preside(sim, 2 * PARTITION);
}

struct BoxOffice {
    clerks: u32,
    /// The clerks below this number are one side of the partition.
    cut: u32,
    booked: BTreeMap<u32, Vec<PeerId>>,
    sold: BTreeMap<u32, (PeerId, Instant)>,
}

impl Judge for BoxOffice {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        let Some(&Sold(seat)) = fact.get() else { return Ok(()) };
        require!(
            self.booked.get(&seat).is_some_and(|asked| asked.contains(&peer)),
            "sold-to-a-customer",
            "{peer} sold seat {seat}, for which no customer asked it."
        );
        let Some((other, _)) = self.sold.insert(seat, (peer, now)) else { return Ok(()) };
        require!(other != peer, "sold-once", "{peer} sold seat {seat} twice. Ignore late votes.");
        let words = format!(
            "{other} and {peer} both sold seat {seat}. Of the {} clerks, more than half must vote \
             for a sale, each counted once, and none may vote for two sellers of one seat.",
            self.clerks
        );
        Err(Complaint("one-seller", words))
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for (seat, asked) in &self.booked {
            // Two sellers may split the votes, and then neither sells.
            let &[clerk] = asked.as_slice() else { continue };
            let side = if clerk.0 < self.cut { self.cut } else { self.clerks - self.cut };
            let sold_at = self.sold.get(seat).map(|&(_, at)| at);
            require!(
                2 * side <= self.clerks || sold_at.is_some_and(|at| at < Instant::ZERO + PARTITION),
                "the-majority-serves",
                "{clerk} did not sell seat {seat} in the first {PARTITION:?}, though nobody else \
                 wanted it and it could reach at least {side} of the {} clerks, itself included. \
                 Do not wait for them all.",
                self.clerks
            );
            require!(
                sold_at.is_some(),
                "all-serve-after-repair",
                "{clerk} never sold seat {seat}, though nobody else wanted it. What it sent \
                 across the partition is lost, so it must ask again."
            );
        }
        Ok(())
    }
}

//! Exercise 2: two couriers deliver each other's parcels exactly once.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::Failure;
use sandtable::{Address, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a courier is told at its start.
pub struct Brief {
    /// The other courier.
    pub partner: Address,
}

/// What a parcel holds. Two parcels may hold the same.
pub type Item = char;

/// The messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// From a customer, and never lost or repeated: have the partner deliver this.
    Order(Item),
    /// For the partner: an item, with a number of your choosing.
    Parcel(u32, Item),
    /// For the partner: the parcel with this number has come.
    Receipt(u32),
}

/// Observe this to deliver an item.
#[derive(Debug, Serialize)]
pub struct Delivered(pub Item);

/// By then every parcel must be delivered, and the couriers silent.
const DEADLINE: Duration = Duration::from_secs(240);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    answer.spawn(sim, 2, |birth| Brief { partner: PeerId(1 - birth.peer().0).address() });
    let mut rng = Rng::keyed(sim.seed(), "orders", []);
    for order in 0..sim.size("orders", 1..=12) {
        let (courier, item) = (rng.below(2) as u32, char::from(b'a' + rng.below(3) as u8));
        sim.at(Duration::from_millis(20) * order, move |sim| {
            sim.inject(courier, Note::Order(item));
        });
    }
    sim.network().latency("10ms..100ms").loss(0.2).duplicate(0.1);
    ExactlyOnce::default().preside(sim, DEADLINE + Duration::from_secs(60));
}

#[derive(Default)]
struct ExactlyOnce {
    /// How many of each item each courier has yet to deliver.
    owed: BTreeMap<(PeerId, Item), u32>,
}

impl Judge for ExactlyOnce {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        match fact.get() {
            Some(&Got { from: Address::OUTSIDE, message: Note::Order(item) }) => {
                *self.owed.entry((PeerId(1 - peer.0), item)).or_default() += 1;
            }
            Some(Got { message, .. }) => {
                require!(
                    now < Instant::ZERO + DEADLINE,
                    "falls-silent",
                    "{peer} still gets {message:?} after {DEADLINE:?}. Stop resending a parcel \
                     when its receipt comes. A receipt can be lost too, so answer every copy."
                );
            }
            None => {}
        }
        if let Some(&Delivered(item)) = fact.get() {
            let owed = self.owed.entry((peer, item)).or_default();
            require!(
                *owed > 0,
                "at-most-once",
                "{peer} delivered {item:?} more often than its partner was asked to send it. A \
                 parcel can come twice: remember the numbers of those that you have delivered."
            );
            *owed -= 1;
        }
        Ok(())
    }

    fn on_end(&self, view: &View) -> Ruling {
        for (&(peer, item), &owed) in &self.owed {
            view.blame(peer);
            require!(
                owed == 0,
                "at-least-once",
                "{peer} never delivered a parcel with {item:?}. Resend a parcel until its own \
                 receipt comes. Parcels can overtake each other, and two can hold the same item."
            );
        }
        Ok(())
    }
}

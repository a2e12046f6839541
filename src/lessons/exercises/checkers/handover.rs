//! Exercise 7: two regions hand walkers back and forth, and neither lose nor double one.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::Failure;
use sandtable::{Address, Context, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What a region's master is told at its start.
pub struct Brief {
    /// The master of the other region.
    pub neighbour: Address,
    /// The walkers that start here.
    pub walkers: Vec<Walker>,
    /// The ground on which they walk.
    pub field: Field,
}

/// Someone who crosses the border again and again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Walker {
    /// It never changes.
    pub id: u32,
    /// It goes up by one each time that the walker leaves a region.
    pub crossings: u32,
}

/// The messages. Any may be lost, repeated, or seconds late.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Note {
    /// This walker has crossed to you.
    Take(Walker),
    /// The answer to `Take`.
    Took(Walker),
}

/// The timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Timer {
    /// Set by the field: this walker has just left, and must be handed over.
    Left(Walker),
    /// For your own use.
    Resend,
}

/// A region's ground.
pub struct Field {
    crossings: u32,
}

impl Field {
    /// Puts a walker on this field. Unless it has walked enough, it soon leaves again.
    pub fn adopt(&self, ctx: &mut Context<Note, Timer>, walker: Walker) {
        ctx.observe(Adopted(walker));
        if walker.crossings < self.crossings {
            let stay = ctx.rng().duration(Duration::from_millis(10)..Duration::from_millis(200));
            ctx.set_timer(Timer::Left(Walker { crossings: walker.crossings + 1, ..walker }), stay);
        }
    }
}

#[derive(Debug, Serialize)]
struct Adopted(Walker);

/// By then every walker must have arrived, and the masters be silent.
const DEADLINE: Duration = Duration::from_secs(120);

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Note>, answer: &Answer<Brief, Note>) {
    let (walkers, crossings) = (sim.size("walkers", 1..=4), sim.size("crossings", 1..=6));
    answer.spawn(sim, 2, move |birth| {
        let here = (0..walkers).filter(|id| id % 2 == birth.peer().0);
        Brief {
            neighbour: PeerId(1 - birth.peer().0).address(),
            walkers: here.map(|id| Walker { id, crossings: 0 }).collect(),
            field: Field { crossings },
        }
    });
    sim.network().latency("10ms..50ms").loss(0.2).duplicate(0.2).reorder(0.2, "2s");
    let next = (0..walkers).map(|id| (id, 0)).collect();
    Census { crossings, next }.preside(sim, DEADLINE + Duration::from_secs(30));
}

struct Census {
    crossings: u32,
    /// The crossings with which each walker must next be adopted.
    next: BTreeMap<u32, u32>,
}

impl Judge for Census {
    fn on_fact(&mut self, now: Instant, peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(Got::<Note> { message, .. }) = fact.get() {
            require!(
                now < Instant::ZERO + DEADLINE,
                "falls-silent",
                "{peer} still gets {message:?} after {DEADLINE:?}. Answer every `Take`, even one \
                 that you do not adopt, and stop resending when the answer comes."
            );
        }
        let Some(&Adopted(walker @ Walker { id, crossings })) = fact.get() else { return Ok(()) };
        let next = self.next.get(&id).copied();
        require!(
            next.is_none_or(|next| crossings >= next),
            "exists-once",
            "{peer} adopted {walker:?} a second time, so there are now two of it. A copy of \
             `Take` can come long after its walker has left again."
        );
        require!(
            next == Some(crossings) && id.wrapping_add(crossings) % 2 == peer.0,
            "adopted-as-sent",
            "{peer} adopted {walker:?}, which did not cross to it. Leave a walker's fields alone, \
             and send one that has left to the neighbour."
        );
        self.next.insert(id, crossings + 1);
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        for (&id, &crossings) in &self.next {
            require!(
                crossings > self.crossings,
                "none-is-lost",
                "nobody adopted {:?}. Resend `Take` until the answer for that very crossing \
                 comes, and do not take a walker that comes back for a repeat.",
                Walker { id, crossings }
            );
        }
        Ok(())
    }
}

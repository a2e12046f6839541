//! A small exercise, to be rewritten: every ping is answered.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Instant, PeerId, View};
use serde::Serialize;

use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// What the student's actor is told at its start.
pub struct Brief {}

/// The messages.
#[derive(Clone, Debug, Serialize)]
pub enum Note {
    /// A question.
    Ping(u32),
    /// Its answer.
    Pong(u32),
}

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| {
        // Each seed draws a size, and a failure is shrunk to the least that shows it.
        let pings = sim.size("pings", 1..=10);
        // Peers are numbered as they are spawned, so the student's is peer 0.
        answer.spawn(sim, 1, |_birth| Brief {});
        sim.spawn(move |_| Asker { pings });
        sim.network().latency("10ms..100ms");
        Unanswered((0..pings).collect()).preside(sim, Duration::from_secs(1));
    })
}

/// The checker's own peer.
struct Asker {
    pings: u32,
}

/// It is private, so that no student's actor can observe it.
#[derive(Debug, Serialize)]
struct Answered(u32);

impl Actor for Asker {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (0..self.pings).for_each(|number| ctx.send(PeerId(0).address(), Note::Ping(number)));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        if let Note::Pong(number) = note {
            ctx.observe(Answered(number));
        }
    }
}

struct Unanswered(BTreeSet<u32>);

impl Judge for Unanswered {
    fn on_fact(&mut self, _now: Instant, _peer: PeerId, fact: &Fact) -> Ruling {
        let Some(Answered(number)) = fact.get() else { return Ok(()) };
        require!(self.0.remove(number), "answered-once", "No ping is waiting for pong {number}.");
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        require!(self.0.is_empty(), "all-are-answered", "Pings {:?} got no pong.", self.0);
        Ok(())
    }
}

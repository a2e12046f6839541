//! Exercise 1: a replica applies each writer's edits in the order written.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::Failure;
use sandtable::{Actor, Address, Ctx, Instant, PeerId, Sim, View};
use serde::Serialize;

use super::answer::Got;
use super::judge::{Judge, Ruling, require};
use super::{Answer, Exam};

/// A replica is told nothing at its start.
pub struct Brief;

/// The only message: an edit, from the peer that wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edit {
    /// Who wrote it.
    pub writer: Address,
    /// Each writer numbers its own edits, from 0.
    pub number: u32,
    /// What it adds to the text.
    pub letter: char,
}

/// Observe this to apply an edit.
#[derive(Debug, Serialize)]
pub struct Applied(pub Edit);

type Note = Edit;

/// Examines an answer, and gives its smallest failure.
pub fn check(answer: &Answer<Brief, Note>, exam: &Exam) -> Option<Failure> {
    exam.sit(|sim| setup(sim, answer))
}

fn setup(sim: &mut Sim<Edit>, answer: &Answer<Brief, Edit>) {
    let (writers, edits) = (sim.size("writers", 1..=3), sim.size("edits", 1..=12));
    answer.spawn(sim, 1, |_| Brief);
    sim.spawn_many(writers, move |_| Writer { edits });
    sim.network().latency("10ms..100ms");
    Order::default().preside(sim, Duration::from_secs(10));
}

struct Writer {
    edits: u32,
}

impl Actor for Writer {
    type Message = Edit;
    type Timer = u32;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (0..self.edits).for_each(|it| ctx.set_timer(it, Duration::from_millis(10) * it));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, number: u32) {
        let (writer, letter) = (ctx.me(), char::from(b'a' + ctx.rng().below(26) as u8));
        ctx.send(PeerId(0).address(), Edit { writer, number, letter });
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _edit: Edit) {}
}

#[derive(Default)]
struct Order {
    waiting: BTreeSet<Edit>,
    next: BTreeMap<Address, u32>,
}

impl Order {
    fn next_of(&self, writer: Address) -> u32 {
        self.next.get(&writer).copied().unwrap_or(0)
    }

    fn holds_back_none(&self) -> Ruling {
        for &Edit { writer, number, .. } in &self.waiting {
            require!(
                number != self.next_of(writer),
                "applied-when-due",
                "edit {number} of {writer:?} has come, and so have all before it, but it was left \
                 waiting. One arrival can free several edits, and no writer waits for another."
            );
        }
        Ok(())
    }
}

impl Judge for Order {
    fn on_fact(&mut self, _now: Instant, _peer: PeerId, fact: &Fact) -> Ruling {
        if let Some(Got { message: edit, .. }) = fact.get() {
            self.holds_back_none()?;
            self.waiting.insert(*edit);
        }
        if let Some(&Applied(edit @ Edit { writer, number, .. })) = fact.get() {
            let next = self.next_of(writer);
            require!(
                number >= next,
                "applied-once",
                "edit {number} of {writer:?} was applied twice. Forget an edit once it is applied."
            );
            require!(
                self.waiting.remove(&edit),
                "applied-as-written",
                "{edit:?} was applied, but never came. Apply edits just as they are."
            );
            require!(
                number == next,
                "applied-in-order",
                "edit {number} of {writer:?} was applied before its edit {next}. Hold an edit \
                 back until all of that writer's earlier ones are applied."
            );
            self.next.insert(writer, next + 1);
        }
        Ok(())
    }

    fn on_end(&self, _view: &View) -> Ruling {
        self.holds_back_none()
    }
}

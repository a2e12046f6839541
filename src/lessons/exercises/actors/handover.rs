//! Exercise 7. Walkers cross back and forth between two regions. Each time that one leaves a
//! region, the other must adopt it exactly once. Messages are lost, repeated, and up to 2 s late.
//! Within two minutes all walking must be over, and both masters silent.
//!
//! Check it with `cargo run --bin handover`.

use exercises::handover::{Brief, Field, Note, Timer, Walker};
use sandtable::{Actor, Address, Ctx};

pub struct Master {
    neighbour: Address,
    first_walkers: Vec<Walker>,
    field: Field,
}

pub fn new(brief: Brief) -> Master {
    Master { neighbour: brief.neighbour, first_walkers: brief.walkers, field: brief.field }
}

impl Actor for Master {
    type Message = Note;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.first_walkers.iter().for_each(|&walker| self.field.adopt(ctx, walker));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            // TODO: is this a new crossing, or an old one again?
            Note::Take(walker) => self.field.adopt(ctx, walker),
            Note::Took(_walker) => {}
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        match timer {
            // TODO: if this message is lost, so is the walker.
            Timer::Left(walker) => ctx.send(self.neighbour, Note::Take(walker)),
            Timer::Resend => {}
        }
    }
}

//! A solution to exercise 7.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use exercises::handover::{Brief, Note, Timer, Walker};
use sandtable::{Actor, Address, Ctx};

pub struct Master {
    brief: Brief,
    unconfirmed: BTreeSet<Walker>,
    /// The crossings with which each walker last came.
    adopted: BTreeMap<u32, u32>,
}

pub fn new(brief: Brief) -> Master {
    Master { brief, unconfirmed: BTreeSet::new(), adopted: BTreeMap::new() }
}

impl Actor for Master {
    type Message = Note;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.brief.walkers.iter().for_each(|&walker| self.brief.field.adopt(ctx, walker));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Take(walker) => {
                if self.adopted.get(&walker.id).is_none_or(|&last| last < walker.crossings) {
                    self.adopted.insert(walker.id, walker.crossings);
                    self.brief.field.adopt(ctx, walker);
                }
                ctx.send(from, Note::Took(walker));
            }
            Note::Took(walker) => _ = self.unconfirmed.remove(&walker),
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Timer) {
        if let Timer::Left(walker) = timer {
            self.unconfirmed.insert(walker);
        }
        for &walker in &self.unconfirmed {
            ctx.send(self.brief.neighbour, Note::Take(walker));
            ctx.set_timer(Timer::Resend, Duration::from_millis(500));
        }
    }
}

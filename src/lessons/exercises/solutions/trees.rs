//! A solution to exercise 4.

use std::collections::BTreeSet;
use std::time::Duration;

use exercises::trees::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Relay {
    ancestors: Vec<Address>,
    children: BTreeSet<Address>,
    parent_lives: bool,
}

pub fn new(brief: Brief) -> Relay {
    Relay { ancestors: brief.ancestors, children: BTreeSet::new(), parent_lives: true }
}

impl Actor for Relay {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, ());
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Graft => {
                self.children.insert(from);
                ctx.send(from, Note::Grafted);
            }
            Note::Grafted => self.parent_lives = true,
            Note::News(_) => self.children.iter().for_each(|&child| ctx.send(child, note)),
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        if !self.parent_lives && self.ancestors.len() > 1 {
            self.ancestors.remove(0);
        }
        self.parent_lives = false;
        ctx.send(self.ancestors[0], Note::Graft);
        ctx.set_timer((), Duration::from_secs(1));
    }
}

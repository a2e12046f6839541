//! Exercise 4. Relays form a tree that carries a source's news. In the first 5 s some of them crash,
//! for good. From 15 s on, every relay that is up must get all news, and only from its nearest
//! ancestor that is up. No message is lost, and each takes at most 50 ms.
//!
//! Check it with `cargo run --bin trees`.

use std::collections::BTreeSet;

use exercises::trees::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Relay {
    /// The nearest comes first. The last is the source, which never crashes.
    ancestors: Vec<Address>,
    children: BTreeSet<Address>,
}

pub fn new(brief: Brief) -> Relay {
    Relay { ancestors: brief.ancestors, children: BTreeSet::new() }
}

impl Actor for Relay {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.send(self.ancestors[0], Note::Graft);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Graft => {
                self.children.insert(from);
                ctx.send(from, Note::Grafted);
            }
            Note::Grafted => {}
            Note::News(_) => self.children.iter().for_each(|&child| ctx.send(child, note)),
        }
    }

    fn on_timer(&mut self, _ctx: &mut Ctx<Self>, _timer: ()) {
        // TODO: how does a relay learn that its parent has crashed, and what does it do then?
    }
}

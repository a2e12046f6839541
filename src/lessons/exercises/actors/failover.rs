//! Exercise 8. A region's master has crashed, and you are its heir. Its last published state is on
//! `replicas` of the holders, and the others have older ones. Up to `replicas - 1` holders are
//! dead, and you do not know which. Resume from that last state, once, within two minutes.
//! Messages are lost and repeated, and take up to 100 ms.
//!
//! Check it with `cargo run --bin failover`.

use exercises::failover::{Brief, Note, Resumed};
use sandtable::{Actor, Address, Ctx};

pub struct Heir {
    brief: Brief,
    has_resumed: bool,
}

pub fn new(brief: Brief) -> Heir {
    Heir { brief, has_resumed: false }
}

impl Actor for Heir {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        // TODO: a question can be lost, and so can its answer.
        self.brief.holders.iter().for_each(|&holder| ctx.send(holder, Note::Ask));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        let Note::Newest(state) = note else { return };
        // TODO: this holder may be behind. When can you be sure? See `self.brief.replicas`.
        if !self.has_resumed {
            self.has_resumed = true;
            ctx.observe(Resumed(state));
        }
    }
}

//! Exercise 14. Peers stand in a ring, and each can send only to the next. Each has an id of its
//! own, and knows no other. One or more are told to start an election. Every peer must then observe
//! the highest id as its leader, once, and the ring must fall silent. No peer fails, and each link
//! keeps its order and loses nothing.
//!
//! Check it with `cargo run --bin election`.

use exercises::election::{Brief, Leader, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Peer {
    id: u32,
    next: Address,
}

pub fn new(brief: Brief) -> Peer {
    Peer { id: brief.id, next: brief.next }
}

impl Actor for Peer {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Start => ctx.send(self.next, Note::Candidate(self.id)),
            // It has been all the way round.
            Note::Candidate(id) if id == self.id => ctx.send(self.next, Note::Elected(id)),
            // TODO: which candidates should get past this peer, and when should it stand itself?
            Note::Candidate(_id) => ctx.send(self.next, note),
            Note::Elected(id) => {
                ctx.observe(Leader(id));
                if id != self.id {
                    ctx.send(self.next, note);
                }
            }
        }
    }
}

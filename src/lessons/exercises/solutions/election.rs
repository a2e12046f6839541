//! A solution to exercise 14.

use exercises::election::{Brief, Leader, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Peer {
    id: u32,
    next: Address,
    has_taken_part: bool,
}

pub fn new(brief: Brief) -> Peer {
    Peer { id: brief.id, next: brief.next, has_taken_part: false }
}

impl Actor for Peer {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        let has_taken_part = std::mem::replace(&mut self.has_taken_part, true);
        match note {
            Note::Candidate(id) if id > self.id => ctx.send(self.next, note),
            Note::Candidate(id) if id == self.id => ctx.send(self.next, Note::Elected(id)),
            Note::Start | Note::Candidate(_) if !has_taken_part => {
                ctx.send(self.next, Note::Candidate(self.id))
            }
            Note::Elected(id) => {
                ctx.observe(Leader(id));
                if id != self.id {
                    ctx.send(self.next, note);
                }
            }
            _ => {}
        }
    }
}

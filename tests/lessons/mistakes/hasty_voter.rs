//! Sends its vote first, and stores it afterwards.

use exercises::consensus::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Voter {
    /// The term of its log's last entry, and the log's length.
    last_term: u32,
    length: u32,
    /// The latest term of which it has heard, and its vote in that.
    term: u32,
    vote: Option<Address>,
}

pub fn new(brief: Brief) -> Voter {
    Voter { last_term: brief.last_term, length: brief.length, term: 0, vote: None }
}

impl Actor for Voter {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (self.term, self.vote) = ctx.disk().read("vote").unwrap_or_default();
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::AskVote { term, last_term, length } = note else { return };
        if term > self.term {
            (self.term, self.vote) = (term, None);
        }
        let is_as_new = (last_term, length) >= (self.last_term, self.length);
        let granted = is_as_new && term == self.term && *self.vote.get_or_insert(from) == from;
        ctx.send(from, Note::Vote { granted });
        ctx.disk().write("vote", (self.term, self.vote));
        ctx.disk().sync();
    }
}

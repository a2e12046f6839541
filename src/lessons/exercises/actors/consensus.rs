//! Exercise 17. You write a Raft server's part in elections. Answer each `AskVote` at once. Grant
//! the vote unless you have heard of a later term, or have voted for another in this term, or your
//! log is newer than the candidate's. Of two logs, the newer is the one whose last entry has the
//! later term or, if those are the same, the longer. Your log does not change. You may crash, and
//! restart with nothing but your disk. Requests may be repeated.
//!
//! Check it with `cargo run --bin consensus`.

use exercises::consensus::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Voter {
    /// The term of its log's last entry, and the log's length.
    last_term: u32,
    length: u32,
}

pub fn new(brief: Brief) -> Voter {
    Voter { last_term: brief.last_term, length: brief.length }
}

impl Actor for Voter {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, _ctx: &mut Ctx<Self>) {
        // TODO: this runs after each restart too. What must a voter remember?
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        let Note::AskVote { term: _term, last_term: _last_term, length: _length } = note else {
            return;
        };
        let _own_log = (self.last_term, self.length);
        // TODO: not everyone who asks may have the vote.
        ctx.send(from, Note::Vote { granted: true });
    }
}

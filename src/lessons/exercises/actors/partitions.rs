//! Exercise 9. Clerks sell seats, and for the first 10 s a partition cuts them into two sides. No
//! seat may be sold twice. A seat that only one customer wants must be sold: during the partition
//! if that clerk's side has more than half of the clerks, and otherwise within 10 s of its end. A
//! seat that two want may stay unsold. Messages may be repeated, and take up to 100 ms.
//!
//! Check it with `cargo run --bin partitions`.

use exercises::partitions::{Brief, Note, Sold};
use sandtable::{Actor, Address, Ctx};

pub struct Clerk {
    /// Every clerk, this one too.
    clerks: Vec<Address>,
}

pub fn new(brief: Brief) -> Clerk {
    Clerk { clerks: brief.clerks }
}

impl Actor for Clerk {
    type Message = Note;
    /// A timer is named by a number, so each seat can have its own.
    type Timer = u32;

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Book(seat) => {
                self.clerks.iter().for_each(|&clerk| ctx.send(clerk, Note::Ask(seat)));
                // TODO: another clerk may be selling this seat too.
                ctx.observe(Sold(seat));
            }
            // TODO: may a clerk vote for everyone who asks?
            Note::Ask(seat) => ctx.send(from, Note::Vote(seat)),
            Note::Vote(_seat) => {}
        }
    }
}

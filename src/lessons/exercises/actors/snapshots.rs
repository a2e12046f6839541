//! Exercise 15. Banks pay each other, and one or two are told to begin the run's one snapshot.
//! Follow Chandy and Lamport: each bank observes its part once, which is its balance when it first
//! learns of the snapshot, and the money that was then on its way to it. Payments must go on
//! meanwhile. Each link keeps its order and loses nothing.
//!
//! Check it with `cargo run --bin snapshots`.

use exercises::snapshots::{Brief, Note, Part};
use sandtable::{Actor, Address, Ctx};

pub struct Bank {
    others: Vec<Address>,
    balance: u32,
    has_recorded: bool,
}

pub fn new(brief: Brief) -> Bank {
    Bank { others: brief.others, balance: brief.balance, has_recorded: false }
}

impl Actor for Bank {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Pay { to, amount } => {
                self.balance -= amount;
                ctx.send(to, Note::Money(amount));
            }
            Note::Money(amount) => self.balance += amount,
            Note::Begin | Note::Marker if !self.has_recorded => {
                self.has_recorded = true;
                self.others.iter().for_each(|&bank| ctx.send(bank, Note::Marker));
                // TODO: what about money that is still on its way to this bank?
                ctx.observe(Part(self.balance));
            }
            Note::Begin | Note::Marker => {}
        }
    }
}

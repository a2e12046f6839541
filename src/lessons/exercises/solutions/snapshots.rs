//! A solution to exercise 15.

use std::collections::BTreeSet;

use exercises::snapshots::{Brief, Note, Part};
use sandtable::{Actor, Address, Ctx};

pub struct Bank {
    others: Vec<Address>,
    balance: u32,
    part: Option<u32>,
    /// Those whose markers have yet to come.
    awaited: BTreeSet<Address>,
}

pub fn new(brief: Brief) -> Bank {
    Bank { others: brief.others, balance: brief.balance, part: None, awaited: BTreeSet::new() }
}

impl Actor for Bank {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Pay { to, amount } => {
                self.balance -= amount;
                ctx.send(to, Note::Money(amount));
            }
            Note::Money(amount) => {
                self.balance += amount;
                if self.awaited.contains(&from) {
                    self.part = self.part.map(|part| part + amount);
                }
            }
            Note::Begin | Note::Marker => {
                if self.part.is_none() {
                    self.part = Some(self.balance);
                    self.awaited.extend(&self.others);
                    self.others.iter().for_each(|&bank| ctx.send(bank, Note::Marker));
                }
                if matches!(note, Note::Marker)
                    && self.awaited.remove(&from)
                    && self.awaited.is_empty()
                {
                    ctx.observe(Part(self.part.unwrap_or_default()));
                }
            }
        }
    }
}

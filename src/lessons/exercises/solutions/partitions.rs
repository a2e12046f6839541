//! A solution to exercise 9.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use exercises::partitions::{Brief, Note, Sold};
use sandtable::{Actor, Address, Ctx};

pub struct Clerk {
    clerks: Vec<Address>,
    voted_for: BTreeMap<u32, Address>,
    /// The voters for each seat that this clerk is trying to sell.
    selling: BTreeMap<u32, BTreeSet<Address>>,
}

pub fn new(brief: Brief) -> Clerk {
    Clerk { clerks: brief.clerks, voted_for: BTreeMap::new(), selling: BTreeMap::new() }
}

impl Actor for Clerk {
    type Message = Note;
    type Timer = u32;

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Book(seat) => {
                self.selling.insert(seat, BTreeSet::new());
                self.on_timer(ctx, seat);
            }
            Note::Ask(seat) => {
                if *self.voted_for.entry(seat).or_insert(from) == from {
                    ctx.send(from, Note::Vote(seat));
                }
            }
            Note::Vote(seat) => {
                let Some(voters) = self.selling.get_mut(&seat) else { return };
                voters.insert(from);
                if 2 * voters.len() > self.clerks.len() {
                    self.selling.remove(&seat);
                    ctx.observe(Sold(seat));
                }
            }
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, seat: u32) {
        if self.selling.contains_key(&seat) {
            self.clerks.iter().for_each(|&clerk| ctx.send(clerk, Note::Ask(seat)));
            ctx.set_timer(seat, Duration::from_secs(2));
        }
    }
}

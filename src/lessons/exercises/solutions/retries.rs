//! A solution to exercise 2.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use exercises::retries::{Brief, Delivered, Item, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Courier {
    partner: Address,
    orders: u32,
    unconfirmed: BTreeMap<u32, Item>,
    delivered: BTreeSet<u32>,
}

pub fn new(Brief { partner }: Brief) -> Courier {
    Courier { partner, orders: 0, unconfirmed: BTreeMap::new(), delivered: BTreeSet::new() }
}

impl Actor for Courier {
    type Message = Note;
    type Timer = u32;

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Order(item) => {
                self.orders += 1;
                self.unconfirmed.insert(self.orders, item);
                self.on_timer(ctx, self.orders);
            }
            Note::Parcel(number, item) => {
                if self.delivered.insert(number) {
                    ctx.observe(Delivered(item));
                }
                ctx.send(from, Note::Receipt(number));
            }
            Note::Receipt(number) => _ = self.unconfirmed.remove(&number),
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, number: u32) {
        if let Some(&item) = self.unconfirmed.get(&number) {
            ctx.send(self.partner, Note::Parcel(number, item));
            ctx.set_timer(number, Duration::from_millis(500));
        }
    }
}

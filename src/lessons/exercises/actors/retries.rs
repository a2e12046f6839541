//! Exercise 2. Two couriers run this actor. For each `Order` that one gets, the other must deliver
//! the item exactly once, in any order. The network between them loses, repeats and reorders
//! messages, which take up to 100 ms. Within four minutes all must be delivered, and both silent.
//!
//! Check it with `cargo run --bin retries`.

use exercises::retries::{Brief, Delivered, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Courier {
    partner: Address,
    // TODO: what must the sender remember, and what the receiver?
}

pub fn new(brief: Brief) -> Courier {
    Courier { partner: brief.partner }
}

impl Actor for Courier {
    type Message = Note;
    /// A timer is named by a number, so each parcel can have its own.
    type Timer = u32;

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            // TODO: this parcel may be lost.
            Note::Order(item) => ctx.send(self.partner, Note::Parcel(0, item)),
            // TODO: this parcel may have come before.
            Note::Parcel(_number, item) => ctx.observe(Delivered(item)),
            Note::Receipt(_number) => {}
        }
    }

    fn on_timer(&mut self, _ctx: &mut Ctx<Self>, _number: u32) {
        // TODO: `ctx.set_timer(number, std::time::Duration::from_millis(500))` leads here.
    }
}

//! Exercise 1. Several writers send you edits, which the network may reorder. None is lost or
//! repeated. Apply each writer's edits in the order of their numbers, each as soon as you can.
//!
//! Check it with `cargo run --bin order`.

use exercises::order::{Applied, Brief, Edit};
use sandtable::{Actor, Address, Ctx};

pub struct Replica {
    // TODO: what must a replica remember?
}

pub fn new(_brief: Brief) -> Replica {
    Replica {}
}

impl Actor for Replica {
    type Message = Edit;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, edit: Edit) {
        // TODO: this edit may have overtaken others.
        ctx.observe(Applied(edit));
    }
}

//! A solution to exercise 1.

use std::collections::BTreeMap;

use exercises::order::{Applied, Brief, Edit};
use sandtable::{Actor, Address, Ctx};

#[derive(Default)]
pub struct Replica {
    next: BTreeMap<Address, u32>,
    early: BTreeMap<(Address, u32), Edit>,
}

pub fn new(_brief: Brief) -> Replica {
    Replica::default()
}

impl Actor for Replica {
    type Message = Edit;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, edit: Edit) {
        self.early.insert((edit.writer, edit.number), edit);
        let next = self.next.entry(edit.writer).or_default();
        while let Some(due) = self.early.remove(&(edit.writer, *next)) {
            ctx.observe(Applied(due));
            *next += 1;
        }
    }
}

//! A solution to exercise 3.

use exercises::ring::{Brief, Lookup, Owned, RING};
use sandtable::{Actor, Address, Ctx};

pub struct Router(Brief);

pub fn new(brief: Brief) -> Router {
    Router(brief)
}

impl Actor for Router {
    type Message = Lookup;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, Lookup(key): Lookup) {
        let distance = |id: u32| id.abs_diff(key).min(RING - id.abs_diff(key));
        let closest = self.0.contacts.iter().min_by_key(|&&(id, _)| distance(id));
        match closest.filter(|&&(id, _)| distance(id) < distance(self.0.id)) {
            Some(&(_, contact)) => ctx.send(contact, Lookup(key)),
            None => ctx.observe(Owned(key)),
        }
    }
}

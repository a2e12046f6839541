//! Exercise 3. Up to 60 routers have ids on a ring of 1,000 places, and each knows a few others.
//! Every lookup must end at the router whose id is closest to its key, the shorter way round, in at
//! most 8 hops. No message is lost.
//!
//! Check it with `cargo run --bin ring`.

use exercises::ring::{Brief, Lookup, Owned};
use sandtable::{Actor, Address, Ctx};

pub struct Router {
    id: u32,
    contacts: Vec<(u32, Address)>,
}

pub fn new(brief: Brief) -> Router {
    Router { id: brief.id, contacts: brief.contacts }
}

impl Router {
    /// The contact to which a lookup goes next; `None` if this router owns the key.
    fn next_hop(&self, key: u32) -> Option<Address> {
        // TODO: choose among the contacts. `exercises::ring::RING` is the ring's size.
        let _ = (self.id, &self.contacts, key);
        None
    }
}

impl Actor for Router {
    type Message = Lookup;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, Lookup(key): Lookup) {
        match self.next_hop(key) {
            Some(contact) => ctx.send(contact, Lookup(key)),
            None => ctx.observe(Owned(key)),
        }
    }
}

//! Exercise 13. You write the store, which keeps a counter. Each worker has held the lock with a
//! token of its own, higher than those before it. It reads the counter, and later writes one more,
//! perhaps long after its lease has run out. No update may be lost. Refuse a worker only if a newer
//! one has reached you. Messages overtake each other, but none is lost or repeated.
//!
//! Check it with `cargo run --bin fencing`.

use exercises::fencing::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Store {
    value: u32,
}

pub fn new(_brief: Brief) -> Store {
    Store { value: 0 }
}

impl Actor for Store {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Read { token: _token } => ctx.send(from, Note::Value(self.value)),
            Note::Write { token: _token, value } => {
                // TODO: does this worker still hold the lock? If not, answer `Note::Refused`.
                self.value = value;
                ctx.send(from, Note::Written);
            }
            _ => {}
        }
    }
}

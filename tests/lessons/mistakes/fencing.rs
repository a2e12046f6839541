//! Only writes raise the fence.

use exercises::fencing::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Store {
    value: u32,
    newest: u32,
}

pub fn new(_brief: Brief) -> Store {
    Store { value: 0, newest: 0 }
}

impl Actor for Store {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Read { token } | Note::Write { token, .. } if token < self.newest => {
                ctx.send(from, Note::Refused)
            }
            Note::Read { .. } => ctx.send(from, Note::Value(self.value)),
            Note::Write { token, value } => {
                (self.newest, self.value) = (token, value);
                ctx.send(from, Note::Written);
            }
            _ => {}
        }
    }
}

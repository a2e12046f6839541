//! Answer each `Ping` with a `Pong` of the same number.
//!
//! Check it with `cargo run --bin NAME`.

use exercises::NAME::{Brief, Note};
use sandtable::{Actor, Address, Ctx};

pub struct Peer;

pub fn new(_brief: Brief) -> Peer {
    Peer
}

impl Actor for Peer {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        if let Note::Ping(_number) = note {
            // TODO: answer it.
        }
    }
}

//! Exercise 18. You play against one other player, whose inputs come late and in any order. At each
//! `Tick`, observe the game's state after that frame at once, using every input that has come. For
//! a frame whose input has not, guess that the other player pulls as in the latest earlier frame
//! whose input has, or 0 if there is none. The state begins at 0, and `advance` plays one frame.
//!
//! Check it with `cargo run --bin rollback`.

use exercises::rollback::{Brief, Drawn, Note, advance};
use sandtable::{Actor, Address, Ctx};

pub struct Player {
    state: u32,
    other: u32,
}

pub fn new(_brief: Brief) -> Player {
    Player { state: 0, other: 0 }
}

impl Actor for Player {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            // TODO: that frame may have been played already, on a wrong guess, or not be due yet.
            Note::Input { frame: _frame, pull } => self.other = pull,
            Note::Tick { frame: _frame, pull } => {
                self.state = advance(self.state, pull, self.other);
                ctx.observe(Drawn(self.state));
            }
        }
    }
}

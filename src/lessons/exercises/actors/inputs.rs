//! Exercise 5. Each player runs its own copy of a game. Every copy must play every frame with the
//! buttons that all players pressed for that frame, in the order of `players`. Messages may
//! overtake each other, but none is lost or repeated.
//!
//! Check it with `cargo run --bin inputs`.

use exercises::inputs::{Brief, Game, Input};
use sandtable::{Actor, Address, Ctx};

pub struct Player {
    players: Vec<Address>,
    frames: u32,
    game: Game,
}

pub fn new(brief: Brief) -> Player {
    Player { players: brief.players, frames: brief.frames, game: brief.game }
}

impl Player {
    /// Sends this player's input for the coming frame to every player, itself too.
    fn send_input(&self, ctx: &mut Ctx<Self>) {
        if self.game.frame() < self.frames {
            let input = Input { frame: self.game.frame(), buttons: self.game.read_pad() };
            self.players.iter().for_each(|&player| ctx.send(player, input));
        }
    }
}

impl Actor for Player {
    type Message = Input;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.send_input(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, input: Input) {
        // TODO: one input is not enough, and this one may be for another frame.
        self.game.play(ctx, &[input.buttons]);
        self.send_input(ctx);
    }
}

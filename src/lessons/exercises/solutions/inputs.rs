//! A solution to exercise 5.

use std::collections::BTreeMap;

use exercises::inputs::{Brief, Input};
use sandtable::{Actor, Address, Ctx};

pub struct Player {
    brief: Brief,
    inputs: BTreeMap<u32, Vec<(Address, u16)>>,
}

pub fn new(brief: Brief) -> Player {
    Player { brief, inputs: BTreeMap::new() }
}

impl Player {
    fn send_input(&self, ctx: &mut Ctx<Self>) {
        let Brief { players, frames, game } = &self.brief;
        if game.frame() < *frames {
            let input = Input { frame: game.frame(), buttons: game.read_pad() };
            players.iter().for_each(|&player| ctx.send(player, input));
        }
    }
}

impl Actor for Player {
    type Message = Input;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.send_input(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, input: Input) {
        let inputs = self.inputs.entry(input.frame).or_default();
        inputs.push((from, input.buttons));
        // A full frame is the coming one, since this player has sent no input for a later one.
        if inputs.len() == self.brief.players.len() {
            inputs.sort_by_key(|(from, _)| self.brief.players.iter().position(|it| it == from));
            let buttons = Vec::from_iter(inputs.iter().map(|&(_, buttons)| buttons));
            self.inputs.remove(&input.frame);
            self.brief.game.play(ctx, &buttons);
            self.send_input(ctx);
        }
    }
}

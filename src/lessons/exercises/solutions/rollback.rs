//! A solution to exercise 18.

use std::collections::BTreeMap;

use exercises::rollback::{Brief, Drawn, Note, advance};
use sandtable::{Actor, Address, Ctx};

pub struct Player {
    /// The state after each frame, from frame 0 on.
    states: Vec<u32>,
    own: Vec<u32>,
    other: BTreeMap<usize, u32>,
}

pub fn new(_brief: Brief) -> Player {
    Player { states: vec![0], own: vec![0], other: BTreeMap::new() }
}

impl Actor for Player {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Input { frame, pull } => {
                self.other.insert(frame, pull);
                self.states.truncate(frame);
            }
            Note::Tick { frame: last, pull } => {
                self.own.push(pull);
                for frame in self.states.len()..=last {
                    let other = self.other.range(..=frame).next_back().map_or(0, |(_, &it)| it);
                    self.states.push(advance(self.states[frame - 1], self.own[frame], other));
                }
                ctx.observe(Drawn(self.states[last]));
            }
        }
    }
}

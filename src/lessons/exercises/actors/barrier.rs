//! Exercise 6. Regions lie in a row, and each computes steps 1 to `steps`. Step i needs exactly
//! step i - 1 of each neighbour. Steps take uneven time, and messages may overtake each other, but
//! none is lost or repeated.
//!
//! Check it with `cargo run --bin barrier`.

use exercises::barrier::{Brief, Rod, State};
use sandtable::{Actor, Address, Ctx};

pub struct Master {
    neighbours: Vec<Address>,
    steps: u32,
    rod: Rod,
}

pub fn new(brief: Brief) -> Master {
    Master { neighbours: brief.neighbours, steps: brief.steps, rod: brief.rod }
}

impl Master {
    fn publish(&self, ctx: &mut Ctx<Self>) {
        self.neighbours.iter().for_each(|&neighbour| ctx.send(neighbour, self.rod.state()));
    }
}

impl Actor for Master {
    type Message = State;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.publish(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, state: State) {
        // TODO: is this all that the next step needs? And if it is not needed yet?
        if !self.rod.is_busy() && self.rod.state().step() < self.steps {
            self.rod.begin(ctx, &[state]);
        }
    }

    /// The step that was begun is done.
    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        self.rod.finish(ctx);
        self.publish(ctx);
    }
}

//! A solution to exercise 6.

use std::collections::BTreeMap;

use exercises::barrier::{Brief, State};
use sandtable::{Actor, Address, Ctx};

pub struct Master {
    brief: Brief,
    states: BTreeMap<(Address, u32), State>,
}

pub fn new(brief: Brief) -> Master {
    Master { brief, states: BTreeMap::new() }
}

impl Master {
    fn publish(&self, ctx: &mut Ctx<Self>) {
        self.brief.neighbours.iter().for_each(|&it| ctx.send(it, self.brief.rod.state()));
    }

    fn begin_if_ready(&mut self, ctx: &mut Ctx<Self>) {
        let Brief { neighbours, steps, rod } = &mut self.brief;
        let step = rod.state().step();
        let inputs = neighbours.iter().map(|&it| self.states.get(&(it, step)).copied());
        if let Some(inputs) = inputs.collect::<Option<Vec<_>>>()
            && !rod.is_busy()
            && step < *steps
        {
            rod.begin(ctx, &inputs);
            self.states.retain(|_, state| state.step() > step);
        }
    }
}

impl Actor for Master {
    type Message = State;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.publish(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, state: State) {
        self.states.insert((from, state.step()), state);
        self.begin_if_ready(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        self.brief.rod.finish(ctx);
        self.publish(ctx);
        self.begin_if_ready(ctx);
    }
}

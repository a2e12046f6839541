//! The relay on simcore's callback API, which is its faster one.

use std::cell::RefCell;
use std::rc::Rc;

use simcore::{Event, EventHandler, Simulation, SimulationContext, cast};

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY, slice_length};

struct Runner {
    ctx: SimulationContext,
    peers: u32,
}

impl Runner {
    fn pass(&self, baton: Baton) {
        let latency = self.ctx.gen_range(LEAST_LATENCY.as_secs_f64()..MOST_LATENCY.as_secs_f64());
        self.ctx.emit(baton, self.ctx.gen_range(0..self.peers), latency);
    }
}

impl EventHandler for Runner {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Baton { id, hops } => {
                self.pass(Baton { id, hops }.passed_on());
            }
        })
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut sim = Simulation::new(1);
    for peer in 0..peers {
        let name = peer.to_string();
        let runner = Runner { ctx: sim.create_context(&name), peers };
        (0..BATONS_PER_PEER).for_each(|id| runner.pass(Baton { id, hops: 0 }));
        sim.add_handler(&name, Rc::new(RefCell::new(runner)));
    }
    let mut until = LEAST_LATENCY;
    Box::new(move || {
        // Every delivery emits one event.
        let before = sim.event_count();
        until += slice_length(peers);
        sim.step_until_time(until.as_secs_f64());
        sim.event_count() - before
    })
}

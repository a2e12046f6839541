//! The exhaustive search.

mod agreement;
mod counts;
mod failures;
mod limits;

use std::time::Duration;

use sandtable_sim::check::{Exploration, Search};
use sandtable_sim::{Actor, Address, Ctx, PeerId, Sim};

/// What a [`Puppet`] gets.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cue {
    Start,
    Message(u32),
    Timer(u32),
}

type Script = fn(&mut Vec<u32>, &mut Ctx<Puppet>, Cue);

/// Does as its script says, with a list for its memory.
#[derive(Clone, Hash)]
struct Puppet {
    script: Script,
    memory: Vec<u32>,
}

impl Actor for Puppet {
    type Message = u32;
    type Timer = u32;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        (self.script)(&mut self.memory, ctx, Cue::Start);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, number: u32) {
        (self.script)(&mut self.memory, ctx, Cue::Message(number));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, name: u32) {
        (self.script)(&mut self.memory, ctx, Cue::Timer(name));
    }
}

fn add(sim: &mut Sim<u32>, script: Script) {
    sim.spawn(move |_| Puppet { script, memory: Vec::new() });
}

/// Remembers each message and timer.
const LISTENER: Script = |memory, _, cue| {
    if let Cue::Message(number) | Cue::Timer(number) = cue {
        memory.push(number);
    }
};

/// Sends 1, 2 and 3 to peer 0.
const COUNTER: Script = |_, ctx, _| (1..=3).for_each(|number| ctx.send(peer(0), number));

fn peer(number: u32) -> Address {
    PeerId(number).address()
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn memory_of(view: &sandtable_sim::View, peer: u32) -> Vec<u32> {
    view.actor::<Puppet>(peer).map(|it| it.memory.clone()).unwrap_or_default()
}

/// The search order by order, with merging by inputs, and with merging by hashes.
fn three_ways(search: &Search, setup: impl Fn(&mut Sim<u32>) + Sync) -> [Exploration; 3] {
    [
        search.clone().without_merging().run(&setup).unwrap(),
        search.run(&setup).unwrap(),
        search.run(|sim| setup(sim.merge::<Puppet>())).unwrap(),
    ]
}

//! The application of a `gossip` peer, which creates messages at random steps.

use std::time::Duration;

use sandtable_protocols::overlay::gossip::{GossipApp, GossipEvent, Neighbourhood};
use sandtable_sim::actor::{Instant, Padding};

use super::keys::GossipKeys;

#[derive(Clone, Copy)]
pub(super) struct Player {
    step: Duration,
    steps: u32,
    interval: u32,
    bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cue {
    Create,
    Finish,
}

type Around<'a> = Neighbourhood<'a, Padding, Cue>;

impl Player {
    pub fn new(keys: &GossipKeys, interval: u32) -> Self {
        Self { step: keys.step.0, steps: keys.steps, interval, bytes: keys.bytes }
    }

    /// Each step, from the one that begins after `wait`, has a message with the same chance.
    fn plan(self, around: &mut Around, wait: Duration) {
        let rate = -libm::log1p(-1.0 / f64::from(self.interval));
        let idle_steps = (around.rng().exponential() / rate) as u32;
        let wait = wait.saturating_add(self.step.saturating_mul(idle_steps));
        let left = Instant::ZERO + self.step.saturating_mul(self.steps) - around.now();
        let (cue, after) = if wait < left { (Cue::Create, wait) } else { (Cue::Finish, left) };
        around.set_timer(cue, after);
    }
}

impl GossipApp for Player {
    type Payload = Padding;
    type Timer = Cue;

    fn on_start(&mut self, around: &mut Around) {
        self.plan(around, Duration::ZERO);
    }

    fn on_event(&mut self, _around: &mut Around, _event: GossipEvent<Padding>) {}

    fn on_timer(&mut self, around: &mut Around, cue: Cue) {
        match cue {
            Cue::Create => {
                around.publish(Padding(self.bytes.into()));
                self.plan(around, self.step);
            }
            Cue::Finish => around.stop_stimulating(),
        }
    }
}

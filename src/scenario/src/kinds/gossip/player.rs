//! The application of a `gossip` peer, which creates messages at random steps.

use std::time::Duration;

use sandtable_protocols::overlay::gossip::{GossipApp, GossipEvent, Neighbourhood, OnGossip};
use sandtable_sim::actor::{Ctx, Instant, Padding};
use sandtable_sim::host::Errand;
use serde::{Deserialize, Serialize};

use super::keys::GossipKeys;

#[derive(Clone, Copy)]
pub(super) struct Player {
    step: Duration,
    steps: u32,
    interval: u32,
    bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Timer {
    Create,
    Finish,
}

type PlayerCtx<'a> = Neighbourhood<'a, Padding, Timer>;

impl Player {
    pub fn new(keys: &GossipKeys, interval: u32) -> Self {
        Self { step: keys.step.0, steps: keys.steps, interval, bytes: keys.bytes }
    }

    /// Each step, from the one that begins after `wait`, has a message with the same chance.
    fn plan(self, ctx: &mut PlayerCtx, wait: Duration) {
        let rate = -libm::log1p(-1.0 / f64::from(self.interval));
        let idle_steps = (ctx.rng().exponential() / rate) as u32;
        let wait = wait.saturating_add(self.step.saturating_mul(idle_steps));
        let left = Instant::ZERO + self.step.saturating_mul(self.steps) - ctx.now();
        let (timer, after) =
            if wait < left { (Timer::Create, wait) } else { (Timer::Finish, left) };
        ctx.set_timer(timer, after);
    }
}

/// Has a peer create one message.
#[derive(Serialize, Deserialize)]
pub(super) struct Create;

impl Errand for Create {
    type Actor = OnGossip<Player>;

    fn run(self, peer: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>) {
        peer.with_app(ctx, |player, around| around.publish(Padding(player.bytes.into())));
    }
}

impl GossipApp for Player {
    type Payload = Padding;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut PlayerCtx) {
        self.plan(ctx, Duration::ZERO);
    }

    fn on_event(&mut self, _ctx: &mut PlayerCtx, _event: GossipEvent<Padding>) {}

    fn on_timer(&mut self, ctx: &mut PlayerCtx, timer: Timer) {
        match timer {
            Timer::Create => {
                ctx.publish(Padding(self.bytes.into()));
                self.plan(ctx, self.step);
            }
            Timer::Finish => ctx.stop_stimulating(),
        }
    }
}

//! Peers that do nothing but claim what a test tells them to, so that a checker must object.

use std::fmt::Debug;
use std::time::Duration;

use sandtable::check::Monitor;
use sandtable::overlay::facts::Joined;
use sandtable::overlay::{Endpoint, Key, Node};
use sandtable::{Actor, Address, Ctx, Outcome, PeerId, Sim};
use serde::Serialize;

use crate::support::failure;

pub struct Liar;

impl Actor for Liar {
    type Message = ();
    type Timer = ();

    /// Keeps the run alive until the checker's time limit.
    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), Duration::from_secs(3600));
    }

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

pub fn endpoint(peer: u32) -> Endpoint {
    Endpoint { address: PeerId(peer).address(), life: 0 }
}

/// Three liars, and the checker that hears them.
pub struct Liars(pub Sim<()>);

impl Liars {
    pub fn before(checker: impl Monitor) -> Self {
        let mut sim = Sim::new(1);
        sim.spawn_many(3, |_| Liar);
        sim.monitor(checker);
        Self(sim)
    }

    /// Has them join a ring in order of closeness to a key.
    pub fn joined_near(mut self, key: Key) -> Self {
        for peer in 0..3 {
            let id = Key(key.0.wrapping_add(peer.into()));
            self.claim(peer, Joined { node: Node { id, endpoint: endpoint(peer) } });
        }
        self
    }

    /// Fails if the checker has objected already, so only a test's last claim can be the lie.
    #[track_caller]
    pub fn claim(&mut self, peer: u32, fact: impl Debug + Serialize + 'static) -> &mut Self {
        let claimed = self.0.call(peer, |_: &mut Liar, ctx| ctx.observe(fact));
        assert!(claimed.is_some(), "{}", self.0.run());
        self
    }

    pub fn wait(&mut self, time: &str) -> &mut Self {
        self.0.run_for(time);
        self
    }

    /// Why the checker failed the invariant.
    #[track_caller]
    pub fn objection(&mut self, invariant: &str) -> String {
        failure(&self.0.run(), Outcome::Violation, invariant)
    }
}

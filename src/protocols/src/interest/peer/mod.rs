//! Distributed matching. A coordinator begins each step, owners send their regions to the holders
//! of the units that they lie in, and holders report what they find.
//!
//! A step's result depends on its regions alone, and a unit's state only makes it faster. So a step
//! can be begun again with any peers and any map, and safety needs no agreement on a coordinator.

mod config;
mod coordinator;
mod election;
mod holdings;
mod message;
mod worker;

use std::collections::VecDeque;
use std::sync::Arc;

pub use config::MatchingConfig;
use coordinator::Coordinator;
use election::Election;
pub use message::{MatchingMessage, Message as MatchingBody};
use message::{MatchingTimer, Message};
use sandtable_sim::actor::{Actor, Address, Birth, Context, Ctx};
use worker::Worker;

use super::Variant;
use crate::overlay::{Endpoint, Frame, Link, LinkEvent, LinkTimer};

type Wired<'a, const D: usize> = Context<'a, Frame<Message<D>>, LinkTimer>;

const DONE: &str = "steps done";

/// A peer that owns regions, holds work units, and may come to coordinate.
///
/// ```
/// use std::sync::Arc;
/// use sandtable::interest::check::MatchesExact;
/// use sandtable::interest::{MatchingConfig, MatchingPeer, Movement, Region, Units};
/// use sandtable::{Fault, Sim};
///
/// let source = Arc::new(Movement::uniform(1, 40, 5));
/// let units = Units::new(Region::new(source.space.map(|side| 0.0..side)), [4, 4]).unwrap();
/// let config = Arc::new(MatchingConfig::new(source.clone(), units));
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, move |birth| MatchingPeer::new(birth, &config));
/// sim.fault(Fault::crash(0).at("200ms"));
/// sim.monitor(MatchesExact::new(source)).run().assert_pass();
/// ```
pub struct MatchingPeer<const D: usize> {
    config: Arc<MatchingConfig<D>>,
    me: Endpoint,
    /// The first owner of each share of the regions.
    homes: Vec<Address>,
    is_founding: bool,
    link: Link<Message<D>>,
    to_self: VecDeque<Message<D>>,
    /// What the link gave up on in this round. It is tried again at the next tick.
    unsent: Vec<(Endpoint, Message<D>)>,
    /// How many steps are known to have been reported.
    done: u32,
    rounds_begun: u64,
    election: Election,
    worker: Worker<D>,
    coordinator: Option<Coordinator>,
}

impl<const D: usize> MatchingPeer<D> {
    /// A peer for this life.
    pub fn new(birth: &Birth, config: &Arc<MatchingConfig<D>>) -> Self {
        let me = Endpoint::of(birth);
        Self {
            config: Arc::clone(config),
            me,
            homes: birth.group().iter().collect(),
            is_founding: birth.is_founding(),
            link: Link::new(me, config.patience()),
            to_self: VecDeque::new(),
            unsent: Vec::new(),
            done: 0,
            rounds_begun: 0,
            election: Election::new(birth),
            worker: Worker::default(),
            coordinator: None,
        }
    }

    fn is_finished(&self) -> bool {
        self.done >= self.config.source.steps()
    }

    fn is_serial(&self) -> bool {
        self.config.variant == Variant::Sim
    }

    fn learn_done(&mut self, ctx: &mut Ctx<Self>, done: u32) {
        if done > self.done {
            self.done = done;
            ctx.disk().write(DONE, done);
            ctx.disk().sync();
        }
    }

    fn wire(
        &mut self,
        ctx: &mut Ctx<Self>,
        call: impl FnOnce(&mut Link<Message<D>>, &mut Wired<D>),
    ) {
        ctx.scope(MatchingMessage, MatchingTimer::Link, |ctx| call(&mut self.link, ctx));
    }

    fn send(&mut self, ctx: &mut Ctx<Self>, to: Endpoint, message: Message<D>) {
        if to == self.me {
            self.to_self.push_back(message);
        } else {
            self.wire(ctx, |link, ctx| link.send(ctx, to, message));
        }
    }

    fn send_once(&mut self, ctx: &mut Ctx<Self>, to: Address, message: Message<D>) {
        if to != self.me.address {
            self.wire(ctx, |link, ctx| link.send_once(ctx, to, message));
        }
    }

    fn drain(&mut self, ctx: &mut Ctx<Self>) {
        loop {
            let own = self.to_self.pop_front().map(|it| LinkEvent::Received(self.me, it));
            match own.or_else(|| self.link.poll_event()) {
                Some(LinkEvent::Received(from, message)) => self.receive(ctx, from, message),
                Some(LinkEvent::Failed(peer, messages)) => {
                    self.unsent.extend(messages.into_iter().map(|message| (peer, message)));
                    self.drop_member(ctx, peer);
                }
                Some(_) => {}
                None => return,
            }
        }
    }

    fn receive(&mut self, ctx: &mut Ctx<Self>, from: Endpoint, message: Message<D>) {
        self.election.note(from.address);
        if let Message::Hello { done } | Message::Call { done } | Message::Decline { done, .. } =
            message
        {
            self.learn_done(ctx, done);
        }
        match message {
            Message::Finished => self.learn_done(ctx, self.config.source.steps()),
            _ if self.is_finished() => self.send_once(ctx, from.address, Message::Finished),
            Message::Begin(plan) => self.on_begin(ctx, plan),
            Message::Beat { round } => _ = self.heed(ctx, round),
            Message::Regions { round, count, regions } => {
                self.on_regions(ctx, from, round, count, regions);
            }
            Message::Report { round, findings } => self.on_report(ctx, from, round, &findings),
            Message::Decline { round, .. } => self.on_decline(ctx, from, round),
            Message::Hello { .. } => self.on_hello(from),
            Message::Call { .. } => self.on_call(ctx, from),
            Message::Bye => self.on_bye(ctx, from),
        }
    }

    fn on_tick(&mut self, ctx: &mut Ctx<Self>) {
        let current = self.worker.round();
        for (to, message) in std::mem::take(&mut self.unsent) {
            if matches!(message, Message::Regions { round, .. } | Message::Report { round, .. } if Some(round) == current)
            {
                self.send(ctx, to, message);
            }
        }
        if self.coordinator.is_some() {
            self.send_heartbeats(ctx)
        } else {
            self.count_silence(ctx)
        }
        ctx.set_timer(MatchingTimer::Tick, self.config.patience() / election::PATIENT_TICKS);
    }
}

impl<const D: usize> Actor for MatchingPeer<D> {
    type Message = MatchingMessage<D>;
    type Timer = MatchingTimer;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.done = ctx.disk().read(DONE).unwrap_or(0);
        ctx.set_timer(MatchingTimer::Tick, self.config.patience() / election::PATIENT_TICKS);
        let founders = self.config.founders.as_ref().unwrap_or(&self.homes);
        if self.is_founding && founders.first() == Some(&self.me.address) {
            let lives = founders.iter().map(|&address| Endpoint { address, life: 0 });
            self.lead(ctx, Vec::from_iter(lives));
        }
        self.drain(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
        self.wire(ctx, |link, ctx| link.on_frame(ctx, from, message.0));
        self.drain(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: MatchingTimer) {
        match timer {
            MatchingTimer::Link(timer) => self.wire(ctx, |link, ctx| link.on_timer(ctx, timer)),
            _ if self.is_finished() => {}
            MatchingTimer::Tick => self.on_tick(ctx),
            MatchingTimer::NextStep => self.begin_round(ctx),
            MatchingTimer::Hashed => self.send_regions(ctx),
            MatchingTimer::Matched => self.send_report(ctx),
        }
        self.drain(ctx);
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.broadcast(ctx, &Message::Bye);
    }
}

//! A lease that a majority of fixed voters grants to one of them at a time, with a state that
//! passes from holder to holder. `docs/leases.md` describes the protocol.
//!
//! It is exclusive while every clock runs at 0.8 to 1.2 times true speed and none jumps.
//!
//! Give each voter a [`Lease`], and ask [`Lease::act`] before each thing that only the holder may
//! do.
//!
//! ```
//! use sandtable::overlay::{Endpoint, Lease, LeaseEvent, LeaseMessage, LeaseTimer};
//! use sandtable::{Actor, Address, Ctx, Fault, Sim};
//!
//! /// Each holder of the lease takes the next number.
//! struct Monarch {
//!     lease: Lease<u32>,
//!     number: Option<u32>,
//! }
//!
//! impl Monarch {
//!     fn hear_lease(&mut self, ctx: &mut Ctx<Self>) {
//!         while let Some(event) = self.lease.poll_event() {
//!             self.number = match event {
//!                 LeaseEvent::Acquired(last) => Some(last.unwrap_or(0) + 1),
//!                 _ => None,
//!             };
//!         }
//!         if let Some(number) = self.number.filter(|_| self.lease.act(ctx)) {
//!             self.lease.save(number);
//!         }
//!     }
//! }
//!
//! impl Actor for Monarch {
//!     type Message = LeaseMessage<u32>;
//!     type Timer = LeaseTimer;
//!
//!     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
//!         self.lease.on_start(ctx);
//!     }
//!
//!     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
//!         self.lease.on_message(ctx, from, message);
//!         self.hear_lease(ctx);
//!     }
//!
//!     fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: LeaseTimer) {
//!         self.lease.on_timer(ctx, timer);
//!         self.hear_lease(ctx);
//!     }
//!
//!     fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
//!         self.lease.on_leave(ctx);
//!     }
//! }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(3, |birth| Monarch {
//!     lease: Lease::new(0, Endpoint::of(birth), birth.group().iter().collect()),
//!     number: None,
//! });
//! sim.run_for("5s");
//! let is_first = |(_, it): &(_, &Monarch)| it.number == Some(1);
//! let (first, _) = sim.view().actors_by_peer().find(is_first).unwrap();
//! sim.fault(Fault::leave(first).at("6s")).run_for("5s");
//! assert!(sim.view().actors::<Monarch>().any(|it| it.number == Some(2)));
//! ```

pub mod facts;
mod message;
mod tally;
mod tenure;
mod voter;

use std::collections::VecDeque;
use std::time::Duration;

use facts::{LeaseActed, LeaseVoting};
use message::{Body, Timer};
pub use message::{LeaseEvent, LeaseMessage, LeaseTimer};
use safeguards::CHECK_LEASE_CLOCK;
use sandtable_sim::actor::{Address, Context, Message, Turn};
use tenure::Tenure;
pub use voter::LeaseRecord;
use voter::Voter;

use super::Endpoint;

/// The lease's safeguards. `docs/leases.md` says what breaks without each.
///
/// ```
/// use sandtable::overlay::lease::safeguards::{ALL, ALLOW_FOR_DRIFT};
///
/// assert_eq!(ALLOW_FOR_DRIFT.name(), "allow-for-drift");
/// assert!(ALL.contains(&ALLOW_FOR_DRIFT));
/// sandtable::Sim::<()>::new(1).disable(ALLOW_FOR_DRIFT);
/// ```
pub mod safeguards {
    sandtable_sim::safeguards! {
        KEEP_LEASE_PROMISES = "keep-lease-promises",
            "a voter grants a lease to nobody else until it has run out";
        ALLOW_FOR_DRIFT = "allow-for-drift",
            "a holder stops early enough for a slow clock of its own and fast ones at the voters";
        CHECK_LEASE_CLOCK = "check-lease-clock",
            "a holder reads its clock before each act, and does not wait for a timer to tell it";
        SIT_OUT_RESTARTS = "sit-out-restarts",
            "a voter that restarts grants nothing until any lease that it forgot has run out";
        SYNC_LEASE_STATE = "sync-lease-state", "a voter syncs a state before it acknowledges it";
        RESUME_FROM_NEWEST = "resume-from-newest",
            "a new holder takes the newest state among a majority, and not just its own";
        TAKE_OVER_LEASES = "take-over-leases", "voters stand for a lease that has run out";
    }
}

/// How long a voter keeps a promise, by its own clock. Over slow links it is asked for several.
const TERM: Duration = Duration::from_secs(4);
const MOST_TERMS: u8 = 4;
pub(crate) const LONGEST_PROMISE: Duration = TERM.saturating_mul(MOST_TERMS as u32);
/// The round trip for which one term leaves time to repeat a few lost renewals.
const ROUND_TRIP_PER_TERM: Duration = Duration::from_millis(600);

type Ctx<'a, S> = Context<'a, LeaseMessage<S>, LeaseTimer>;

/// One voter's part in a lease. Any voter may come to hold it.
pub struct Lease<S> {
    name: u32,
    me: Endpoint,
    voters: Vec<Address>,
    voter: Voter<S>,
    /// From when this peer campaigns for the lease until it gives up or loses it.
    tenure: Option<Tenure<S>>,
    highest_round: u32,
    /// How long the other voters have lately taken to grant.
    round_trip: Duration,
    events: VecDeque<LeaseEvent<S>>,
}

impl<S: Message> Lease<S> {
    /// Build it once in each life of each voter, with the same `name` and `voters`. The name tells
    /// leases apart on the disk and for the checkers. `me.life` must grow with each restart.
    ///
    /// # Panics
    /// If this peer is not among the voters.
    #[track_caller]
    pub fn new(name: u32, me: Endpoint, mut voters: Vec<Address>) -> Self {
        assert!(voters.contains(&me.address), "{me:?} is no voter of lease {name}");
        voters.sort_unstable();
        voters.dedup();
        let (voter, events) = (Voter::default(), VecDeque::new());
        Self {
            name,
            me,
            voters,
            voter,
            tenure: None,
            highest_round: 0,
            round_trip: Duration::ZERO,
            events,
        }
    }

    /// Whether this peer holds the lease at this instant, by its own clock. Ask in the very handler
    /// that acts. It is false while an event has yet to be polled.
    pub fn act(&mut self, turn: &mut Turn) -> bool {
        let is_in_time =
            |tenure: &Tenure<S>| turn.now() < tenure.until || !turn.keeps(CHECK_LEASE_CLOCK);
        let tenure = self.tenure.as_ref().filter(|tenure| tenure.is_held());
        let may_act = self.events.is_empty() && tenure.is_some_and(is_in_time);
        if may_act {
            turn.observe(LeaseActed { lease: self.name });
        }
        may_act
    }

    /// Gives the state for the next holder, which goes out with the next renewal. It does nothing
    /// unless this peer holds the lease and has polled every event.
    pub fn save(&mut self, state: S) {
        if let Some(tenure) =
            self.tenure.as_mut().filter(|it| it.is_held() && self.events.is_empty())
        {
            tenure.unsent = Some(state);
        }
    }

    /// The next thing to tell the application. Ask after every `on_` call.
    pub fn poll_event(&mut self) -> Option<LeaseEvent<S>> {
        self.events.pop_front()
    }

    /// The peer has started. Until then it takes no part.
    pub fn on_start(&mut self, ctx: &mut Ctx<S>) {
        ctx.observe(LeaseVoting { lease: self.name, voters: self.voters.len() as u32 });
        self.restore_voter(ctx);
        self.campaign_later(ctx);
    }

    /// A message has arrived. One from a peer that is no voter is ignored.
    pub fn on_message(&mut self, ctx: &mut Ctx<S>, from: Address, message: LeaseMessage<S>) {
        if self.voters.contains(&from) {
            self.expire_if_due(ctx);
            self.on_body(ctx, from, message.0);
        }
    }

    /// One of the lease's timers has run out.
    pub fn on_timer(&mut self, ctx: &mut Ctx<S>, timer: LeaseTimer) {
        self.expire_if_due(ctx);
        match timer.0 {
            Timer::Stand => self.campaign(ctx),
            Timer::Tick => self.tick(ctx),
            Timer::Expiry => self.watch_expiry(ctx),
        }
    }

    /// The peer is leaving. It gives the lease up, with the last state saved, and takes no more part.
    pub fn on_leave(&mut self, ctx: &mut Ctx<S>) {
        self.expire_if_due(ctx);
        self.propose_unsent(ctx);
        self.step_down(ctx);
        self.voter.retire();
    }

    fn on_body(&mut self, ctx: &mut Ctx<S>, from: Address, body: Body<S>) {
        match body {
            Body::Ask(ask) => self.on_ask(ctx, from, ask),
            Body::Grant(grant) => self.on_grant(ctx, from, grant),
            Body::Refuse { ballot, round } => self.on_refusal(ctx, from, ballot, round),
            Body::Release { ballot, save } => self.on_release(ctx, ballot, save),
        }
    }

    /// For how many terms it should ask.
    fn terms(&self) -> u8 {
        let terms = self.round_trip.div_duration_f64(ROUND_TRIP_PER_TERM).ceil();
        (terms as u8).clamp(1, MOST_TERMS)
    }

    /// This peer's own vote does not cross the network.
    fn send(&mut self, ctx: &mut Ctx<S>, to: Address, body: Body<S>) {
        if to == self.me.address {
            self.on_body(ctx, to, body);
        } else {
            ctx.send(to, LeaseMessage(body));
        }
    }
}

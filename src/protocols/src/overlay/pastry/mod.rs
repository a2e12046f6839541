//! Pastry (Rowstron and Druschel, 2001), with the failure handling that churn demands.
//!
//! Ids have 128 bits and digits 4 by default. `docs/overlay.md` describes the protocol.
//!
//! Give a [`Pastry`] and an application to [`OnRing`](super::OnRing). [`PastryConfig`] has the
//! knobs, and a test reads a peer's [`Routes`].
//!
//! ```
//! use sandtable::Sim;
//! use sandtable::overlay::pastry::Routes;
//! use sandtable::overlay::{OnRing, Pastry};
//! # use sandtable::overlay::{Ring, RingApp, RingEvent};
//! # struct Idle;
//! # impl RingApp for Idle {
//! #     type Payload = u32;
//! #     type Timer = ();
//! #     fn on_event(&mut self, _: &mut Ring<u32, ()>, _: RingEvent<u32>) {}
//! # }
//!
//! let mut sim = Sim::new(1);
//! sim.spawn_many(4, |birth| OnRing::new(Pastry::new(birth), Idle));
//! sim.run_for("5s");
//! for routes in sim.view().actors::<Routes>() {
//!     assert!(routes.has_joined() && routes.leaves().len() == 3);
//!     assert!(routes.table().all(|entry| entry != routes.node()));
//! }
//! ```

mod config;
mod directory;
mod forward;
mod join;
mod leaves;
mod locality;
mod maintenance;
mod message;
mod neighbours;
mod routes;
mod settled;
mod table;

use std::any::Any;
use std::collections::VecDeque;
use std::time::Duration;

use config::Bootstrap;
pub use config::PastryConfig;
use directory::Directory;
use join::Joining;
#[doc(hidden)]
pub use leaves::LEAVES_PER_SIDE;
use locality::Locality;
#[doc(hidden)]
pub use message::{Body, Timer};
use neighbours::Neighbours;
pub use routes::Routes;
use sandtable_sim::actor::{Address, Birth, Context, Message, Roster};

use super::facts::{Adjacent, LeafSetSize, Promised, Relayed};
use super::recent::Recent;
use super::{
    Dht, Endpoint, Frame, Key, KeyRouting, Link, LinkEvent, Node, Order, RingEvent, RingView,
};

/// The message type of a simulation whose Pastry peers carry payloads `P`.
pub type PastryMessage<P> = Frame<Body<P>>;

type Ctx<'a, P> = Context<'a, PastryMessage<P>, Timer>;

/// One peer's Pastry. [`OnRing`](super::OnRing) makes an actor of it and an application.
///
/// A peer usually looks for the ring among its group. These know only whom they are told of:
///
/// ```
/// use sandtable::overlay::pastry::Routes;
/// use sandtable::overlay::{OnRing, Pastry, PastryConfig};
/// use sandtable::{PeerId, Sim};
/// # use sandtable::overlay::{Ring, RingApp, RingEvent};
/// # struct Idle;
/// # impl RingApp for Idle {
/// #     type Payload = u32;
/// #     type Timer = ();
/// #     fn on_event(&mut self, _: &mut Ring<u32, ()>, _: RingEvent<u32>) {}
/// # }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, |birth| {
///     let is_first = birth.peer() == PeerId(0);
///     let mut pastry = Pastry::among_strangers(birth, &PastryConfig::default(), is_first);
///     pastry.introduce(PeerId(0).address());
///     OnRing::new(pastry, Idle)
/// });
/// sim.run_for("5s");
/// assert!(sim.view().actors::<Routes>().all(|routes| routes.leaves().len() == 2));
/// ```
pub struct Pastry<P> {
    routes: Routes,
    link: Link<Body<P>>,
    directory: Directory,
    heartbeat: Duration,
    joining: Joining,
    neighbours: Neighbours,
    locality: Locality,
    /// Messages that wait until this peer has joined, or knows who owns their keys.
    parked: Vec<Body<P>>,
    /// Whether what they wait for may have happened.
    may_unpark: bool,
    /// What it last observed.
    adjacent: Option<Adjacent>,
    serial: u32,
    delivered: Recent<(Endpoint, u32), 512>,
    events: VecDeque<RingEvent<P>>,
}

impl<P: Message> Pastry<P> {
    /// A peer with the default [`PastryConfig`].
    pub fn new(birth: &Birth) -> Self {
        Self::with_config(birth, &PastryConfig::default())
    }

    /// A peer that looks for the ring among the peers of its group.
    ///
    /// ```
    /// use sandtable::Sim;
    /// use sandtable::overlay::pastry::Routes;
    /// use sandtable::overlay::{Key, OnRing, Pastry, PastryConfig};
    /// # use sandtable::overlay::{Ring, RingApp, RingEvent};
    /// # struct Idle;
    /// # impl RingApp for Idle {
    /// #     type Payload = u32;
    /// #     type Timer = ();
    /// #     fn on_event(&mut self, _: &mut Ring<u32, ()>, _: RingEvent<u32>) {}
    /// # }
    ///
    /// let (mut sim, config) = (Sim::new(1), PastryConfig::default().ids(|_| Key(7)));
    /// let peer = sim.spawn(move |birth| OnRing::new(Pastry::with_config(birth, &config), Idle));
    /// sim.run_for("1s");
    /// assert_eq!(sim.view().actor::<Routes>(peer).unwrap().node().id, Key(7));
    /// ```
    pub fn with_config(birth: &Birth, config: &PastryConfig) -> Self {
        Self::build(birth, config, birth.group(), || config.bootstrap(birth))
    }

    /// A peer that knows of no others until they are [introduced](Self::introduce). It founds a
    /// ring at once if it `is_first`, and else only when nobody answers.
    pub fn among_strangers(birth: &Birth, config: &PastryConfig, is_first: bool) -> Self {
        let bootstrap = || {
            if is_first { Bootstrap::Found } else { Bootstrap::Join(Duration::ZERO, Vec::new()) }
        };
        Self::build(birth, config, Roster::default(), bootstrap)
    }

    /// Names an address at which to look for a ring, to join it or to merge with it. The last 32
    /// are kept.
    pub fn introduce(&mut self, address: Address) {
        self.directory.introduce(address);
    }

    fn build(
        birth: &Birth,
        config: &PastryConfig,
        roster: Roster,
        unless_settled: impl FnOnce() -> Bootstrap,
    ) -> Self {
        let me =
            Node { id: config.id_of(birth.seed(), birth.peer()), endpoint: Endpoint::of(birth) };
        let (routes, bootstrap) = match config.settled_routes(birth, me) {
            Some(routes) => (routes, Bootstrap::Settled),
            None => (Routes::new(me, config), unless_settled()),
        };
        Self {
            link: Link::new(routes.me.endpoint, config.patience),
            routes,
            directory: Directory::new(roster),
            heartbeat: config.heartbeat,
            locality: Locality::new(matches!(bootstrap, Bootstrap::Settled)),
            joining: Joining::new(bootstrap),
            neighbours: Neighbours::default(),
            parked: Vec::new(),
            may_unpark: false,
            adjacent: None,
            serial: 0,
            delivered: Recent::new(),
            events: VecDeque::new(),
        }
    }

    /// Its leaf set and routing table.
    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// Acts on all that the link has to tell, and on what follows from that.
    fn hear_link(&mut self, ctx: &mut Ctx<P>) {
        let mut unacknowledged = Vec::new();
        while let Some(event) = self.link.poll_event() {
            match event {
                LinkEvent::Received(from, body) => self.on_body(ctx, from, body),
                LinkEvent::Answered(peer, round_trip) => {
                    self.on_measured(ctx, peer, round_trip);
                    self.on_sign_of_life(ctx, peer);
                }
                LinkEvent::Doubted(peer) => self.route_round(ctx, peer),
                // The link has observed that it is overloaded, and no other way is any less so.
                LinkEvent::Refused(..) => {}
                LinkEvent::Failed(peer, bodies) => {
                    self.on_failure(ctx, peer);
                    unacknowledged.extend(bodies);
                }
            }
        }
        // What it has delivered was decided by the neighbours that it had then.
        if !self.events.iter().any(|event| matches!(event, RingEvent::Routed { .. })) {
            self.tell_of_adjacent(ctx);
        }
        // What has waited goes last, since the frame that ends a peer's life may introduce its next.
        if std::mem::take(&mut self.may_unpark) {
            self.retry_parked(ctx);
            unacknowledged.into_iter().for_each(|body| self.forward_again(ctx, body));
            self.hear_link(ctx);
        }
    }

    fn tell_of_adjacent(&mut self, ctx: &mut Ctx<P>) {
        let id = |leaf: Option<&Node>| leaf.unwrap_or(&self.routes.me).id;
        let leaves = self.routes.leaves();
        let adjacent = Adjacent { clockwise: id(leaves.first()), anticlockwise: id(leaves.last()) };
        if self.adjacent.replace(adjacent) != Some(adjacent) {
            ctx.observe(adjacent);
        }
    }

    fn on_body(&mut self, ctx: &mut Ctx<P>, endpoint: Endpoint, body: Body<P>) {
        let from = |id| Node { id, endpoint };
        match body {
            Body::Routed { key, origin, .. } => {
                self.fill_gap(origin);
                if !self.forward(ctx, body) {
                    ctx.observe(Relayed { key });
                }
            }
            Body::Direct { id, body } => {
                self.events.push_back(RingEvent::Direct { from: from(id), payload: body });
            }
            Body::Seek => self.on_seek(ctx, endpoint),
            Body::Here { id } => self.on_here(ctx, from(id)),
            Body::Join { joiner, known } => self.on_join(ctx, joiner, known),
            Body::Welcome { id, leaves, known } => self.on_welcome(ctx, from(id), leaves, known),
            Body::Ready => self.stop_helping(ctx, endpoint),
            Body::Hello { id, leaves } => self.on_hello(ctx, from(id), &leaves),
            Body::Leaves { id, leaves } => self.on_leaves(ctx, from(id), &leaves),
            Body::Heartbeat { id, leaves } => self.on_heartbeat(ctx, from(id), &leaves),
            Body::Obituary { dead } => self.on_obituary(ctx, endpoint, dead),
            Body::Mourned { by } => self.on_mourned(ctx, by),
            Body::Goodbye => self.on_goodbye(ctx, endpoint),
            Body::Scout { scout } => self.on_scout(ctx, endpoint, scout),
            Body::Introduce { id, round_trip } => {
                self.routes.table.offer(from(id), Some(round_trip))
            }
            Body::AskRow { row } => self.on_ask_row(ctx, endpoint, row),
            Body::Row { entries } => self.on_row(ctx, endpoint, entries),
        }
    }
}

impl<P: Message> RingView for Pastry<P> {
    fn me(&self) -> Node {
        self.routes.me
    }

    fn owns(&self, key: Key) -> bool {
        let routes = &self.routes;
        routes.joined && !routes.leaves().iter().any(|&leaf| routes.is_closer(leaf, key))
    }

    fn next_hop(&self, key: Key) -> Option<Node> {
        self.best_hop(key, |_| true).filter(|_| self.routes.joined)
    }

    fn replica_set(&self, key: Key, count: usize) -> Vec<Node> {
        self.routes.closest(key, count)
    }

    fn is_congested(&self) -> bool {
        self.link.is_congested()
    }
}

impl<P: Message> KeyRouting for Pastry<P> {
    type Payload = P;
    type Message = PastryMessage<P>;
    type Timer = Timer;

    fn on_start(&mut self, ctx: &mut Ctx<P>) {
        ctx.observe(Promised { node: self.routes.me, patience: self.link.patience() });
        let per_side = self.routes.leaves.per_side();
        if per_side != LEAVES_PER_SIDE {
            ctx.observe(LeafSetSize { per_side: per_side as u32 });
        }
        self.enter(ctx);
        self.hear_link(ctx);
    }

    fn on_message(&mut self, ctx: &mut Ctx<P>, from: Address, frame: PastryMessage<P>) {
        self.link.on_frame(ctx, from, frame);
        self.hear_link(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<P>, timer: Timer) {
        match timer {
            Timer::Link(timer) => self.link.on_timer(ctx, timer),
            Timer::Seek => self.seek(ctx),
            Timer::GreetAgain => self.greet_again(ctx),
            Timer::CheckJoiner => self.check_joiner(ctx),
            Timer::Heartbeat => self.send_heartbeat(ctx),
            Timer::Scout => self.scout(ctx),
            Timer::Tune => self.tune(ctx),
            Timer::Survey => self.survey(ctx),
        }
        self.hear_link(ctx);
    }

    fn on_order(&mut self, ctx: &mut Ctx<P>, order: Order<P>) {
        let me = self.routes.me;
        match order {
            Order::Route(key, body) => {
                self.serial = self.serial.wrapping_add(1);
                self.forward(
                    ctx,
                    Body::Routed { key, origin: me, serial: self.serial, hops: 0, body },
                );
            }
            Order::Send(to, payload) if to == me => {
                self.events.push_back(RingEvent::Direct { from: me, payload });
            }
            Order::Send(to, body) => {
                self.link.send(ctx, to.endpoint, Body::Direct { id: me.id, body })
            }
        }
        self.hear_link(ctx);
    }

    fn cork(&mut self) {
        self.link.cork();
    }

    fn uncork(&mut self, ctx: &mut Ctx<P>) {
        self.link.uncork(ctx);
    }

    fn on_leave(&mut self, ctx: &mut Ctx<P>) {
        self.link.close(ctx);
        for leaf in self.routes.leaves().to_vec() {
            self.link.send_once(ctx, leaf.endpoint.address, Body::Goodbye);
        }
    }

    fn poll_event(&mut self) -> Option<RingEvent<P>> {
        self.events.pop_front()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.routes);
    }
}

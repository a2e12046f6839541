//! Gossip on an unstructured overlay: flooding, fixed probability, probabilistic broadcast, and the
//! adaptive algorithms of D'Angelo, Ferretti and Marzolla. `docs/gossip.md` describes them.
//!
//! Implement [`GossipApp`], and spawn it inside [`OnGossip`].
//!
//! ```
//! use sandtable::overlay::Graph;
//! use sandtable::overlay::gossip::{
//!     Gossip, GossipApp, GossipConfig, GossipEvent, GossipMessage, Neighbourhood, OnGossip, Rumour,
//!     RumourId,
//! };
//! use sandtable::Sim;
//!
//! #[derive(Default)]
//! struct Listener(Vec<Rumour<u32>>);
//!
//! impl GossipApp for Listener {
//!     type Payload = u32;
//!     type Timer = ();
//!
//!     fn on_event(&mut self, _: &mut Neighbourhood<u32, ()>, event: GossipEvent<u32>) {
//!         if let GossipEvent::Rumour(rumour) = event {
//!             self.0.push(rumour);
//!         }
//!     }
//! }
//!
//! let (line, config) = (Graph::from_edges(3, [(0, 1), (1, 2)]), GossipConfig::default());
//! let mut sim = Sim::<GossipMessage<u32>>::new(1);
//! sim.spawn_many(3, move |birth| {
//!     OnGossip::new(Gossip::new(birth, &config, line.neighbours_at(birth)), Listener::default())
//! });
//! let id: Option<RumourId> = sim.call(0, |peer: &mut OnGossip<Listener>, ctx| {
//!     peer.with_app(ctx, |_, around| around.publish(7))
//! });
//! sim.run().assert_pass();
//! let heard = &sim.view().actor::<Listener>(2).unwrap().0[0];
//! assert_eq!((Some(heard.id), heard.payload, heard.hops), (id, 7, 2));
//! ```

mod adapter;
mod adaptive;
mod cache;
mod config;
pub(crate) mod example;
mod message;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use adapter::{GossipApp, Neighbourhood, OnGossip};
use adaptive::Adaptive;
use cache::Cache;
pub use config::{Adaptation, Boosting, GossipConfig, Spreading};
use message::Body;
pub use message::{Created, GossipMessage, Received, Rumour, RumourId};
#[doc(hidden)]
pub use message::{Greeted, Stimulated};
use sandtable_sim::actor::{Address, Birth, Context, Instant, prefetch};

use super::safeguards::{EXPIRE_COPIES, NUMBER_LIVES, REMEMBER_RUMOURS, SKIP_CREATOR};

/// How many neighbours a peer takes on beyond those that it starts with.
const MOST_NEW_NEIGHBOURS: usize = 1024;

/// Gossip's one timer, which ends a period of an adaptive algorithm.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// let adaptation = Adaptation::setup(1, Boosting::Pair, std::time::Duration::from_millis(100));
/// let (mut sim, _) = on_a_line(GossipConfig::new(Spreading::Adaptive(1.0, adaptation.unwrap())));
/// let sent = sim.stop_at("10s").run().network.sent;
/// assert!(sent > 2, "each review sends a stimulus for every silent peer");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Review;

/// What a message holds for the application.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GossipEvent<P> {
    /// A message that was not in the cache. It has been relayed already.
    Rumour(Rumour<P>),
    /// A payload that was sent to this peer alone.
    #[non_exhaustive]
    Direct {
        /// Its sender.
        from: Address,
        /// What it sent.
        payload: P,
    },
}

type Wire<'a, P> = Context<'a, GossipMessage<P>, Review>;

/// One peer's part in gossip. [`OnGossip`] puts an application on it; an actor with other layers
/// can call it inside [`Context::scope`].
///
/// ```
/// # use sandtable::overlay::gossip::*;
/// # use sandtable::{Actor, Address, Ctx, PeerId, Sim};
///
/// struct Bare(Gossip, u32);
///
/// impl Actor for Bare {
///     type Message = GossipMessage<u32>;
///     type Timer = Review;
///
///     fn on_start(&mut self, ctx: &mut Ctx<Self>) {
///         self.0.on_start(ctx);
///         self.0.publish(ctx, 7);
///     }
///
///     fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Self::Message) {
///         if let Some(GossipEvent::Rumour(rumour)) = self.0.on_message(ctx, from, message) {
///             self.1 += rumour.payload;
///         }
///     }
///
///     fn on_timer(&mut self, ctx: &mut Ctx<Self>, review: Review) {
///         self.0.on_timer(ctx, review);
///     }
///
///     fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
///         self.0.on_leave(ctx);
///     }
/// }
///
/// let (mut sim, config) = (Sim::new(1), GossipConfig::new(Spreading::Fixed(0.5)));
/// sim.spawn_many(3, move |birth| {
///     let others = birth.group().iter().filter(|&peer| peer != birth.address());
///     Bare(Gossip::new(birth, &config, others.collect()), 0)
/// });
/// sim.run().assert_pass();
/// let Bare(gossip, sum) = sim.view().actor(0).unwrap();
/// let &[one, other] = gossip.neighbours() else { panic!() };
/// assert_eq!((*sum, gossip.probability(sim.now(), one, other)), (14, 0.5));
/// ```
pub struct Gossip {
    cache: Cache,
    neighbours: Vec<Address>,
    relay: Relay,
    ttl: u32,
    most_neighbours: u32,
    life: u32,
    published: u32,
    is_founding: bool,
}

enum Relay {
    ToAll,
    ToEach(f64),
    ToAllOrNone(f64),
    Adaptive(Box<Adaptive>),
}

impl Gossip {
    /// A peer with these neighbours, such as [`Graph::neighbours_at`](super::Graph::neighbours_at)
    /// gives. An adaptive one expects messages from all of [`Birth::group`].
    pub fn new(birth: &Birth, config: &GossipConfig, neighbours: Vec<Address>) -> Self {
        let relay = match config.spreading {
            Spreading::Flood => Relay::ToAll,
            Spreading::Fixed(chance) => Relay::ToEach(chance),
            Spreading::Broadcast(chance) => Relay::ToAllOrNone(chance),
            Spreading::Adaptive(baseline, settings) => {
                Relay::Adaptive(Box::new(Adaptive::new(baseline, settings, birth.group())))
            }
        };
        Self {
            cache: Cache::new(config.cache),
            most_neighbours: (neighbours.len() + MOST_NEW_NEIGHBOURS) as u32,
            neighbours,
            relay,
            ttl: config.ttl,
            life: birth.incarnation(),
            published: 0,
            is_founding: birth.is_founding(),
        }
    }

    /// The peers that it sends copies to. Some may be down.
    pub fn neighbours(&self) -> &[Address] {
        &self.neighbours
    }

    /// The probability, at a time on its own clock, that it relays a creator's message to a peer.
    pub fn probability(&self, now: Instant, creator: Address, to: Address) -> f64 {
        match &self.relay {
            Relay::ToAll => 1.0,
            Relay::ToEach(chance) | Relay::ToAllOrNone(chance) => *chance,
            Relay::Adaptive(adaptive) => adaptive.probability(now, creator, to),
        }
    }

    /// Call it as the peer starts.
    pub fn on_start<P>(&mut self, ctx: &mut Context<GossipMessage<P>, Review>) {
        if !self.is_founding {
            self.neighbours.iter().for_each(|&peer| ctx.send(peer, GossipMessage(Body::Link)));
        }
        if let Relay::Adaptive(adaptive) = &self.relay {
            // Peers review out of step, or all stimuli would come in one burst.
            let period = adaptive.settings.period;
            let offset = ctx.rng().duration(Duration::ZERO..period);
            ctx.set_timer(Review, period.saturating_add(offset));
        }
    }

    /// Call it as the peer leaves gracefully.
    pub fn on_leave<P>(&mut self, ctx: &mut Context<GossipMessage<P>, Review>) {
        self.neighbours.iter().for_each(|&peer| ctx.send(peer, GossipMessage(Body::Unlink)));
    }

    /// Creates a message, and sends it to all neighbours. The creator does not get it back.
    pub fn publish<P: Clone>(
        &mut self,
        ctx: &mut Context<GossipMessage<P>, Review>,
        payload: P,
    ) -> RumourId {
        let life = if ctx.keeps(NUMBER_LIVES) { self.life } else { 0 };
        let id = RumourId { origin: ctx.me(), life, serial: self.published };
        self.published = self.published.wrapping_add(1);
        ctx.observe(Created { id });
        for &peer in self.neighbours.iter().filter(|_| self.ttl > 0) {
            ctx.send(
                peer,
                GossipMessage(Body::Rumour(Rumour { id, hops: 1, payload: payload.clone() })),
            );
        }
        id
    }

    /// Handles a message, and gives what it holds for the application.
    #[inline]
    pub fn on_message<P: Clone>(
        &mut self,
        ctx: &mut Context<GossipMessage<P>, Review>,
        from: Address,
        message: GossipMessage<P>,
    ) -> Option<GossipEvent<P>> {
        match message.0 {
            Body::Rumour(rumour) => {
                return self.on_copy(ctx, from, &rumour).then_some(GossipEvent::Rumour(rumour));
            }
            Body::Direct(payload) => return Some(GossipEvent::Direct { from, payload }),
            Body::Stimulus { creator } => {
                ctx.observe(Stimulated { from, creator });
                if let Relay::Adaptive(adaptive) = &mut self.relay {
                    adaptive.stimulate(ctx.now(), creator, from);
                }
            }
            Body::Link => {
                ctx.observe(Greeted { from, linked: true });
                self.link(from);
            }
            Body::Unlink => {
                ctx.observe(Greeted { from, linked: false });
                self.neighbours.retain(|&peer| peer != from);
            }
        }
        None
    }

    /// Ends a period: sends a stimulus for each creator that was missed.
    pub fn on_timer<P>(&mut self, ctx: &mut Context<GossipMessage<P>, Review>, _timer: Review) {
        let Relay::Adaptive(adaptive) = &mut self.relay else { return };
        for (creator, neighbour) in adaptive.review(ctx, &self.neighbours) {
            ctx.send(neighbour, GossipMessage(Body::Stimulus { creator }));
        }
        ctx.set_timer(Review, adaptive.settings.period);
    }

    #[inline]
    fn prefetch<P>(&self, message: &GossipMessage<P>) {
        if let Body::Rumour(rumour) = &message.0 {
            self.cache.prefetch(rumour.id);
            prefetch(&self.neighbours[..]);
        }
    }

    /// Says whether the copy is of a new message.
    #[inline]
    fn on_copy<P: Clone>(&mut self, ctx: &mut Wire<P>, from: Address, copy: &Rumour<P>) -> bool {
        let &Rumour { id, hops, .. } = copy;
        if let Relay::Adaptive(adaptive) = &mut self.relay {
            adaptive.count_copy(id.origin, from);
        }
        if !self.cache.insert(id) && ctx.keeps(REMEMBER_RUMOURS) {
            return false;
        }
        // The sender's `Link` may have been lost, or this peer may have restarted since.
        self.link(from);
        ctx.observe(Received { id, from, hops });
        if hops < self.ttl || !ctx.keeps(EXPIRE_COPIES) {
            self.relay(ctx, from, copy);
        }
        true
    }

    fn relay<P: Clone>(&self, ctx: &mut Wire<P>, from: Address, copy: &Rumour<P>) {
        if matches!(self.relay, Relay::ToAllOrNone(chance) if !ctx.rng().chance(chance)) {
            return;
        }
        let draws_for_each = matches!(self.relay, Relay::ToEach(_) | Relay::Adaptive(_));
        let creator = copy.id.origin;
        let hops = copy.hops.saturating_add(1);
        let now = ctx.now();
        for &peer in &self.neighbours {
            let has_it = peer == from || peer == creator && ctx.keeps(SKIP_CREATOR);
            if !has_it
                && (!draws_for_each || ctx.rng().chance(self.probability(now, creator, peer)))
            {
                ctx.send(peer, GossipMessage(Body::Rumour(Rumour { hops, ..copy.clone() })));
            }
        }
    }

    /// Takes a peer on as a neighbour, if there is room.
    #[doc(hidden)]
    #[inline]
    pub fn link(&mut self, peer: Address) {
        let has_room = self.neighbours.len() < self.most_neighbours as usize;
        if has_room && peer != Address::OUTSIDE && !self.neighbours.contains(&peer) {
            self.neighbours.push(peer);
        }
    }
}

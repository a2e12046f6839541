//! Gossip on an unstructured overlay: flooding, fixed probability, probabilistic broadcast, and the
//! adaptive algorithms of D'Angelo, Ferretti and Marzolla. `docs/gossip.md` describes them.

mod adapter;
mod adaptive;
mod cache;
mod config;
mod message;
#[cfg(test)]
mod tests;

use std::time::Duration;

use super::safeguards::{EXPIRE_COPIES, NUMBER_LIVES, REMEMBER_RUMOURS, SKIP_CREATOR};
use crate::actor::{Address, Birth, Context, Instant, prefetch};
pub use adapter::{GossipApp, Neighbourhood, OnGossip};
use adaptive::Adaptive;
use cache::Cache;
pub use config::{Adaptation, Boosting, GossipConfig, Spreading};
pub use message::{Created, GossipMessage, Greeted, Received, Rumour, RumourId, Stimulated};

/// How many neighbours a peer takes on beyond those that it starts with.
const MOST_NEW_NEIGHBOURS: usize = 1024;

/// Gossip's one timer, which ends a period of an adaptive algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Review;

/// What a message holds for the application.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum GossipEvent<P> {
    /// A message that was not in the cache. It has been relayed already.
    Rumour(Rumour<P>),
    /// A payload that was sent to this peer alone.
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
            self.neighbours.iter().for_each(|&peer| ctx.send(peer, GossipMessage::Link));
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
        self.neighbours.iter().for_each(|&peer| ctx.send(peer, GossipMessage::Unlink));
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
            ctx.send(peer, GossipMessage::Rumour(Rumour { id, hops: 1, payload: payload.clone() }));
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
        match message {
            GossipMessage::Rumour(rumour) => {
                return self.on_copy(ctx, from, &rumour).then_some(GossipEvent::Rumour(rumour));
            }
            GossipMessage::Direct(payload) => return Some(GossipEvent::Direct { from, payload }),
            GossipMessage::Stimulus { creator } => {
                ctx.observe(Stimulated { from, creator });
                if let Relay::Adaptive(adaptive) = &mut self.relay {
                    adaptive.stimulate(ctx.now(), creator, from);
                }
            }
            GossipMessage::Link => {
                ctx.observe(Greeted { from, linked: true });
                self.link(from);
            }
            GossipMessage::Unlink => {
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
            ctx.send(neighbour, GossipMessage::Stimulus { creator });
        }
        ctx.set_timer(Review, adaptive.settings.period);
    }

    /// For [`Actor::prefetch`](crate::Actor::prefetch).
    #[inline]
    pub fn prefetch<P>(&self, message: &GossipMessage<P>) {
        if let GossipMessage::Rumour(rumour) = message {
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
        let (creator, hops, now) = (copy.id.origin, copy.hops.saturating_add(1), ctx.now());
        for &peer in &self.neighbours {
            let has_it = peer == from || peer == creator && ctx.keeps(SKIP_CREATOR);
            if !has_it
                && (!draws_for_each || ctx.rng().chance(self.probability(now, creator, peer)))
            {
                ctx.send(peer, GossipMessage::Rumour(Rumour { hops, ..copy.clone() }));
            }
        }
    }

    pub(crate) fn link(&mut self, peer: Address) {
        let has_room = self.neighbours.len() < self.most_neighbours as usize;
        if has_room && peer != Address::OUTSIDE && !self.neighbours.contains(&peer) {
            self.neighbours.push(peer);
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/gossip.md")]
struct DocExamples;

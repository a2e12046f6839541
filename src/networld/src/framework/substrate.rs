//! The two substrates, behind one face: they name neighbours, and route searches and adverts.

use std::collections::VecDeque;
use std::time::Duration;

use sandtable_protocols::overlay::gossip::{Gossip, GossipConfig, GossipEvent};
use sandtable_protocols::overlay::{Key, KeyRouting, Order, Pastry, RingEvent, pastry};
use sandtable_sim::actor::{Address, Birth, Digest, Instant};

use crate::Device;
use crate::config::{Family, Substrate};
use crate::facts::Wired;
use crate::wire::{CoreCtx, FrameworkTimer, Listing, SearchMessage, Signal};

/// Flooded searches that a peer remembers, so as to relay each once.
const REMEMBERED: u32 = 1024;
/// Floods grow with the network, and would choke a phone. So relays may take a quarter of the
/// device's uplink, in bursts of this long; beyond that a search is answered but not passed on.
const RELAY_BURST: Duration = Duration::from_secs(2);
const UPLINK_PER_RELAYS: u64 = 4;

pub(super) struct Network {
    overlay: Overlay,
    inbox: VecDeque<SearchMessage>,
    has_new_neighbours: bool,
    /// In bits per second.
    relay_rate: u64,
    /// When the relays so far will have been paid for at that rate.
    relays_paid: Instant,
}

enum Overlay {
    /// With how many neighbours to keep on each side.
    Ring(Box<Pastry<SearchMessage>>, usize),
    Graph(Gossip),
}

/// A flood sets no timer, so gossip's has no name of its own here.
const NO_TIMER: fn(sandtable_protocols::overlay::gossip::Review) -> FrameworkTimer =
    |_| FrameworkTimer::Advertise;

impl Network {
    pub fn new(birth: &Birth, substrate: &Substrate, device: Device) -> Self {
        let overlay = match &substrate.0 {
            Family::Ring { pastry, each_side } => {
                Overlay::Ring(Box::new(Pastry::with_config(birth, pastry)), *each_side)
            }
            Family::Graph { graph, ttl } => {
                let config = GossipConfig::default().ttl(*ttl).cache(REMEMBERED);
                Overlay::Graph(Gossip::new(birth, &config, graph.neighbours_at(birth)))
            }
        };
        Self {
            overlay,
            inbox: VecDeque::new(),
            has_new_neighbours: true,
            relay_rate: device.uplink() / UPLINK_PER_RELAYS,
            relays_paid: Instant::ZERO,
        }
    }

    pub fn on_start(&mut self, ctx: &mut CoreCtx) {
        match &mut self.overlay {
            Overlay::Ring(pastry, _) => {
                ctx.scope(Signal::Ring, FrameworkTimer::Ring, |ctx| pastry.on_start(ctx));
            }
            Overlay::Graph(gossip) => {
                ctx.observe(Wired { neighbours: gossip.neighbours().to_vec() });
            }
        }
    }

    pub fn on_leave(&mut self, ctx: &mut CoreCtx) {
        if let Overlay::Ring(pastry, _) = &mut self.overlay {
            ctx.scope(Signal::Ring, FrameworkTimer::Ring, |ctx| pastry.on_leave(ctx));
        }
    }

    pub fn on_timer(&mut self, ctx: &mut CoreCtx, timer: pastry::Timer) {
        if let Overlay::Ring(pastry, _) = &mut self.overlay {
            ctx.scope(Signal::Ring, FrameworkTimer::Ring, |ctx| pastry.on_timer(ctx, timer));
        }
    }

    pub fn on_signal(&mut self, ctx: &mut CoreCtx, from: Address, signal: Signal) {
        self.meet(from);
        match (&mut self.overlay, signal) {
            (Overlay::Ring(pastry, _), Signal::Ring(frame)) => {
                ctx.scope(Signal::Ring, FrameworkTimer::Ring, |ctx| {
                    pastry.on_message(ctx, from, frame)
                });
            }
            (Overlay::Graph(gossip), Signal::Flood(mut copy)) => {
                let may_relay = self.relays_paid - ctx.now() < RELAY_BURST;
                if !may_relay {
                    copy.use_up_hops();
                }
                let event =
                    ctx.scope(Signal::Flood, NO_TIMER, |ctx| gossip.on_message(ctx, from, copy));
                if let Some(GossipEvent::Rumour(rumour)) = event {
                    let copies = if may_relay {
                        gossip.neighbours().len().saturating_sub(1) as u64
                    } else {
                        0
                    };
                    let bits = 8 * copies * Digest::of(&rumour).bytes();
                    let cost = Duration::from_micros(1_000_000 * bits / self.relay_rate);
                    self.relays_paid = self.relays_paid.max(ctx.now()) + cost;
                    self.inbox.push_back(rumour.payload);
                }
            }
            _ => {}
        }
    }

    /// A peer treats this one as its neighbour. On a graph, that is how a joiner is taken on.
    pub fn meet(&mut self, peer: Address) {
        if let Overlay::Graph(gossip) = &mut self.overlay {
            let known = gossip.neighbours().len();
            gossip.link(peer);
            self.has_new_neighbours |= gossip.neighbours().len() > known;
        }
    }

    /// Takes a message to where it is of use. On a graph a resource is listed only at its holder.
    pub fn route(&mut self, ctx: &mut CoreCtx, message: SearchMessage) {
        let (SearchMessage::Advert(Listing { name, .. }) | SearchMessage::Query { name, .. }) =
            &message;
        match &mut self.overlay {
            Overlay::Ring(pastry, _) => {
                let order = Order::Route(Key::of(name), message);
                ctx.scope(Signal::Ring, FrameworkTimer::Ring, |ctx| pastry.on_order(ctx, order));
            }
            Overlay::Graph(gossip) => {
                if matches!(message, SearchMessage::Query { .. }) {
                    ctx.scope(Signal::Flood, NO_TIMER, |ctx| gossip.publish(ctx, message.clone()));
                }
                self.inbox.push_back(message);
            }
        }
    }

    pub fn poll_message(&mut self) -> Option<SearchMessage> {
        if let Overlay::Ring(pastry, _) = &mut self.overlay {
            while let Some(event) = pastry.poll_event() {
                match event {
                    RingEvent::Routed { payload, .. } => return Some(payload),
                    _ => self.has_new_neighbours = true,
                }
            }
        }
        self.inbox.pop_front()
    }

    /// The peers to keep links with, if they may have changed. Some may be down.
    pub fn poll_neighbours(&mut self) -> Option<Vec<Address>> {
        std::mem::take(&mut self.has_new_neighbours).then(|| match &self.overlay {
            Overlay::Graph(gossip) => gossip.neighbours().to_vec(),
            Overlay::Ring(pastry, each_side) => {
                let leaves = pastry.routes().leaves();
                let is_near = |place| place < *each_side || place + each_side >= leaves.len();
                let near = leaves.iter().enumerate().filter(|&(place, _)| is_near(place));
                near.map(|(_, leaf)| leaf.endpoint.address).collect()
            }
        })
    }
}

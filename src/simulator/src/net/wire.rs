//! Decides each message's fate.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::mappings::Mappings;
use super::network::Bursts;
use super::{Firing, LinkEffect, LinkFault, Network};
use crate::actor::{Instant, PeerId, Rng, scramble};

/// Why a message never arrived.
///
/// ```
/// # use sandtable::{Fault, Instant, net::DropCause, sim::{Happening, Tap}};
#[doc = crate::actor::countdown!()]
/// struct Drops(Vec<DropCause>);
///
/// impl Tap for Drops {
///     fn on_happening(&mut self, _at: Instant, happening: &Happening) {
///         if let Happening::Drop { cause, .. } = happening {
///             self.0.push(*cause);
///         }
///     }
/// }
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.tap(Drops(Vec::new())).fault(Fault::crash(1)).inject(0, 1);
/// sim.run().assert_pass();
/// assert_eq!(sim.tap_mut::<Drops>().unwrap().0, [DropCause::ReceiverDown]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DropCause {
    /// Independent loss, of the network or of a fault.
    Loss,
    /// Its link was in a burst of loss.
    Burst,
    /// It crossed a partition.
    Partition,
    /// The sender's uplink queue was full.
    QueueFull,
    /// A fault picked out this very message.
    Fault,
    /// The sender crashed before it left.
    SenderDown,
    /// Nobody was up at its address when it arrived.
    ReceiverDown,
    /// The receiver's NAT had no mapping that admits it.
    Nat,
    /// A firewall stopped it, at either end.
    Firewall,
}

pub(crate) enum Fate {
    Dropped(DropCause),
    /// `delay` is the nanoseconds that faults have added.
    Arrives {
        at: Instant,
        again: Option<Instant>,
        delay: u64,
    },
}

/// The network in motion: its settings, the faults in force, and the state of busy links.
pub(crate) struct Wire {
    pub settings: Network,
    pub link_faults: Vec<LinkFault>,
    /// The firings of faults that have touched a message.
    pub hits: BTreeSet<Firing>,
    pub has_nats: bool,
    pub mappings: Mappings,
    seed: u64,
    /// Whether latency is the only model in use.
    plain: bool,
    uplink_free: Vec<Instant>,
    /// The last arrival on each link that must keep its order. Past ones are swept out.
    last_arrival: FxHashMap<(PeerId, PeerId), Instant>,
    sweep_at_len: usize,
    /// How many messages each link has been given, while any are picked out to be lost.
    sent_on: FxHashMap<(PeerId, PeerId), u32>,
}

/// Each decision about a message has its own stream, so that no knob changes another's draws.
#[derive(Clone, Copy)]
enum Draw {
    Latency,
    Loss,
    Duplicate,
    CopyLatency,
    LinkFault,
}

impl Draw {
    #[inline(always)]
    fn stream(self, message_key: u64) -> Rng {
        Rng::from_key(scramble(message_key ^ (self as u64) << 56))
    }
}

impl Wire {
    pub fn new(seed: u64) -> Self {
        Self {
            settings: Network::default(),
            link_faults: Vec::new(),
            hits: BTreeSet::new(),
            has_nats: false,
            mappings: Mappings::new(seed),
            seed,
            plain: false,
            uplink_free: Vec::new(),
            last_arrival: FxHashMap::default(),
            sweep_at_len: 0,
            sent_on: FxHashMap::default(),
        }
    }

    /// Must follow any change to the settings.
    pub fn refresh(&mut self) {
        let net = &self.settings;
        self.has_nats = net.sites.has_nats();
        self.plain = net.jitter == 0
            && !self.has_nats
            && net.loss + net.duplicate + net.reorder == 0.0
            && net.bursts.is_none()
            && !net.fifo
            && net.drops.is_empty()
            && net.bandwidth.is_none()
            && net.uplinks.is_empty()
            && net.links.is_empty();
    }

    /// Whether a message's latency is all there is to its fate just now.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.plain && self.link_faults.is_empty() && self.last_arrival.is_empty()
    }

    /// The latency that [`fate`](Self::fate) would give while the wire [is plain](Self::is_plain).
    #[inline(always)]
    pub fn plain_latency(&self, from: PeerId, to: PeerId, key: u64) -> u64 {
        self.settings.latency.draw(self.seed, from, to, &mut Draw::Latency.stream(key))
    }

    /// Counts a message on its link, and says whether it is one of those picked out to be lost.
    #[inline]
    pub fn is_picked_out(&mut self, link: (PeerId, PeerId)) -> bool {
        !self.settings.drops.is_empty() && {
            let sent = self.sent_on.entry(link).or_default();
            *sent += 1;
            self.settings.drops.contains(&(link.0, link.1, *sent))
        }
    }

    /// When a message that is ready at `ready` has left the sender's uplink; `None` if it is full.
    #[inline]
    pub fn depart(&mut self, from: PeerId, ready: Instant, bytes: u64) -> Option<Instant> {
        let Some(rate) = self.settings.bandwidth_of(from) else {
            return Some(ready);
        };
        if self.uplink_free.len() <= from.index() {
            self.uplink_free.resize(from.index() + 1, Instant::ZERO);
        }
        let free = &mut self.uplink_free[from.index()];
        let start = ready.max(*free);
        if start.0 - ready.0 > self.settings.queue {
            return None;
        }
        // Dividing 128 bits is slow, and only a message of gigabytes needs it.
        let sending = bytes.checked_mul(8_000_000_000).map_or_else(
            || {
                (u128::from(bytes) * 8_000_000_000)
                    .div_ceil(rate.into())
                    .try_into()
                    .unwrap_or(u64::MAX)
            },
            |nanobits| nanobits.div_ceil(rate),
        );
        *free = Instant(start.0.saturating_add(sending));
        Some(*free)
    }

    pub fn uplink_free_at(&self, peer: PeerId) -> Instant {
        self.uplink_free.get(peer.index()).copied().unwrap_or_default()
    }

    pub fn clear_uplink(&mut self, peer: PeerId) {
        if let Some(free) = self.uplink_free.get_mut(peer.index()) {
            *free = Instant::ZERO;
        }
    }

    /// The fate of a message that leaves at `leaves`. `key` is its own source of randomness.
    #[inline]
    pub fn fate(
        &mut self,
        link: (PeerId, PeerId),
        key: u64,
        now: Instant,
        leaves: Instant,
        must_repeat: bool,
    ) -> Fate {
        if self.meets(LinkEffect::Cut, link) {
            return Fate::Dropped(DropCause::Partition);
        }
        let net = &self.settings;
        let loss = net.links.get(&link).and_then(|link| link.loss).unwrap_or(net.loss);
        if loss > 0.0 && Draw::Loss.stream(key).chance(loss) {
            return Fate::Dropped(DropCause::Loss);
        }
        if net.bursts.is_some_and(|bursts| self.in_burst(bursts, link, leaves)) {
            return Fate::Dropped(DropCause::Burst);
        }
        let repeated =
            must_repeat || net.duplicate > 0.0 && Draw::Duplicate.stream(key).chance(net.duplicate);
        let Some(delay) = self.fault_delay(link, key) else {
            return Fate::Dropped(DropCause::Loss);
        };
        let start = leaves.0.saturating_add(delay);
        let mut arrival = |draw: Draw| {
            let at = Instant(start.saturating_add(self.latency(link, &mut draw.stream(key))));
            self.in_order(link, now, at, self.settings.fifo)
        };
        Fate::Arrives {
            at: arrival(Draw::Latency),
            again: repeated.then(|| arrival(Draw::CopyLatency)),
            delay,
        }
    }

    #[inline(always)]
    fn latency(&self, link: (PeerId, PeerId), rng: &mut Rng) -> u64 {
        let net = &self.settings;
        let model = net.links.get(&link).and_then(|link| link.latency.as_ref());
        let latency = model.unwrap_or(&net.latency).draw(self.seed, link.0, link.1, rng);
        if net.jitter == 0 && net.reorder == 0.0 {
            return latency;
        }
        let jitter = rng.below(net.jitter);
        let held_back = if rng.chance(net.reorder) { rng.below(net.reorder_by) } else { 0 };
        latency.saturating_add(jitter).saturating_add(held_back)
    }

    /// Bursts are a function of the link and the time, so an idle link costs nothing.
    fn in_burst(&self, bursts: Bursts, (from, to): (PeerId, PeerId), at: Instant) -> bool {
        let period = at.0 / bursts.every;
        let mut rng = Rng::keyed(self.seed, "burst", [from.0.into(), to.0.into(), period]);
        let start = rng.below(bursts.every - bursts.length);
        (start..start + bursts.length).contains(&(at.0 % bursts.every))
    }

    /// The delay that faults add to a message; `None` if one loses it.
    #[inline]
    fn fault_delay(&mut self, (from, to): (PeerId, PeerId), key: u64) -> Option<u64> {
        if self.link_faults.is_empty() {
            return Some(0);
        }
        let mut delay = 0_u64;
        let mut rng = Draw::LinkFault.stream(key);
        for link_fault in
            self.link_faults.iter().filter(|link_fault| link_fault.links.covers(from, to))
        {
            match link_fault.effect {
                LinkEffect::Loss(probability) if rng.chance(probability) => {
                    self.hits.insert(link_fault.firing);
                    return None;
                }
                LinkEffect::Delay { least, width } => {
                    self.hits.insert(link_fault.firing);
                    delay = delay.saturating_add(least).saturating_add(rng.below(width));
                }
                _ => {}
            }
        }
        Some(delay)
    }

    /// Whether any firing of a fault has touched a message.
    pub fn has_been_hit_by(&self, fault: usize) -> bool {
        self.hits.range((fault, 0)..=(fault, u32::MAX)).next().is_some()
    }

    /// Whether a cut or a hold covers the link. Each one that does has then hit something.
    #[inline]
    pub fn meets(&mut self, effect: LinkEffect, (from, to): (PeerId, PeerId)) -> bool {
        let mut met = false;
        for link_fault in &self.link_faults {
            if link_fault.effect == effect && link_fault.links.covers(from, to) {
                self.hits.insert(link_fault.firing);
                met = true;
            }
        }
        met
    }

    /// Delays an arrival until after those that its link must deliver first. If `binding`, later
    /// messages must wait for this one in turn.
    #[inline]
    pub fn in_order(
        &mut self,
        link: (PeerId, PeerId),
        now: Instant,
        at: Instant,
        binding: bool,
    ) -> Instant {
        if !binding && self.last_arrival.is_empty() {
            return at;
        }
        let behind = self.last_arrival.get(&link).filter(|&&last| last >= now);
        let at = behind.map_or(at, |&last| at.max(last));
        if binding {
            self.last_arrival.insert(link, at);
        }
        if self.last_arrival.len() > self.sweep_at_len {
            self.last_arrival.retain(|_, last| *last >= now);
            self.sweep_at_len = 2 * self.last_arrival.len() + 64;
        }
        at
    }
}

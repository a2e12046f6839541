//! The network's settings.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Latency;
use super::nat::Sites;
use crate::actor::{PeerId, nanos};
use crate::input::{InputError, IntoDuration};

/// How the network treats messages while no fault is in force.
///
/// By default every message takes 10 to 100 ms, drawn evenly, so messages overtake one another;
/// none is lost or repeated, bandwidth is unlimited, and no peer is behind a NAT.
///
/// Setters never fail. [`Sim::validate`](crate::Sim::validate) names the first bad value.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// let network = sim.network();
/// network.latency("10ms..80ms").jitter("5ms").reorder(0.1, "200ms");
/// network.loss(0.02).bursts("1m", "2s").duplicate(0.01);
/// assert!(sim.validate().is_ok());
///
/// sim.network().fifo(true);
/// assert!(sim.validate().unwrap_err().to_string().contains("FIFO links cannot reorder"));
/// ```
#[derive(Clone, Debug)]
pub struct Network {
    pub(super) latency: Latency,
    pub(super) jitter: u64,
    pub(super) loss: f64,
    pub(super) bursts: Option<Bursts>,
    pub(super) duplicate: f64,
    pub(crate) corruption: f64,
    pub(super) reorder: f64,
    pub(super) reorder_by: u64,
    pub(super) fifo: bool,
    pub(super) bandwidth: Option<u64>,
    pub(super) uplinks: BTreeMap<PeerId, u64>,
    pub(super) queue: u64,
    pub(super) links: BTreeMap<(PeerId, PeerId), Link>,
    pub(super) drops: BTreeSet<(PeerId, PeerId, u32)>,
    pub(super) sites: Sites,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bursts {
    pub every: u64,
    pub length: u64,
}

/// Settings for one direction of one link, in place of the network's.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// sim.network().link(0, 1).latency("1s");
/// sim.network().link(1, 0).loss(1.0);
/// sim.inject(0, 9);
/// let report = sim.run();
/// assert_eq!((report.simulated.as_secs_f64(), report.network.dropped), (1.0, 1));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub(super) latency: Option<Latency>,
    pub(super) loss: Option<f64>,
}

impl Link {
    /// Sets this link's latency.
    pub fn latency(&mut self, latency: impl Into<Latency>) -> &mut Self {
        self.latency = Some(latency.into());
        self
    }

    /// Sets the share of this link's messages that are lost, from 0 to 1.
    pub fn loss(&mut self, probability: f64) -> &mut Self {
        self.loss = Some(probability);
        self
    }
}

impl Default for Network {
    fn default() -> Self {
        Self {
            latency: Latency::uniform(Duration::from_millis(10), Duration::from_millis(100)),
            jitter: 0,
            loss: 0.0,
            bursts: None,
            duplicate: 0.0,
            corruption: 0.0,
            reorder: 0.0,
            reorder_by: 0,
            fifo: false,
            bandwidth: None,
            uplinks: BTreeMap::new(),
            queue: nanos(Duration::from_secs(600)),
            links: BTreeMap::new(),
            drops: BTreeSet::new(),
            sites: Sites::default(),
        }
    }
}

impl Network {
    /// Sets the one-way latency.
    pub fn latency(&mut self, latency: impl Into<Latency>) -> &mut Self {
        self.latency = latency.into();
        self
    }

    /// Adds from nothing up to `most` to each message's latency.
    #[track_caller]
    pub fn jitter(&mut self, most: impl IntoDuration) -> &mut Self {
        self.jitter = nanos(most.into_duration());
        self
    }

    /// Loses each message independently with this probability, from 0 to 1.
    pub fn loss(&mut self, probability: f64) -> &mut Self {
        self.loss = probability;
        self
    }

    /// Makes each link lose everything for `length`, at a random moment in each period of `every`.
    #[track_caller]
    pub fn bursts(&mut self, every: impl IntoDuration, length: impl IntoDuration) -> &mut Self {
        let (every, length) = (nanos(every.into_duration()), nanos(length.into_duration()));
        self.bursts = Some(Bursts { every, length });
        self
    }

    /// Loses the nth message, counted from 1, that one peer sends to another.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.network().lose(0, 1, 2);
    /// sim.inject(0, 9);
    /// sim.run().assert_pass();
    /// assert_eq!(sim.view().actor::<Countdown>(1).unwrap().heard, [8]);
    /// ```
    pub fn lose(&mut self, from: impl Into<PeerId>, to: impl Into<PeerId>, nth: u32) -> &mut Self {
        self.drops.insert((from.into(), to.into(), nth));
        self
    }

    /// Turns off every kind of random loss.
    pub(crate) fn stop_losing(&mut self) {
        (self.loss, self.bursts) = (0.0, None);
        self.links.values_mut().for_each(|link| link.loss = None);
    }

    /// Turns off loss, duplication and reordering, and says whether it had the first two.
    pub(crate) fn leave_nothing_to_chance(&mut self) -> (bool, bool) {
        let has_lossy_link = self.links.values().any(|link| link.loss > Some(0.0));
        let had =
            (self.loss > 0.0 || self.bursts.is_some() || has_lossy_link, self.duplicate > 0.0);
        self.stop_losing();
        (self.duplicate, self.reorder) = (0.0, 0.0);
        had
    }

    /// Whether a message's fate depends on when it is sent.
    pub(crate) fn is_timed(&self) -> bool {
        self.bandwidth.is_some() || !self.uplinks.is_empty() || self.sites.has_nats()
    }

    pub(crate) fn picks_out_drops(&self) -> bool {
        !self.drops.is_empty()
    }

    /// Raises the loss and the duplication to at least these.
    pub(crate) fn worsen(&mut self, loss: f64, duplicate: f64) {
        (self.loss, self.duplicate) = (self.loss.max(loss), self.duplicate.max(duplicate));
    }

    /// Delivers a message twice with this probability. The copy draws its own latency.
    pub fn duplicate(&mut self, probability: f64) -> &mut Self {
        self.duplicate = probability;
        self
    }

    /// The probability that a bit flips in the bytes of a socket's packet, which no checksum
    /// catches. Typed messages have no bytes, and are never corrupted.
    #[cfg(feature = "sockets")]
    pub fn corruption(&mut self, probability: f64) -> &mut Self {
        self.corruption = probability;
        self
    }

    /// With this probability holds a message back by up to `by`, so that later ones overtake it.
    #[track_caller]
    pub fn reorder(&mut self, probability: f64, by: impl IntoDuration) -> &mut Self {
        (self.reorder, self.reorder_by) = (probability, nanos(by.into_duration()));
        self
    }

    /// Makes every link deliver in the order sent: a message waits for those before it.
    pub fn fifo(&mut self, fifo: bool) -> &mut Self {
        self.fifo = fifo;
        self
    }

    pub(crate) fn is_fifo(&self) -> bool {
        self.fifo
    }

    /// Limits each peer's uplink, in bits per second. Messages queue for it in order.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.network().latency("0ms").bandwidth(32);
    /// // Each message is 32 bits.
    /// (0..10).for_each(|_| sim.inject(0, 1));
    /// assert_eq!(sim.run().simulated.as_secs_f64(), 10.0);
    /// ```
    pub fn bandwidth(&mut self, bits_per_second: u64) -> &mut Self {
        self.bandwidth = Some(bits_per_second);
        self
    }

    /// A peer's uplink in bits per second, if it is limited.
    pub fn bandwidth_of(&self, peer: PeerId) -> Option<u64> {
        self.uplinks.get(&peer).copied().or(self.bandwidth)
    }

    /// Limits one peer's uplink, in bits per second, in place of [`bandwidth`](Self::bandwidth).
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.network().latency("0ms").bandwidth(32).uplink(1, 8);
    /// sim.inject(0, 2);
    /// assert_eq!(sim.run().simulated.as_secs_f64(), 1.0 + 4.0);
    /// ```
    pub fn uplink(&mut self, peer: impl Into<PeerId>, bits_per_second: u64) -> &mut Self {
        self.uplinks.insert(peer.into(), bits_per_second);
        self
    }

    /// Drops a message that would wait longer than this for its uplink; by default ten minutes.
    ///
    /// ```
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// // Each message takes a second to leave, so the fourth would wait for three.
    /// sim.network().bandwidth(32).queue("2s");
    /// (0..4).for_each(|_| sim.inject(0, 1));
    /// assert_eq!(sim.run().network.dropped, 1);
    /// ```
    #[track_caller]
    pub fn queue(&mut self, longest_wait: impl IntoDuration) -> &mut Self {
        self.queue = nanos(longest_wait.into_duration());
        self
    }

    /// The settings of the link from one peer to another. The other direction is a link of its own.
    pub fn link(&mut self, from: impl Into<PeerId>, to: impl Into<PeerId>) -> &mut Link {
        self.links.entry((from.into(), to.into())).or_default()
    }

    /// The median latency from one peer to another, for building settled routing tables.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::{PeerId, net::Network};
    /// let mut network = Network::default();
    /// network.latency("10ms..30ms");
    /// assert_eq!(network.median_latency(1, PeerId(0), PeerId(1)).as_millis(), 20);
    /// ```
    pub fn median_latency(&self, seed: u64, from: PeerId, to: PeerId) -> Duration {
        let latency = self.links.get(&(from, to)).and_then(|link| link.latency.as_ref());
        let median = latency.unwrap_or(&self.latency).median(seed, from, to);
        Duration::from_nanos(median.saturating_add(self.jitter / 2))
    }

    /// A peer's uplink in bits per second, if it is limited.
    #[doc(hidden)]
    pub fn uplink_of(&self, peer: PeerId) -> Option<u64> {
        self.uplinks.get(&peer).copied().or(self.bandwidth)
    }

    /// The share of messages from one peer to another that are lost, bursts included.
    #[doc(hidden)]
    pub fn loss_between(&self, from: PeerId, to: PeerId) -> f64 {
        let loss = self.links.get(&(from, to)).and_then(|link| link.loss).unwrap_or(self.loss);
        let bursts = self.bursts.map_or(0.0, |bursts| bursts.length as f64 / bursts.every as f64);
        1.0 - (1.0 - loss) * (1.0 - bursts)
    }

    /// The mean latency from one peer to another, with jitter and reordering.
    #[doc(hidden)]
    pub fn mean_latency(&self, seed: u64, from: PeerId, to: PeerId) -> Duration {
        let latency = self.links.get(&(from, to)).and_then(|link| link.latency.as_ref());
        let extra = (self.jitter as f64 + self.reorder * self.reorder_by as f64) / 2.0;
        Duration::from_nanos((latency.unwrap_or(&self.latency).mean(seed, from, to) + extra) as u64)
    }

    /// Checks every value. `peers` counts those that join later too.
    pub(crate) fn validate(&self, peers: u32) -> Result<(), InputError> {
        check_latency("latency", &self.latency)?;
        check_share("loss", self.loss)?;
        check_share("duplicate", self.duplicate)?;
        check_share("corruption", self.corruption)?;
        check_share("reorder", self.reorder)?;
        if self.fifo && self.reorder > 0.0 {
            return Err(InputError::at_key("reorder", "FIFO links cannot reorder; set only one"));
        }
        if self.bursts.is_some_and(|bursts| bursts.length == 0 || bursts.length >= bursts.every) {
            let cause = "a burst's length must be above zero and shorter than `every`";
            return Err(InputError::at_key("bursts", cause));
        }
        if self.bandwidth.iter().chain(self.uplinks.values()).any(|&rate| rate == 0) {
            return Err(InputError::at_key("bandwidth", "must be above zero"));
        }
        for link in self.links.values() {
            link.latency.iter().try_for_each(|latency| check_latency("link.latency", latency))?;
            link.loss.iter().try_for_each(|&loss| check_share("link.loss", loss))?;
        }
        self.sites.validate()?;
        let linked = self.links.keys().flat_map(|&(from, to)| [("link", from), ("link", to)]);
        let dropped = self.drops.iter().flat_map(|&(from, to, _)| [("drops", from), ("drops", to)]);
        let uplinks = self.uplinks.keys().map(|&peer| ("uplink", peer));
        let mut named = linked.chain(dropped).chain(uplinks).chain(self.sites.named());
        match named.find(|(_, peer)| peer.0 >= peers) {
            Some((key, peer)) => Err(InputError::at_key(key, no_such_peer(peer, peers))),
            None => Ok(()),
        }
    }
}

#[doc(hidden)]
pub fn no_such_peer(peer: PeerId, peers: u32) -> String {
    format!("there is no {peer}: the {peers} peers are numbered from 0")
}

fn check_latency(key: &str, latency: &Latency) -> Result<(), InputError> {
    latency.flaw().map_or(Ok(()), |cause| Err(InputError::at_key(key, cause)))
}

#[doc(hidden)]
pub fn check_share(key: &str, share: f64) -> Result<(), InputError> {
    if (0.0..=1.0).contains(&share) {
        Ok(())
    } else {
        Err(InputError::at_key(key, format!("must be from 0 to 1, not {share}")))
    }
}

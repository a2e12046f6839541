//! What a seed draws, under chaos, for the keys that its scenario leaves unset.

use std::collections::BTreeMap;

use sandtable_sim::actor::Rng;
use serde::Serialize;
use serde_json::{Value, json};

use crate::keys::NetworkKeys;

const BANDWIDTHS: [(&str, u64); 8] = [
    ("32kbit/s", 32_000),
    ("64kbit/s", 64_000),
    ("128kbit/s", 128_000),
    ("256kbit/s", 256_000),
    ("1Mbit/s", 1_000_000),
    ("10Mbit/s", 10_000_000),
    ("100Mbit/s", 100_000_000),
    ("1Gbit/s", 1_000_000_000),
];
const NEAR: [&str; 4] = ["1ms", "1ms..5ms", "20ms", "5ms..50ms"];
const FAR: [&str; 5] = ["50ms..300ms", "300ms", "300ms..800ms", "1ms..1s", "1s"];

const LATENCY_MODELS: [&str; 4] =
    ["network.latency", "network.log_normal", "network.distance", "network.matrix"];
/// Whoever sets one of these has a network of a certain speed in mind.
const TIME_LIMITS: [&str; 3] = ["deadline", "overlay.patience", "overlay.repair_within"];

/// The keys that one seed of a sweep with chaos draws. Each is left alone by some of the seeds, and
/// by all if the scenario sets it.
///
/// ```
/// # use sandtable_kind as scenario;
/// use scenario::Draws;
///
/// // As in `Kind::draw`.
/// fn draw(draws: &mut Draws) {
///     let bytes = draws.pick("vote.bytes", &[10_u64, 10_000]).unwrap_or(100);
///     // Each peer sends one such message a second.
///     draws.network(8 * bytes);
/// }
/// ```
pub struct Draws<'a> {
    seed: u64,
    is_set: &'a dyn Fn(&str) -> bool,
    bears_loss: bool,
    bandwidth: Option<u64>,
    drawn: BTreeMap<String, Value>,
}

impl<'a> Draws<'a> {
    #[doc(hidden)]
    pub fn new(
        seed: u64,
        is_set: &'a dyn Fn(&str) -> bool,
        network: &NetworkKeys,
        bears_loss: bool,
    ) -> Self {
        Self {
            seed,
            is_set,
            bears_loss,
            bandwidth: network.slowest_uplink(),
            drawn: BTreeMap::new(),
        }
    }

    #[doc(hidden)]
    pub fn finish(self) -> BTreeMap<String, Value> {
        self.drawn
    }

    /// The slowest uplink that is set or has been drawn, in bits a second, or else the fastest that
    /// [`network`](Self::network) draws. No size should be drawn that it cannot carry.
    pub fn bandwidth(&self) -> u64 {
        self.bandwidth.unwrap_or(BANDWIDTHS[BANDWIDTHS.len() - 1].1)
    }

    /// Perhaps sets a dotted key to one of these values, and gives that.
    pub fn pick<T: Clone + Serialize>(&mut self, key: &str, values: &[T]) -> Option<T> {
        self.pick_by_chance(0.5, key, values)
    }

    fn pick_by_chance<T: Clone + Serialize>(
        &mut self,
        chance: f64,
        key: &str,
        values: &[T],
    ) -> Option<T> {
        let rng = &mut Rng::keyed(self.seed, key, []);
        let value = rng.pick(values).filter(|_| !(self.is_set)(key) && rng.chance(chance))?;
        self.drawn.insert(key.to_owned(), json!(value));
        Some(value.clone())
    }

    /// Sets a key that is unset, if another has been drawn.
    pub fn along_with(&mut self, drawn: &str, key: &str, value: impl Serialize) {
        if self.drawn.contains_key(drawn) && !(self.is_set)(key) {
            self.drawn.insert(key.to_owned(), json!(value));
        }
    }

    /// Draws the latency, the bandwidth and, for protocols that bear loss, bursts of it. `load` is
    /// the bits a second that the busiest peer must send, and no slower uplink is drawn.
    pub fn network(&mut self, load: u64) {
        if self.has_any(&TIME_LIMITS) {
            return;
        }
        let fast_enough = BANDWIDTHS.iter().filter(|&&(_, rate)| rate >= load);
        let drawn = self.pick("network.bandwidth", &Vec::from_iter(fast_enough.map(|it| it.0)));
        let drawn =
            BANDWIDTHS.iter().find(|&&(text, _)| Some(text) == drawn).map(|&(_, rate)| rate);
        self.bandwidth = self.bandwidth.into_iter().chain(drawn).min();
        if drawn.is_some() && self.bears_loss {
            self.pick_by_chance(0.2, "network.queue", &["300ms", "1s", "5s"]);
        }
        if !self.has_any(&LATENCY_MODELS)
            && self.pick("network.latency", &[&NEAR[..], &FAR].concat()).is_none()
        {
            let spread = [("2ms", 1.0), ("40ms", 0.5), ("40ms", 1.0), ("300ms", 0.5)];
            let spread = spread.map(|(median, sigma)| json!({ "median": median, "sigma": sigma }));
            let planes = ["50ms", "500ms"].map(|it| json!({ "base": "1ms", "per_unit": it }));
            self.pick_by_chance(0.3, "network.log_normal", &spread)
                .or_else(|| self.pick_by_chance(0.2, "network.distance", &planes));
        }
        if self.bears_loss {
            let bursts = [("10s", "200ms"), ("30s", "2s"), ("2m", "10s")];
            let bursts = bursts.map(|(every, length)| json!({ "every": every, "length": length }));
            self.pick_by_chance(0.2, "network.bursts", &bursts);
        }
    }

    /// Draws the `[overlay]` table's timeouts. Call it after [`network`](Self::network), since the
    /// patience must suit that.
    pub fn overlay(&mut self) {
        self.pick_by_chance(0.7, "rare_branches", &[true]);
        if self.has_any(&TIME_LIMITS) {
            return;
        }
        self.pick_by_chance(0.3, "overlay.heartbeat", &["2s", "5s", "1m"]);
        // Only of a network that it has drawn does it know how slow an answer can be.
        let slow = [
            "network.bandwidth",
            "network.uplink",
            "network.link",
            "network.jitter",
            "network.reorder",
        ];
        if self.has_any(&LATENCY_MODELS) || self.has_any(&slow) {
            return;
        }
        let latency = self.drawn.get("network.latency");
        let is_quick = latency.is_some_and(|it| NEAR.iter().any(|near| it == near))
            && self.bandwidth.is_none()
            && !self.drawn.contains_key("network.bursts");
        let patience = ["1s", "2s", "8s", "16s"];
        self.pick_by_chance(0.3, "overlay.patience", &patience[if is_quick { 0 } else { 2 }..]);
    }

    /// Whether the scenario sets any of these dotted keys.
    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| (self.is_set)(key))
    }
}

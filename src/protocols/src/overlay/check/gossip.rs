//! Follows every gossiped message, judges it and measures it.

use std::time::Duration;

use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Life, Monitor, Status};

use super::flood::Flood;
use super::peer_set::PeerSet;
use super::spread::{Spread, describe, mark};
use super::tally::{GossipTally, Sums};
use crate::overlay::Graph;
use crate::overlay::gossip::{Created, GossipConfig, Received, RumourId};

const WITHIN_TTL: &str = "gossip-within-ttl";
const ONCE: &str = "gossip-once-while-cached";
const SKIPS_CREATOR: &str = "gossip-skips-creator";
const UNIQUE: &str = "gossip-ids-are-unique";
const WAS_CREATED: &str = "gossip-was-created";

/// Checks `gossip-within-ttl`, `gossip-once-while-cached`, `gossip-skips-creator`,
/// `gossip-ids-are-unique` and `gossip-was-created`, and on request what flooding must do.
///
/// It forgets a message once no copy of it is under way, so its memory does not grow with the run.
///
/// ```
#[doc = crate::overlay::gossip::example::line_of_three!()]
/// let config = GossipConfig::default();
/// let (mut sim, graph) = on_a_line(config);
/// sim.monitor(GossipDelivery::new(&config).flooding(&graph));
/// sim.run().assert_pass();
/// assert_eq!(sim.monitor_mut::<GossipDelivery>().unwrap().tally().coverage, 1.0);
/// ```
pub struct GossipDelivery {
    config: GossipConfig,
    flood: Option<Flood>,
    linger: Duration,
    underway: FxHashMap<RumourId, Spread>,
    latest: FxHashMap<PeerId, RumourId>,
    /// How many messages had been created when each peer last joined or restarted.
    arrivals: FxHashMap<PeerId, u64>,
    next_sweep: Instant,
    sent_by_last_sweep: u64,
    sums: Sums,
    /// The copies that peers took, and those of them that were rightly taken again.
    receipts: u64,
    excused_repeats: u64,
    listener: Option<Box<dyn FnMut(u64)>>,
}

impl GossipDelivery {
    /// For peers that should keep to the TTL and the cache of this configuration.
    pub fn new(config: &GossipConfig) -> Self {
        Self {
            config: *config,
            flood: None,
            linger: Duration::ZERO,
            underway: FxHashMap::default(),
            latest: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            next_sweep: Instant::ZERO,
            sent_by_last_sweep: 0,
            sums: Sums::default(),
            receipts: 0,
            excused_repeats: 0,
            listener: None,
        }
    }

    /// Also checks `flood-reaches-all`: a message reaches every peer that its creator is joined to
    /// by peers that stayed up and links that lost nothing. If a copy used up the TTL, it need only
    /// reach the creator's neighbours.
    #[must_use]
    pub fn flooding(self, graph: &Graph) -> Self {
        let flood = Flood::new(graph, self.config.ttl, false);
        Self { flood: Some(flood), ..self }
    }

    /// For a network on which every hop takes the same time. A message must reach all such peers
    /// within the TTL (`flood-reaches-all`) and, if nothing touched it, each by as many hops as
    /// breadth-first search takes (`flood-matches-search`).
    ///
    /// ```
    #[doc = crate::overlay::gossip::example::line_of_three!()]
    /// let config = GossipConfig::new(Spreading::Fixed(0.0));
    /// let (mut sim, graph) = on_a_line(config);
    /// sim.network().latency("10ms");
    /// sim.monitor(GossipDelivery::new(&config).flooding_in_step(&graph));
    /// assert!(sim.run().violation("flood-reaches-all").is_some());
    /// ```
    #[must_use]
    pub fn flooding_in_step(self, graph: &Graph) -> Self {
        let flood = Flood::new(graph, self.config.ttl, true);
        Self { flood: Some(flood), ..self }
    }

    /// For a live run, where nobody sees what is under way: a message counts as stopped once no
    /// peer has taken it for this long, and later copies are ignored.
    ///
    /// ```
    #[doc = crate::overlay::gossip::example::line_of_three!()]
    /// # let config = GossipConfig::default();
    /// # let (mut sim, _) = on_a_line(config);
    /// sim.monitor(GossipDelivery::new(&config).lingering(std::time::Duration::from_secs(1)));
    /// assert!(sim.run().simulated.as_secs_f64() > 1.0);
    /// ```
    #[must_use]
    pub fn lingering(self, linger: Duration) -> Self {
        Self { linger, ..self }
    }

    /// Gives `listener` the number of the message whenever a `Received` is of a first copy.
    #[doc(hidden)]
    pub fn on_first_copy(self, listener: impl FnMut(u64) + 'static) -> Self {
        Self { listener: Some(Box::new(listener)), ..self }
    }

    /// The figures so far.
    pub fn tally(&self) -> GossipTally {
        self.sums.tally()
    }

    /// The same, as if the messages that are still under way had stopped.
    #[doc(hidden)]
    pub fn final_tally(&self) -> GossipTally {
        let (mut sums, mut underway) = (self.sums.clone(), Vec::from_iter(self.underway.values()));
        underway.sort_unstable_by_key(|spread| spread.number);
        underway.into_iter().for_each(|spread| sums.add_stopped(spread));
        sums.tally()
    }

    fn on_created(&mut self, check: &mut Check, peer: PeerId, id: RumourId) {
        check.judged(UNIQUE, 1);
        if self.latest.insert(peer, id).is_some_and(|latest| latest >= id) {
            let text = format!("{} has an id that is not new", describe(id));
            return check.violation(UNIQUE, text);
        }
        let population = check.population();
        let tally = &mut self.sums.counts;
        let mut reached = PeerSet::default();
        reached.insert(peer, population.total);
        let spread = Spread {
            id,
            number: tally.messages,
            stopped_before: self.sums.stopped,
            created: check.now(),
            population,
            dropped_before: check.traffic().dropped,
            reached,
            reached_of_all: 0,
            reached_of_live: 0,
            most_hops: 0,
            marks: 0,
            is_moving: true,
        };
        self.underway.insert(id, spread);
        tally.messages += 1;
        tally.lower_bound += u64::from(population.total - 1);
    }

    fn on_received(&mut self, check: &mut Check, peer: PeerId, id: RumourId, hops: u32) {
        self.receipts += 1;
        let got = |how: &str| format!("{peer} got {}{how}", describe(id));
        if hops > self.config.ttl {
            let how = format!(" after {hops} hops, with a TTL of {}", self.config.ttl);
            check.violation(WITHIN_TTL, got(&how));
        }
        if peer.address() == id.origin {
            return check.violation(SKIPS_CREATOR, got(" back"));
        }
        let Some(spread) = self.underway.get_mut(&id) else {
            if self.linger.is_zero() {
                check.violation(WAS_CREATED, got(", of which no copy was under way"));
            }
            return;
        };
        spread.is_moving = true;
        spread.most_hops = spread.most_hops.max(hops);
        let came_since = self.arrivals.get(&peer).is_some_and(|&before| before > spread.number);
        let tally = &mut self.sums.counts;
        if spread.reached.insert(peer, spread.population.total) {
            spread.reached_of_all += u32::from(peer.0 < spread.population.total);
            spread.reached_of_live += u32::from(!came_since);
            spread.marks = spread.marks.wrapping_add(mark(peer.0, hops));
            tally.first_copies += 1;
            self.sums.hops += u64::from(hops);
            self.sums.delay += (check.now().as_nanos() - spread.created.as_nanos()) as f64;
            return self.listener.iter_mut().for_each(|listener| listener(spread.number));
        }
        tally.repeats += 1;
        // Only messages that were under way with this one can have pushed it out of the cache.
        let rivals = tally.messages - spread.stopped_before - 1;
        if rivals < self.config.cache.into() && !came_since {
            let how = format!(" twice, though its cache of {} ids had room", self.config.cache);
            check.violation(ONCE, got(&how));
        } else {
            self.excused_repeats += 1;
        }
    }

    /// Takes the messages that have stopped, in order of creation, into the sums.
    fn retire(&mut self, check: &mut Check, has_stopped: fn(&Spread) -> bool, is_judged: bool) {
        let mut stopped = Vec::from_iter(self.underway.extract_if(|_, spread| has_stopped(spread)));
        stopped.sort_unstable_by_key(|(_, spread)| spread.number);
        for (_, spread) in stopped {
            self.flood.iter().filter(|_| is_judged).for_each(|flood| flood.judge(check, &spread));
            self.sums.add_stopped(&spread);
        }
    }
}

impl Monitor for GossipDelivery {
    fn invariants(&self) -> Vec<&str> {
        let own = [WITHIN_TTL, ONCE, SKIPS_CREATOR, UNIQUE, WAS_CREATED];
        own.into_iter().chain(self.flood.iter().flat_map(Flood::invariants)).collect()
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Created", "Received"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        if let Some(&Received { id, hops, .. }) = fact.get() {
            self.on_received(check, peer, id, hops);
        } else if let Some(&Created { id }) = fact.get() {
            self.on_created(check, peer, id);
        } else if let Some((flood, greeted)) = self.flood.as_mut().zip(fact.get()) {
            flood.on_greeted(check.now(), peer, greeted);
        }
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.flood.iter_mut().for_each(|flood| flood.on_life(check, peer, change));
        if change == Life::Up && check.last_fault().is_some() {
            self.arrivals.insert(peer, self.sums.counts.messages);
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if self.underway.is_empty() {
            return Status::Watching;
        }
        // Once all that had been sent by the last sweep has landed, a message that nobody has taken
        // since has no copy left.
        if check.now() >= self.next_sweep
            && !check.has_in_flight_among_first(self.sent_by_last_sweep)
        {
            self.retire(check, |spread| !spread.is_moving, true);
            self.underway.values_mut().for_each(|spread| spread.is_moving = false);
            self.next_sweep = check.now() + self.linger;
            self.sent_by_last_sweep = check.traffic().sent;
            if !self.linger.is_zero() {
                check.check_at(self.next_sweep);
            }
        }
        if self.underway.is_empty() { Status::Watching } else { Status::Waiting }
    }

    fn on_end(&mut self, check: &mut Check) {
        // A run that is cut short leaves floods unfinished.
        let has_landed = !check.has_failed() && !check.has_in_flight_among_first(u64::MAX);
        self.retire(check, |_| true, has_landed);
        // Counted here, since a copy costs little more than counting it would.
        check.judged(WITHIN_TTL, self.receipts);
        check.judged(SKIPS_CREATOR, self.receipts);
        check.judged(ONCE, self.receipts - self.excused_repeats);
        check.excused(ONCE, self.excused_repeats);
        match self.linger.is_zero() {
            true => check.judged(WAS_CREATED, self.receipts),
            false => check.skip(WAS_CREATED, "a live run cannot see which copies are under way"),
        }
        self.flood.iter().for_each(|flood| flood.on_end(check));
        if check.peers().len() == 1 {
            self.invariants().into_iter().for_each(|name| check.skip(name, "a peer is alone"));
        }
    }
}

//! What a run came to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Checked, Steered, Strike, write_checks};
use crate::actor::{Evidence, Instant, PeerId};

/// A storm has hundreds. The JSON has them all.
pub(crate) const MOST_FAULTS_LISTED: usize = 50;

/// The result of a run. The same set-up and seed give the same report.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("10ms");
/// sim.inject(0, 5);
/// let report = sim.run();
/// report.assert_pass();
/// assert!(report.violation("no-panic").is_none());
/// assert_eq!((report.events, report.simulated.as_secs_f64()), (3 + 6, 0.05));
/// assert!(report.to_string().starts_with("seed 1: pass"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[must_use = "a failed run is only noticed by reading its report, as `assert_pass` does"]
pub struct Report {
    /// The run's seed.
    pub seed: u64,
    /// The verdict.
    pub outcome: Outcome,
    /// A hash of every event, payload, observation and verdict.
    pub fingerprint: Fingerprint,
    /// When the run ended.
    #[serde(rename = "simulated_s", serialize_with = "seconds")]
    pub simulated: Instant,
    /// How many handlers ran.
    pub events: u64,
    /// What the network carried.
    pub network: Traffic,
    /// How peers came and went.
    pub peers: Population,
    /// Each planned fault, in the order given.
    pub faults: Vec<FaultReport>,
    /// How often each mark was reached. Those that a sweep must reach are listed even at zero.
    pub marks: BTreeMap<&'static str, u64>,
    /// What each invariant judged and excused, or why it was skipped.
    pub checks: BTreeMap<String, Checked>,
    /// The types that were observed while an invariant waited for its own.
    #[serde(skip)]
    pub(crate) observed: BTreeSet<&'static str>,
    #[serde(skip)]
    pub(crate) observations: u64,
    /// The faults that chaos planned as the run went. They are the last of `faults`.
    #[serde(skip)]
    pub(crate) improvised: Vec<Strike>,
    /// The handler that broke a condition on whole actors, if a rerun has found one.
    #[serde(skip)]
    pub(crate) culprit: Option<super::vigil::Culprit>,
    #[serde(skip)]
    pub(crate) can_be_steered: bool,
    /// If its case has an order, what became of that.
    #[serde(skip)]
    pub(crate) steered: Option<Box<Steered>>,
    /// Why the run did not pass; empty if it did.
    pub violations: Vec<Violation>,
}

/// A run's verdict.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::{Outcome, Sim};
///
/// assert_eq!(Sim::<u32>::new(1).run().outcome, Outcome::Pass);
/// assert_eq!(Sim::<u32>::new(1).always("false", |_| false).run().outcome, Outcome::Violation);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// Every check held.
    Pass,
    /// An invariant broke, or an actor panicked.
    Violation,
    /// The run did not finish within its deadline or its budget of events.
    Stalled,
    /// Faults destroyed every copy of some state.
    Lost,
}

/// A hash of a whole run, printed as 16 hexadecimal digits.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let fingerprint = |number| {
///     let mut sim = Sim::new(1);
///     sim.spawn_many(3, Countdown::new);
///     sim.inject(0, number);
///     sim.run().fingerprint
/// };
/// assert_eq!(fingerprint(5), fingerprint(5));
/// assert_ne!(fingerprint(5), fingerprint(6));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(#[doc(hidden)] pub u64);

/// Counts of messages. Those neither delivered nor dropped were on their way when the run ended.
///
/// ```
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("10ms");
/// sim.stop_at("25ms").inject(0, 9);
/// let traffic = sim.run().network;
/// assert_eq!((traffic.sent, traffic.delivered, traffic.underway()), (4, 3, 1));
/// assert_eq!(traffic.bytes, 4 * 4);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Messages that peers sent.
    pub sent: u64,
    /// Messages that reached a handler, extra copies included.
    pub delivered: u64,
    /// Messages that never will, extra copies included.
    pub dropped: u64,
    /// Extra copies that the network made.
    pub duplicated: u64,
    /// The size of all messages sent.
    pub bytes: u64,
}

impl Traffic {
    /// Messages that are neither delivered nor dropped yet, extra copies included.
    #[inline]
    pub fn underway(&self) -> u64 {
        (self.sent + self.duplicated).saturating_sub(self.delivered + self.dropped)
    }
}

/// Counts of peers.
///
/// ```
/// # use sandtable::Fault;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(5, Countdown::new);
/// let peers = sim.fault(Fault::crash([0, 1]).at("1s").lasting("1s")).run().peers;
/// assert_eq!((peers.live, peers.fewest_live, peers.largest_departure), (5, 3, 2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Population {
    /// All peers, up or down.
    pub total: u32,
    /// Those up at the end.
    pub live: u32,
    /// The fewest up after any departure; without one, those up at the start.
    pub fewest_live: u32,
    /// The most up at once.
    pub most_live: u32,
    /// Restarts and joins after the start.
    pub arrivals: u64,
    /// Crashes and graceful leaves.
    pub departures: u64,
    /// The most departures in one instant.
    pub largest_departure: u32,
}

/// What became of a planned fault.
///
/// ```
/// # use sandtable::Fault;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, Countdown::new);
/// let fault = &sim.fault(Fault::partition(0).lasting("1s")).run().faults[0];
/// assert_eq!((fault.verb, fault.hit), ("partition", false));
/// assert_eq!(fault.missed_because, Some("it touched no message"));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FaultReport {
    /// Its verb, such as `crash`.
    #[serde(rename = "do")]
    pub verb: &'static str,
    /// When it first fired, or else when it was due; `None` if its trigger never came.
    #[serde(rename = "at_s", serialize_with = "optional_seconds")]
    pub at: Option<Instant>,
    /// Whether it changed anything.
    pub hit: bool,
    /// The peers that it was aimed at when it fired.
    pub peers: Vec<PeerId>,
    /// Why it hit nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed_because: Option<&'static str>,
}

impl FaultReport {
    /// Whether it undid another fault.
    pub(crate) fn has_cured(&self) -> bool {
        self.hit && matches!(self.verb, "restart" | "resume" | "repair" | "release")
    }
}

/// A broken invariant, a stall or a loss.
///
/// ```
/// # use sandtable::PeerId;
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(3, Countdown::new);
/// sim.network().latency("10ms");
/// sim.invariant("lucky", |_, &it: &u32| if it == 13 { Err("13".into()) } else { Ok(()) });
/// sim.inject(0, 15);
/// let violation = &sim.run().violations[0];
/// assert_eq!(violation.to_string(), "`lucky` at 0.02s: 13");
/// assert_eq!(violation.peer, Some(PeerId(2)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// The name of the invariant.
    pub invariant: String,
    /// When it was found.
    #[serde(rename = "at_s", serialize_with = "seconds")]
    pub at: Instant,
    /// What was wrong.
    pub message: String,
    /// The peer to look at, if one is known. See [`View::blame`](super::View::blame).
    #[serde(skip)]
    pub peer: Option<PeerId>,
    /// The observations that its checker [cited](super::Check::cite) or was judging, oldest first.
    #[serde(skip)]
    pub evidence: Vec<Evidence>,
    /// Whether any of those was cited, and so says where the harm was done.
    #[serde(skip)]
    pub(crate) is_cited: bool,
    /// Whether its checker asked for the time, whose mere passing may then have caused it.
    #[serde(skip)]
    pub(crate) has_read_time: bool,
    /// Whether it is for something that did not happen in time.
    #[serde(skip)]
    pub(crate) is_overdue: bool,
    /// Tells apart stalls of one invariant, so that the shrinker does not trade one for another.
    #[serde(skip)]
    pub(crate) cause: &'static str,
}

impl Violation {
    pub(crate) fn new(invariant: &str, at: Instant, message: String) -> Self {
        Self {
            invariant: invariant.to_owned(),
            at,
            message,
            peer: None,
            evidence: Vec::new(),
            is_cited: false,
            has_read_time: false,
            is_overdue: false,
            cause: "",
        }
    }
}

impl Report {
    /// Panics with the whole report unless the run passed.
    #[track_caller]
    pub fn assert_pass(&self) {
        assert!(self.outcome == Outcome::Pass, "{self}");
    }

    /// The violation of the named invariant, if it broke.
    pub fn violation(&self, invariant: &str) -> Option<&Violation> {
        self.violations.iter().find(|violation| violation.invariant == invariant)
    }
}

fn seconds<S: Serializer>(at: &Instant, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(at.as_secs_f64())
}

fn optional_seconds<S: Serializer>(at: &Option<Instant>, serializer: S) -> Result<S::Ok, S::Error> {
    at.map(Instant::as_secs_f64).serialize(serializer)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Traffic { sent, delivered, dropped, bytes, .. } = self.network;
        let Population { total, live, arrivals, departures, largest_departure, .. } = self.peers;
        let (seconds, megabytes) = (self.simulated.as_secs_f64(), bytes as f64 / 1e6);
        writeln!(f, "seed {}: {}", self.seed, self.outcome)?;
        writeln!(f, "  simulated    {seconds:.3} s, {} events", self.events)?;
        write!(f, "  messages     {sent} sent, {delivered} delivered, {dropped} dropped")?;
        writeln!(f, ", {megabytes:.2} MB")?;
        write!(f, "  peers        {live} of {total} up at the end")?;
        if arrivals + departures > 0 {
            write!(f, "; {arrivals} came, {departures} went, at most {largest_departure} at once")?;
        }
        write!(f, "\n  fingerprint  {}", self.fingerprint)?;
        let (listed, rest) = self.faults.split_at(self.faults.len().min(MOST_FAULTS_LISTED));
        listed.iter().try_for_each(|fault| write!(f, "\n  fault        {fault}"))?;
        if !rest.is_empty() {
            let hit = rest.iter().filter(|fault| fault.hit).count();
            write!(f, "\n  fault        and {} more, of which {hit} hit", rest.len())?;
        }
        write_checks(f, &self.checks)?;
        self.violations.iter().try_for_each(|violation| write!(f, "\n  failed       {violation}"))
    }
}

impl fmt::Display for FaultReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.verb)?;
        match self.peers.as_slice() {
            [] => {}
            [peer] => write!(f, " {peer}")?,
            many if many.len() > 8 => write!(f, " {} peers", many.len())?,
            few => write!(f, " peers {:?}", Vec::from_iter(few.iter().map(|peer| peer.0)))?,
        }
        self.at.iter().try_for_each(|at| write!(f, " at {at}"))?;
        self.missed_because.iter().try_for_each(|why| write!(f, ": HIT NOTHING, as {why}"))
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}: {}", self.invariant, self.at, self.message)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Fingerprint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Fingerprint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(deserializer)?;
        let number = u64::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 16);
        number.map(Self).ok_or_else(|| serde::de::Error::custom("expected 16 hexadecimal digits"))
    }
}

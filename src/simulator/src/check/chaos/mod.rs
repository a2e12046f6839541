//! Lets each seed draw its own faults.

mod confine;
mod decode;
mod draw;
mod moments;
mod nemesis;
mod strikes;
mod temper;

use std::time::Duration;

#[doc(hidden)]
pub use decode::seed_from;
#[cfg(feature = "proptest")]
#[doc(hidden)]
pub use decode::{StrikeBytes, bytes_of};
#[doc(hidden)]
pub use moments::Names;
pub(super) use moments::{Moments, Shape};

use crate::actor::{Message, PeerId, Rng};
use crate::input::IntoDuration;
use crate::sim::order::{Licence, Troubles};
use crate::sim::{Case, FaultKind, Setup, Sim};

/// The most seconds that one fault makes a clock gain or lose in a second.
const MOST_DRIFT: f64 = 0.2;

/// What faults a test allows. Each seed draws which of those kinds are on, and how hard.
///
/// Chaos watches the run. It strikes as peers do what they seldom do, and for about as long as
/// their timers wait. Faults keep within the simulation's [`Budget`](super::Budget), and are all
/// over by a set time, after which goals are demanded.
///
/// ```
/// # use sandtable::check::{Chaos, FaultKind};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(7);
/// sim.spawn_many(5, Countdown::new);
/// let chaos = Chaos::until("30s")
///     .kinds([FaultKind::Crash, FaultKind::Partition, FaultKind::Clock])
///     .most_faults(4)
///     .aimed_at("u32", 20)
///     .wiping()
///     .for_good()
///     .without_duplicates()
///     .without_clock_jumps();
/// sim.chaos(chaos).budget().keep(3);
/// sim.inject(0, 20);
///
/// let report = sim.run();
/// assert!(report.faults.len() <= 4 && report.peers.live >= 3);
/// assert!(report.simulated.as_secs_f64() <= 30.0);
/// ```
#[derive(Clone, Debug)]
#[must_use = "chaos does nothing until it is given to `Sim::chaos`"]
pub struct Chaos {
    kinds: Vec<FaultKind>,
    window: Duration,
    /// `None` has every fault end within the window.
    longest: Option<Duration>,
    most_faults: Option<u32>,
    triggers: Vec<(String, u32)>,
    wipes: bool,
    for_good: bool,
    duplicates: bool,
    clock_jumps: bool,
    steady_loss: bool,
    restarted: Option<PeerId>,
    beyond_budget: bool,
}

impl Chaos {
    /// Crashes with restarts, pauses, partitions, holds, loss, delay and duplicates, all over by
    /// this time.
    #[track_caller]
    pub fn until(healed_by: impl IntoDuration) -> Self {
        use FaultKind::{Crash, Delay, Hold, Loss, Partition, Pause};
        Self {
            kinds: vec![Crash, Pause, Partition, Hold, Loss, Delay],
            window: healed_by.into_duration(),
            longest: None,
            most_faults: None,
            triggers: Vec::new(),
            wipes: false,
            for_good: false,
            duplicates: true,
            clock_jumps: true,
            steady_loss: false,
            restarted: None,
            beyond_budget: false,
        }
    }

    /// For a workload that ends the run itself, on protocols that bear steady loss.
    #[doc(hidden)]
    pub fn during_work(window: Duration, longest: Duration) -> Self {
        let chaos = Self::until(window).kinds(FaultKind::ALL.iter().copied()).wiping().for_good();
        Self { longest: Some(longest), steady_loss: true, ..chaos }
    }

    /// Some seeds also crash this peer, even if the budget spares it. It comes back with its disk.
    #[doc(hidden)]
    pub fn restarting(self, peer: PeerId) -> Self {
        Self { restarted: Some(peer), ..self }
    }

    /// Whether it is for protocols that bear steady loss.
    #[doc(hidden)]
    pub fn has_steady_loss(&self) -> bool {
        self.steady_loss
    }

    /// The kinds of fault that seeds choose from.
    ///
    /// # Panics
    /// If one is not in [`FaultKind::ALL`].
    #[track_caller]
    pub fn kinds(self, kinds: impl IntoIterator<Item = FaultKind>) -> Self {
        let kinds = Vec::from_iter(kinds);
        if let Some(kind) = kinds.iter().find(|kind| !FaultKind::ALL.contains(kind)) {
            panic!("chaos cannot draw a {}; choose from `FaultKind::ALL`", kind.verb());
        }
        Self { kinds, ..self }
    }

    /// The most faults in one run, those on single messages included. By default a seed has up to
    /// 400, and a fuzzer or a strategy up to 8.
    pub fn most_faults(self, most_faults: u32) -> Self {
        Self { most_faults: Some(most_faults), ..self }
    }

    /// Aims some faults at the moments when this observation is made, by its type's name. `count`
    /// is about how often a run makes it. Chaos aims at what is rare by itself, so this is for
    /// what is common.
    pub fn aimed_at(mut self, observation: &str, count: u32) -> Self {
        self.triggers.push((observation.to_owned(), count.max(1)));
        self
    }

    /// Peers may come back with empty disks.
    pub fn wiping(self) -> Self {
        Self { wipes: true, ..self }
    }

    /// Peers may never come back, as far as the budget [keeps](super::Budget::keep) enough.
    pub fn for_good(self) -> Self {
        Self { for_good: true, ..self }
    }

    /// No message is duplicated.
    pub fn without_duplicates(self) -> Self {
        Self { duplicates: false, ..self }
    }

    /// Clock faults only drift. However they overlap, every clock runs at 0.8 to 1.2 times true
    /// speed, which is what a lease of `sandtable::overlay` allows.
    pub fn without_clock_jumps(self) -> Self {
        Self { clock_jumps: false, ..self }
    }

    /// Ignores the budget, to see how a protocol fails when it must.
    ///
    /// ```
    /// # use sandtable::check::{Chaos, FaultKind};
    #[doc = crate::actor::countdown!()]
    /// let crashes = |chaos: &Chaos, seed| {
    ///     let mut sim = Sim::new(seed);
    ///     sim.spawn_many(3, Countdown::new);
    ///     sim.chaos(chaos.clone()).budget().most_down(0);
    ///     sim.run().peers.departures > 0
    /// };
    /// let chaos = Chaos::until("10s").kinds([FaultKind::Crash]);
    /// assert!(!(0..10).any(|seed| crashes(&chaos, seed)));
    /// assert!((0..10).any(|seed| crashes(&chaos.clone().beyond_budget(), seed)));
    /// ```
    pub fn beyond_budget(self) -> Self {
        Self { beyond_budget: true, ..self }
    }
}

/// The time that lies a share of the way from `least` to `most`, on a logarithmic scale.
fn log_between(least: Duration, most: Duration, share: f64) -> Duration {
    let least = least.max(Duration::from_nanos(1)).min(most);
    let ratio = most.as_secs_f64() / least.as_secs_f64().max(1e-9);
    tidy(least.mul_f64(libm::pow(ratio.max(1.0), share)).min(most))
}

/// As likely in each power of ten as in the next.
fn log_uniform(rng: &mut Rng, least: Duration, most: Duration) -> Duration {
    log_between(least, most, rng.unit())
}

/// Rounds down to three significant digits, for people to read.
fn tidy(time: Duration) -> Duration {
    let nanos = crate::actor::nanos(time);
    Duration::from_nanos(nanos - nanos % 10_u64.pow(nanos.max(1).ilog10().saturating_sub(2)))
}

/// Of messages that are lost or repeated throughout a run, from 1% at 0 to 15% at 1.
fn mild_share(severity: f64) -> f64 {
    hundredths(0.01 + 0.14 * severity)
}

fn hundredths(share: f64) -> f64 {
    (share * 100.0).round() / 100.0
}

impl<M: Message> Sim<M> {
    /// Lets the seed draw faults, besides those that the test plans.
    ///
    /// ```
    /// # use sandtable::Chaos;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(3, Countdown::new);
    /// let report = sim.chaos(Chaos::until("30s")).run();
    /// assert!(!report.faults.is_empty());
    /// assert_eq!(report.peers.live, 3, "every fault has healed");
    /// ```
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn chaos(&mut self, chaos: Chaos) -> &mut Self {
        chaos.install(&mut self.engine.setup);
        self
    }

    /// Adds the part of a case's chaos that watches the run, where the rest is planned already.
    #[doc(hidden)]
    pub fn unleash(&mut self, chaos: &Chaos, case: &Case, peers: u32, names: Names) {
        chaos.nemesis(case, peers, Some(names)).into_iter().for_each(|it| self.engine.unleash(it));
    }
}

impl Chaos {
    #[track_caller]
    fn install(self, setup: &mut Setup) {
        assert!(!setup.finished, "chaos must be set before the run begins");
        let has = |kind| u8::from(self.kinds.contains(&kind));
        let most = Troubles {
            losses: has(FaultKind::Loss) | has(FaultKind::Partition),
            duplicates: self.duplicates.into(),
            crashes: has(FaultKind::Crash),
            rare_branches: 0,
        };
        let others = [FaultKind::Clock, FaultKind::Join, FaultKind::Leave];
        setup.has_other_faults = others.iter().any(|kind| self.kinds.contains(kind));
        setup.allowed =
            Licence { most, wipes: self.wipes, for_good: self.for_good, ..Licence::default() };
        let case = Case { probe: setup.case.probe.clone(), ..Case::of_seed(setup.case.seed) };
        setup.draw_storm = Some(Box::new(move |peers, bytes| match bytes {
            Some(bytes) => (self.decode(bytes, peers), None),
            None => (self.draw(&case, peers), self.nemesis(&case, peers, None)),
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::Storm;

    #[test]
    fn without_jumps_drawn_and_decoded_drifts_add_up_to_a_fifth_either_way() {
        let keeps_to_it = |Storm { faults, .. }: &Storm| {
            let drifts = || faults.iter().filter_map(|strike| strike.drift);
            faults.iter().all(|strike| strike.offset.is_none())
                && hundredths(drifts().map(|drift| drift.max(0.0)).sum()) <= 0.2
                && hundredths(drifts().map(|drift| drift.min(0.0)).sum()) >= -0.2
        };
        let jumping = Chaos::until("1m").kinds([FaultKind::Clock]);
        let drifting = jumping.clone().without_clock_jumps();
        let storms = |chaos: &Chaos| {
            Vec::from_iter((0..100).flat_map(|seed| {
                let mut rng = Rng::keyed(seed, "bytes", []);
                let bytes = Vec::from_iter((0..100).map(|_| rng.next_u64() as u8));
                [chaos.draw(&Case::of_seed(seed), 3), chaos.decode(&bytes, 3)]
            }))
        };
        assert!(!storms(&jumping).iter().any(keeps_to_it));
        assert!(storms(&drifting).iter().all(keeps_to_it));
        assert!(storms(&drifting).iter().filter(|storm| storm.faults.len() > 1).count() > 100);
    }
}

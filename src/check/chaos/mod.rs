//! Lets each seed draw its own faults.

mod decode;

use std::time::Duration;

use crate::actor::{Message, Rng};
use crate::input::{IntoDuration, SignedSpan, Span, SpanRange};
use crate::sim::{Cue, Direction, FaultKind, Party, Sim, Storm, Strike};
pub(crate) use decode::seed_from;
#[cfg(feature = "proptest")]
pub(crate) use decode::{StrikeBytes, bytes_of};

/// The most seconds that one fault makes a clock gain or lose in a second.
const MOST_DRIFT: f64 = 0.2;

/// What faults a test allows. Each seed draws which of those kinds are on, and how hard.
///
/// Faults keep within the simulation's [`Budget`](super::Budget), strike as messages leave or as
/// chosen facts are observed, and are all over by a set time, after which goals are demanded.
///
/// ```
/// use sandtable::check::{Chaos, FaultKind};
///
/// let chaos = Chaos::until("30s").kinds([FaultKind::Crash, FaultKind::Partition]).wiping();
/// ```
#[derive(Clone, Debug)]
#[must_use = "chaos does nothing until it is given to `Sim::chaos`"]
pub struct Chaos {
    kinds: Vec<FaultKind>,
    window: Duration,
    /// `None` has every fault end within the window.
    longest: Option<Duration>,
    most_faults: u32,
    cues: Vec<(String, u32)>,
    wipes: bool,
    for_good: bool,
    duplicates: bool,
    clock_jumps: bool,
    steady_loss: bool,
    beyond_budget: bool,
}

impl Chaos {
    /// Crashes with restarts, pauses, partitions, holds, loss and delay, all over by this time.
    /// Some seeds also duplicate messages throughout.
    #[track_caller]
    pub fn until(healed_by: impl IntoDuration) -> Self {
        use FaultKind::{Crash, Delay, Hold, Loss, Partition, Pause};
        Self {
            kinds: vec![Crash, Pause, Partition, Hold, Loss, Delay],
            window: healed_by.into_duration(),
            longest: None,
            most_faults: 8,
            cues: Vec::new(),
            wipes: false,
            for_good: false,
            duplicates: true,
            clock_jumps: true,
            steady_loss: false,
            beyond_budget: false,
        }
    }

    /// For a workload that ends the run itself, on protocols that bear steady loss.
    pub(crate) fn during_work(window: Duration, longest: Duration) -> Self {
        let chaos = Self::until(window).kinds(FaultKind::ALL.iter().copied()).wiping().for_good();
        Self { longest: Some(longest), steady_loss: true, ..chaos }
    }

    /// The kinds of fault that seeds choose from.
    pub fn kinds(self, kinds: impl IntoIterator<Item = FaultKind>) -> Self {
        Self { kinds: kinds.into_iter().collect(), ..self }
    }

    /// The most faults in one run; by default 8.
    pub fn most_faults(self, most_faults: u32) -> Self {
        Self { most_faults, ..self }
    }

    /// Aims some faults at the moments when this observation is made, by its type's name. `count`
    /// is about how often a run makes it. This finds bugs whose window is a single handler.
    pub fn aimed_at(mut self, observation: &str, count: u32) -> Self {
        self.cues.push((observation.to_owned(), count.max(1)));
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
    /// speed, which is what a [lease](crate::overlay::Lease) allows.
    pub fn without_clock_jumps(self) -> Self {
        Self { clock_jumps: false, ..self }
    }

    /// Ignores the budget, to see how a protocol fails when it must.
    pub fn beyond_budget(self) -> Self {
        Self { beyond_budget: true, ..self }
    }

    pub(crate) fn draw(&self, seed: u64, peers: u32) -> Storm {
        let rng = &mut Rng::keyed(seed, "chaos", []);
        // A few kinds at full strength meet more corners than all kinds a little.
        let mut kinds = Vec::from_iter(self.kinds.iter().copied().filter(|_| rng.chance(0.4)));
        let crashes = self.kinds.contains(&FaultKind::Crash) && rng.chance(0.3);
        kinds.extend(crashes.then_some(FaultKind::Crash));
        if kinds.is_empty() {
            kinds.extend(rng.pick(&self.kinds));
        }
        let mut share = |on: bool| {
            if on && rng.chance(0.3) { hundredths(0.01 + 0.14 * rng.unit()) } else { 0.0 }
        };
        let (loss, duplicate) = (share(self.steady_loss), share(self.duplicates));
        // Steady loss is also tried alone, since checkers demand more when nothing else fails.
        let least = u64::from(loss == 0.0).min(self.most_faults.into());
        let count = least + rng.below(u64::from(self.most_faults) + 1 - least);
        let mut faults: Vec<Strike> = Vec::new();
        for _ in 0..if peers == 0 { 0 } else { count } {
            let Some(&kind) = rng.pick(&kinds) else { break };
            faults.push(self.draw_strike(rng, kind, peers, faults.last()));
        }
        self.limit_drift(&mut faults);
        Storm { faults, loss, duplicate }
    }

    /// Drifts add up, and any two faults may strike one peer, so all share the room either way.
    pub(crate) fn limit_drift(&self, faults: &mut Vec<Strike>) {
        let (mut slowest, mut fastest) = (-MOST_DRIFT, MOST_DRIFT);
        faults.retain_mut(|strike| {
            let Some(drift) = strike.drift.as_mut().filter(|_| !self.clock_jumps) else {
                return true;
            };
            *drift = drift.clamp(slowest, fastest);
            let room = if *drift < 0.0 { &mut slowest } else { &mut fastest };
            *room = hundredths(*room - *drift);
            *drift != 0.0
        });
    }

    fn draw_strike(
        &self,
        rng: &mut Rng,
        kind: FaultKind,
        peers: u32,
        previous: Option<&Strike>,
    ) -> Strike {
        let mut strike = self.draw_moment(rng, kind, previous);
        strike.within_budget = !self.beyond_budget;
        if kind == FaultKind::Join {
            return Strike { count: Some(1 + rng.below(4) as u32), ..strike };
        }
        let on_links = matches!(
            kind,
            FaultKind::Partition | FaultKind::Hold | FaultKind::Loss | FaultKind::Delay
        );
        if matches!(kind, FaultKind::Loss | FaultKind::Delay) && rng.chance(0.5) {
            strike.role = Some(Party::Everyone);
        } else if let Some(cue) = strike.on.as_ref().filter(|_| rng.chance(0.6)) {
            let at_receiver = cue.observation.is_none() && rng.chance(0.5);
            strike.role = Some(if at_receiver { Party::Receiver } else { Party::Sender });
        } else {
            let several = rng.chance(if on_links || self.beyond_budget { 0.7 } else { 0.25 });
            let count =
                if several { 1 + rng.below(u64::from(peers).div_ceil(2).min(64) + 1) } else { 1 };
            strike.peers = (0..count).map(|_| rng.below(peers.into()) as u32).collect();
            strike.fit(peers);
        }
        if on_links && rng.chance(0.3) {
            strike.direction = rng.pick(&[Direction::Out, Direction::In]).copied();
        }
        let room =
            self.longest.unwrap_or(self.window.saturating_sub(strike.until.unwrap_or(strike.at).0));
        let lasting = log_uniform(rng, room / 300, room);
        strike.lasting = Some(Span(lasting));
        match kind {
            FaultKind::Crash | FaultKind::Leave => {
                strike.wipe = self.wipes && rng.chance(0.5);
                strike.lasting.take_if(|_| self.for_good && rng.chance(0.3));
            }
            FaultKind::Partition
                if strike.on.is_none()
                    && !lasting.is_zero()
                    && lasting * 8 <= room
                    && rng.chance(0.5) =>
            {
                (strike.every, strike.times) =
                    (Some(Span(lasting * 2)), Some(2 + rng.below(3) as u32));
            }
            FaultKind::Slow => {
                strike.factor = Some(2.0 + rng.below(19) as f64);
                strike.lag = Some(Span(log_uniform(rng, room / 100_000, room / 2000)));
            }
            FaultKind::Clock => {
                let offset = log_uniform(rng, room / 1000, room).as_nanos() as i64;
                strike.offset = Some(SignedSpan(if rng.chance(0.5) { offset } else { -offset }));
                strike.offset.take_if(|_| !self.clock_jumps);
                strike.drift = Some(hundredths(2.0 * MOST_DRIFT * rng.unit() - MOST_DRIFT));
            }
            FaultKind::Loss => strike.loss = Some(hundredths(0.05 + 0.85 * rng.unit())),
            FaultKind::Delay => {
                strike.delay =
                    Some(SpanRange(Duration::ZERO, log_uniform(rng, room / 1000, room / 10)))
            }
            _ => {}
        }
        strike
    }

    fn draw_moment(&self, rng: &mut Rng, kind: FaultKind, previous: Option<&Strike>) -> Strike {
        let last_start = self.window.mul_f64(if self.longest.is_some() { 1.0 } else { 0.75 });
        let mut strike = Strike::new(kind, Duration::ZERO);
        if let Some(previous) = previous.filter(|_| rng.chance(0.35)) {
            // A second fault during the recovery from the first is where protocols are weakest.
            strike.on =
                previous.on.clone().map(|cue| Cue { nth: cue.nth + rng.below(8) as u32, ..cue });
            let gap = if strike.on.is_some() {
                Duration::ZERO
            } else {
                log_uniform(rng, last_start / 1000, last_start / 4)
            };
            strike.at = Span((previous.at.0 + gap).min(last_start));
        } else if let Some((name, count)) = rng.pick(&self.cues).filter(|_| rng.chance(0.6)) {
            strike.on = Some(Cue {
                observation: Some(name.clone()),
                nth: 1 + rng.below((*count).into()) as u32,
            });
        } else {
            // Many protocols do their work at the very start, so early moments get their share.
            let at = if rng.chance(0.5) {
                log_uniform(rng, last_start / 1000, last_start)
            } else {
                tidy(rng.duration(Duration::ZERO..last_start))
            };
            strike.at = Span(at);
            if self.longest.is_none() && rng.chance(0.6) {
                strike.at = Span(if rng.chance(0.3) { Duration::ZERO } else { at });
                strike.on = Some(Cue { observation: None, nth: 1 + rng.below(30) as u32 });
            }
        }
        if self.longest.is_none() && strike.on.is_some() {
            strike.until = Some(Span(self.window.mul_f64(0.8)));
        }
        strike
    }
}

/// As likely in each power of ten as in the next.
fn log_uniform(rng: &mut Rng, least: Duration, most: Duration) -> Duration {
    log_between(least, most, rng.unit())
}

/// The time that lies a share of the way from `least` to `most`, on a logarithmic scale.
fn log_between(least: Duration, most: Duration, share: f64) -> Duration {
    let least = least.max(Duration::from_nanos(1)).min(most);
    let ratio = most.as_secs_f64() / least.as_secs_f64().max(1e-9);
    tidy(least.mul_f64(libm::pow(ratio.max(1.0), share)).min(most))
}

/// Rounds down to three significant digits, for people to read.
fn tidy(time: Duration) -> Duration {
    let nanos = crate::actor::nanos(time);
    Duration::from_nanos(nanos - nanos % 10_u64.pow(nanos.max(1).ilog10().saturating_sub(2)))
}

fn hundredths(share: f64) -> f64 {
    (share * 100.0).round() / 100.0
}

impl<M: Message> Sim<M> {
    /// Lets the seed draw faults, besides those that the test plans.
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn chaos(&mut self, chaos: Chaos) -> &mut Self {
        assert!(!self.setup.finished, "chaos must be set before the run begins");
        let seed = self.seed();
        self.setup.forecast = Some(Box::new(move |peers, bytes| match bytes {
            Some(bytes) => chaos.decode(bytes, peers),
            None => chaos.draw(seed, peers),
        }));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
                [chaos.draw(seed, 3), chaos.decode(&bytes, 3)]
            }))
        };
        assert!(!storms(&jumping).iter().any(keeps_to_it));
        assert!(storms(&drifting).iter().all(keeps_to_it));
        assert!(storms(&drifting).iter().filter(|storm| storm.faults.len() > 1).count() > 100);
    }
}

//! What kind of storm a seed has. No one kind finds every bug, so each seed draws its own.

use std::time::Duration;

use super::strikes::weighted;
use super::{Chaos, hundredths, tidy};
use crate::actor::Rng;
use crate::sim::{Case, FaultKind};

const MOST_FAULTS: u32 = 400;

/// What holds for a whole storm.
pub(super) struct Outlook {
    /// The faults that are planned beforehand, and about how many are planned as the run goes.
    pub timed: Vec<FaultKind>,
    pub improvised: u32,
    /// The most of those, with any that the user has aimed.
    pub room: usize,
    /// `None` goes on for as long as the work.
    pub last_strike: Option<Duration>,
    pub steady_loss: f64,
    /// How long one temper lasts. A run that keeps to the wrong one is wasted, but some bugs need
    /// the same treatment many times over.
    pub front: Duration,
}

impl Outlook {
    pub fn of(chaos: &Chaos, seed: u64) -> Self {
        let rng = &mut Rng::keyed(seed, "outlook", []);
        let front = chaos.window.div_f64(between(rng, 2.0, 12.0));
        let is_lossy = chaos.steady_loss && rng.chance(0.3);
        let steady_loss = if is_lossy { hundredths(0.01 + 0.14 * rng.unit()) } else { 0.0 };
        // Steady loss is also tried alone, since checkers demand more when nothing else fails.
        let most = if is_lossy && rng.chance(0.1) {
            0
        } else {
            chaos.most_faults.unwrap_or(MOST_FAULTS) as usize
        };
        let is_calm = rng.chance(0.05);
        let count = 1 + rng.below(if is_calm { 6 } else { 2 });
        let mut timed = Vec::from_iter((0..count).filter_map(|_| rng.pick(&chaos.kinds).copied()));
        for &kind in chaos.kinds.iter().filter(|kind| !can_improvise(kind)) {
            let count = if rng.chance(0.4) { between(rng, 1.0, 8.0) as usize } else { 0 };
            timed.extend(std::iter::repeat_n(kind, count));
        }
        // Under a tight limit, some seeds spend it all at chosen moments.
        let is_tight = timed.len() >= most && !is_calm && chaos.kinds.iter().all(can_improvise);
        timed.truncate(if is_tight && rng.chance(0.5) { 0 } else { most });
        // A workload's checkers excuse what happens among faults, so it has more mild storms.
        let share = between(rng, if chaos.longest.is_some() { 0.01 } else { 0.6 }, 1.0);
        let room = most - timed.len();
        let improvised = if is_calm { 0.0 } else { room as f64 * share };
        let last_strike = chaos.longest.is_none().then(|| tidy(chaos.window.mul_f64(0.98)));
        Self { timed, improvised: improvised.ceil() as u32, room, last_strike, steady_loss, front }
    }
}

/// How a storm behaves for a while.
pub(super) struct Temper {
    /// Picks the moments to strike at, and what to do at each.
    pub key: u64,
    /// A few kinds at full strength meet more corners than all kinds a little.
    pub kinds: Vec<FaultKind>,
    /// Faults of peers and links, for each effect of a handler.
    pub fury: f64,
    /// Of the messages, the shares that are dropped, deferred and repeated.
    pub mishaps: [f64; 3],
    /// At 0 all effects are alike. At 1 each sort of moment is struck as often as any other.
    pub focus: f64,
    /// The share of the sorts of moment that it strikes at all.
    pub breadth: f64,
    /// The same two, for faults on single messages.
    pub message_breadth: f64,
    pub message_focus: f64,
    /// How likely it is to do what it did at the last such moment.
    pub habit: f64,
    /// The weights of faults that are over in a blink, outlast a timer, and last long.
    pub lengths: [f64; 3],
    /// Whether it guesses that the protocol waits far longer than its timers, by counting ticks or
    /// reading its clock. It must guess too if it sees no timers, as with actix.
    pub counts_ticks: bool,
    /// That guess, from 0 for the shortest to 1 for a tenth of the window.
    pub patience: f64,
    /// How likely a new fault is to end those before it.
    pub relief: f64,
    /// How likely a rare moment is to bring a peer the messages that were kept from it.
    pub ambush: f64,
    /// How likely one is to end the faults of peers and links.
    pub reunion: f64,
    /// With so many of those in force it waits, so that the peers get somewhere between faults.
    pub most_at_once: usize,
}

impl Temper {
    /// The temper of a case's storm at a time.
    pub fn of(chaos: &Chaos, case: &Case, at: Duration) -> Self {
        let (seed, at) = case.probe.stormy_like.unwrap_or((case.seed, at));
        let front = at.div_duration_f64(Outlook::of(chaos, seed).front) as u64;
        let rng = &mut Rng::keyed(seed, "temper", [front]);
        let allows = |kind| chaos.kinds.contains(&kind);
        let likelihood = |kind| match kind {
            FaultKind::Crash => 0.6,
            FaultKind::Partition | FaultKind::Leave => 0.3,
            FaultKind::Hold => 0.55,
            FaultKind::Pause => 0.25,
            _ => 0.1,
        };
        let all = Vec::from_iter(chaos.kinds.iter().copied().filter(can_improvise));
        let mut kinds =
            Vec::from_iter(all.iter().copied().filter(|&it| rng.chance(likelihood(it))));
        if kinds.is_empty() {
            kinds.extend(rng.pick(&all));
        }
        let allowed = [
            (allows(FaultKind::Loss), 0.3, 0.7),
            (allows(FaultKind::Delay), 0.6, 1.4),
            (chaos.duplicates, 0.8, 2.0),
        ];
        let mishaps = allowed.map(|(is_allowed, likelihood, scale)| {
            if is_allowed && rng.chance(likelihood) { between(rng, 0.03, 0.3) * scale } else { 0.0 }
        });
        Self {
            key: rng.next_u64(),
            kinds,
            fury: between(rng, 0.015, 0.2),
            mishaps,
            focus: 0.3 + rng.unit() * 1.5,
            breadth: between(rng, 0.25, 1.0),
            message_breadth: between(rng, 0.2, 1.3).min(1.0),
            message_focus: 0.2 + rng.unit() * 0.8,
            habit: (2.0 * rng.unit()).min(1.0),
            lengths: [1.0, 2.0, 0.25].map(|weight| weight * between(rng, 0.05, 1.0)),
            relief: if rng.chance(0.25) { rng.unit() } else { 0.0 },
            reunion: if rng.chance(0.3) { rng.unit() } else { 0.0 },
            most_at_once: [1, 2, 3, usize::MAX][weighted(rng, [1.0, 1.5, 1.5, 1.0])],
            ambush: if rng.chance(0.3) { rng.unit() } else { 0.0 },
            counts_ticks: rng.chance(0.2),
            patience: rng.unit(),
        }
    }
}

/// Joins and clocks must be reckoned up beforehand.
fn can_improvise(kind: &FaultKind) -> bool {
    !matches!(kind, FaultKind::Join | FaultKind::Clock)
}

/// As likely in each power of ten as in the next.
pub(super) fn between(rng: &mut Rng, least: f64, most: f64) -> f64 {
    least * libm::pow(most / least, rng.unit())
}

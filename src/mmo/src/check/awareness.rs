//! Compares, by brute force, what each player believes with where the others really are.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Monitor, Status};

use super::{HARMLESS, is_centre_running};
use crate::facts::Tiered;
use crate::{Engine, EntityId, Settings, Tier};

const FOUND: &str = "neighbours-are-found";
const NO_FLAP: &str = "tiers-do-not-flap";
const GRACE: Duration = Duration::from_secs(1);
const MOST_COUNTED: usize = 30;
/// In views.
const TOLERANCE: f32 = 0.1;
const FOUND_WITHIN: Duration = Duration::from_secs(30);

/// Measures awareness, and checks `neighbours-are-found`. [`Checks`](super::Checks) adds it.
///
/// Once a second it takes each entity's 30 nearest within view. A pair counts if it did so a second
/// earlier too, and is aware if the observer's belief is within a tenth of the view of the truth. No
/// pair may stay unknown for 30 s without a fault.
pub struct Awareness {
    view: f32,
    ignored: Vec<PeerId>,
    sampled: Option<Instant>,
    resumed_until: Instant,
    /// The pairs of the last sample, each with since when the observer has had no idea at all.
    pairs: FxHashMap<(EntityId, EntityId), Instant>,
    counted: u64,
    aware: u64,
    described: u64,
    tiers: [u64; 3],
}

impl Awareness {
    /// For a game with these settings. Cheats are neither observers nor observed.
    pub(crate) fn new(settings: &Settings, cheats: &[PeerId]) -> Self {
        Self {
            view: settings.view,
            ignored: cheats.to_vec(),
            sampled: None,
            resumed_until: Instant::ZERO,
            pairs: FxHashMap::default(),
            counted: 0,
            aware: 0,
            described: 0,
            tiers: [0; 3],
        }
    }

    /// How many pairs it has counted, over all samples.
    pub(crate) fn counted(&self) -> u64 {
        self.counted
    }

    /// The share of counted pairs that were aware; `None` if none was counted.
    pub fn share(&self) -> Option<f64> {
        (self.counted > 0).then(|| self.aware as f64 / self.counted as f64)
    }

    /// The share of counted pairs in which the observer had the other's properties.
    pub(crate) fn share_with_properties(&self) -> Option<f64> {
        (self.counted > 0).then(|| self.described as f64 / self.counted as f64)
    }

    /// The share of their time that entities spent in a tier.
    pub(crate) fn share_in(&self, tier: Tier) -> Option<f64> {
        let samples = self.tiers.iter().sum::<u64>();
        (samples > 0).then(|| self.tiers[tier as usize] as f64 / samples as f64)
    }

    /// Goes on sampling until then, though the workload has ended.
    pub(crate) fn resume_until(&mut self, end: Instant) {
        self.pairs.clear();
        self.resumed_until = end;
    }

    fn sample(&mut self, check: &mut Check) {
        let (now, view) = (check.now(), **check);
        let engines = view.peers().filter(|&it| view.is_running(it) && !self.ignored.contains(&it));
        let engines = engines.filter_map(|peer| view.actor::<Engine>(peer));
        let (mut observers, mut truth) = (Vec::new(), Vec::new());
        for engine in engines.filter(|engine| engine.is_online()) {
            for entity in engine.entities() {
                self.tiers[entity.tier as usize] += 1;
                observers.push(engine);
                truth.push(entity);
            }
        }
        let calm =
            check.calm_since_ignoring(HARMLESS).filter(|_| is_centre_running(check)).unwrap_or(now);
        let (before, counted) = (std::mem::take(&mut self.pairs), self.counted);
        for (engine, eye) in observers.into_iter().zip(&truth) {
            let near = truth.iter().filter(|other| other.at.distance(eye.at) <= self.view);
            let mut seen = Vec::from_iter(
                near.filter(|other| other.scene == eye.scene && other.id.owner != eye.id.owner),
            );
            seen.sort_by_cached_key(|other| other.at.distance(eye.at).to_bits());
            for other in seen.into_iter().take(MOST_COUNTED) {
                let pair = (eye.id, other.id);
                let belief = engine.belief_about(other.id);
                let since = before.get(&pair);
                let unknown_since =
                    since.filter(|_| belief.is_none()).map_or(now, |&it| it.max(calm));
                self.pairs.insert(pair, unknown_since);
                if since.is_some() {
                    let error = belief.map(|belief| belief.at.distance(other.at));
                    self.counted += 1;
                    self.aware += u64::from(error.is_some_and(|it| it <= TOLERANCE * self.view));
                    self.described += u64::from(belief.is_some_and(|it| it.has_properties));
                }
                if now - unknown_since >= FOUND_WITHIN {
                    let [one, other] = [eye.id, other.id].map(|id| PeerId::at(id.owner.address));
                    let message = format!("{one} has had {other} in view for 30 s, unawares");
                    check.blame(one);
                    let is_full = |&it: &PeerId| view.actor(it).is_some_and(Engine::is_uplink_full);
                    match [other, one].into_iter().find(is_full) {
                        Some(full) => {
                            check.stalled(FOUND, format!("{full}'s uplink is full, and {message}"))
                        }
                        None => check.overdue(FOUND, message),
                    }
                }
            }
        }
        match calm == Instant::ZERO || now - calm >= FOUND_WITHIN {
            true => check.judged(FOUND, self.counted - counted),
            false => check.excused(FOUND, self.counted - counted),
        }
    }
}

impl Monitor for Awareness {
    fn invariants(&self) -> Vec<&str> {
        vec![FOUND]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let is_playing = check.work_ended().is_none() || check.now() < self.resumed_until;
        if is_playing && self.sampled.is_none_or(|at| check.now() - at >= GRACE) {
            self.sampled = Some(check.now());
            self.sample(check);
        }
        Status::Watching
    }

    fn on_end(&mut self, check: &mut Check) {
        if self.counted == 0 {
            check.skip(FOUND, "no entity had another in view");
        }
    }
}

/// Checks `tiers-do-not-flap`: no entity changes its tier one way and, within 10 s, the other.
#[derive(Default)]
pub(crate) struct TiersHold {
    last: BTreeMap<EntityId, TierChange>,
    switches: u64,
}

#[derive(Clone, Copy)]
struct TierChange {
    to: Tier,
    at: Instant,
    is_up: bool,
}

impl TiersHold {
    /// How often entities have changed their tiers.
    pub fn switches(&self) -> u64 {
        self.switches
    }
}

impl Monitor for TiersHold {
    fn invariants(&self) -> Vec<&str> {
        vec![NO_FLAP]
    }

    fn needs_facts(&self) -> Vec<&'static str> {
        vec!["Tiered"]
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        let Some(&Tiered { entity, tier }) = fact.get() else { return };
        check.judged(NO_FLAP, 1);
        let (now, before) = (check.now(), self.last.get(&entity).copied());
        let is_up = before.is_none_or(|before| tier > before.to);
        if let Some(TierChange { to: old, at, is_up: was_up }) = before
            && was_up != is_up
            && now - at < Duration::from_secs(10)
        {
            let message = format!("{peer} took the tier {old:?} at {at}, and is back in {tier:?}");
            check.violation(NO_FLAP, message);
        }
        self.last.insert(entity, TierChange { to: tier, at: now, is_up });
        self.switches += 1;
    }

    fn on_end(&mut self, check: &mut Check) {
        check.skip(NO_FLAP, "no entity took a tier");
    }
}

//! Answers the model's questions by running the real thing, and remembers the answers.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gallery::Gallery;
use super::model::{Effect, Rules, State};
use super::sightings::Sightings;
use super::{Halt, Job};
use crate::actor::{PeerId, hash_of};
use crate::input::InputError;
use crate::sim::agenda::Move;
use crate::sim::order::{Choice, Departure, Kind};
use crate::sim::{AnySim, Case, Engine, Hearing, Outcome, Sample, Snapshot};

/// A handler with more falls of its dice than this is left to the plain search.
const MOST_FALLS: usize = 1000;

/// What a remembered verdict is about.
#[derive(Clone, Copy)]
enum Verdict {
    News,
    State,
    /// Only monitors with no memory read the actors, so copies of those will do.
    Glance,
    End,
}

pub(super) struct Oracle<'a> {
    job: &'a Job<'a>,
    rules: &'a Rules,
    /// The last real run, which the next question often continues.
    live: Option<Box<dyn AnySim>>,
    /// The first is that of a step that runs no handler.
    pub effects: Vec<Effect>,
    by_cause: FxHashMap<u64, Range<usize>>,
    passed: FxHashSet<u64>,
    gallery: Gallery,
    pub sightings: Sightings,
}

impl<'a> Oracle<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules) -> Self {
        Self {
            job,
            rules,
            live: None,
            effects: vec![Effect::default()],
            by_cause: FxHashMap::default(),
            passed: FxHashSet::default(),
            gallery: Gallery::default(),
            sightings: Sightings::default(),
        }
    }

    /// Forgets every answer if they take more than about so many bytes.
    pub fn keep_within(&mut self, bytes: usize) {
        if self.effects.len() * 1000 + self.passed.len() * super::BYTES_PER_KEY > bytes {
            self.take_stock();
            *self = Self {
                sightings: std::mem::take(&mut self.sightings),
                ..Self::new(self.job, self.rules)
            };
        }
    }

    /// Brings the sightings up to date.
    pub fn take_stock(&mut self) {
        let sims = self.live.iter_mut().chain(self.gallery.stand());
        sims.for_each(|sim| self.sightings.add_engine(sim.engine()));
    }

    /// The effects of a move, one for each fall of its dice, the normal one first. The path has the
    /// move, if it is a departure.
    #[inline]
    pub fn effects_of(
        &mut self,
        state: &State,
        step: Option<Move>,
        path: &[Departure],
    ) -> Result<Range<usize>, Halt> {
        if matches!(step, Some(Move::Lose(_))) {
            return Ok(0..1);
        }
        let cause = state.cause(step);
        match self.by_cause.get(&cause) {
            Some(known) => Ok(known.clone()),
            None => self.learn(state, step, path, cause),
        }
    }

    /// Whether a delivery would change nothing. The path leads to the state.
    #[inline]
    pub fn is_ignored(
        &mut self,
        state: &State,
        step: Move,
        path: &mut Vec<Departure>,
    ) -> Result<bool, Halt> {
        let (step, before) = (Some(step), path.len());
        let cause = state.cause(step);
        let effects = match self.by_cause.get(&cause) {
            Some(known) => known.clone(),
            None => {
                state.note_move(self.rules, step, path);
                let learnt = self.learn(state, step, path, cause);
                path.truncate(before);
                learnt?
            }
        };
        Ok(effects.len() == 1 && self.effects[effects.start].is_void)
    }

    #[inline(never)]
    fn learn(
        &mut self,
        state: &State,
        step: Option<Move>,
        path: &[Departure],
        cause: u64,
    ) -> Result<Range<usize>, Halt> {
        let before = if state.step == 0 { Snapshot::default() } else { self.visit(state, path)? };
        let (first, mut falls) = (self.effects.len(), vec![Vec::new()]);
        if let Some(Move::Crash(peer, then)) = step
            && !self.engine().kernel.may_crash(PeerId(peer.into()), then)
        {
            falls.clear();
        }
        while let Some(rolls) = falls.get(self.effects.len() - first).cloned() {
            let mut path = path.to_vec();
            state.note_rolls(&rolls, &mut path);
            let fails = !self.run(&path, state.step + 1)?;
            let engine = self.engine();
            for next in &engine.kernel.steering().account.next {
                if let Choice::Roll { die, value } = next.choice {
                    falls.push([&rolls[..], &[(die, value)]].concat());
                }
            }
            if falls.len() > MOST_FALLS {
                return Err(Halt::Entangled("a handler makes many random draws".to_owned()));
            }
            let hash =
                rolls.iter().fold(0, |all, &(die, value)| hash_of([all, die.into(), value.into()]));
            let fall = if rolls.is_empty() { 0 } else { hash as u32 | 1 };
            let effect =
                Effect { id: hash_of([cause, hash]), rolls, fall, fails, ..Effect::default() };
            let effect = if fails { effect } else { self.observe(effect, state, &before) };
            self.effects.push(effect);
        }
        let learnt = first..self.effects.len();
        // A failure may rest on what the monitors remember, which is no part of the cause.
        if self.effects[learnt.clone()].iter().all(|effect| !effect.fails) {
            self.by_cause.insert(cause, learnt.clone());
        }
        Ok(learnt)
    }

    fn observe(&mut self, effect: Effect, state: &State, before: &Snapshot) -> Effect {
        let Hearing { news, mut remembered, looks_of_script, .. } = *self.hearing();
        // A script may keep what it saw, or what a monitor had heard by then, for a later one.
        if let Some(looks) = looks_of_script {
            remembered = hash_of([remembered, if looks.is_empty() { 0 } else { state.peers() }]);
        }
        let kernel = &mut self.live.as_mut().expect(LIVE).engine().kernel;
        let used = kernel.steering().used;
        let crashes = used.crashes - state.used.crashes;
        let rare_branches = used.rare_branches - state.used.rare_branches;
        let effect = Effect { news, remembered, crashes, rare_branches, ..effect };
        let effect = effect.between(state, before, &kernel.snapshot(), kernel.totals.now.0);
        for &(peer, local) in &effect.locals {
            self.gallery.add(local, || kernel.copy_of(PeerId(peer)));
        }
        effect
    }

    /// Whether the monitors are known to pass what they hear in a step.
    #[inline]
    pub fn has_passed_news(&self, before: &State, effect: &Effect) -> bool {
        effect.news == 0 || news_keys(before, effect).iter().any(|key| self.passed.contains(key))
    }

    /// Whether the monitors pass a step, and if it is new, the state after it. The path has the step.
    #[inline]
    pub fn passes(
        &mut self,
        (before, effect, after): (&State, usize, &State),
        is_new: bool,
        path: &[Departure],
    ) -> Result<bool, Halt> {
        if self.effects[effect].fails {
            return Ok(false);
        }
        if self.has_passed_news(before, &self.effects[effect])
            && (!is_new || self.has_passed(after)?)
        {
            return Ok(true);
        }
        if !self.run(path, after.step)? {
            return Ok(false);
        }
        self.visit(after, path)?;
        let [blind_news, news] = news_keys(before, &self.effects[effect]);
        let [blind_state, state] = state_keys(after);
        let hearing = self.hearing();
        let keys = [
            Some(if hearing.looks_on_news.is_empty() { blind_news } else { news }),
            Some(if hearing.looks_on_check.is_empty() { blind_state } else { state }),
            hearing.onlooker.is_none().then(|| hash_of([Verdict::Glance as u64, after.memory])),
        ];
        self.passed.extend(keys.into_iter().flatten());
        Ok(true)
    }

    fn has_passed(&mut self, state: &State) -> Result<bool, Halt> {
        if self.gallery.has_copies()
            && self.passed.contains(&hash_of([Verdict::Glance as u64, state.memory]))
        {
            if self.gallery.stand().is_none() {
                let mut stand = self.job.build(&self.job.case)?;
                stand.steer();
                self.gallery.set_stand(stand);
            }
            if self.gallery.passes(&state.locals) {
                return Ok(true);
            }
        }
        Ok(state_keys(state).iter().any(|key| self.passed.contains(key)))
    }

    /// Leaves a run to itself from a state on, and gives its case if it fails.
    pub fn end(
        &mut self,
        state: &State,
        path: &[Departure],
        cycle: Option<u32>,
    ) -> Result<Option<Case>, Halt> {
        let key = hash_of([Verdict::End as u64, state.memory]);
        // A peer's own state has its timers.
        let is_bare = state.items.iter().all(|it| it.is_idle || it.kind == Kind::Timer);
        let own_key = is_bare.then(|| hash_of([key, state.peers()]));
        if cycle.is_none() && own_key.iter().chain([&key]).any(|key| self.passed.contains(key)) {
            return Ok(None);
        }
        let mut case = self.job.case_of(path);
        if let (Some(order), Some(_)) = (&mut case.order, cycle) {
            (order.steps, order.cycle) = (state.step - 1, cycle);
            self.take_stock();
            self.live = Some(self.job.build(&case)?);
        } else {
            self.visit(state, path)?;
        }
        let mut report = self.live.as_mut().expect(LIVE).run();
        if report.outcome != Outcome::Pass {
            self.live = None;
            return Ok(Some(case));
        }
        self.refuse_entanglements()?;
        let has_goal = self.engine().monitors.has_goal();
        let is_left_alone =
            report.steered.as_ref().is_some_and(|it| !it.samples.contains(&Sample::AFTERMATH));
        self.passed.extend(own_key);
        if !has_goal && is_left_alone && self.hearing().looks_on_end.is_empty() {
            self.passed.insert(key);
        }
        // Ending at a cycle is not meeting the bound on steps.
        report.steered.iter_mut().for_each(|steered| steered.met_steps &= cycle.is_none());
        self.sightings.add_report(&report);
        self.live = None;
        Ok(None)
    }

    /// Takes the real run to a state that the model has reached.
    fn visit(&mut self, state: &State, path: &[Departure]) -> Result<Snapshot, Halt> {
        let passes = self.run(path, state.step)?;
        let real = self.engine().kernel.snapshot();
        if passes && state.fits(&real) {
            return Ok(real);
        }
        Err(Halt::Error(InputError::new(format!(
            "two runs in the same state did different things, by step {}; look for a `Hash` or a \
             `Serialize` that leaves out a field, memory that peers share, a HashMap's order, a \
             real clock or OS randomness",
            state.step - 1
        ))))
    }

    /// Has the real run take so many steps of a path, and says whether it passes.
    fn run(&mut self, path: &[Departure], steps: u32) -> Result<bool, Halt> {
        if self.job.is_stopped() {
            return Err(Halt::Stopped);
        }
        let before = |step| &path[..path.partition_point(|it| it.step < step)];
        let steering = self.live.as_mut().map(|sim| sim.engine().kernel.steering());
        match steering.filter(|it| it.step <= steps && it.order.departures == before(it.step)) {
            Some(steering) => steering.order.departures = before(steps).to_vec(),
            None => {
                self.take_stock();
                self.live = Some(self.job.build(&self.job.case_of(before(steps)))?);
            }
        }
        let sim = self.live.as_mut().expect(LIVE);
        sim.engine().kernel.steering().lists_moves = false;
        while let step = sim.engine().kernel.steering().step
            && step < steps
        {
            if step > 0 {
                sim.engine().kernel.steering().account.next.clear();
                sim.engine().monitors.hearing.iter_mut().for_each(|hearing| hearing.begin_step());
            }
            if !sim.steer() {
                break;
            }
        }
        self.refuse_entanglements()?;
        Ok(self.engine().monitors.verdicts.outcome.is_none())
    }

    fn refuse_entanglements(&mut self) -> Result<(), Halt> {
        let onlooker = self.hearing().onlooker.clone().filter(|_| !self.job.search.trusts_checks);
        let onlooker = onlooker.map(|name| {
            format!(
                "{name} reads the peers and has variables, so it may remember what it saw; if it \
                 does not, call `forgetful_checks`"
            )
        });
        let engine = self.engine();
        let workload =
            engine.monitors.is_working().then(|| "a monitor follows a workload".to_owned());
        let other = engine.account().and_then(|it| it.entanglements.keys().next().cloned());
        other.or(onlooker).or(workload).map_or(Ok(()), |why| Err(Halt::Entangled(why)))
    }

    fn engine(&mut self) -> &mut Engine {
        self.live.as_mut().expect(LIVE).engine()
    }

    fn hearing(&mut self) -> &Hearing {
        self.engine().monitors.hearing.get_or_insert_default()
    }
}

const LIVE: &str = "a run has been begun";

/// For monitors that did not read the peers, and for those that did.
fn news_keys(before: &State, effect: &Effect) -> [u64; 2] {
    let blind = hash_of([Verdict::News as u64, before.memory, effect.news]);
    [blind, hash_of([blind, before.peers(), effect.id])]
}

fn state_keys(state: &State) -> [u64; 2] {
    let blind = hash_of([Verdict::State as u64, state.memory]);
    [blind, hash_of([blind, state.peers()])]
}

//! One thread's share of a merging search: it finds the states that are one departure further on.

use rustc_hash::FxHashMap;

use super::chains::Chain;
use super::graph::{Graph, Harvest, Task};
use super::model::{Rules, State};
use super::oracle::Oracle;
use super::sightings::Sightings;
use super::{Halt, Job};
use crate::input::InputError;
use crate::sim::Sample;
use crate::sim::agenda::Move;
use crate::sim::order::{Departure, Kind};

pub(super) struct Walker<'a> {
    job: &'a Job<'a>,
    rules: &'a Rules,
    oracle: Oracle<'a>,
    /// The chains that lead to where it stands, oldest first.
    lineage: Vec<Chain>,
    /// The state before each step on the way there. Those from `walked` on are spare.
    trail: Vec<State>,
    walked: usize,
    trail_path: Vec<Departure>,
    /// The departures that lead to the state at hand.
    path: Vec<Departure>,
    spare: [State; 2],
    /// The keys that this task has found, each with its chain and its step.
    found: FxHashMap<u64, (usize, u32)>,
    harvest: Harvest,
}

impl<'a> Walker<'a> {
    pub fn new(job: &'a Job, rules: &'a Rules) -> Self {
        Self {
            job,
            rules,
            oracle: Oracle::new(job, rules),
            lineage: Vec::new(),
            trail: vec![State::default()],
            walked: 1,
            trail_path: Vec::new(),
            path: Vec::new(),
            spare: Default::default(),
            found: FxHashMap::default(),
            harvest: Harvest::default(),
        }
    }

    pub fn work(&mut self, graph: &Graph, task: Task) -> (Result<Harvest, Halt>, Sightings) {
        self.oracle.keep_within(self.job.bytes_per_worker());
        self.found.clear();
        // The last task may have been on another graph.
        self.walked = 1;
        self.harvest = Harvest::default();
        let done = match task {
            Task::Expand(mut chains) => chains.try_for_each(|chain| self.expand(graph, chain)),
            Task::Follow(chains) => {
                chains.into_iter().try_for_each(|it| self.follow_late(graph, it))
            }
        };
        self.oracle.take_stock();
        let harvest = done.map(|()| std::mem::take(&mut self.harvest));
        (harvest, std::mem::take(&mut self.oracle.sightings))
    }

    /// Fills the trail with the states before each step of a chain, up to `last`.
    fn walk(&mut self, graph: &Graph, mut index: usize, last: usize) -> Result<(), Halt> {
        let mut lineage = Vec::new();
        while index > 0 {
            lineage.push(Chain { parent: 0, len: 0, ..graph.chains.get(index) });
            index = graph.chains.get(index).parent as usize;
        }
        lineage.reverse();
        let shared = lineage.iter().zip(&self.lineage).take_while(|(new, old)| new == old).count();
        for fork in [lineage.get(shared), self.lineage.get(shared)].into_iter().flatten() {
            self.walked = self.walked.min(usize::from(fork.at) + 1);
        }
        self.lineage = lineage;
        self.trail_path.retain(|it| (it.step as usize) < self.walked - 1);
        self.trail.resize_with(self.trail.len().max(last + 1), State::default);
        while self.walked <= last {
            let (done, rest) = self.trail.split_at_mut(self.walked);
            let (state, next, path) = (&done[self.walked - 1], &mut rest[0], &mut self.trail_path);
            let (step, fall) = match self.lineage.iter().find(|it| u32::from(it.at) == state.step) {
                Some(fork) => (fork.step, fork.fall),
                None => (state.business(self.rules).normal(), 0),
            };
            let is_normal = state.note_move(self.rules, step, path);
            let effect = effect_of(&mut self.oracle, state, (step, fall), path)?;
            next.copy_from(state);
            next.apply(self.rules, step, is_normal, &self.oracle.effects[effect]);
            if let Some(mut idlers) = graph.idlers(self.rules, &mut self.harvest.woken) {
                idlers.mark(&mut self.oracle, (state, effect, next), true, path)?;
            }
            self.walked += 1;
        }
        Ok(())
    }

    fn stand_before(&mut self, step: u32) {
        self.path.clear();
        self.path.extend(self.trail_path.iter().filter(|it| it.step < step));
    }

    fn expand(&mut self, graph: &Graph, index: usize) -> Result<(), Halt> {
        let Chain { at, len, .. } = graph.chains.get(index);
        let last = usize::from(at + len);
        self.walk(graph, index, last)?;
        let (trail, mut moves) = (std::mem::take(&mut self.trail), Vec::new());
        // The first chain also has the state before the peers start.
        let states = &trail[if index == 0 { 0 } else { usize::from(at) + 1 }..=last];
        let done = states.iter().filter(|it| it.step <= self.rules.steps).try_for_each(|state| {
            let agenda = state.business(self.rules);
            moves.clear();
            agenda.moves(self.rules.licence, state.used, state.locals.len() as u32, &mut moves);
            self.stand_before(state.step);
            let (followed, start) = (agenda.normal(), (state.step == 0).then_some(None));
            let mut steps = moves.iter().copied().map(Some).chain(start);
            steps.try_for_each(|step| self.depart(graph, index, state, step, step == followed))
        });
        self.trail = trail;
        done
    }

    /// `is_followed` if this is the move with which the state's own chain goes on.
    fn depart(
        &mut self,
        graph: &Graph,
        parent: usize,
        state: &State,
        step: Option<Move>,
        is_followed: bool,
    ) -> Result<(), Halt> {
        let before = self.path.len();
        let is_normal = state.note_move(self.rules, step, &mut self.path);
        let with_move = self.path.len();
        for effect in self.oracle.effects_of(state, step, &self.path)? {
            let known = &self.oracle.effects[effect];
            let (parent, at, fall) = (parent as u32, state.step as u16, known.fall);
            let chain = Chain { parent, at, step, fall, len: 0 };
            match known.rolls.len() as u32 + u32::from(!is_followed) {
                0 => {}
                1 => {
                    state.note_rolls(&known.rolls, &mut self.path);
                    self.follow(graph, chain, state, effect, is_normal)?;
                    self.path.truncate(with_move);
                }
                departures => {
                    let next = &mut self.spare[0];
                    next.copy_from(state);
                    next.apply(self.rules, step, is_normal, known);
                    let is_settled = !known.fails
                        && graph.has_seen(next.key(self.rules, graph.is_timed))
                        && self.oracle.has_passed_news(state, known)
                        && !next.items.iter().any(|item| item.is_idle);
                    self.harvest.put_off.extend((!is_settled).then_some((departures - 1, chain)));
                }
            }
        }
        self.path.truncate(before);
        Ok(())
    }

    fn follow_late(&mut self, graph: &Graph, chain: Chain) -> Result<(), Halt> {
        self.walk(graph, chain.parent as usize, chain.at.into())?;
        self.stand_before(chain.at.into());
        let mut state = State::default();
        state.copy_from(&self.trail[usize::from(chain.at)]);
        let is_normal = state.note_move(self.rules, chain.step, &mut self.path);
        let effect = effect_of(&mut self.oracle, &state, (chain.step, chain.fall), &mut self.path)?;
        self.follow(graph, chain, &state, effect, is_normal)
    }

    /// Takes a chain's first step, and then normal ones until it meets a known state or ends.
    fn follow(
        &mut self,
        graph: &Graph,
        mut chain: Chain,
        from: &State,
        mut effect: usize,
        mut is_normal: bool,
    ) -> Result<(), Halt> {
        let (rules, number, mut step) = (self.rules, self.harvest.chains.len(), chain.step);
        let [last, next] = &mut self.spare;
        let has_ended = loop {
            let state = if chain.len == 0 { from } else { &*last };
            next.copy_from(state);
            next.apply(rules, step, is_normal, &self.oracle.effects[effect]);
            let key = next.key(rules, graph.is_timed);
            let found = self.found.get(&key).copied();
            let is_new = found.is_none() && !graph.has_seen(key);
            if !self.oracle.passes((state, effect, next), is_new, &self.path)? {
                return Err(Halt::Failed(self.job.case_of(&self.path).into()));
            }
            if next.agenda(rules).has_met_the_stop() {
                if !graph.is_timed {
                    return Err(Halt::MetTheStop);
                }
                self.oracle.sightings.sampled.insert(Sample::STOP.0.to_owned());
            }
            if let Some(mut idlers) = graph.idlers(rules, &mut self.harvest.woken) {
                idlers.mark(&mut self.oracle, (state, effect, next), is_new, &mut self.path)?;
            }
            let cycle = found.filter(|&(chain, _)| chain == number).map(|(_, step)| step);
            if is_new {
                self.found.insert(key, (number, next.step));
                self.harvest.keys.push(key);
                chain.len += 1;
            } else if cycle.is_none() {
                break false;
            }
            let (agenda, is_long) = (next.business(rules), next.step > rules.steps);
            step = agenda.normal();
            if step.is_none() || is_long || cycle.is_some() {
                let has_timer = next.items.iter().any(|it| it.kind == Kind::Timer);
                self.oracle.sightings.met_timeouts |= has_timer && !agenda.may_time_out;
                self.oracle.sightings.met_steps |= is_long && cycle.is_none();
                match self.oracle.end(next, &self.path, cycle)? {
                    Some(case) => return Err(Halt::Failed(case.into())),
                    None => break step.is_none(),
                }
            }
            is_normal = next.note_move(rules, step, &mut self.path);
            effect = self.oracle.effects_of(next, step, &self.path)?.start;
            std::mem::swap(last, next);
        };
        self.harvest.chains.extend((chain.len > 0).then_some((chain, has_ended)));
        Ok(())
    }
}

/// The effect of a move and a fall of its dice. The path has the move, and gains the dice.
fn effect_of(
    oracle: &mut Oracle,
    state: &State,
    (step, fall): (Option<Move>, u32),
    path: &mut Vec<Departure>,
) -> Result<usize, Halt> {
    let mut effects = oracle.effects_of(state, step, path)?;
    let effect = effects
        .find(|&effect| oracle.effects[effect].fall == fall)
        .ok_or_else(|| InputError::new("two runs in the same state made different random draws"))?;
    state.note_rolls(&oracle.effects[effect].rolls, path);
    Ok(effect)
}

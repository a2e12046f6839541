//! The states that a merging search has seen, level by level of departures.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::BYTES_PER_KEY;
use super::chains::{Chain, Chains};
use super::idle::Idlers;
use super::model::Rules;

/// Each part of the keys grows by itself, so that no table is ever held twice.
const SHARDS: usize = 64;
/// Work is cut up alike on any number of threads, so that the results are the same.
const TASKS_PER_BATCH: usize = 16;
const STATES_PER_TASK: usize = 500;
const MOST_CHAINS_PER_TASK: usize = 512;

pub(super) enum Task {
    /// Find all departures from these chains.
    Expand(Range<usize>),
    /// Follow these, which were put off as they depart more than once in a step.
    Follow(Vec<Chain>),
}

#[derive(Default)]
pub(super) struct Harvest {
    /// Each with whether it ends where nothing more can happen.
    pub chains: Vec<(Chain, bool)>,
    pub keys: Vec<u64>,
    /// Each with its departures beyond the first.
    pub put_off: Vec<(u32, Chain)>,
    pub woken: FxHashSet<u64>,
}

pub(super) struct Graph {
    pub is_timed: bool,
    seen: Vec<FxHashSet<u64>>,
    pub chains: Chains,
    put_off: BTreeMap<u32, Vec<Chain>>,
    /// The departures of the chains that are being found.
    pub level: u32,
    /// What is left of the level before, and where this one begins.
    unexpanded: Range<usize>,
    chains_per_task: usize,
    pub states: u64,
    pub endings: u64,
    /// The messages that are never left [idle](super::idle), and those that should not have been.
    pub light_sleepers: FxHashSet<u64>,
    woken: FxHashSet<u64>,
}

impl Graph {
    pub fn new(is_timed: bool) -> Self {
        Self {
            is_timed,
            seen: vec![FxHashSet::default(); SHARDS],
            chains: Chains::default(),
            put_off: BTreeMap::from([(0, vec![Chain::ROOT])]),
            level: 0,
            unexpanded: 0..0,
            chains_per_task: 1,
            states: 0,
            endings: 0,
            light_sleepers: FxHashSet::default(),
            woken: FxHashSet::default(),
        }
    }

    #[inline]
    pub fn has_seen(&self, key: u64) -> bool {
        self.seen[key as usize % SHARDS].contains(&key)
    }

    /// `None` if it delivers every message, as it must for exact levels.
    #[inline]
    pub fn idlers<'a>(
        &'a self,
        rules: &'a Rules,
        woken: &'a mut FxHashSet<u64>,
    ) -> Option<Idlers<'a>> {
        (!self.is_timed).then_some(Idlers { rules, light_sleepers: &self.light_sleepers, woken })
    }

    /// The most that it can take, just after its tables have doubled.
    pub fn bytes(&self) -> usize {
        let put_off = self.put_off.values().map(Vec::len).sum::<usize>();
        self.states as usize * BYTES_PER_KEY
            + 2 * (self.chains.bytes() + put_off * size_of::<Chain>())
    }

    pub fn is_exhausted(&self) -> bool {
        self.unexpanded.is_empty()
            && self.put_off.is_empty()
            && self.unexpanded.end == self.chains.len()
    }

    pub fn next_batch(&mut self) -> Vec<Task> {
        let mut tasks = Vec::new();
        while tasks.len() < TASKS_PER_BATCH {
            let Range { start, end } = self.unexpanded;
            if start < end {
                self.unexpanded.start = end.min(start + self.chains_per_task);
                tasks.push(Task::Expand(start..self.unexpanded.start));
            } else if let Some(chains) = self.put_off.get_mut(&self.level) {
                tasks.push(Task::Follow(
                    chains.split_off(chains.len().saturating_sub(self.chains_per_task)),
                ));
                self.put_off.retain(|_, chains| !chains.is_empty());
            } else {
                break;
            }
        }
        tasks
    }

    /// Takes in a batch's harvests, in the order of its tasks.
    pub fn gather(&mut self, harvests: Vec<Harvest>) {
        let most = harvests.iter().map(|it| it.keys.len() + it.put_off.len()).max().unwrap_or(0);
        let size = self.chains_per_task;
        let size = if most > STATES_PER_TASK { size.div_ceil(2) } else { 2 * size };
        self.chains_per_task = size.min(MOST_CHAINS_PER_TASK);
        for Harvest { chains, keys, put_off, woken } in harvests {
            self.woken.extend(woken);
            let mut keys = keys.into_iter();
            for (chain, has_ended) in chains {
                // Another task may have found some of them first.
                let mut len = 0;
                for (count, key) in (1..=chain.len).zip(&mut keys) {
                    if self.seen[key as usize % SHARDS].insert(key) {
                        (len, self.states) = (count, self.states + 1);
                    }
                }
                self.endings += u64::from(has_ended && len == chain.len);
                if len > 0 {
                    self.chains.push(Chain { len, ..chain });
                }
            }
            for (more, chain) in put_off {
                self.put_off.entry(self.level + more).or_default().push(chain);
            }
        }
        if self.unexpanded.is_empty() && !self.put_off.contains_key(&self.level) {
            self.level += 1;
            self.unexpanded.end = self.chains.len();
        }
        if self.is_exhausted() && !self.woken.is_empty() {
            let light_sleepers = &self.light_sleepers | &self.woken;
            *self = Self { light_sleepers, ..Self::new(self.is_timed) };
        }
    }
}

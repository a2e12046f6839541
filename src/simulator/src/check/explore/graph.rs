//! The states that a merging search has seen, level by level of departures.
//!
//! No state is stored, only its key. A *chain* is one departure from an earlier chain, and the
//! states that then follow in the normal order. A worker walks to it again to go on from there.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::BYTES_PER_KEY;
use crate::sim::agenda::Move;

/// Each part of the keys grows by itself, so that no table is ever held twice.
const SHARDS: usize = 64;
/// Work is cut up alike on any number of threads, so that the results are the same.
const TASKS_PER_BATCH: usize = 16;
const STATES_PER_TASK: usize = 2000;
const MOST_CHAINS_PER_TASK: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Chain {
    pub parent: u32,
    /// The step at which it leaves its parent, with a move and a fall of the dice.
    pub at: u16,
    pub step: Option<Move>,
    pub fall: u32,
    /// How many states it has.
    pub len: u16,
}

impl Chain {
    /// It stands before the peers' first start, and is its own parent.
    pub const ROOT: Self = Self { parent: 0, at: 0, step: None, fall: 0, len: 0 };
}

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
}

pub(super) struct Graph {
    pub is_timed: bool,
    seen: Vec<FxHashSet<u64>>,
    pub chains: Vec<Chain>,
    put_off: BTreeMap<u32, Vec<Chain>>,
    /// The departures of the chains that are being found.
    pub level: u32,
    /// What is left of the level before, and where this one begins.
    unexpanded: Range<usize>,
    chains_per_task: usize,
    pub states: u64,
    pub endings: u64,
}

impl Graph {
    pub fn new(is_timed: bool) -> Self {
        Self {
            is_timed,
            seen: vec![FxHashSet::default(); SHARDS],
            chains: Vec::new(),
            put_off: BTreeMap::from([(0, vec![Chain::ROOT])]),
            level: 0,
            unexpanded: 0..0,
            chains_per_task: 1,
            states: 0,
            endings: 0,
        }
    }

    #[inline]
    pub fn has_seen(&self, key: u64) -> bool {
        self.seen[key as usize % SHARDS].contains(&key)
    }

    /// The most that it can take, just after its tables have doubled.
    pub fn bytes(&self) -> usize {
        let chains = self.chains.len() + self.put_off.values().map(Vec::len).sum::<usize>();
        self.states as usize * BYTES_PER_KEY + 2 * chains * size_of::<Chain>()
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
        for Harvest { chains, keys, put_off } in harvests {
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
                self.chains.extend((len > 0).then_some(Chain { len, ..chain }));
            }
            for (more, chain) in put_off {
                self.put_off.entry(self.level + more).or_default().push(chain);
            }
        }
        if self.unexpanded.is_empty() && !self.put_off.contains_key(&self.level) {
            self.level += 1;
            self.unexpanded.end = self.chains.len();
        }
    }
}

//! The work units on one peer, each matched by its own sorted end points.

use std::collections::BTreeMap;

use crate::interest::{Entry, Pair, Role, SerialMatcher, Units};

#[derive(Default)]
pub(super) struct Holdings<const D: usize>(BTreeMap<u32, SerialMatcher<D>>);

impl<const D: usize> Holdings<D> {
    pub fn forget(&mut self, is_gone: impl Fn(u32) -> bool) {
        self.0.retain(|&unit, _| !is_gone(unit));
    }

    /// Matches a step's regions, and gives each unit's work and whether it had to be built.
    pub fn step<'a>(
        &mut self,
        units: &Units<D>,
        is_mine: impl Fn(u32) -> bool,
        regions: impl Iterator<Item = &'a Entry<D>>,
    ) -> Vec<(u32, u64, bool)> {
        let mut members = BTreeMap::<u32, Vec<&Entry<D>>>::new();
        for entry @ (.., region) in regions {
            let mine = units.touched_by(region).filter(|&unit| is_mine(unit));
            mine.for_each(|unit| members.entry(unit).or_default().push(entry));
        }
        self.forget(|unit| is_mine(unit) && !members.contains_key(&unit));
        let step = |(unit, mut members): (u32, Vec<&Entry<D>>)| {
            let is_built = !self.0.contains_key(&unit);
            let matcher = self.0.entry(unit).or_default();
            members.sort_unstable_by_key(|&&(role, id, _)| (role, id));
            matcher.retain(|role, id| {
                members.binary_search_by_key(&(role, id), |&&(role, id, _)| (role, id)).is_ok()
            });
            for &(role, id, region) in members {
                matcher
                    .set(role, id, region)
                    .unwrap_or_else(|error| panic!("the source gave {error}"));
            }
            matcher.step();
            (unit, matcher.work() + matcher.pairs().len() as u64, is_built)
        };
        members.into_iter().map(step).collect()
    }

    /// The pairs in order. Two regions may share many units, but only one holds the low corner of
    /// their overlap, and that one alone has the pair if `once` is set.
    pub fn pairs(&self, units: &Units<D>, once: bool) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (&unit, matcher) in &self.0 {
            let corner = |pair: &Pair| {
                let update = matcher.get(Role::Update, pair.update)?;
                let subscription = matcher.get(Role::Subscription, pair.subscription)?;
                Some(std::array::from_fn(|axis| update.lo[axis].max(subscription.lo[axis])))
            };
            let is_here = |pair: &&Pair| corner(pair).is_some_and(|at| units.unit_at(at) == unit);
            pairs.extend(matcher.pairs().iter().filter(|pair| !once || is_here(pair)));
        }
        pairs.sort();
        pairs
    }
}

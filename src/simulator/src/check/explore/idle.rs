//! Leaves under way the messages that their receivers would ignore.
//!
//! Delivering such a message changes nothing that a check can see, but doubles the states. So it is
//! kept instead, and every later step of its receiver tests that it is still ignored. A message that
//! *wakes* is needed after all, as a run could have been rid of it in time. The search then goes over
//! the graph again, and delivers that message like any other.

use rustc_hash::FxHashSet;

use super::Halt;
use super::model::{Rules, State};
use super::oracle::Oracle;
use crate::sim::agenda::Move;
use crate::sim::order::{Departure, Kind};

/// A peer that restarts would wake nearly all.
fn is_past_crashes(state: &State, rules: &Rules) -> bool {
    state.used.crashes == rules.licence.most.crashes
        && (state.absent == 0 || state.items.iter().all(|it| it.kind != Kind::Restart))
}

pub(super) struct Idlers<'a> {
    pub rules: &'a Rules,
    /// The messages that are known to wake.
    pub light_sleepers: &'a FxHashSet<u64>,
    /// Those that are found to.
    pub woken: &'a mut FxHashSet<u64>,
}

impl Idlers<'_> {
    /// Brings the marks up to date after a step that has passed. A state that is not to be gone on
    /// from only has its idle messages tested.
    #[inline]
    pub fn mark(
        &mut self,
        oracle: &mut Oracle,
        (before, effect, after): (&State, usize, &mut State),
        goes_on: bool,
        path: &mut Vec<Departure>,
    ) -> Result<(), Halt> {
        let rules = self.rules;
        if after.step > rules.steps || !is_past_crashes(after, rules) {
            return Ok(());
        }
        let is_first = before.step == 0 || !is_past_crashes(before, rules);
        for place in 0..after.items.len() {
            let (item, effect) = (after.items[place], &oracle.effects[effect]);
            if !(goes_on || item.is_idle) || item.kind != Kind::Message {
                continue;
            }
            let may_differ = is_first
                || effect.locals.iter().any(|&(peer, _)| peer == item.to)
                || !item.is_idle && effect.added.iter().any(|added| added.id == item.id);
            if !may_differ || item.keeps_lane(rules.is_fifo) || item.due > rules.stop {
                continue;
            }
            let is_idle = oracle.is_ignored(after, Move::Take(place as u16), path)?
                && !self.light_sleepers.contains(&item.id);
            if item.is_idle && !is_idle {
                self.woken.insert(item.id);
            }
            after.items[place].is_idle = is_idle;
        }
        Ok(())
    }
}

//! Tells a run that has run away from one that is merely big.

use super::kernel::Totals;
use crate::actor::Instant;

/// The default budget is this, and `EVENTS_PER_PEER` more for each peer, up to `MOST_EVENTS`.
const EVENTS: u64 = 20_000_000;
const EVENTS_PER_PEER: u64 = 1_000_000;
const MOST_EVENTS: u64 = 2_000_000_000;
/// Messages that multiply fill the memory long before they use up the budget, so only one part in
/// this many may be under way at once, or `UNDERWAY` if that is more.
const BUDGET_PER_UNDERWAY: u64 = 20;
const UNDERWAY: u64 = 2_000_000;

/// What takes the place of those, for a run whose work is known.
const FITTED: u64 = 1_000_000;
const FITTED_PER_PEER: u64 = 50_000;

const ADVICE: &str = "; if the run needs more, raise `event_budget`";

const BETWEEN_LOOKS: u64 = 256;

#[derive(Default)]
pub(super) struct Limits {
    /// `None` has it follow the number of peers.
    pub event_budget: Option<u64>,
    /// Added to that default, for work that is known to be long.
    pub allowance: u64,
    /// If all the work is in the allowance: the events that a peer's upkeep may take each second.
    pub upkeep: Option<u64>,
    /// The count of events and sends at which to look again.
    next_look: u64,
    instant: Instant,
    events_before_this_instant: u64,
    /// These may all arrive at once, which is no loop.
    underway_before_this_instant: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Runaway {
    Loop { events: u64 },
    Storm { most_underway: u64 },
    Spent { budget: u64, is_default: bool },
}

impl Limits {
    /// Call after every event. Only a budget that was set is kept to the very event.
    #[inline]
    pub fn exceeded(&mut self, totals: &Totals) -> Option<Runaway> {
        let is_spent = self.event_budget.is_some_and(|budget| totals.events >= budget);
        (is_spent || totals.events + totals.traffic.sent >= self.next_look)
            .then(|| self.look(totals))?
    }

    #[inline(never)]
    fn look(&mut self, totals: &Totals) -> Option<Runaway> {
        self.next_look = totals.events + totals.traffic.sent + BETWEEN_LOOKS;
        let (peers, underway) = (u64::from(totals.population.total), totals.traffic.underway());
        if totals.now != self.instant {
            (self.instant, self.events_before_this_instant) = (totals.now, totals.events);
            self.underway_before_this_instant = underway;
        }
        let in_this_instant = totals.events - self.events_before_this_instant;
        let budget = self.budget(peers);
        let most_underway = UNDERWAY.max(budget / BUDGET_PER_UNDERWAY);
        // Longer work is no reason for more messages at once.
        let budget = match (self.event_budget, self.upkeep) {
            (Some(budget), _) => budget,
            (None, None) => budget.saturating_add(self.allowance),
            (None, Some(upkeep)) => {
                let per_peer =
                    FITTED_PER_PEER + upkeep.saturating_mul(totals.now.0 / 1_000_000_000);
                let upkeep = FITTED.saturating_add(per_peer.saturating_mul(peers));
                budget.min(upkeep).saturating_add(self.allowance)
            }
        };
        if in_this_instant > 1_000_000 + 100 * peers + self.underway_before_this_instant {
            Some(Runaway::Loop { events: in_this_instant })
        } else if underway > most_underway {
            Some(Runaway::Storm { most_underway })
        } else if totals.events >= budget {
            Some(Runaway::Spent { budget, is_default: self.event_budget.is_none() })
        } else {
            None
        }
    }

    #[inline]
    fn budget(&self, peers: u64) -> u64 {
        self.event_budget.unwrap_or((EVENTS + EVENTS_PER_PEER * peers).min(MOST_EVENTS))
    }
}

impl Runaway {
    /// The cause, which a shrunk run must share; then the same in words, and any advice.
    pub fn explain(self) -> (&'static str, String, &'static str) {
        match self {
            Self::Loop { events } => ("loop", format!("{events} events took no time at all"), ""),
            Self::Storm { most_underway } => (
                "storm",
                format!("a storm of messages: over {most_underway} are under way at once"),
                "; if the run needs more, set `event_budget` to 20 times as many",
            ),
            Self::Spent { budget, is_default } => {
                let advice = if is_default { ADVICE } else { "" };
                ("budget", format!("the budget of {budget} events ran out"), advice)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(event_budget: Option<u64>, peers: u32, events: u64, sent: u64) -> Option<String> {
        let mut totals = Totals::default();
        (totals.now, totals.events) = (Instant(1), events);
        (totals.population.total, totals.traffic.sent) = (peers, sent);
        let (_, words, advice) =
            Limits { event_budget, ..Limits::default() }.exceeded(&totals)?.explain();
        Some(words + advice)
    }

    #[test]
    fn the_default_budget_follows_the_peers() {
        assert_eq!(verdict(None, 32, 51_999_999, 0), None);
        let spent = format!("the budget of 52000000 events ran out{ADVICE}");
        assert_eq!(verdict(None, 32, 52_000_000, 0), Some(spent));
        assert_eq!(verdict(None, 1_000_000, MOST_EVENTS - 1, 100_000_000), None);
        assert!(verdict(None, 1_000_000, MOST_EVENTS, 0).is_some());
    }

    #[test]
    fn a_higher_budget_admits_more_messages_under_way() {
        assert!(verdict(None, 32, 1, 3_000_000).unwrap().contains("over 2600000 are under way"));
        assert_eq!(verdict(Some(20 * 3_000_000), 32, 1, 3_000_000), None);
        assert_eq!(verdict(Some(100), 32, 1, UNDERWAY), None);
    }

    #[test]
    fn a_run_whose_work_is_all_known_gets_a_budget_that_fits() {
        let is_spent = |seconds: u64, events| {
            let mut totals = Totals::default();
            (totals.now, totals.events) = (Instant(seconds * 1_000_000_000), events);
            totals.population.total = 8;
            let limits = &mut Limits { allowance: 200_000, upkeep: Some(50), ..Limits::default() };
            limits.exceeded(&totals).is_some()
        };
        assert!(is_spent(60, 2_000_000) && !is_spent(60, 1_500_000) && !is_spent(3600, 2_000_000));
    }

    #[test]
    fn known_work_adds_to_the_default_budget_alone() {
        let is_spent = |event_budget, allowance| {
            let mut totals = Totals::default();
            (totals.now, totals.events) = (Instant(1), EVENTS);
            Limits { event_budget, allowance, ..Limits::default() }.exceeded(&totals).is_some()
        };
        assert!(is_spent(None, 0) && !is_spent(None, 1) && is_spent(Some(EVENTS), 1));
    }
}

//! How far a flood must reach.

use rustc_hash::FxHashMap;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::sim::{Check, Life};

use super::spread::{Spread, describe, mark};
use crate::overlay::Graph;
use crate::overlay::gossip::Greeted;

const REACHES_ALL: &str = "flood-reaches-all";
const MATCHES_SEARCH: &str = "flood-matches-search";

/// What flooding must do on the part of a graph that no fault has touched.
pub(super) struct Flood {
    graph: Graph,
    ttl: u32,
    in_step: bool,
    /// When each peer that is no founder last started.
    arrivals: FxHashMap<PeerId, Instant>,
    /// When a peer took back a neighbour that had left; never, if it has not.
    relinked: FxHashMap<(PeerId, PeerId), Instant>,
}

impl Flood {
    pub fn new(graph: &Graph, ttl: u32, in_step: bool) -> Self {
        let (arrivals, relinked) = (FxHashMap::default(), FxHashMap::default());
        Self { graph: graph.clone(), ttl, in_step, arrivals, relinked }
    }

    pub fn invariants(&self) -> impl Iterator<Item = &'static str> {
        [REACHES_ALL].into_iter().chain(self.in_step.then_some(MATCHES_SEARCH))
    }

    pub fn on_greeted(&mut self, now: Instant, peer: PeerId, &Greeted { from, linked }: &Greeted) {
        let link = (peer, PeerId::at(from));
        if linked {
            self.relinked.entry(link).and_modify(|at| *at = now.min(*at));
        } else {
            self.relinked.insert(link, Instant::NEVER);
        }
    }

    pub fn on_life(&mut self, check: &Check, peer: PeerId, change: Life) {
        if change == Life::Up && check.last_fault().is_some() {
            self.arrivals.insert(peer, check.now());
        }
    }

    pub fn judge(&self, check: &mut Check, spread: &Spread) {
        let origin = PeerId::at(spread.id.origin).0;
        let all = self.graph.search(origin, self.ttl);
        // Out of step, a copy that came the long way may have used up the TTL.
        let most_hops =
            if self.in_step || spread.most_hops < self.ttl { self.ttl } else { self.ttl.min(1) };
        let is_untouched = self.is_untouched(check, spread);
        let mut due = match is_untouched {
            true => all.clone(),
            false => self.graph.search_along(origin, self.ttl, &|from, to| {
                self.has_carried(check, spread, from, to)
            }),
        };
        due.retain(|&(_, hops)| hops <= most_hops);
        check.judged(REACHES_ALL, due.len().saturating_sub(1) as u64);
        check.excused(REACHES_ALL, (all.len() - due.len()) as u64);

        let message = describe(spread.id);
        if let Some((peer, hops)) =
            due.iter().find(|&&(peer, _)| !spread.reached.contains(PeerId(peer)))
        {
            let text = format!("peer {peer} never got {message}, at a distance of {hops}");
            return check.violation(REACHES_ALL, text + ", though nothing failed on the way");
        }
        let marks = all.iter().skip(1).map(|&(peer, hops)| mark(peer, hops));
        if self.in_step && is_untouched {
            check.judged(MATCHES_SEARCH, 1);
            if marks.fold(0, u64::wrapping_add) != spread.marks {
                let text = format!("the first copies of {message} did not all take shortest paths");
                check.violation(MATCHES_SEARCH, text);
            }
        }
    }

    pub fn on_end(&self, check: &mut Check) {
        if self.in_step {
            check.skip(MATCHES_SEARCH, "no message spread over the whole graph untouched");
        }
    }

    /// Whether a message has had the graph as it was given, and nothing in its way.
    fn is_untouched(&self, check: &Check, spread: &Spread) -> bool {
        let (population, origin) = (check.population(), PeerId::at(spread.id.origin));
        let has_left = |&to: &u32| check.interference(origin, PeerId(to), spread.created).lost == 0;
        [population.total, population.live] == [self.graph.nodes(); 2]
            && check.traffic().dropped == spread.dropped_before
            && self.graph.neighbours(origin.0).iter().all(has_left)
            && check.last_fault().max(check.last_deception()) < Some(spread.created)
            && self.relinked.values().all(|&at| at < spread.created)
    }

    /// Whether a copy that one peer had must have gone on to the other, and in step.
    fn has_carried(&self, check: &Check, spread: &Spread, from: u32, to: u32) -> bool {
        let (from, to, created) = (PeerId(from), PeerId(to), spread.created);
        let has_stayed = |peer| {
            check.is_running(peer) && self.arrivals.get(&peer).is_none_or(|&at| at < created)
        };
        let between = check.interference(from, to, created);
        has_stayed(from)
            && has_stayed(to)
            && self.relinked.get(&(from, to)).is_none_or(|&at| at < created)
            && between.lost == 0
            && (between.delay.is_zero() || !self.in_step)
    }
}

//! Chooses the steps that are worth telling.
//!
//! Relevance flows back from the evidence: to the sender of a message, the setter of a timer, the
//! writer of what was read from a disk, and the same peer's earlier steps, since it remembers them.
//! Each link weakens it. A step is told if it is both relevant and unusual.

use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;

use super::steps::{Step, Steps};
use super::terms::{Topic, Topics};
use crate::sim::Violation;
use crate::trace::log::Kind;

/// The share of its relevance that a step passes on by each kind of link.
const MESSAGE: f32 = 0.9;
const TIMER: f32 = 0.6;
const DISK: f32 = 0.9;
const MEMORY: f32 = 0.9;
/// Forwards, where the evidence is of something that was begun and never ended.
const SEQUEL: f32 = 0.8;
/// For a step that is about something else than the checker is.
const STRAY: f32 = 0.6;
/// For a connection's handshakes, receipts, resends and resets.
const SOCKET_UPKEEP: f32 = 0.15;
/// What is left of a memory with each later one.
const FADING: f32 = 0.93;
const MOST_REMEMBERED: usize = 40;
/// In steps.
const UPKEEP_AFTER: f32 = 150.0;
/// Below this a step is not told, even if there is room.
const LEAST_WORTH: f32 = 0.2;

pub(super) struct Plot<'a> {
    pub violation: &'a Violation,
    pub topics: &'a Topics,
    /// The steps at which it shows.
    pub anchors: &'a [usize],
    /// The serial after which nothing matters.
    pub end: Option<u64>,
    pub is_stall: bool,
}

struct Flow<'a> {
    steps: &'a Steps<'a>,
    topics: &'a [Topic],
    subject: &'a Topic,
    /// How unusual each step is, up to 1.
    novelty: Vec<f32>,
    relevance: Vec<f32>,
    /// Positive floats sort as their bits do.
    agenda: BinaryHeap<(u32, usize)>,
}

/// `seeds` are the steps that faults have touched, each with its relevance.
pub(super) fn choose(
    steps: &Steps,
    plot: &Plot,
    seeds: &[(usize, f32)],
    room: usize,
) -> BTreeSet<usize> {
    let Topics { of_steps: topics, subject, .. } = plot.topics;
    let (novelty, relevance) = (novelty(steps), vec![0.0; steps.all.len()]);
    let mut flow = Flow { steps, topics, subject, novelty, relevance, agenda: BinaryHeap::new() };
    // What led to the last progress is of less use than what failed to follow it.
    let weight = if plot.is_stall { 0.35 } else { 1.0 };
    plot.anchors.iter().for_each(|&step| flow.raise(step, weight));
    seeds.iter().for_each(|&(step, relevance)| flow.raise(step, relevance));
    if plot.end.is_none() {
        flow.look_ahead(plot);
    }
    flow.spread(if plot.is_stall { 0.6 } else { 1.0 });

    let is_in_time = |&step: &usize| plot.end.is_none_or(|end| steps.all[step].row.serial <= end);
    let worth = |step: usize| {
        let topics = plot.anchors.iter().map(|&it| &flow.topics[it]).chain([flow.subject]);
        let likeness = topics.map(|it| it.likeness(&flow.topics[step])).fold(0.0, f32::max);
        let bearing = if plot.topics.strays(step) { STRAY } else { 1.0 };
        let bearing = if steps.all[step].is_socket_upkeep() { SOCKET_UPKEEP } else { bearing };
        bearing * flow.relevance[step] * (0.4 + 0.45 * flow.novelty[step] + 0.3 * likeness)
    };
    let mut ranked =
        Vec::from_iter((0..steps.all.len()).filter(is_in_time).map(|it| (worth(it), it)));
    ranked.retain(|(worth, step)| *worth >= LEAST_WORTH && !plot.anchors.contains(step));
    // That a peer started, or that its timer fired to no effect, tells nothing.
    ranked.retain(|&(_, step)| !steps.all[step].is_silent());
    let mut told = BTreeSet::from_iter(plot.anchors.iter().copied());
    while told.len() < room
        && let Some(best) = (0..ranked.len()).max_by_key(|&place| ranked[place].0.to_bits())
    {
        let (_, step) = ranked.swap_remove(best);
        told.insert(step);
        // More of the same says less each time.
        for (worth, other) in &mut ranked {
            if steps.all[*other].shape == steps.all[step].shape {
                *worth *= 0.8;
            }
        }
        ranked.retain(|(worth, _)| *worth >= LEAST_WORTH);
    }
    told
}

/// A shape is news if it is rare, and the first time that it comes.
fn novelty(steps: &Steps) -> Vec<f32> {
    let mut counts = FxHashMap::<u64, f32>::default();
    let count = |step: &Step| *counts.entry(step.shape).and_modify(|it| *it += 1.0).or_insert(1.0);
    let ranks = Vec::from_iter(steps.all.iter().map(count));
    let novelty = |(step, rank): (&Step, f32)| {
        let is_dull = step.is_idle() || step.row.kind == Kind::Start && step.row.size == 0;
        (0.5 / rank + 0.5 / libm::sqrtf(counts[&step.shape])) * if is_dull { 0.3 } else { 1.0 }
    };
    steps.all.iter().zip(ranks).map(novelty).collect()
}

impl Flow<'_> {
    fn raise(&mut self, step: usize, relevance: f32) {
        if relevance > self.relevance[step] && relevance >= LEAST_WORTH {
            self.relevance[step] = relevance;
            self.agenda.push((relevance.to_bits(), step));
        }
    }

    /// For a failure that shows at no handler: what came of the evidence, what the peer that is
    /// blamed has done, and whatever is about the same thing as the checker's words.
    fn look_ahead(&mut self, plot: &Plot) {
        let steps = self.steps;
        let weight = if plot.is_stall { 0.5 } else { 1.0 };
        let mut sequels = Vec::from_iter(plot.anchors.iter().map(|&step| (step, weight)));
        while let Some((step, relevance)) = sequels.pop() {
            for next in steps.receivers(&steps.all[step]).filter(|_| relevance > 0.3) {
                let likeness = self.topics[step].likeness(&self.topics[next]);
                let relevance = relevance * SEQUEL * (0.5 + 0.5 * likeness.max(self.novelty[next]));
                self.raise(next, relevance);
                sequels.push((next, relevance));
            }
        }
        let is_blamed = |step: &Step| plot.violation.peer.is_none_or(|it| it == step.row.peer);
        let bearings = Vec::from_iter((0..steps.all.len()).map(|it| plot.topics.bearing_of(it)));
        let most = bearings.iter().copied().fold(0.0, f32::max);
        let (progress, mut seen) = (plot.anchors.first().copied().unwrap_or(0), BTreeSet::new());
        for (place, step) in steps.all.iter().enumerate() {
            // If the checker names nothing that the run has, whatever is new must do.
            let news =
                if most > 0.0 { (bearings[place] / most).powi(2) } else { self.novelty[place] };
            // Long after the last progress, even what is new is only upkeep.
            let lateness = place.saturating_sub(progress) as f32 / UPKEEP_AFTER;
            let is_first =
                || seen.insert((step.row.peer, step.prompt(), bearings[place].to_bits()));
            let weight = match plot.is_stall.then(is_first) {
                None => 0.8,
                Some(true) => 1.0 / (1.0 + lateness),
                Some(false) => 0.0,
            };
            self.raise(place, news * weight * if is_blamed(step) { 1.0 } else { 0.7 });
        }
        if !plot.is_stall {
            self.recall(steps.all.iter().rposition(is_blamed), None, 1.0);
        }
    }

    fn spread(&mut self, damping: f32) {
        while let Some((bits, place)) = self.agenda.pop() {
            if bits != self.relevance[place].to_bits() {
                continue;
            }
            let (step, relevance) = (&self.steps.all[place], damping * self.relevance[place]);
            let link = if step.row.kind == Kind::Timer { TIMER } else { MESSAGE };
            step.cause.into_iter().for_each(|cause| self.raise(cause, relevance * link));
            step.writers.iter().for_each(|&writer| self.raise(writer, relevance * DISK));
            self.recall(step.previous, Some(place), relevance);
        }
    }

    /// Which of its earlier steps a handler drew on cannot be seen. Likely ones are recent, unusual
    /// or about the same thing, and left a mark.
    fn recall(&mut self, latest: Option<usize>, by: Option<usize>, mut relevance: f32) {
        let steps = self.steps;
        let remembered = steps.back_from(latest).take(20 * MOST_REMEMBERED);
        for place in remembered.filter(|&it| !steps.all[it].is_idle()).take(MOST_REMEMBERED) {
            let topic = &self.topics[place];
            let to_handler = by.map_or(0.0, |by| self.topics[by].likeness(topic));
            let pull = to_handler.max(self.subject.likeness(topic)).max(self.novelty[place]);
            let leaves_mark = steps.all[place].leaves_mark();
            let trace = if leaves_mark { 1.0 } else { 0.8 };
            self.raise(place, relevance * MEMORY * trace * (0.5 + 0.5 * pull));
            relevance *= if leaves_mark { FADING } else { libm::sqrtf(FADING) };
        }
    }
}

//! Finds where a run stopped getting anywhere, and what it has done since.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::steps::{Step, Steps};
use super::wording::{Teller, cause_words, type_of};
use super::{Chapter, Line, seconds};
use crate::actor::{PeerId, nanos};
use crate::sim::Violation;
use crate::trace::grouped;
use crate::trace::log::{Kind, Row};
use crate::trace::words::name;

const MOST_HABITS: usize = 5;
/// A message that stems from a timer by more is taken to have a life of its own.
const HOPS: usize = 4;

/// What the checker cites. Or else the last observation of a sort that has ceased, by the peer that
/// is blamed if it has made one. Or else the last time that a peer did something new.
pub(super) fn last_progress(steps: &Steps, violation: &Violation) -> Option<usize> {
    if let Some(step) = violation.evidence.last().and_then(|it| steps.observing(*it)) {
        return Some(step);
    }
    let mut sorts = BTreeMap::<(PeerId, &str), Vec<&Step>>::new();
    for step in &steps.all {
        for row in step.effects_of(Kind::Observe) {
            sorts.entry((row.peer, &row.label)).or_default().push(step);
        }
    }
    let goes_on = |seen: &Vec<&Step>| {
        let longest_gap = seen.windows(2).map(|pair| pair[1].row.at - pair[0].row.at).max();
        seen.len() >= 4 && Some(violation.at - seen[seen.len() - 1].row.at) <= longest_gap
    };
    let (going, ceased): (Vec<_>, Vec<_>) = sorts.into_values().partition(goes_on);
    // Whatever else comes of the timers that keep those going is upkeep too.
    let origin = |step: &Step| steps.origin(step, HOPS).map(|it| (it.row.peer, it.prompt()));
    let upkeep = BTreeSet::from_iter(
        going.iter().flat_map(|seen| &seen[seen.len() - 3..]).filter_map(|it| origin(it)),
    );
    let progress =
        ceased.into_iter().flatten().filter(|it| origin(it).is_none_or(|it| !upkeep.contains(&it)));
    let last = progress.map(|step| (Some(step.row.peer) == violation.peer, step.row.serial)).max();
    let mut seen = BTreeSet::new();
    let new = (0..steps.all.len())
        .filter(|&it| seen.insert((steps.all[it].row.peer, steps.all[it].shape)));
    last.and_then(|(_, serial)| steps.place_of(serial)).or(new.last())
}

/// What a message came to.
#[derive(Clone, PartialEq)]
enum Fate {
    Dropped(String),
    Ignored,
    Taken,
    Answered(String),
}

/// Something that peers do over and over.
struct Habit<'a> {
    step: &'a Step<'a>,
    send: &'a Row,
    fate: Fate,
    times: BTreeMap<PeerId, u64>,
}

pub(super) fn since(teller: &Teller, progress: usize, violation: &Violation) -> Chapter {
    let steps = teller.steps;
    let (then, later) = (steps.all[progress].row.at, &steps.all[progress + 1..]);
    let routine = BTreeSet::from_iter(steps.all[..progress].iter().map(|step| step.shape));
    let mut habits = BTreeMap::new();
    // An answer is told with its question.
    let is_answer =
        |step: &Step| step.row.kind == Kind::Deliver && steps.origin(step, HOPS).is_some();
    for step in later.iter().filter(|step| !is_answer(step)) {
        let mut sent = BTreeSet::new();
        for send in step.effects_of(Kind::Send) {
            let Some(fate) = fate_of(steps, send) else { continue };
            let kind = (step.prompt(), type_of(send), matches!(fate, Fate::Dropped(_)));
            let is_first = sent.insert(kind.clone());
            let new = || Habit { step, send, fate: fate.clone(), times: BTreeMap::new() };
            let habit = habits.entry(kind).or_insert_with(new);
            *habit.times.entry(step.row.peer).or_default() += u64::from(is_first);
            // It is told only if it is always the same.
            if habit.fate != fate && !matches!(fate, Fate::Dropped(_)) {
                habit.fate = Fate::Taken;
            }
            let rank = |step: &Step, send: &Row| {
                (teller.topics.bearing(&send.text).to_bits(), Some(step.row.peer) == violation.peer)
            };
            if rank(step, send) >= rank(habit.step, habit.send) {
                (habit.step, habit.send) = (step, send);
            }
        }
    }
    let mut habits = Vec::from_iter(habits.into_values());
    habits.retain(|habit| habit.times[&habit.step.row.peer] > 2);
    habits.sort_by_key(|Habit { step, send, fate, times }| {
        let is_stranger = Some(step.row.peer) != violation.peer;
        let (bearing, count) = (teller.topics.bearing(&send.text).to_bits(), times[&step.row.peer]);
        (
            Reverse(bearing),
            routine.contains(&step.shape),
            is_stranger,
            matches!(fate, Fate::Answered(_)),
            Reverse(count),
        )
    });
    let is_whole = steps.is_whole(then, violation.at);
    let tell = |Habit { step, send, fate, times }: &Habit| {
        let (prompt, message) = (teller.prompt(step.row), teller.gist(send, 70, None));
        let fate = match fate {
            Fate::Dropped(cause) => format!(", which never gets it ({})", cause_words(cause)),
            Fate::Ignored => ", which does nothing".to_owned(),
            Fate::Taken => String::new(),
            Fate::Answered(answer) => format!(", which answers {answer}"),
        };
        let others = match times.len() - 1 {
            0 => String::new(),
            1 => "; so does 1 other peer".to_owned(),
            count => format!("; so do {count} other peers"),
        };
        let text = format!("{prompt}; sends {message} to {}{fate}{others}", name(send.other));
        let count = grouped(times[&step.row.peer]);
        let margin = if is_whole { format!("{count} times") } else { "often".to_owned() };
        Line { margin, ..Line::of_row(step.row, text) }
    };
    let mut lines = Vec::from_iter(habits.iter().take(MOST_HABITS).map(tell));
    lines.extend(silence(steps, violation, lines.is_empty()).map(Line::plain));
    Chapter { heading: format!("What has repeated since {}", seconds(then)), lines }
}

/// `None` if it was still on its way.
fn fate_of(steps: &Steps, send: &Row) -> Option<Fate> {
    let landing = steps.landings_of(send).first()?;
    let Some(step) = steps.place_of(landing.serial).map(|place| &steps.all[place]) else {
        return Some(Fate::Dropped(landing.text.clone()));
    };
    Some(match step.effects_of(Kind::Send).find(|answer| answer.other == send.peer) {
        Some(answer) => Fate::Answered(type_of(answer)),
        None if step.is_idle() && step.effects_of(Kind::Send).next().is_none() => Fate::Ignored,
        None => Fate::Taken,
    })
}

/// Says so if the peer that is blamed, or else the whole run, has long sent nothing.
fn silence(steps: &Steps, violation: &Violation, has_no_habit: bool) -> Option<String> {
    let peer = violation.peer.filter(|_| !has_no_habit);
    let is_its = |step: &&Step| peer.is_none_or(|peer| step.row.peer == peer);
    let sends = |step: &&Step| step.effects_of(Kind::Send).next().is_some();
    let last = steps.all.iter().filter(is_its).rfind(sends).map(|step| step.row.at);
    let is_long = last.is_none_or(|last| 4 * nanos(violation.at - last) > violation.at.0);
    let after = last.map(|last| format!(" after {}", seconds(last))).unwrap_or_default();
    match peer {
        Some(peer) => is_long.then(|| format!("{peer} sends nothing{after}")),
        None if has_no_habit && is_long => Some(format!("nothing: no peer sends anything{after}")),
        None => None,
    }
}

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

/// What the checker cites. Or else the last observation of a sort that has ceased, by the peer that
/// is blamed if it has made one. Or else the last time that a peer did something new.
pub(super) fn last_progress(steps: &Steps, violation: &Violation) -> Option<usize> {
    if let Some(step) = violation.evidence.last().and_then(|it| steps.observing(*it)) {
        return Some(step);
    }
    let mut sorts = BTreeMap::<(PeerId, &str), Vec<usize>>::new();
    for (place, step) in steps.all.iter().enumerate() {
        for row in step.effects_of(Kind::Observe) {
            sorts.entry((row.peer, &row.label)).or_default().push(place);
        }
    }
    let has_ceased = |places: &Vec<usize>| {
        let at = |&place: &usize| steps.all[place].row.at;
        let longest_gap = places.windows(2).map(|pair| at(&pair[1]) - at(&pair[0])).max();
        let silence = violation.at - at(&places[places.len() - 1]);
        places.len() < 4 || longest_gap.is_none_or(|gap| silence > gap)
    };
    let ceased = sorts.iter().filter(|(_, places)| has_ceased(places));
    let last =
        ceased.map(|((peer, _), places)| (Some(*peer) == violation.peer, places.last())).max();
    let mut seen = BTreeSet::new();
    let new = (0..steps.all.len())
        .filter(|&it| seen.insert((steps.all[it].row.peer, steps.all[it].shape)));
    last.and_then(|(_, place)| place.copied()).or(new.last())
}

/// What a message came to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
    times: BTreeMap<PeerId, u64>,
}

pub(super) fn since(teller: &Teller, progress: usize, violation: &Violation) -> Chapter {
    let steps = teller.steps;
    let (then, later) = (steps.all[progress].row.at, &steps.all[progress + 1..]);
    let routine = BTreeSet::from_iter(steps.all[..progress].iter().map(|step| step.shape));
    let mut habits = BTreeMap::new();
    // An answer is told with its question.
    let is_answer = |step: &Step| {
        let causes = std::iter::successors(Some(step), |step| Some(&steps.all[step.cause?]));
        step.row.kind == Kind::Deliver && causes.take(5).any(|it| it.row.kind != Kind::Deliver)
    };
    for step in later.iter().filter(|step| !is_answer(step)) {
        let mut sent = BTreeSet::new();
        for send in step.effects_of(Kind::Send) {
            let Some(fate) = fate_of(steps, send) else { continue };
            let is_first = sent.insert((&send.label, fate.clone()));
            let new = || Habit { step, send, times: BTreeMap::new() };
            let habit = habits.entry((step.prompt(), type_of(send), fate)).or_insert_with(new);
            *habit.times.entry(step.row.peer).or_default() += u64::from(is_first);
            let rank = |step: &Step, send: &Row| {
                (teller.topics.bearing(&send.text).to_bits(), Some(step.row.peer) == violation.peer)
            };
            if rank(step, send) >= rank(habit.step, habit.send) {
                (habit.step, habit.send) = (step, send);
            }
        }
    }
    let mut habits = Vec::from_iter(habits.into_iter().map(|((.., fate), habit)| (fate, habit)));
    habits.retain(|(_, habit)| habit.times[&habit.step.row.peer] > 2);
    habits.sort_by_key(|(fate, Habit { step, send, times })| {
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
    let tell = |(fate, habit): &(Fate, Habit)| {
        let Habit { step, send, times } = habit;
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

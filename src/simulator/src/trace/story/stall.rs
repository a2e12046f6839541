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
use crate::trace::value::Value;
use crate::trace::words::names;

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

/// Something that one peer does over and over.
struct Habit<'a> {
    /// The occasion that is quoted.
    step: &'a Step<'a>,
    send: &'a Row,
    /// What is sent, if that is always the same.
    content: Option<String>,
    receivers: BTreeSet<PeerId>,
    fate: Fate,
    times: u64,
    last: &'a Row,
}

fn content_of(send: &Row) -> String {
    String::from_iter(Value::of(&send.text).cores(&send.label).iter().map(|core| core.text()))
}

/// Of the steps after the last progress.
fn habits<'a>(teller: &Teller<'a>, later: &'a [Step<'a>]) -> Vec<Habit<'a>> {
    let (steps, mut habits) = (teller.steps, BTreeMap::new());
    // An answer is told with its question.
    let is_answer = |it: &Step| it.row.kind == Kind::Deliver && steps.origin(it, HOPS).is_some();
    for step in later.iter().filter(|step| !is_answer(step)) {
        for send in step.effects_of(Kind::Send) {
            let Some(fate) = fate_of(steps, send) else { continue };
            let (content, is_dropped) = (Some(content_of(send)), matches!(fate, Fate::Dropped(_)));
            let (receivers, last) = (BTreeSet::new(), step.row);
            let new = Habit {
                step,
                send,
                content: content.clone(),
                receivers,
                fate: fate.clone(),
                times: 1,
                last,
            };
            let key = (step.row.peer, step.prompt(), type_of(send), is_dropped);
            let habit = habits.entry(key).or_insert(new);
            habit.times +=
                u64::from(std::mem::replace(&mut habit.last, last).serial != last.serial);
            habit.receivers.insert(send.other);
            habit.content.take_if(|it| Some(&*it) != content.as_ref());
            // It is told only if it is always the same.
            if habit.fate != fate && !is_dropped {
                habit.fate = Fate::Taken;
            }
            if teller.topics.bearing(&send.text) >= teller.topics.bearing(&habit.send.text) {
                (habit.step, habit.send) = (step, send);
            }
        }
    }
    habits.into_values().collect()
}

pub(super) fn since(teller: &Teller, progress: usize, violation: &Violation) -> Chapter {
    let steps = teller.steps;
    let then = steps.all[progress].row.at;
    let routine = BTreeSet::from_iter(steps.all[..progress].iter().map(|step| step.shape));
    let mut habits = habits(teller, &steps.all[progress + 1..]);
    habits.retain(|it| it.times > 2 && it.last.at - then >= violation.at - it.last.at);
    habits.sort_by_cached_key(|Habit { step, send, fate, content, times, .. }| {
        let bearing = Reverse(teller.topics.bearing(&send.text).to_bits());
        let is_stranger = Some(step.row.peer) != violation.peer;
        let is_answered = matches!(fate, Fate::Answered(_));
        (
            bearing,
            is_answered,
            is_stranger,
            routine.contains(&step.shape),
            content.is_none(),
            Reverse(*times),
        )
    });
    // Peers that send the same share a line.
    let mut sorts = Vec::<Vec<&Habit>>::new();
    let sort_of = |it: &Habit| {
        (
            it.step.prompt(),
            type_of(it.send),
            it.content.clone(),
            matches!(it.fate, Fate::Dropped(_)),
        )
    };
    for habit in &habits {
        match sorts.iter().position(|sort| sort_of(sort[0]) == sort_of(habit)) {
            Some(place) => sorts[place].push(habit),
            None if sorts.len() < MOST_HABITS => sorts.push(vec![habit]),
            None => {}
        }
    }
    let is_whole = steps.is_whole(then, violation.at);
    let tell = |sort: &Vec<&Habit>| {
        let margin =
            if is_whole { format!("{} times", grouped(sort[0].times)) } else { "often".into() };
        Line { margin, ..Line::of_row(sort[0].step.row, words(teller, sort[0], &sort[1..])) }
    };
    let mut lines = Vec::from_iter(sorts.iter().map(tell));
    lines.extend(silence(steps, violation, lines.is_empty()).map(Line::plain));
    Chapter { heading: format!("What has repeated since {}", seconds(then)), lines }
}

fn words(teller: &Teller, habit: &Habit, others: &[&Habit]) -> String {
    let (prompt, message) = (teller.prompt(habit.step.row), teller.gist(habit.send, 70, None));
    let likes = if habit.content.is_some() { "" } else { "the likes of " };
    let fate = match &habit.fate {
        Fate::Dropped(cause) => format!(" (lost: {})", cause_words(cause)),
        Fate::Ignored => ", to no effect".to_owned(),
        Fate::Taken => String::new(),
        Fate::Answered(answer) => format!(", and is answered with {answer}"),
    };
    let others = match others {
        [] => String::new(),
        [other] => format!("; {} sends that too", other.step.row.peer),
        _ => format!("; {} send that too", names(others.iter().map(|it| it.step.row.peer))),
    };
    let to = names(habit.receivers.iter().copied());
    format!("{prompt}; sends {likes}{message} to {to}{fate}{others}")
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

//! Compares a failed run with its twins, each of which lacks one of its faults.

use std::collections::{BTreeMap, BTreeSet};

use super::steps::{Step, Steps};
use super::wording::{Teller, is_same};
use super::{Chapter, Line, Twin, seconds};
use crate::actor::{Instant, PeerId};
use crate::trace::log::{Kind, Row};

/// The nearest twin, which keeps to the run for longest, comes first. In a stall, `waiting` is the
/// peer that is blamed.
pub(super) fn contrast(
    teller: &Teller,
    twins: &[Twin],
    invariant: &str,
    waiting: Option<PeerId>,
) -> Option<Chapter> {
    let mut contrasts =
        Vec::from_iter(twins.iter().map(|Twin { change, has_other_seed, outcome }| {
            let verdict = |words: &str| (None, vec![Line::plain(format!("{change}, it {words}."))]);
            let theirs = &match outcome {
                Ok(log) => Steps::of(log),
                Err(failed) if failed == invariant => return verdict("fails too"),
                Err(other) => return verdict(&format!("fails `{other}` instead")),
            };
            if *has_other_seed {
                let verdict = Line::plain(format!("{change}, it passes."));
                return (None, [vec![verdict], difference(teller, theirs, None, waiting)].concat());
            }
            let Some((place, at)) = parting(teller.steps, theirs) else {
                return verdict("passes");
            };
            let verdict = format!("{change}, it passes. The runs part at {}.", seconds(at));
            let difference = difference(teller, theirs, Some(place), waiting);
            (Some(at), [Line::plain(verdict)].into_iter().chain(difference).collect())
        }));
    contrasts.sort_by_key(|&(at, _)| std::cmp::Reverse(at));
    let lines = contrasts.into_iter().flat_map(|(_, lines)| lines).collect();
    Some(Chapter { heading: "What made the difference".to_owned(), lines })
}

fn input<'a>(step: &Step<'a>) -> (PeerId, Kind, PeerId, &'a str) {
    (step.row.peer, step.row.kind, step.row.other, &step.row.content().text)
}

fn does_the_same(one: &Step, other: &Step) -> bool {
    let is_output = |row: &&&Row| matches!(row.kind, Kind::Send | Kind::Observe | Kind::Write);
    let [ones, others] = [one, other].map(|it| Vec::from_iter(it.effects.iter().filter(is_output)));
    ones.len() == others.len() && ones.iter().zip(others).all(|(one, other)| is_same(one, other))
}

/// The first step at which they differ, and its time. Two samples cannot be compared.
fn parting(ours: &Steps, theirs: &Steps) -> Option<(usize, Instant)> {
    let is_alike = |(one, other): &(&Step, &Step)| {
        (one.row.at, input(one)) == (other.row.at, input(other)) && does_the_same(one, other)
    };
    let place = ours.all.iter().zip(&theirs.all).take_while(is_alike).count();
    let at = [ours, theirs].iter().filter_map(|run| Some(run.all.get(place)?.row.at)).min()?;
    [ours, theirs].iter().all(|run| run.is_whole(Instant::ZERO, at)).then_some((place, at))
}

/// Where they part, and then the most telling of what follows: a message that a stalled peer lacks,
/// or a step of the story that gets the same in both runs and does otherwise.
fn difference(
    teller: &Teller,
    theirs: &Steps,
    parting: Option<usize>,
    waiting: Option<PeerId>,
) -> Vec<Line> {
    let from = parting.unwrap_or(0);
    let (here, there) = (teller.steps, theirs);
    let (ours, theirs) = (&teller.steps.all[from..], &theirs.all[from..]);
    let mut unmatched = BTreeMap::<_, Vec<_>>::new();
    for (place, step) in theirs.iter().enumerate().rev() {
        unmatched.entry(input(step)).or_default().push(place);
    }
    // A timer's name says too little of its occasion, unless it fires at the same time.
    let twins = Vec::from_iter(ours.iter().map(|step| {
        let places = unmatched.get_mut(&input(step))?;
        if step.row.kind == Kind::Deliver {
            return places.pop();
        }
        places.iter().copied().find(|&place| theirs[place].row.at == step.row.at)
    }));
    let dated = |step: &Step| format!("at {}, {}", seconds(step.row.at), teller.prompt(step.row));
    let only_here = |step: &Step| {
        let text = format!("{}; there {}", dated(step), when(step, there, from));
        vec![Line { margin: "here".to_owned(), ..Line::of_row(step.row, text) }]
    };
    let only_there = |step: &Step| {
        vec![Line {
            margin: "there".to_owned(),
            ..Line::plain(format!("{}; here {}", dated(step), when(step, here, from)))
        }]
    };
    let fork = |place: usize| {
        let (step, twin) = (&ours[place], &theirs[twins[place]?]);
        let side = |margin: &str, step, foil| {
            let deeds = teller.effects(step, Some(foil)).join("; ");
            let text = if deeds.is_empty() {
                "it does none of that".to_owned()
            } else {
                format!("it {deeds}")
            };
            (deeds.is_empty(), Line { margin: margin.to_owned(), ..Line::plain(text) })
        };
        let mut sides = (!does_the_same(step, twin))
            .then(|| [side("here", step, twin), side("there", twin, step)])?;
        sides.sort_by_key(|(is_empty, _)| *is_empty);
        let both = Line {
            margin: "in both".to_owned(),
            ..Line::of_row(step.row, teller.prompt(step.row))
        };
        Some(Vec::from_iter([both].into_iter().chain(sides.map(|(_, line)| line))))
    };

    let is_forked = twins.first() == Some(&Some(0)) && ours[0].row.at == theirs[0].row.at;
    let mut lines = match (ours.first(), theirs.first()) {
        _ if parting.is_none() => Vec::new(),
        _ if is_forked => return fork(0).unwrap_or_default(),
        (Some(step), twin)
            if twin.is_none_or(|twin| (step.row.at, twins[0].is_some()) < (twin.row.at, true)) =>
        {
            only_here(step)
        }
        (_, Some(twin)) => only_there(twin),
        (_, None) => Vec::new(),
    };
    let sort = |step: &Step| (step.row.peer, step.row.other, step.prompt());
    let heard = BTreeSet::from_iter(ours.iter().map(sort));
    let is_awaited = |step: &Step| {
        (step.row.kind, Some(step.row.peer)) == (Kind::Deliver, waiting)
            && !heard.contains(&sort(step))
    };
    match theirs.iter().position(is_awaited) {
        Some(0) if parting.is_some() => {}
        Some(place) => lines.extend(only_there(&theirs[place])),
        None => {
            let told = teller.told.range(from..).filter(|&&it| !teller.topics.strays(it));
            let mut told =
                told.map(|step| step - from).filter(|&it| ours[it].row.kind == Kind::Deliver);
            // Far apart in time, the two have little but their text in common.
            let is_near = |place: usize| {
                let (at, since) = (ours[place].row.at.0, ours[0].row.at.0);
                twins[place]
                    .is_some_and(|twin| theirs[twin].row.at.0.abs_diff(at) <= (at - since) / 4)
            };
            lines.extend(
                told.find_map(|place| fork(place).filter(|_| is_near(place))).unwrap_or_default(),
            );
        }
    }
    lines
}

/// When another run first has the like of a step, from one of its own steps on.
fn when(step: &Step, other: &Steps, from: usize) -> String {
    let like = other.all[from..].iter().find(|it| input(it) == input(step));
    match like.map(|it| it.row.at) {
        at if !other.is_whole(Instant::ZERO, at.unwrap_or(Instant::NEVER)) => {
            "it does not, just then".to_owned()
        }
        Some(at) => format!("that is at {}", seconds(at)),
        None => "that never happens".to_owned(),
    }
}

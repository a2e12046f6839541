//! Runs a failing case without each of its faults in turn.

use super::{Experiments, log_of};
use crate::actor::{Instant, PeerId};
use crate::check::shrink::{Losses, other_seed};
use crate::sim::{Case, Disturbance, FaultReport, Steered};
use crate::trace::{Twin, names};

/// A case with more has not been shrunk, and would mostly fail without any one of them.
const MOST_FAULTS: usize = 12;
/// Where there is no fault to take away, the order of events may be to blame.
const OTHER_SEEDS: u64 = 8;

type Change = (String, Box<dyn Fn(&mut Case)>);

pub(super) fn run(experiments: &Experiments) -> Vec<Twin> {
    let twin = |(change, apply): Change| {
        let mut case = experiments.case(apply)?;
        let report = &experiments.trial.report;
        // A run that passes may go on for far longer than this one did.
        case.probe.most_events = Some(super::MOST_EVENTS.max(2 * report.events));
        let trial = experiments.subject.run(&case, Vec::new()).ok()?;
        if trial.report.events >= case.probe.most_events? {
            return None;
        }
        // A log is dear, and only that of a run that passes is read.
        let outcome = match trial.invariant() {
            "" => Ok(experiments.subject.run_tapped(&case, log_of(report)).ok()?.1),
            invariant => Err(invariant.to_owned()),
        };
        let has_other_seed = case.seed != report.seed;
        Some(Twin { change, has_other_seed, outcome })
    };
    let mut changes = without_faults(experiments);
    if let Some(steered) = &experiments.trial.report.steered {
        changes.extend(without_departures(experiments, steered));
        return changes.into_iter().take(MOST_FAULTS).filter_map(twin).collect();
    }
    if changes.len() > MOST_FAULTS {
        return Vec::new();
    }
    changes.extend(without_chance(experiments, MOST_FAULTS - changes.len()));
    if !changes.is_empty() {
        return changes.into_iter().filter_map(twin).collect();
    }
    // Some troubles cannot be taken away, such as a fault that a script adds.
    let (report, invariant) = (&experiments.trial.report, experiments.trial.invariant());
    if report.events == 0 || report.network.dropped > 0 || report.faults.iter().any(|it| it.hit) {
        return Vec::new();
    }
    let mut failed = 0;
    for seed in (1..=OTHER_SEEDS).map(|attempt| other_seed(report.seed, attempt)) {
        let change = format!("There is no fault. With the timing of seed {seed}");
        match twin((change, Box::new(move |case| case.seed = seed))) {
            Some(Twin { outcome: Err(other), .. }) => failed += u64::from(other == invariant),
            Some(passing) => return vec![passing],
            None => return Vec::new(),
        }
    }
    let change =
        format!("There is no fault. With the timing of {failed} of {OTHER_SEEDS} other seeds");
    let outcome = Err(invariant.to_owned());
    Vec::from_iter((failed > 1).then_some(Twin { change, has_other_seed: true, outcome }))
}

fn without_faults(experiments: &Experiments) -> Vec<Change> {
    let trial = experiments.trial;
    let planned = Vec::from_iter((0..trial.planned).filter(|it| !trial.case.skipped.contains(it)));
    let faults =
        trial.report.faults.iter().enumerate().take(planned.len() + trial.case.strikes().len());
    let change = |(place, fault): (usize, &FaultReport)| -> Change {
        let (index, count) = (planned.get(place).copied(), planned.len());
        let apply = move |case: &mut Case| match index {
            Some(index) => _ = case.skipped.insert(index),
            None => case.chaos.iter_mut().for_each(|storm| _ = storm.faults.remove(place - count)),
        };
        let at = fault.at.unwrap_or_default().as_secs_f64();
        (
            format!(
                "Without the {} of {} at {at:.6}s",
                fault.verb,
                names(fault.peers.iter().copied())
            ),
            Box::new(apply),
        )
    };
    faults.filter(|(_, fault)| fault.hit && !fault.has_cured()).map(change).collect()
}

/// Losses one by one, if there is room for so many, and the rest by their kinds.
fn without_chance(experiments: &Experiments, room: usize) -> Vec<Change> {
    let report = &experiments.trial.report;
    let count = |verb| report.faults.iter().filter(|it| it.hit && it.verb == verb).count() as u64;
    let mut changes = Vec::<Change>::new();
    // What a fault loses would be lost all the same.
    let case =
        experiments.case(|_| {}).filter(|_| report.network.dropped > 0 && count("loss") == 0);
    let losses =
        case.and_then(|case| experiments.subject.run_tapped(&case, Losses::default()).ok());
    let drops = losses.map(|(_, losses)| losses.drops).unwrap_or_default();
    if drops.len() > room {
        changes.push(("Without loss".into(), Box::new(|case| case.drops = Some(Vec::new()))));
    }
    for (place, &[from, to, nth]) in drops.iter().enumerate().filter(|_| drops.len() <= room) {
        let fewer = [&drops[..place], &drops[place + 1..]].concat();
        let words =
            format!("Without the loss of message {nth} from {} to {}", PeerId(from), PeerId(to));
        changes.push((words, Box::new(move |case| case.drops = Some(fewer.clone()))));
    }
    let has_churn = report.peers.departures > 0 && count("crash") + count("leave") == 0;
    for (is_on, disturbance, words) in [
        (
            report.network.duplicated > count("repeat"),
            Disturbance::Duplicates,
            "Without duplicates",
        ),
        (has_churn, Disturbance::Churn, "Without churn"),
    ] {
        let apply = move |case: &mut Case| _ = case.without.insert(disturbance);
        changes.extend(is_on.then(|| -> Change { (words.into(), Box::new(apply)) }));
    }
    changes
}

fn without_departures(experiments: &Experiments, steered: &Steered) -> Vec<Change> {
    // Otherwise the protocol has changed since the case was saved, and the words fit no place.
    let were_all_made = steered.departures.len() == experiments.trial.case.departures() as usize;
    let change = |(place, (at, _)): (usize, &(Instant, String))| -> Change {
        let apply = move |case: &mut Case| {
            case.order.iter_mut().for_each(|order| _ = order.departures.remove(place));
        };
        let (number, at) = (place + 1, at.as_secs_f64());
        (format!("Without departure {number}, at {at:.6}s"), Box::new(apply))
    };
    steered.departures.iter().enumerate().filter(|_| were_all_made).map(change).collect()
}

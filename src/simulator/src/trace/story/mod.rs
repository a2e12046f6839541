//! A failed run in a few lines, the same for the terminal and the page.
//!
//! It is told from the log and the violation alone. That a safeguard is off is stated, but where it
//! would have made a difference is never asked.

mod disk;
mod incidents;
mod relevance;
mod stall;
mod steps;
mod terms;
mod twin;
mod wording;

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use steps::Steps;
use terms::Topics;
use wording::Teller;

use super::grouped;
use super::log::Log;
use crate::actor::Instant;
use crate::sim::{Outcome, Report, Violation};

/// With the safeguards that are off.
const MOST_LINES: usize = 25;
/// The relevance of a step whose time a checker names.
const NAMED: f32 = 0.9;
/// What repeats has a chapter of its own.
const MOST_BEFORE_A_STALL: usize = 12;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Story {
    chapters: Vec<Chapter>,
    /// For each violation, the row at which it shows, unless it shows only in the state at its time.
    climaxes: Vec<Option<u64>>,
}

#[derive(Clone, Debug, Serialize)]
struct Chapter {
    heading: String,
    lines: Vec<Line>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    at: Option<Instant>,
    /// What stands in the margin: mostly the time.
    margin: String,
    text: String,
    /// The serial of the row that it tells of.
    row: Option<u64>,
    #[serde(skip)]
    send: Option<u64>,
    is_evidence: bool,
}

impl Line {
    fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    fn of_row(row: &super::log::Row, text: String) -> Self {
        let (at, margin) = (Some(row.at), seconds(row.at));
        Self {
            at,
            margin,
            text,
            row: Some(row.serial),
            send: row.send.as_ref().map(|it| it.serial),
            is_evidence: false,
        }
    }
}

fn seconds(at: Instant) -> String {
    format!("{:.6}s", at.as_secs_f64())
}

/// The same case with one thing changed, and what became of it.
pub(crate) struct Twin {
    /// Such as "Without the crash of peer 1 at 2s".
    pub change: String,
    /// With another seed, nothing keeps its time.
    pub has_other_seed: bool,
    /// Its log if it passes, or else the invariant that it fails.
    pub outcome: Result<Log, String>,
}

impl Story {
    /// Empty if the run passed.
    pub fn tell(log: &Log, report: &Report, twins: &[Twin]) -> Self {
        let Some(violation) = report.violations.first() else { return Self::default() };
        let steps = &Steps::of(log);
        let is_stall = report.outcome == Outcome::Stalled || violation.is_overdue;
        let progress = is_stall.then(|| stall::last_progress(steps, violation)).flatten();
        let culprit = culprit(steps, report);
        let anchors =
            progress.map_or_else(|| anchors(steps, violation, culprit), |step| vec![step]);
        let is_sudden = anchors.last().is_some_and(|&last| {
            last + 1 == steps.all.len() && steps.all[last].row.at == violation.at
        });
        let is_broken = culprit.is_some();
        let is_settled = !is_stall && (is_sudden || is_broken || violation.is_cited);
        let end = anchors.last().filter(|_| is_settled).map(|&last| steps.all[last].row.serial);

        let incidents = incidents::gather(steps, report, end);
        let mut lines = Vec::from_iter(log.disabled.iter().map(|it| {
            Line::plain(format!("the safeguard `{}` is off; its job: {}", it.name(), it.purpose()))
        }));
        let room =
            MOST_LINES.saturating_sub(lines.len() + incidents.groups.len()).max(anchors.len());
        let room = if is_stall { room.min(MOST_BEFORE_A_STALL) } else { room };
        let topics = &Topics::of(steps, &violation.message);
        let plot = relevance::Plot { violation, topics, anchors: &anchors, end, is_stall };
        let named = report.violations.iter().flat_map(|it| mentioned(steps, it));
        let seeds =
            Vec::from_iter(incidents.seeds.iter().copied().chain(named.map(|step| (step, NAMED))));
        let told = relevance::choose(steps, &plot, &seeds, room);

        let teller = &mut Teller::new(steps, topics, &told, violation);
        teller.drops_told.extend(incidents.groups.iter().map(|rows| rows[0].serial));
        let incident = |rows: &Vec<_>| Line::of_row(rows[0], incidents::words(teller, rows));
        let mut events = Vec::from_iter(incidents.groups.iter().map(incident));
        events.extend(told.iter().map(|&step| Line {
            is_evidence: anchors.contains(&step),
            ..Line::of_row(steps.all[step].row, teller.step(&steps.all[step]))
        }));
        events.sort_by_key(|line| line.row);
        lines.extend(events);
        let mark = match anchors.len() {
            _ if progress.is_some() => "; > marks the last progress",
            0 => "",
            1 if is_broken => "; > marks the event that broke it",
            _ if is_broken => "; > marks the blamed peer's last event, and the one that broke it",
            1 if is_sudden => "; > marks where it shows",
            1 if violation.evidence.is_empty() => "; > marks the blamed peer's last event",
            _ => "; > marks the evidence",
        };
        let (count, all) = (told.len(), grouped(report.events));
        let heading = format!("The story, in {count} of {all} events{}{mark}", incidents.left_out);

        let mut chapters = vec![Chapter { heading, lines }];
        chapters.extend(progress.map(|step| stall::since(teller, step, violation)));
        chapters.extend(twin::contrast(
            teller,
            twins,
            &violation.invariant,
            violation.peer.filter(|_| is_stall),
        ));
        chapters.retain(|chapter| !chapter.lines.is_empty());
        let first = anchors.last().copied().filter(|_| !is_stall);
        let others = report.violations[1..].iter().map(|it| {
            mentioned(steps, it).last().or_else(|| steps.observing(*it.evidence.last()?))
        });
        let serial = |step: Option<usize>| step.map(|step| steps.all[step].row.serial);
        Self { chapters, climaxes: [first].into_iter().chain(others).map(serial).collect() }
    }

    /// The events of its first chapter, each after its time.
    pub fn events(&self) -> Vec<String> {
        let lines = self.chapters.iter().take(1).flat_map(|chapter| &chapter.lines);
        lines.filter(|line| line.at.is_some()).map(Line::to_string).collect()
    }

    /// The serials of the rows that it tells of, and of their sends.
    pub(super) fn rows(&self) -> BTreeSet<u64> {
        let lines = self.chapters.iter().flat_map(|it| &it.lines);
        lines.flat_map(|line| line.row.into_iter().chain(line.send)).collect()
    }
}

/// The steps at which a violation shows, in order.
fn anchors(steps: &Steps, violation: &Violation, culprit: Option<usize>) -> Vec<usize> {
    const MOST: usize = 8;
    let cited = violation.evidence.iter().rev().take(MOST).filter_map(|it| steps.observing(*it));
    let mut anchors = BTreeSet::from_iter(cited);
    // A panic has no evidence, and neither has a check of whole actors.
    if anchors.is_empty() {
        let before = &steps.all[..culprit.map_or(steps.all.len(), |last| last + 1)];
        anchors.extend(before.iter().rposition(|step| Some(step.row.peer) == violation.peer));
        anchors.extend(culprit);
    }
    anchors.into_iter().collect()
}

/// The step that broke a condition. It is counted from the end, where the log is whole.
fn culprit(steps: &Steps, report: &Report) -> Option<usize> {
    let culprit = report.culprit?;
    let place = steps.all.len().checked_sub(1 + (report.events - culprit.events) as usize)?;
    (steps.all[place].row.at == culprit.at).then_some(place)
}

/// The steps whose exact times a checker names.
fn mentioned(steps: &Steps, violation: &Violation) -> impl Iterator<Item = usize> {
    let words = violation.message.split([' ', ',', ';', ':', '\n']);
    let times = BTreeSet::from_iter(words.filter(|word| word.ends_with('s') && word.contains('.')));
    let steps = steps.all.iter().enumerate().take(if times.is_empty() { 0 } else { usize::MAX });
    steps.filter(move |(_, it)| times.contains(&*it.row.at.to_string())).map(|(place, _)| place)
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_evidence { '>' } else { ' ' };
        match self.margin.as_str() {
            "" => write!(f, "  {}", self.text),
            margin => write!(f, "{mark}{margin:>12}  {}", self.text),
        }
    }
}

/// Each chapter comes after an empty line.
impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Chapter { heading, lines } in &self.chapters {
            write!(f, "\n\n{heading}")?;
            lines.iter().try_for_each(|line| write!(f, "\n{line}"))?;
        }
        Ok(())
    }
}

//! What befell the run from outside: faults, crashes, lost writes and lost messages.

use super::seconds;
use super::steps::Steps;
use super::wording::{Teller, listed};
use crate::actor::Harm;
use crate::sim::Report;
use crate::sim::upgrade::UPGRADE;
use crate::trace::grouped;
use crate::trace::log::{Kind, Row};
use crate::trace::words::names;

const MOST_TOLD: usize = 12;
/// While there are no more than these, each late or repeated message is likely to matter.
const FEW_MISHAPS: usize = 6;

pub(super) struct Incidents<'a> {
    /// Each is a line. Peers that go at the same instant share one.
    pub groups: Vec<Vec<&'a Row>>,
    /// The steps that they touched, each with how relevant that makes it.
    pub seeds: Vec<(usize, f32)>,
    /// A clause for the heading.
    pub left_out: String,
}

/// Those up to the row `end`. Of too many, the last are told, and lost messages go first.
pub(super) fn gather<'a>(steps: &Steps<'a>, report: &Report, end: Option<u64>) -> Incidents<'a> {
    let is_in_time = |row: &Row| end.is_none_or(|end| row.serial <= end);
    let has_hit = |row: &Row| report.faults.get(row.size as usize).is_some_and(|it| it.hit);
    let is_told = |row: &&Row| match row.kind {
        Kind::Life => !matches!(&*row.label, "wiped" | "resumed"),
        Kind::Fault => has_hit(row),
        Kind::Drop => matches!(&*row.text, "loss" | "burst" | "fault"),
        _ => false,
    };
    let rows =
        Vec::from_iter(steps.others.iter().copied().filter(|it| is_in_time(it)).filter(is_told));
    let fate = |row: &Row| {
        let back = restart_after(steps, row).map(|step| steps.all[step].row.at);
        let next = following(steps, row).find(|it| matches!(&*it.label, "wiped" | "resumed"));
        (back, next.map(|it| (it.at, it.label == "wiped")))
    };
    let together = |one: &&Row, next: &&Row| {
        [one.kind, next.kind] == [Kind::Life; 2]
            && (one.at, &one.label) == (next.at, &next.label)
            && fate(one) == fate(next)
    };
    let mut groups = Vec::from_iter(rows.chunk_by(together));
    let all = groups.len();
    groups.sort_by_key(|rows| std::cmp::Reverse((rows[0].kind != Kind::Drop, rows[0].serial)));
    groups.truncate(MOST_TOLD);
    let is_crowded = all > MOST_TOLD;
    if is_crowded {
        let faults = groups.iter().filter(|rows| rows[0].kind != Kind::Drop).count();
        groups.truncate(faults + 3);
    }
    let left_out = match all - groups.len() {
        0 => String::new(),
        count => format!(", without {} earlier faults and losses", grouped(count as u64)),
    };

    let weight = if is_crowded { 0.3 } else { 0.7 };
    let touched = groups.iter().copied().flatten().flat_map(|row| touched_by(steps, row));
    let mut seeds = Vec::from_iter(touched.map(|(step, share)| (step, share * weight)));
    let is_mishap = |&step: &usize| {
        let row = steps.all[step].row;
        (row.is_late || row.is_copy) && is_in_time(row)
    };
    let mishaps = Vec::from_iter((0..steps.all.len()).filter(is_mishap));
    let weight = if mishaps.len() <= FEW_MISHAPS { 1.0 } else { 0.4 };
    seeds.extend(mishaps.into_iter().map(|step| (step, weight)));
    Incidents { groups: groups.into_iter().map(<[_]>::to_vec).collect(), seeds, left_out }
}

fn touched_by(steps: &Steps, row: &Row) -> Vec<(usize, f32)> {
    if row.kind == Kind::Drop {
        return Vec::from_iter(steps.behind(row).map(|sender| (sender, 1.0)));
    }
    let Some(rebirth) = has_departed(row).then(|| restart_after(steps, row)) else {
        return Vec::new();
    };
    let is_before = |step: &usize| {
        steps.all[*step].row.peer == row.peer && steps.all[*step].row.serial < row.serial
    };
    let last = (0..steps.all.len()).rfind(is_before);
    let writers = lost_writes(steps, row).filter_map(|lost| {
        let wrote = |&step: &usize| {
            steps.all[step].effects_of(Kind::Write).any(|it| it.label == lost.label)
        };
        steps.back_from(last).find(wrote)
    });
    // The crash may have cut its last handler short.
    let last = last.map(|step| (step, if steps.all[step].row.at == row.at { 1.2 } else { 0.8 }));
    writers.map(|step| (step, 1.4)).chain(last).chain(rebirth.map(|step| (step, 1.0))).collect()
}

fn has_departed(row: &Row) -> bool {
    row.kind == Kind::Life && matches!(&*row.label, "crashed" | "left")
}

fn restart_after(steps: &Steps, row: &Row) -> Option<usize> {
    steps.all.iter().position(|step| {
        (step.row.kind, step.row.peer) == (Kind::Start, row.peer) && step.row.serial > row.serial
    })
}

/// The other rows of a row's peer that come after it.
fn following<'a>(steps: &'a Steps, row: &'a Row) -> impl Iterator<Item = &'a Row> {
    let start = steps.others.partition_point(|it| it.serial <= row.serial);
    steps.others[start..].iter().copied().filter(|it| it.peer == row.peer)
}

fn lost_writes<'a>(steps: &'a Steps, crash: &'a Row) -> impl Iterator<Item = &'a Row> {
    following(steps, crash).take_while(|it| it.kind == Kind::LostWrite)
}

pub(super) fn words(teller: &Teller, rows: &[&Row]) -> String {
    let (steps, first) = (teller.steps, rows[0]);
    let until = |end: Option<&Row>| end.map(|end| format!(" until {}", seconds(end.at)));
    let later = |is_it: &dyn Fn(&Row) -> bool| following(steps, first).find(|it| is_it(it));
    let (who, is_one) = (names(rows.iter().map(|row| row.peer)), rows.len() == 1);
    let [is, s, es] = if is_one { ["is", "s", "es"] } else { ["are", "", ""] };
    match first.kind {
        Kind::Drop => teller.loss(first),
        Kind::Fault => {
            let end = later(&|it| (it.kind, it.size) == (Kind::Repair, first.size));
            format!("{}{}{}", first.text, until(end).unwrap_or_default(), first.label)
        }
        _ if first.label == "paused" => {
            format!(
                "{who} {is} paused{}",
                until(later(&|it| it.label == "resumed")).unwrap_or_default()
            )
        }
        _ => {
            let back = restart_after(steps, first).map(|step| steps.all[step].row);
            let verb =
                if first.label == "left" { format!("leave{s}") } else { format!("crash{es}") };
            let last =
                steps.all.partition_point(|step| step.row.serial < first.serial).checked_sub(1);
            let last = last.map(|step| steps.all[step].row).filter(|it| it.at == first.at);
            let is_cut_short = first.label == "crashed"
                && last.is_some_and(|it| rows.iter().any(|row| row.peer == it.peer));
            let is_upgrade = back.is_some_and(|it| it.label == UPGRADE) && first.label == "left";
            let verb = if is_upgrade { format!("{verb} for an upgrade") } else { verb };
            let verb = if is_cut_short { format!("{verb} in that instant") } else { verb };
            let mut text = match until(back) {
                Some(until) => format!("{who} {verb}, and {is} down{until}"),
                // The log of a long run may have left the restart out.
                None if steps
                    .all
                    .iter()
                    .any(|it| it.row.peer == first.peer && it.row.at > first.at) =>
                {
                    format!("{who} {verb}, and {is} down for a while")
                }
                None => format!("{who} {verb}, and {is} still down at the end"),
            };
            let is_wipe =
                |it: &Row| it.label == "wiped" && back.is_none_or(|back| it.serial < back.serial);
            if later(&is_wipe).is_some() {
                return text
                    + if is_one { "; its disk is wiped" } else { "; their disks are wiped" };
            }
            for (harm, what, happens) in [
                (
                    Harm::Undone,
                    "the making, renaming or removal",
                    "is undone, as its directory was not synced",
                ),
                (Harm::Torn, "an unsynced write", "is torn"),
                (Harm::Lost, "the unsynced write", "is lost"),
                (Harm::Corrupted, "a bit", "flips"),
            ] {
                let harmed = rows.iter().flat_map(|row| lost_writes(steps, row));
                let keys = listed(
                    harmed.filter(|it| it.size == harm as u64).map(|it| format!("`{}`", it.label)),
                );
                if !keys.is_empty() {
                    text += &format!("; {what} of {keys} {happens}");
                }
            }
            text
        }
    }
}

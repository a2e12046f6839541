//! The search that runs every order from the start. It needs nothing of actors, checks or faults.

use std::cell::Cell;
use std::ops::ControlFlow;

use super::{Halt, Job, Progress};
use crate::check::pool;
use crate::input::InputError;
use crate::sim::order::Departure;
use crate::sim::panics::unseen;
use crate::sim::{Outcome, Report};

type Path = Vec<Departure>;

/// Returns once all is covered that was asked for.
pub(super) fn search(job: &Job, progress: &mut Progress) -> Result<(), Halt> {
    let run = |path: &Path| unseen(|| job.subject.run(&job.case_of(path), Vec::new()));
    // The runs of the last level that others depart from. Running each again to list those takes
    // far less memory than keeping the lists.
    let mut parents = Vec::<Path>::new();
    for level in 0.. {
        let is_last = job.search.departures == Some(level);
        let room = job.bytes_of_states() / 2 / (64 + level as usize * size_of::<Departure>());
        let (lapse, is_stopped) = (Cell::new(None), Cell::new(false));
        let (share, count) = (&Cell::new(0.0), parents.len() as f64);
        let children = parents.iter().flat_map(|parent| {
            let listed = run(parent).map_err(|error| lapse.set(Some(error))).ok();
            let steered = listed.and_then(|trial| trial.report.steered);
            let next = steered.map(|it| it.next).unwrap_or_default();
            let each = 1.0 / count / next.len() as f64;
            let next = next.into_iter().inspect(move |_| share.update(|share| share + each));
            next.map(move |next| [&parent[..], &[next]].concat())
        });
        let paths = (level == 0).then(Vec::new).into_iter().chain(children);
        let paths = paths.take_while(|_| {
            is_stopped.set(job.is_stopped());
            !is_stopped.get()
        });
        let (mut fertile, mut has_more, mut halt) = (Vec::new(), false, None::<(u64, Halt)>);
        let before = progress.found.orders;
        let work = |(number, path): (u64, Path)| (number, run(&path).map(|it| it.report), path);
        pool::for_each(job.search.jobs, (1..).zip(paths), work, |(number, report, path)| {
            progress.found.orders += 1;
            progress.found.share_of_level = share.get();
            match report.map_err(Halt::Error).and_then(|report| judge(job, &path, report)) {
                Ok(report) => {
                    progress.sightings.add_report(&report);
                    let has_next = report.steered.is_some_and(|it| !it.next.is_empty());
                    has_more |= has_next;
                    if has_next && !is_last && fertile.len() <= room {
                        fertile.push((number, path));
                    }
                }
                Err(why) if halt.as_ref().is_none_or(|it| number < it.0) => {
                    halt = Some((number, why))
                }
                Err(_) => {}
            }
            progress.tell();
            if halt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if let Some((number, halt)) = halt {
            progress.found.orders = before + number;
            return Err(halt);
        }
        lapse.take().map_or(Ok(()), Err)?;
        if is_stopped.get() {
            return Err(Halt::Stopped);
        }
        (progress.found.departures, progress.found.is_exhausted) = (Some(level), !has_more);
        if is_last || !has_more {
            break;
        }
        if fertile.len() > room {
            return Err(Halt::OutOfMemory);
        }
        fertile.sort_unstable();
        parents = fertile.into_iter().map(|(_, path)| path).collect();
    }
    Ok(())
}

fn judge(job: &Job, path: &Path, report: Report) -> Result<Report, Halt> {
    if report.outcome != Outcome::Pass {
        return Err(Halt::Failed(job.case_of(path).into()));
    }
    if report.steered.as_ref().is_none_or(|it| it.departures.len() != path.len()) {
        return Err(Halt::Error(InputError::new(
            "two runs in the same order did different things; look for a HashMap's order, a real \
             clock, OS randomness or state that outlives a run",
        )));
    }
    Ok(report)
}

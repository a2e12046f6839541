//! Runs a simulation whose peers are stand-ins for real processes.

use std::cell::RefCell;
use std::rc::Rc;

use super::cluster::{Cluster, MOST_PROCESSES, Trouble, WallClock};
use super::{Live, LiveReport, Refusals, StandIn};
use crate::actor::{Fact, PeerId};
use crate::host::codec::Codec;
use crate::host::frame::Life;
use crate::input::InputError;
use crate::sim::{AnySim, Check, Checked, Monitor, Traffic};

pub(super) fn run(
    live: &Live,
    sim: &mut (dyn AnySim + 'static),
    codec: &Codec,
) -> Result<LiveReport, InputError> {
    let engine = sim.engine();
    if engine.view().peers().len() > MOST_PROCESSES {
        let cause = format!("a live run starts at most {MOST_PROCESSES} processes");
        return Err(InputError::at_key("peers", cause));
    }
    engine.go_live(&Vec::from_iter(codec.facts.keys().copied()))?;
    let no_folder = |error| InputError::new(format!("cannot make a folder for the disks: {error}"));
    let cluster = Rc::new(RefCell::new(Cluster::new(live, codec).map_err(no_folder)?));
    if engine.outside_clock(|| WallClock(Rc::clone(&cluster))).is_none() {
        return Err(InputError::new("ordinary actix actors run for real under actix itself"));
    }
    let for_hosting = Rc::clone(&cluster);
    engine.set_hosting(Some(Box::new(move |birth, _| {
        let life = Life { peer: birth.peer(), incarnation: birth.incarnation() };
        Box::new(StandIn::new(life, &for_hosting))
    })));
    engine.add_monitor(Box::new(Troubles), "Troubles");
    let mut report = sim.run();
    (report.events, report.network) = (0, Traffic::default());
    let mut result = LiveReport { report, refused: Refusals::default() };
    cluster.borrow_mut().shut_down().iter().for_each(|figures| result.add(figures));
    let handlers = Checked::Counted { judged: result.report.events, excused: 0 };
    result.report.checks.insert("no-panic".to_owned(), handlers);
    Ok(result)
}

struct Troubles;

impl Monitor for Troubles {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        match fact.get() {
            Some(Trouble::Interrupted) => check.stalled("interrupted", "the run was stopped"),
            Some(Trouble::Failed(how)) => check.violation("no-panic", format!("{peer} {how}")),
            None => {}
        }
    }
}

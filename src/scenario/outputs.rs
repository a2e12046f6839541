//! What a run writes besides its report.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::actor::{Fact, Instant, Message, PeerId};
use crate::input::{InputError, WholeFile};
use crate::sim::{Check, Monitor, Sim, Status, Tap};
use crate::trace::{JsonLines, Trace};

const RECORDS_FORMAT: u32 = 1;

/// The files to write during a run, and who to tell of its progress. None changes the run.
///
/// A file is written whole or not at all, whatever the outcome.
#[derive(Default)]
#[must_use]
pub struct Outputs {
    trace: Option<PathBuf>,
    records: Option<PathBuf>,
    progress: Option<Box<dyn FnMut(f64)>>,
    taps: Vec<Box<dyn Tap>>,
}

impl Outputs {
    /// Writes every event to this file.
    pub fn trace(self, path: impl Into<PathBuf>) -> Self {
        Self { trace: Some(path.into()), ..self }
    }

    /// Writes what the peers produced to this file.
    pub fn records(self, path: impl Into<PathBuf>) -> Self {
        Self { records: Some(path.into()), ..self }
    }

    /// Calls `tell` now and then with the share of the work that is done, from 0 to 1.
    pub fn progress(self, tell: impl FnMut(f64) + 'static) -> Self {
        Self { progress: Some(Box::new(tell)), ..self }
    }

    pub(super) fn tapping(taps: Vec<Box<dyn Tap>>) -> Self {
        Self { taps, ..Self::default() }
    }

    /// Opens the files, so that a bad path is found before the run.
    pub(super) fn attach<M: Message>(
        &mut self,
        sim: &mut Sim<M>,
        products: Products,
    ) -> Result<(), InputError> {
        let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
        if let Some(path) =
            absolute(&self.trace).filter(|path| Some(path) == absolute(&self.records).as_ref())
        {
            return Err(
                InputError::new("the trace and the records cannot share a file").in_file(path)
            );
        }
        sim.tap_all(std::mem::take(&mut self.taps));
        if let Some(path) = &self.trace {
            sim.tap(Trace::new(WholeFile::create(path)?));
        }
        if let Some(path) = &self.records {
            sim.monitor(Recorder::new(path, &products)?);
        }
        if let Some(tell) = self.progress.take() {
            sim.monitor(Progress {
                tell,
                is_unit: products.is_unit_of_work,
                units: products.units_of_work,
                done: 0,
            });
        }
        Ok(())
    }

    pub(super) fn finish<M: Message>(&self, sim: &mut Sim<M>) -> Result<(), InputError> {
        if let (Some(path), Some(trace)) = (&self.trace, sim.tap_mut::<Trace<WholeFile>>()) {
            put_in_place(path, trace.finish())?;
        }
        if let (Some(path), Some(recorder)) = (&self.records, sim.monitor_mut::<Recorder>()) {
            put_in_place(path, recorder.records.lines.finish())?;
        }
        Ok(())
    }

    /// Writes the records of the observations that `run` passes to its argument.
    #[cfg(feature = "actix")]
    pub(super) fn recording<R>(
        &self,
        products: &Products,
        run: impl FnOnce(Box<dyn FnMut(Instant, PeerId, &Fact)>) -> Result<R, InputError>,
    ) -> Result<R, InputError> {
        let Some(path) = &self.records else { return run(Box::new(|_, _, _| {})) };
        let recorder = std::rc::Rc::new(std::cell::RefCell::new(Recorder::new(path, products)?));
        let lent = recorder.clone();
        let result = run(Box::new(move |now, peer, fact| lent.borrow_mut().take(now, peer, fact)))?;
        let written = recorder.borrow_mut().records.lines.finish();
        put_in_place(path, written).map(|()| result)
    }
}

fn put_in_place(path: &Path, written: io::Result<WholeFile>) -> Result<(), InputError> {
    written.map_err(|error| WholeFile::failure(path, &error))?.finish()
}

/// How a kind's observations become records and progress.
pub(super) struct Products {
    pub record: fn(&mut Records, PeerId, &Fact),
    pub is_unit_of_work: fn(&Fact) -> bool,
    pub units_of_work: u64,
}

/// The file of `--records`.
pub struct Records {
    lines: JsonLines<WholeFile>,
    now: Instant,
}

impl Records {
    /// Writes a line with the time in `t`, and the fields of a struct or a map.
    pub fn write(&mut self, record: impl Serialize) {
        self.lines.write(self.now, record);
    }
}

struct Recorder {
    records: Records,
    record: fn(&mut Records, PeerId, &Fact),
}

impl Recorder {
    fn new(path: &Path, products: &Products) -> Result<Self, InputError> {
        let lines = JsonLines::new(WholeFile::create(path)?, RECORDS_FORMAT);
        Ok(Self { records: Records { lines, now: Instant::ZERO }, record: products.record })
    }

    fn take(&mut self, now: Instant, peer: PeerId, fact: &Fact) {
        self.records.now = now;
        (self.record)(&mut self.records, peer, fact);
    }
}

impl Monitor for Recorder {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.take(check.now(), peer, fact);
    }
}

struct Progress {
    tell: Box<dyn FnMut(f64)>,
    is_unit: fn(&Fact) -> bool,
    units: u64,
    done: u64,
}

impl Monitor for Progress {
    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, fact: &Fact) {
        self.done += u64::from((self.is_unit)(fact));
    }

    fn on_check(&mut self, _check: &mut Check) -> Status {
        (self.tell)((self.done as f64 / self.units.max(1) as f64).min(1.0));
        Status::Watching
    }
}

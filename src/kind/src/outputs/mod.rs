//! What a run writes besides its report.

mod page_file;
mod products;

use std::io;
use std::path::{Path, PathBuf};

use page_file::PageFile;
pub(super) use products::{Products, RECORDS_FORMAT};
use products::{Progress, Recorder};
pub use products::{RecordBook, Records};
use sandtable_sim::actor::Message;
#[cfg(feature = "actix")]
use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Case, Chaos};
use sandtable_sim::input::{InputError, WholeFile, is_same_file};
use sandtable_sim::sim::{Probe, Report, Sim, Tap};
use sandtable_sim::trace::{Page, Perfetto, ShiViz, Trace};

/// The files to write during a run, and who to tell of its progress. None changes the run.
///
/// A file is written whole or not at all, whatever the outcome.
///
/// ```
/// use sandtable::scenario::{Outputs, Scenario};
///
/// let folder = tempfile::tempdir()?;
/// let file = |name| folder.path().join(name);
/// let outputs = Outputs::default()
///     .trace(file("trace.jsonl"))
///     .records(file("records.jsonl"))
///     .html(file("run.html"))
///     .title("Two lookups")
///     .note("Watch peer 0.")
///     .perfetto(file("perfetto.json"))
///     .shiviz(file("shiviz.log"))
///     .progress(|done| assert!(done <= 1.0));
/// let scenario = Scenario::from_toml("kind = 'lookup'\npeers = 3\nlookup.count = 2")?;
/// assert_eq!(scenario.run_with(outputs)?, scenario.run()?);
/// assert_eq!(folder.path().read_dir()?.count(), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Outputs {
    trace: Option<PathBuf>,
    records: Option<PathBuf>,
    html: Option<PathBuf>,
    perfetto: Option<PathBuf>,
    shiviz: Option<PathBuf>,
    shiviz_events: Option<usize>,
    remark: Option<fn(String)>,
    title: Option<String>,
    notes: Vec<String>,
    is_rerun_on_failure: bool,
    progress: Option<Box<dyn FnMut(f64)>>,
    taps: Vec<Box<dyn Tap>>,
    /// Chaos that is yet to watch the run, and the case that it draws from.
    pub(super) chaos: Option<(Chaos, Case)>,
    pub(super) probe: Probe,
    pub(super) book: RecordBook,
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

    /// Writes the run's [`Page`] to this file.
    pub fn html(self, path: impl Into<PathBuf>) -> Self {
        Self { html: Some(path.into()), ..self }
    }

    /// Gives the page a title, in place of the scenario's name.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// The title to have if none was given. With neither, the page takes the kind's name.
    #[doc(hidden)]
    pub fn or_title(self, title: Option<String>) -> Self {
        Self { title: self.title.or(title), ..self }
    }

    /// Adds text to the page, as [`Page::note`] does.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    /// Writes every event to this file, for [`Perfetto`].
    pub fn perfetto(self, path: impl Into<PathBuf>) -> Self {
        Self { perfetto: Some(path.into()), ..self }
    }

    /// Writes the last events to this file, for [`ShiViz`].
    pub fn shiviz(self, path: impl Into<PathBuf>) -> Self {
        Self { shiviz: Some(path.into()), ..self }
    }

    /// How many events that log holds, as [`ShiViz::last`] takes it. `usize::MAX` means all.
    pub fn shiviz_events(self, events: usize) -> Self {
        Self { shiviz_events: Some(events), ..self }
    }

    /// Calls `tell` if a file leaves something out.
    #[doc(hidden)]
    pub fn remarks(self, tell: fn(String)) -> Self {
        Self { remark: Some(tell), ..self }
    }

    /// Calls `tell` now and then with the share of the work that is done, from 0 to 1.
    pub fn progress(self, tell: impl FnMut(f64) + 'static) -> Self {
        Self { progress: Some(Box::new(tell)), ..self }
    }

    #[doc(hidden)]
    pub fn of_trial(taps: Vec<Box<dyn Tap>>, chaos: Option<(Chaos, Case)>, probe: Probe) -> Self {
        Self { taps, chaos, probe, ..Self::default() }
    }

    /// Promises that a failure will be run again for its page, so this one may be made in haste.
    #[doc(hidden)]
    pub fn rerun_on_failure(self) -> Self {
        Self { is_rerun_on_failure: true, ..self }
    }

    /// An empty page, and its file, if one is asked for.
    #[doc(hidden)]
    pub fn page(&self, untitled: &str) -> Option<(Page, PathBuf)> {
        let path = self.html.clone()?;
        let mut page = Page::new(self.title.as_deref().unwrap_or(untitled));
        self.notes.iter().for_each(|note| _ = page.note(note));
        Some((page, path))
    }

    /// Opens the files, so that a bad path is found before the run.
    pub(super) fn attach<M: Message>(
        &mut self,
        sim: &mut Sim<M>,
        products: Products,
        kind: &str,
    ) -> Result<(), InputError> {
        self.check_files_differ()?;
        sim.tap_all(std::mem::take(&mut self.taps));
        if let Some(path) = &self.trace {
            sim.tap(Trace::new(WholeFile::create(path)?));
        }
        if let Some((mut page, path)) = self.page(kind) {
            if self.is_rerun_on_failure {
                page.do_without_end();
            }
            sim.tap(PageFile { page, file: Some(WholeFile::create(path)?) });
        }
        if let Some(path) = &self.perfetto {
            sim.tap(Perfetto::new(WholeFile::create(path)?));
        }
        if let Some(path) = &self.shiviz {
            let log = ShiViz::new(WholeFile::create(path)?);
            sim.tap(match self.shiviz_events {
                None => log,
                Some(usize::MAX) => log.all(),
                Some(events) => log.last(events),
            });
        }
        if let Some(path) = &self.records {
            sim.monitor(Recorder::new(path, &self.book, &products)?);
        }
        if let Some(tell) = self.progress.take() {
            sim.monitor(Progress::new(tell, &products));
        }
        Ok(())
    }

    fn check_files_differ(&self) -> Result<(), InputError> {
        let files = [
            ("the trace", &self.trace),
            ("the records", &self.records),
            ("the page", &self.html),
            ("the Perfetto trace", &self.perfetto),
            ("the ShiViz log", &self.shiviz),
        ];
        let files =
            Vec::from_iter(files.iter().filter_map(|(name, path)| Some((name, path.as_ref()?))));
        for (place, (name, path)) in files.iter().enumerate() {
            if let Some((other, _)) = files[..place].iter().find(|(_, it)| is_same_file(it, path)) {
                let cause = format!("{other} and {name} cannot share a file");
                return Err(InputError::new(cause).in_file(path));
            }
        }
        Ok(())
    }

    pub(super) fn finish<M: Message>(
        &self,
        sim: &mut Sim<M>,
        report: &Report,
    ) -> Result<(), InputError> {
        if let (Some(path), Some(PageFile { page, file })) = (&self.html, sim.tap_mut())
            && let Some(mut file) = file.take()
            && (!self.is_rerun_on_failure || report.outcome == sandtable_sim::Outcome::Pass)
        {
            put_in_place(path, page.write(&mut file, report).map(|()| file))?;
        }
        if let (Some(path), Some(trace)) = (&self.perfetto, sim.tap_mut::<Perfetto<WholeFile>>()) {
            put_in_place(path, trace.finish(report.simulated))?;
        }
        if let (Some(path), Some(log)) = (&self.shiviz, sim.tap_mut::<ShiViz<WholeFile>>()) {
            put_in_place(path, log.finish())?;
            if let (Some(tell), left_out @ 1..) = (self.remark, log.left_out()) {
                tell(format!(
                    "{} leaves out {left_out} events; see --shiviz-events",
                    path.display()
                ));
            }
        }
        if let (Some(path), Some(trace)) = (&self.trace, sim.tap_mut::<Trace<WholeFile>>()) {
            put_in_place(path, trace.finish())?;
        }
        self.finish_records()
    }

    fn finish_records(&self) -> Result<(), InputError> {
        let written = self.records.as_ref().zip(self.book.close());
        written.map_or(Ok(()), |(path, written)| put_in_place(path, written))
    }

    /// Writes the records of the observations that `run` passes to its argument.
    #[cfg(feature = "actix")]
    pub(super) fn recording<R>(
        &self,
        products: &Products,
        run: impl FnOnce(Box<dyn FnMut(Instant, PeerId, &Fact)>) -> Result<R, InputError>,
    ) -> Result<R, InputError> {
        let Some(path) = &self.records else { return run(Box::new(|_, _, _| {})) };
        let recorder = Recorder::new(path, &self.book, products)?;
        let result = run(Box::new(move |now, peer, fact| recorder.take(now, peer, fact)))?;
        self.finish_records().map(|()| result)
    }
}

fn put_in_place(path: &Path, written: io::Result<WholeFile>) -> Result<(), InputError> {
    written.map_err(|error| WholeFile::failure(path, &error))?.finish()
}

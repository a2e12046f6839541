//! Turns a kind's observations into records and progress.

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::rc::Rc;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::input::{InputError, WholeFile};
use sandtable_sim::sim::{Check, Monitor, Status};
use sandtable_sim::trace::JsonLines;
use serde::Serialize;

pub(crate) const RECORDS_FORMAT: u32 = 1;

type Record = Rc<dyn Fn(&mut Records, PeerId, &Fact)>;

/// How a kind's observations become records and progress.
pub(crate) struct Products {
    pub record: Record,
    pub is_unit_of_work: fn(&Fact) -> bool,
    pub units_of_work: u64,
}

/// The file of `--records`, as [`Play::records`](crate::Play::records) lends it.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, Outputs, Play, Records, ScenarioReport, Stage};
/// # use sandtable::{Actor, Address, Ctx, InputError, PeerId, Sim, actor::Fact};
/// fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
///     if let Some(score) = fact.get::<u32>() {
///         records.write(serde_json::json!({"record": "score", "peer": peer, "score": score}));
///     }
/// }
/// # struct Game;
/// # impl Actor for Game {
/// #     type Message = ();
/// #     type Timer = ();
/// #     fn on_start(&mut self, ctx: &mut Ctx<Self>) { ctx.observe(7_u32) }
/// #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: ()) {}
/// # }
/// # impl Kind for Game {
/// #     fn read(_: &Keys) -> Result<Self, InputError> { Ok(Game) }
/// #     fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
/// #         let mut sim = Sim::new(1);
/// #         sim.spawn(|_| Game);
/// #         stage.perform(Play::new(sim).records(record))
/// #     }
/// # }
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("records.jsonl");
/// # let catalogue = Catalogue::default().kind::<Game>("game").scenario("game", "kind = 'game'");
/// # catalogue.load("game", &[])?.run_with(Outputs::default().records(&file))?.report.assert_pass();
///
/// let first_line = r#"{"t":0,"record":"score","peer":0,"score":7,"format":1}"#;
/// assert_eq!(std::fs::read_to_string(file)?.trim(), first_line);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Records {
    lines: JsonLines<WholeFile>,
    now: Instant,
}

impl Records {
    /// Writes a line with the time in `t`, and the fields of a struct or a map. None of them may
    /// be named `t` or `format`.
    pub fn write(&mut self, record: impl Serialize) {
        self.lines.write(self.now, record);
    }
}

/// The records, for a monitor that knows more than one observation tells. It is shut unless they
/// have been asked for.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct RecordBook(Rc<RefCell<Option<Records>>>);

impl RecordBook {
    pub fn write(&self, now: Instant, record: impl Serialize) {
        self.lend(now, |records| records.write(record));
    }

    fn lend(&self, now: Instant, write: impl FnOnce(&mut Records)) {
        if let Some(records) = &mut *self.0.borrow_mut() {
            records.now = now;
            write(records);
        }
    }

    pub(super) fn close(&self) -> Option<io::Result<WholeFile>> {
        self.0.take().map(|mut records| records.lines.finish())
    }
}

pub(super) struct Recorder {
    book: RecordBook,
    record: Record,
}

impl Recorder {
    pub fn new(path: &Path, book: &RecordBook, products: &Products) -> Result<Self, InputError> {
        let lines = JsonLines::new(WholeFile::create(path)?, RECORDS_FORMAT);
        book.0.replace(Some(Records { lines, now: Instant::ZERO }));
        Ok(Self { book: book.clone(), record: Rc::clone(&products.record) })
    }

    pub fn take(&self, now: Instant, peer: PeerId, fact: &Fact) {
        self.book.lend(now, |records| (self.record)(records, peer, fact));
    }
}

impl Monitor for Recorder {
    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.take(check.now(), peer, fact);
    }
}

pub(super) struct Progress {
    tell: Box<dyn FnMut(f64)>,
    is_unit: fn(&Fact) -> bool,
    units: u64,
    done: u64,
}

impl Progress {
    pub fn new(tell: Box<dyn FnMut(f64)>, products: &Products) -> Self {
        Self { tell, is_unit: products.is_unit_of_work, units: products.units_of_work, done: 0 }
    }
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

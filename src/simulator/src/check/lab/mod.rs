//! The lab: a run that is changed by hand, in a browser. `docs/lab.md` describes it.

mod comparison;
mod session;
mod site;

use std::io::{self, Write};
use std::panic::Location;
use std::path::PathBuf;

pub use session::{Keepsake, Request, Session};

use crate::actor::Message;
use crate::check::failed_test::{Test, as_test};
use crate::check::harness::{or_panic, variable};
use crate::check::saved::{Saved, json_text};
use crate::check::subject::{SetUp, Subject};
use crate::input::Document;
use crate::sim::{Case, Report, Sim};

/// Serves a set-up in the lab, and returns once its page says Quit. It prints the address.
///
/// It takes the closure that [`check`](crate::check()) takes. The run is that of `SANDTABLE_SEED`,
/// or of seed 0, or the saved failure that `SANDTABLE_LAB` names.
///
/// ```no_run
#[doc = crate::actor::countdown!()]
/// sandtable::lab(|sim| {
///     sim.spawn_many(3, Countdown::new);
///     sim.inject(0, 9);
/// });
/// ```
///
/// # Panics
/// If the set-up is not valid, or no port can be had.
#[track_caller]
pub fn lab<M: Message>(setup: impl Fn(&mut Sim<M>) + Sync) {
    open_for(&Test::calling(Location::caller()), &SetUp::new(&setup));
}

/// Opens the case that the environment names, unless it is for another of the test's calls.
#[track_caller]
pub(super) fn open_for(test: &Test, subject: &dyn Subject) {
    let file = or_panic(variable("SANDTABLE_LAB", |text| Some(PathBuf::from(text))));
    let saved = file.map(|file| or_panic(Document::load(&file).and_then(|it| Saved::read(&it))));
    if saved.as_ref().and_then(|saved| saved.call).is_some_and(|call| call != test.call) {
        return;
    }
    let seed = or_panic(variable("SANDTABLE_SEED", |text| text.parse().ok()));
    let case = saved.map_or_else(|| Case::of_seed(seed.unwrap_or(0)), |saved| saved.case);
    let keep = |case: &Case, report: &Report| {
        let mut saved = Saved::new(case, Some(report));
        saved.call = Some(test.call);
        Ok(Keepsake {
            path: test.file.with_extension("lab.json"),
            text: json_text(&saved)?,
            command: Box::new(|path| test.rerun("SANDTABLE_REPLAY", path)),
            test: Some(as_test(&format!("{}_by_hand", test.short_name()), case)),
        })
    };
    let session = or_panic(Session::new(test.short_name(), subject, case, None, &keep));
    // `eprintln` would go to the test's captured output, which is shown only when it is over.
    let announce = |address: &str| _ = writeln!(io::stderr(), "The lab is open at {address}");
    or_panic(session.serve(0, &announce, &|| false));
}

//! The lessons of `docs/lessons.md`: their scenarios, their exercises, and grading.
//!
//! [`catalogue`] has their scenarios; the command `lesson` does the rest.
//!
//! ```
//! let lesson = sandtable::lessons::catalogue().load("lesson-1", &[])?;
//! lesson.run()?.report.assert_pass();
//! let broken = lesson.with(&["disable=[apply-in-order]"])?.run()?;
//! assert_eq!(broken.report.violations[0].invariant, "replicas-agree");
//! # Ok::<(), sandtable::InputError>(())
//! ```

mod course;
mod demonstration;
pub(crate) mod grading;
pub(crate) mod handout;
mod kinds;
pub(crate) mod library;

use std::fs;
use std::path::Path;

pub(crate) use course::{LESSONS, Lesson};

use crate::input::InputError;
use crate::input::wording::reason;
use crate::scenario::Catalogue;

/// All that is built in, with the scenarios `lesson-N` and `challenge-N`, and their kinds.
pub fn catalogue() -> Catalogue {
    let catalogue = kinds::add_to(Catalogue::default()).made_by("sandtable::lessons::catalogue()");
    let scenarios = LESSONS.iter().map(|lesson| &lesson.scenario).chain(course::CHALLENGES);
    scenarios.fold(catalogue, |catalogue, it| catalogue.scenario(it.name, it.text))
}

fn entries_in(folder: &Path) -> Result<Vec<fs::DirEntry>, InputError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    entries
        .map_err(|it| InputError::new(format!("cannot read it: {}", reason(&it))).in_file(folder))
}

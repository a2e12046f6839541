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

pub(crate) use course::{LESSONS, Lesson};

use crate::scenario::Catalogue;

/// All that is built in, with the scenarios `lesson-1` and so on, and the kinds that they need.
pub fn catalogue() -> Catalogue {
    let catalogue = kinds::add_to(Catalogue::default());
    LESSONS.iter().fold(catalogue, |catalogue, lesson| {
        catalogue.scenario(lesson.scenario.name, lesson.scenario.text)
    })
}

//! The lessons of `docs/lessons.md`: their scenarios, their exercises, and grading.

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

//! Runs the checkers on a folder of submissions.

mod attempt;
mod marks;
mod process;
mod scratch;
mod submission;
mod workshop;

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use attempt::Attempt;
pub(crate) use marks::Marks;
use marks::{Grade, Mark};
use process::Limit;
use submission::Submission;
pub(crate) use workshop::Checkers;
use workshop::Workshop;

use super::handout::Exercise;
use crate::check::pool;
use crate::input::InputError;

pub(crate) struct Grading<'a> {
    pub exercises: Vec<Exercise>,
    pub checkers: Checkers,
    pub seeds: Range<u64>,
    /// For each build, and for each run of a checker.
    pub timeout: Duration,
    pub jobs: usize,
    /// Once this is set, every process is ended.
    pub stop: &'a AtomicBool,
}

impl Grading<'_> {
    /// Grades each folder in `folder` as one student's work, and tells `say` how far it has come.
    pub fn run(&self, folder: &Path, say: impl Fn(String)) -> Result<Marks, InputError> {
        let submissions = Submission::all_in(folder)?;
        say("building the library and the checkers, once for all submissions".to_owned());
        let workshop = Workshop::build(&self.checkers, self.stop)?;
        self.prove_tools(&workshop)?;

        let students = submissions.iter().map(Submission::student).collect();
        let mut marks = Marks::new(
            students,
            self.exercises.iter().map(|it| it.name.clone()).collect(),
            &self.seeds,
        );
        let tasks = (0..submissions.len())
            .flat_map(|row| (0..self.exercises.len()).map(move |column| (row, column)));
        let grade = |(row, column): (usize, usize)| {
            let name = &self.exercises[column].name;
            let mark = match submissions[row].actor(name) {
                Ok(actor) => self.attempt(&workshop, name, &actor),
                Err(why) => Ok(Mark::new(Grade::Missing, why)),
            };
            mark.map(|mark| (row, column, mark))
        };
        let mut first_error = None;
        pool::for_each(self.jobs, tasks, grade, |graded| match graded {
            Ok((row, column, mark)) => {
                marks.enter(row, column, mark).into_iter().for_each(&say);
                ControlFlow::Continue(())
            }
            Err(error) => {
                first_error.get_or_insert(error);
                ControlFlow::Break(())
            }
        });
        first_error.map_or(Ok(marks), Err)
    }

    /// A missing linker or too short a timeout must not pass for a class that failed.
    fn prove_tools(&self, workshop: &Workshop) -> Result<(), InputError> {
        let Some(Exercise { name, actor }) = self.exercises.first() else { return Ok(()) };
        match self.attempt(workshop, name, actor)? {
            Mark { grade: Grade::Pass | Grade::Fail, .. } => Ok(()),
            Mark { reason, .. } => Err(InputError::new(format!(
                "cannot grade, as even `{name}` as handed out gets no verdict: {reason}"
            ))),
        }
    }

    fn attempt(
        &self,
        workshop: &Workshop,
        exercise: &str,
        actor: &str,
    ) -> Result<Mark, InputError> {
        let limit = Limit { time: self.timeout, stop: self.stop };
        Attempt::new(workshop, exercise, actor)?.mark(&self.seeds, limit)
    }
}

/// A number that differs from call to call, and that a student cannot foresee.
#[expect(clippy::disallowed_types, reason = "grading is not simulated")]
pub(crate) fn unforeseeable() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}

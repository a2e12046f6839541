//! A class's marks, and their CSV.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};

use crate::input::InputError;
use crate::scenario::experiment::files;

const FORMAT: u32 = 1;
const MOST_CHARACTERS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Grade {
    Pass,
    Fail,
    Missing,
    DoesNotCompile,
    Timeout,
    NoVerdict,
}

#[derive(Clone)]
pub(super) struct Mark {
    pub grade: Grade,
    pub reason: String,
}

impl Mark {
    /// A student's code can write the reason, so it is cut to one short line.
    pub fn new(grade: Grade, reason: impl AsRef<str>) -> Self {
        Self { grade, reason: one_line(reason.as_ref()) }
    }
}

fn one_line(text: &str) -> String {
    let characters = text.trim().chars().take(MOST_CHARACTERS);
    characters.map(|it| if it.is_control() { ' ' } else { it }).collect()
}

/// A row for each student, and a column for each exercise.
pub(crate) struct Marks {
    exercises: Vec<String>,
    seeds: String,
    rows: Vec<(String, Vec<Option<Mark>>)>,
}

impl Marks {
    pub(super) fn new(students: Vec<String>, exercises: Vec<String>, seeds: &Range<u64>) -> Self {
        Self {
            seeds: format!("{seeds:?}"),
            rows: students.into_iter().map(|name| (name, vec![None; exercises.len()])).collect(),
            exercises,
        }
    }

    /// Gives a line on the student, if this was the last of their marks.
    pub(super) fn enter(&mut self, row: usize, column: usize, mark: Mark) -> Option<String> {
        let (student, marks) = &mut self.rows[row];
        marks[column] = Some(mark);
        let line = || format!("{}: {} of {} pass", one_line(student), passed(marks), marks.len());
        marks.iter().all(Option::is_some).then(line)
    }

    pub fn to_csv(&self) -> Result<Vec<u8>, InputError> {
        let reasons = self.exercises.iter().map(|name| format!("{name}_reason").into());
        let header = ["student", "passed"]
            .into_iter()
            .chain(self.exercises.iter().map(String::as_str))
            .chain(["seeds"]);
        let header = header.map(Value::from).chain(reasons).chain(["format".into()]).collect();
        let lines = self.rows.iter().map(|(student, marks)| {
            let grades = marks.iter().flatten().map(|mark| json!(mark.grade));
            let reasons = marks.iter().flatten().map(|mark| json!(mark.reason));
            let start = [json!(student), json!(passed(marks))].into_iter();
            start
                .chain(grades)
                .chain([json!(self.seeds)])
                .chain(reasons)
                .chain([FORMAT.into()])
                .collect()
        });
        files::to_csv([header].into_iter().chain(lines))
    }
}

fn passed(marks: &[Option<Mark>]) -> usize {
    marks.iter().flatten().filter(|mark| mark.grade == Grade::Pass).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_reasons_stay_text() {
        let mut marks =
            Marks::new(vec!["=1+1".into()], vec!["order".into(), "retries".into()], &(5..9));
        assert_eq!(marks.enter(0, 1, Mark::new(Grade::Fail, "@a, \"b\"\nc")), None);
        assert_eq!(marks.enter(0, 0, Mark::new(Grade::Pass, "")).unwrap(), "=1+1: 1 of 2 pass");
        let sample = include_str!("../../../tests/formats/1/written/grades.csv");
        let written = String::from_utf8(marks.to_csv().unwrap()).unwrap();
        assert_eq!(Vec::from_iter(written.lines()), Vec::from_iter(sample.lines()));
    }
}

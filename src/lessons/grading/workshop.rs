//! The checkers, built once, against which each actor is compiled.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;

use super::process::{self, Limit};
use super::scratch::{Scratch, new_folder};
use crate::input::{InputError, WholeFile, read_text};
use crate::lessons::handout;
use crate::lessons::library::Library;

/// The crates that an actor may name, as in the manifest that is handed out, and their own names.
const CRATES: [(&str, &str); 3] =
    [("exercises", "exercises"), ("sandtable", "sandtable_sim"), ("serde", "serde")];

/// Whose checkers grade.
pub(crate) enum Checkers {
    /// This program's.
    Own(Library),
    /// Those of a teacher's crate.
    Of(PathBuf),
}

pub(super) struct Workshop {
    folder: Scratch,
    /// What tells `rustc` where those crates are.
    arguments: BTreeSet<String>,
}

/// A line of Cargo's output that names what it built.
#[derive(Deserialize)]
struct Artifact {
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
}

impl Workshop {
    pub fn build(checkers: &Checkers, stop: &AtomicBool) -> Result<Self, InputError> {
        let folder = Scratch::new()?;
        let course = match checkers {
            Checkers::Own(library) => {
                handout::write(folder.path(), library).map(|_| folder.path())?
            }
            Checkers::Of(course) => course,
        };
        let cargo = tool("CARGO", "cargo");
        let mut command = Command::new(&cargo);
        command.args(["build", "--lib", "--quiet", "--message-format=json-render-diagnostics"]);
        command.arg("--manifest-path").arg(course.join("Cargo.toml"));
        let log = folder.path().join("built.jsonl");
        command.stdout(File::create(&log).map_err(|error| WholeFile::failure(&log, &error))?);
        let ran = process::run(&mut command, "", Limit { time: Duration::MAX, stop });
        let status = ran.map_err(|error| match error.file() {
            Some(_) => InputError::new(format!("grading needs Rust, and {}", error.cause()))
                .in_file(&cargo),
            None => error,
        })?;
        if !status.is_some_and(|status| status.success()) {
            return Err(InputError::new("the checkers do not build; Cargo says why above"));
        }
        let built = read_text(&log)?;
        let artifacts =
            built.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
        let mut arguments = BTreeSet::new();
        for Artifact { target, filenames } in artifacts {
            for file in filenames {
                let is_library = file.extension().is_some_and(|it| it == "rlib");
                if let Some((name, _)) = CRATES.iter().find(|it| is_library && it.1 == target.name)
                {
                    arguments.insert(format!("--extern={name}={}", file.display()));
                }
                arguments.extend(file.parent().map(|it| format!("-Ldependency={}", it.display())));
            }
        }
        Ok(Self { folder, arguments })
    }

    /// An empty folder for one actor.
    pub fn bench(&self) -> Result<TempDir, InputError> {
        new_folder(self.folder.path())
    }

    /// Cargo would build one actor at a time, and could take one student's file for the last's.
    pub fn compiler(&self) -> Command {
        let mut command = Command::new(tool("RUSTC", "rustc"));
        command.args(["--edition=2024", "--error-format=short", "-Awarnings", "-Cstrip=debuginfo"]);
        command.args(&self.arguments);
        command
    }
}

fn tool(variable: &str, usual: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| usual.into())
}

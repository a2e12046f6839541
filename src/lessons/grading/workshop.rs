//! A fresh copy of the checkers, built once, against which each actor is compiled.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;

use serde::Deserialize;
use tempfile::TempDir;

use super::unless_stopped;
use crate::input::InputError;
use crate::input::wording::reason;
use crate::lessons::handout::{self, Library};

/// The crates that an actor may name, as in the manifest that is handed out.
const CRATES: [&str; 3] = ["exercises", "sandtable", "serde"];

pub(super) struct Workshop {
    folder: TempDir,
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
    pub fn build(library: &Library, stop: &AtomicBool) -> Result<Self, InputError> {
        let folder = new_folder(&env::temp_dir())?;
        handout::write(folder.path(), library)?;
        let cargo = tool("CARGO", "cargo");
        let mut command = Command::new(&cargo);
        command.args(["build", "--lib", "--quiet", "--message-format=json-render-diagnostics"]);
        command.arg("--manifest-path").arg(folder.path().join("Cargo.toml"));
        let output = command.stderr(Stdio::inherit()).output().map_err(|error| {
            let cause = format!("grading needs Rust, and cannot run this: {}", reason(&error));
            InputError::new(cause).in_file(&cargo)
        })?;
        unless_stopped(stop)?;
        if !output.status.success() {
            return Err(InputError::new("the checkers do not build; Cargo says why above"));
        }
        let lines = output.stdout.split(|&byte| byte == b'\n');
        let artifacts = lines.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
        let mut arguments = BTreeSet::new();
        for Artifact { target, filenames } in artifacts {
            for file in filenames {
                let is_library = file.extension().is_some_and(|it| it == "rlib");
                if is_library && CRATES.contains(&target.name.as_str()) {
                    arguments.insert(format!("--extern={}={}", target.name, file.display()));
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

fn new_folder(inside: &Path) -> Result<TempDir, InputError> {
    TempDir::with_prefix_in("sandtable-grading-", inside).map_err(|error| {
        InputError::new(format!("cannot make a folder in it: {}", reason(&error))).in_file(inside)
    })
}

//! One student's actor for one exercise: compiled, run and marked.

use std::env::consts::EXE_SUFFIX;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::marks::{Grade, Mark};
use super::process::{self, Limit};
use super::unforeseeable;
use super::workshop::Workshop;
use crate::input::{InputError, WholeFile, format_duration};
use crate::lessons::handout;

const MOST_BYTES_READ: u64 = 1 << 16;

pub(super) struct Attempt<'a> {
    workshop: &'a Workshop,
    folder: TempDir,
}

impl<'a> Attempt<'a> {
    pub fn new(workshop: &'a Workshop, exercise: &str, actor: &str) -> Result<Self, InputError> {
        let (folder, name) = (workshop.bench()?, format!("{exercise}.rs"));
        WholeFile::save(folder.path().join(&name), actor)?;
        WholeFile::save(folder.path().join("checker-main.rs"), handout::program(exercise, &name))?;
        Ok(Self { workshop, folder })
    }

    /// An error is the grader's own trouble. Whatever the actor does gives a mark.
    pub fn mark(&self, seeds: &Range<u64>, limit: Limit) -> Result<Mark, InputError> {
        match self.compile(limit)? {
            Some(failed) => Ok(failed),
            None => self.check(seeds, limit),
        }
    }

    fn compile(&self, limit: Limit) -> Result<Option<Mark>, InputError> {
        let log = self.path("errors");
        let errors = File::create(&log).map_err(|error| WholeFile::failure(&log, &error))?;
        let mut compiler = self.workshop.compiler();
        compiler.arg(self.path("checker-main.rs")).arg("-o").arg(self.program());
        Ok(match process::run(compiler.stdout(Stdio::null()).stderr(errors), "", limit)? {
            None => Some(out_of_time("its build", limit)),
            Some(status) if status.success() => None,
            Some(status) => {
                let folder = format!("{}{MAIN_SEPARATOR}", self.folder.path().display());
                let errors = self.read("errors").replace(&folder, "");
                let first = errors.lines().find(|line| line.contains("error"));
                let reason = first.map_or(format!("the compiler ended with {status}"), Into::into);
                Some(Mark::new(Grade::DoesNotCompile, reason))
            }
        })
    }

    /// The checker reads a password before any of the actor runs, and begins its verdict with it.
    /// So neither the exit status nor anything printed counts.
    fn check(&self, seeds: &Range<u64>, limit: Limit) -> Result<Mark, InputError> {
        let password = format!("{:016x}\n", unforeseeable());
        let mut checker = Command::new(self.program());
        checker.args([&format!("{seeds:?}"), "--verdict", "verdict"]).current_dir(&self.folder);
        checker.env_remove("RUST_LOG").stdout(Stdio::null()).stderr(Stdio::null());
        let Some(status) = process::run(&mut checker, &password, limit)? else {
            return Ok(out_of_time("its run", limit));
        };
        let verdict = self.read("verdict");
        Ok(match verdict.strip_prefix(&password).and_then(|rest| rest.split_once('\n')) {
            Some(("pass", _)) => Mark::new(Grade::Pass, ""),
            Some(("fail", reason)) => Mark::new(Grade::Fail, reason),
            _ => Mark::new(Grade::NoVerdict, format!("it ended before the checker did, {status}")),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn program(&self) -> PathBuf {
        self.path(&format!("checker{EXE_SUFFIX}"))
    }

    /// The start of a file; nothing if there is no such file.
    fn read(&self, name: &str) -> String {
        let (path, mut bytes) = (self.path(name), Vec::new());
        if let Some(Ok(file)) = path.is_file().then(|| File::open(path)) {
            let _ = file.take(MOST_BYTES_READ).read_to_end(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn out_of_time(what: &str, limit: Limit) -> Mark {
    Mark::new(Grade::Timeout, format!("{what} did not end within {}", format_duration(limit.time)))
}

//! Runs a test again in a process of its own, where it may fail, abort and write files.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

const ROLE: &str = "SANDTABLE_TEST_CHILD";

pub struct Child {
    folder: TempDir,
}

impl Child {
    /// In the child this runs `body` and gives `None`; in the parent it gives the means to run it.
    pub fn of(body: impl FnOnce()) -> Option<Self> {
        if env::var_os(ROLE).is_some() {
            body();
            return None;
        }
        Some(Self { folder: TempDir::new().unwrap() })
    }

    #[track_caller]
    pub fn passes(&self, variables: &[(&str, &str)]) -> String {
        let (passed, output) = self.run(variables);
        assert!(passed, "{output}");
        output
    }

    #[track_caller]
    pub fn fails(&self, variables: &[(&str, &str)]) -> String {
        let (passed, output) = self.run(variables);
        assert!(!passed, "{output}");
        output
    }

    /// The first line that it writes to standard error, after which it is killed.
    pub fn first_remark(&self) -> String {
        let mut child =
            self.command().stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stderr.take().unwrap()).lines().next();
        child.kill().unwrap();
        child.wait().unwrap();
        line.unwrap().unwrap()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        for name in ["SEED", "SEEDS", "JOBS", "REPLAY"] {
            command.env_remove(format!("SANDTABLE_{name}"));
        }
        command
            .args([
                thread::current().name().unwrap(),
                "--exact",
                "--include-ignored",
                "--show-output",
            ])
            .current_dir(&self.folder)
            .envs([(ROLE, "1"), ("RUST_BACKTRACE", "0"), ("SANDTABLE_FAILURES", "failures")]);
        command
    }

    fn run(&self, variables: &[(&str, &str)]) -> (bool, String) {
        let output = self.command().envs(variables.iter().copied()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.success(), text)
    }

    /// The one file that the child has saved with this extension.
    #[track_caller]
    pub fn saved(&self, extension: &str) -> PathBuf {
        let files = fs::read_dir(self.folder.path().join("failures")).unwrap();
        let mut files = Vec::from_iter(files.map(|file| file.unwrap().path()));
        files.retain(|path| path.extension().is_some_and(|found| found == extension));
        assert_eq!(files.len(), 1, "{files:?}");
        files.remove(0)
    }
}

/// The text between two others.
#[track_caller]
pub fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    let found = text.split_once(before).and_then(|(_, rest)| rest.split_once(after));
    found.unwrap_or_else(|| panic!("no {before:?} and {after:?} in:\n{text}")).0
}

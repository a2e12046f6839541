//! A temporary folder in which to run the command.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const MATRIX: &str = "0 20 40\n22 0 60\n44 66 0\n";

pub struct Folder(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The names in a folder, in order.
    pub fn files(&self, name: &str) -> Vec<String> {
        let entries = self.path(name).read_dir().unwrap();
        let mut names =
            Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sandtable"));
        command.current_dir(&self.0).env_remove("RUST_LOG").args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn report(&self, arguments: &str) -> Value {
        let ran = self.run(&format!("run {arguments} --json"));
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{arguments}: {}", ran.stderr))
    }
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: status.code(), stdout, stderr }
    }
}

/// A churn trace in which each node is away once, and all are up at the start and at the end.
pub fn sessions(nodes: u32) -> String {
    let away = |node| 5 + 4 * node;
    let rows = |node| format!("{node},0,{}\n{node},{},100000\n", away(node), away(node) + 2);
    (0..nodes).map(rows).collect()
}

#[track_caller]
pub fn assert_has(value: &Value, fields: &str) {
    fields.split(' ').for_each(|field| assert!(!value[field].is_null(), "no {field} in {value}"));
}

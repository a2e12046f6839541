//! The grader's temporary folder, and the clearing of those that killed graders left.

use std::env;
use std::fs::{self, File};
use std::path::Path;

use tempfile::TempDir;

use crate::input::InputError;
use crate::input::wording::reason;

const PREFIX: &str = "sandtable-grading-";
/// Locked for as long as its grader lives; the system unlocks it however that ends.
const IN_USE: &str = ".in-use";

pub(super) struct Scratch {
    _lock: Option<File>,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self, InputError> {
        let inside = env::temp_dir();
        remove_abandoned(&inside);
        let folder = new_folder(&inside)?;
        Ok(Self { _lock: lock(folder.path()), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub(super) fn new_folder(inside: &Path) -> Result<TempDir, InputError> {
    TempDir::with_prefix_in(PREFIX, inside).map_err(|error| {
        InputError::new(format!("cannot make a folder in it: {}", reason(&error))).in_file(inside)
    })
}

/// The file gets its name only once it is locked, so that no other grader finds it free.
fn lock(folder: &Path) -> Option<File> {
    let unnamed = folder.join(".locking");
    let file = File::create_new(&unnamed).ok().filter(|file| file.try_lock().is_ok())?;
    fs::rename(unnamed, folder.join(IN_USE)).ok().map(|()| file)
}

fn remove_abandoned(inside: &Path) {
    let is_free =
        |lock: &Path| lock.is_file() && File::open(lock).is_ok_and(|it| it.try_lock().is_ok());
    for entry in fs::read_dir(inside).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && is_free(&entry.path().join(IN_USE))
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

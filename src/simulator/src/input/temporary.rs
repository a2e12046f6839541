//! Temporary files, which are listed so that a process that must quit at once can remove them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static IN_USE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn in_use() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden file that is removed when this is dropped, unless it has been renamed.
#[derive(Debug)]
pub(super) struct Temporary(PathBuf);

impl Temporary {
    pub(super) fn create_in(folder: &Path) -> io::Result<(File, Self)> {
        let mut in_use = in_use();
        // tempfile's own files are private to their owner; one opened here gets the usual permissions.
        let made = tempfile::Builder::new()
            .prefix(".sandtable-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, path) = made.keep()?;
        in_use.insert(path.clone());
        Ok((file, Self(path)))
    }

    pub(super) fn rename(&self, target: &Path) -> io::Result<()> {
        let mut in_use = in_use();
        fs::rename(&self.0, target).map(|()| _ = in_use.remove(&self.0))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut in_use = in_use();
        if in_use.remove(&self.0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

/// Removes every temporary file, for a process that is about to end without unwinding. Any thread
/// that starts or finishes a file after this waits for that end.
#[doc(hidden)]
pub fn abandon_unfinished_files() {
    let in_use = in_use();
    in_use.iter().for_each(|path| _ = fs::remove_file(path));
    std::mem::forget(in_use);
}

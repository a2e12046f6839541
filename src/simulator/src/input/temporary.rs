//! Temporary files, which are listed so that a process that must quit at once can remove them.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

/// Dropping an entry removes its file.
static UNFINISHED: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<TempPath>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A hidden file that is removed when this is dropped, unless it has been persisted.
#[derive(Debug)]
pub(super) struct Temporary {
    path: PathBuf,
}

impl Temporary {
    pub(super) fn create_in(folder: &Path) -> io::Result<(File, Self)> {
        let mut unfinished = unfinished();
        // tempfile's own files are private to their owner; one opened here gets the usual permissions.
        let (file, path) = tempfile::Builder::new()
            .prefix(".sandtable-")
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        let temporary = Self { path: path.to_path_buf() };
        unfinished.push(path);
        Ok((file, temporary))
    }

    pub(super) fn persist(self, target: &Path, may_replace: bool) -> io::Result<()> {
        // The lock is held meanwhile, so that a signal finds the file either listed or in place.
        let mut unfinished = unfinished();
        let path = self.take_from(&mut unfinished).ok_or(io::ErrorKind::NotFound)?;
        if may_replace { path.persist(target) } else { path.persist_noclobber(target) }
            .map_err(io::Error::from)
    }

    fn take_from(&self, unfinished: &mut Vec<TempPath>) -> Option<TempPath> {
        let index = unfinished.iter().position(|path| **path == *self.path)?;
        Some(unfinished.swap_remove(index))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut unfinished = unfinished();
        drop(self.take_from(&mut unfinished));
    }
}

/// Removes every temporary file, for a process that is about to end without unwinding. Any thread
/// that starts or finishes a file after this waits for that end.
pub fn abandon_unfinished_files() {
    let mut unfinished = unfinished();
    unfinished.clear();
    std::mem::forget(unfinished);
}

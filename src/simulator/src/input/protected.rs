//! The files that a command has read, which none of its outputs may replace.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::whole_file::follow_links;

static INPUTS: OnceLock<Mutex<Vec<PathBuf>>> = OnceLock::new();

fn inputs() -> Option<MutexGuard<'static, Vec<PathBuf>>> {
    INPUTS.get().map(|inputs| inputs.lock().unwrap_or_else(PoisonError::into_inner))
}

/// From now on, this process writes over no file that it reads. It suits a program that does one
/// thing and ends, while a library's user may well mean to save a file back.
pub fn protect_inputs() {
    INPUTS.get_or_init(Mutex::default);
}

pub(super) fn note_input(path: &Path) {
    if let Some(mut inputs) = inputs().filter(|inputs| !inputs.iter().any(|known| known == path)) {
        inputs.push(path.to_owned());
    }
}

/// A terminal or a pipe may be both read and written, and loses nothing by it.
pub(super) fn refuse_if_input(path: &Path) -> io::Result<()> {
    let Some(inputs) = inputs().filter(|_| path.is_file()) else { return Ok(()) };
    match inputs.iter().find(|input| is_same_file(input, path)) {
        Some(input) if input == path => Err(io::Error::other("it is an input of this command")),
        Some(input) => {
            Err(io::Error::other(format!("it is {}, an input of this command", input.display())))
        }
        None => Ok(()),
    }
}

/// Whether two paths lead to one file, however they are spelt or linked. It need not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    // Opening a pipe to identify it would wait for its other end.
    match one.is_file() && other.is_file() {
        true => same_file::is_same_file(one, other).unwrap_or(false),
        false => resolved(one) == resolved(other),
    }
}

fn resolved(path: &Path) -> PathBuf {
    let in_real_folder = || {
        let path = std::path::absolute(follow_links(path)).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

//! One student's folder, of which only the actors are read.

use std::path::{Path, PathBuf};

use crate::input::{InputError, read_text};
use crate::lessons::entries_in;

const MOST_BYTES: u64 = 1_000_000;

pub(super) struct Submission(PathBuf);

impl Submission {
    /// Each folder in this one that is not hidden, in order of name.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>, InputError> {
        let error = |cause: String| InputError::new(cause).in_file(folder);
        let entries = entries_in(folder)?;
        let mut all = Vec::from_iter(entries.iter().map(|entry| Self(entry.path())));
        all.retain(|it| it.0.is_dir() && !it.student().starts_with('.'));
        all.sort_by(|one, other| one.0.cmp(&other.0));
        if all.is_empty() {
            return Err(error("expected a folder for each student in it, and found none".into()));
        }
        if folder.join("actors").is_dir() && folder.join("checkers").is_dir() {
            return Err(error("this is one student's crate; name the folder above it".into()));
        }
        Ok(all)
    }

    pub fn student(&self) -> String {
        self.0.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The text of an exercise's actor, or why there is none.
    pub fn actor(&self, exercise: &str) -> Result<String, String> {
        let places = [format!("actors/{exercise}.rs"), format!("{exercise}.rs")];
        let found =
            places.iter().find_map(|it| Some((it, self.0.join(it).symlink_metadata().ok()?)));
        match found {
            None => Err(format!("there is neither {} nor {}", places[0], places[1])),
            // A link may lead to another student's work, and a pipe may never end.
            Some((name, file)) if !file.is_file() => Err(format!("{name} is not a plain file")),
            Some((name, file)) if file.len() > MOST_BYTES => Err(format!("{name} is over 1 MB")),
            Some((name, _)) => {
                read_text(&self.0.join(name)).map_err(|error| format!("{name}: {}", error.cause()))
            }
        }
    }
}

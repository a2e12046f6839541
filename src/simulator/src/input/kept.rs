//! Files that are the only copy of something, and so never replace another.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{InputError, WholeFile};

/// A file that is saved under the name that was wanted or, if that holds something else, as
/// `name-2.json` and so on. Saving the same contents again makes no second file.
#[derive(Debug)]
pub struct Kept {
    path: PathBuf,
    wanted: PathBuf,
    /// Whether it was made now, and not found.
    is_new: bool,
}

impl Kept {
    /// Saves it, whole or not at all.
    pub fn save(wanted: &Path, bytes: &[u8]) -> Result<Self, InputError> {
        let mut number = 1;
        loop {
            let path = numbered(wanted, number);
            let is_new = !path.is_file();
            let is_saved = match is_new {
                true => create(&path, bytes)?,
                false => fs::read(&path).is_ok_and(|found| found == bytes),
            };
            if is_saved {
                return Ok(Self { path, wanted: wanted.to_owned(), is_new });
            }
            // If another process took the name just now, it may have saved the same.
            number += u64::from(!is_new);
        }
    }

    /// Saves a better version, in this one's place unless this one was there before.
    pub fn supersede(&self, bytes: &[u8]) -> Result<Self, InputError> {
        let better = Self::save(&self.wanted, bytes)?;
        if !self.is_new || better.path == self.path {
            return Ok(Self { is_new: better.is_new || self.is_new, ..better });
        }
        let failed = |error| WholeFile::failure(&self.path, &error);
        if better.is_new {
            fs::rename(&better.path, &self.path).map_err(failed)?;
            return Ok(Self { path: self.path.clone(), ..better });
        }
        fs::remove_file(&self.path).map_err(failed).map(|()| better)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn create(path: &Path, bytes: &[u8]) -> Result<bool, InputError> {
    let mut file = WholeFile::create(path)?;
    file.write_all(bytes).map_err(|error| WholeFile::failure(path, &error))?;
    file.finish_if_absent()
}

fn numbered(path: &Path, number: u64) -> PathBuf {
    if number == 1 {
        return path.to_owned();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(folder: &Path) -> Vec<String> {
        let line = |path: PathBuf| {
            format!(
                "{} {}",
                path.file_name().unwrap().display(),
                fs::read_to_string(&path).unwrap()
            )
        };
        let mut lines =
            Vec::from_iter(folder.read_dir().unwrap().map(|it| line(it.unwrap().path())));
        lines.sort();
        lines
    }

    #[test]
    fn nothing_is_replaced_and_nothing_is_saved_twice() {
        let folder = tempfile::tempdir().unwrap();
        let wanted = folder.path().join("a.json");
        for (found, shrunk) in [("long", "short"), ("long", "short"), ("other", "less")] {
            let kept = Kept::save(&wanted, found.as_bytes()).unwrap();
            let kept = kept.supersede(shrunk.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(kept.path()).unwrap(), shrunk);
        }
        assert_eq!(contents(folder.path()), ["a-2.json less", "a.json short"]);
        Kept::save(&wanted, b"short").unwrap().supersede(b"least").unwrap();
        assert_eq!(contents(folder.path()), ["a-2.json less", "a-3.json least", "a.json short"]);
    }

    #[test]
    fn writers_that_race_for_a_name_each_get_their_own() {
        let folder = tempfile::tempdir().unwrap();
        let wanted = &folder.path().join("a");
        std::thread::scope(|scope| {
            (b'a'..b'i')
                .for_each(|byte| _ = scope.spawn(move || Kept::save(wanted, &[byte]).unwrap()));
        });
        assert_eq!(contents(folder.path()).len(), 8);
    }
}

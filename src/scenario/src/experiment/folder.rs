//! The folder of `--out`, which holds the results of one experiment and loses nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use sandtable_sim::check::saved::write_json;
use sandtable_sim::input::{Document, InputError, Kept, WholeFile};
use serde::{Deserialize, Serialize};

use super::files::{File, RESULTS, RUNS};

const MANIFEST: &str = "manifest.json";
pub(super) const RECORDS: &str = "records";
const FORMAT: u32 = 1;

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// Stands for every run of the experiment, but not for how they are shown.
    experiment: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    format: u32,
    experiment: String,
    files: Vec<String>,
}

/// Reads a file that this command will write again, so it is none of the command's inputs.
pub(super) fn read_own(path: &Path) -> Option<Document> {
    Document::from_json(&path.display().to_string(), &fs::read_to_string(path).ok()?).ok()
}

impl<'a> Folder<'a> {
    /// A folder that cannot be used is better found now than after the last run.
    pub fn claim(path: &'a Path, experiment: u64, has_records: bool) -> Result<Self, InputError> {
        WholeFile::make_folder(path)?;
        [RESULTS, RUNS].iter().try_for_each(|name| WholeFile::check(path.join(name)))?;
        let folder = Self { path, experiment: format!("{experiment:016x}") };
        let mut files = folder.own_files()?;
        if has_records && !files.iter().any(|name| name == RECORDS) {
            folder.check_is_free([RECORDS].into_iter())?;
            files.push(RECORDS.to_owned());
        }
        folder.list(files)?;
        if has_records {
            WholeFile::make_folder(&path.join(RECORDS))?;
        }
        Ok(folder)
    }

    /// What an earlier run of this experiment wrote. Another's results are an error.
    fn own_files(&self) -> Result<Vec<String>, InputError> {
        let document = read_own(&self.path.join(MANIFEST));
        let manifest = document.as_ref().and_then(|it| Manifest::deserialize(it.value()).ok());
        if let Some(document) = document.filter(|_| manifest.is_some()) {
            document.check_format(FORMAT, "experiment's folder")?;
        }
        let stranger = manifest.is_none().then_some(MANIFEST);
        let Manifest { experiment, mut files, .. } = manifest.unwrap_or_default();
        files.retain(|name| Path::new(name).file_name() == Some(name.as_ref()));
        if experiment == self.experiment {
            return Ok(files);
        }
        let names = [RESULTS, RUNS].into_iter().chain(files.iter().map(String::as_str));
        self.check_is_free(names.chain(stranger)).map(|()| Vec::new())
    }

    fn check_is_free<'n>(
        &self,
        mut names: impl Iterator<Item = &'n str>,
    ) -> Result<(), InputError> {
        let holds_any = |name: &&str| match fs::read_dir(self.path.join(name)) {
            Ok(mut entries) => entries.next().is_some(),
            Err(_) => self.path.join(name).exists(),
        };
        names.find(holds_any).map_or(Ok(()), |name| {
            let cause = format!(
                "its `{name}` is not from this experiment, with these keys and seeds; \
                 give another folder, or empty this one"
            );
            Err(InputError::new(cause).in_file(self.path))
        })
    }

    fn list(&self, files: Vec<String>) -> Result<(), InputError> {
        let manifest = Manifest { format: FORMAT, experiment: self.experiment.clone(), files };
        write_json(&self.path.join(MANIFEST), &manifest)
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Puts these files in place of the experiment's earlier ones. A name that some other file has
    /// gets a number.
    pub fn publish(&self, files: &[File]) -> Result<(), InputError> {
        let (mut new, old): (Vec<_>, Vec<_>) =
            self.own_files()?.into_iter().partition(|name| name == RECORDS);
        for File { name, bytes } in files {
            if old.contains(name) || [RESULTS, RUNS].contains(&name.as_str()) {
                WholeFile::save(self.join(name), bytes)?;
                new.push(name.clone());
            } else {
                let kept = Kept::save(&self.join(name), bytes)?;
                new.extend(kept.path().file_name().map(|name| name.to_string_lossy().into_owned()));
            }
        }
        for stale in old.iter().filter(|name| !new.contains(name)).map(|name| self.join(name)) {
            if stale.is_file() {
                WholeFile::check(&stale)?;
                fs::remove_file(&stale).map_err(|error| WholeFile::failure(&stale, &error))?;
            }
        }
        self.list(new)
    }
}

//! The simulator's source, as a crate that needs nothing round it.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use toml::{Table, Value};

use super::entries_in;
use crate::input::wording::reason;
use crate::input::{InputError, read_text};

const SIMULATOR: &str = "src/simulator";

/// The simulator's folder, in a checkout or as a package.
pub(crate) struct Library {
    folder: PathBuf,
    _clone: Option<TempDir>,
}

fn manifest_in(folder: &Path) -> Result<Table, InputError> {
    let path = folder.join("Cargo.toml");
    read_text(&path)?
        .parse()
        .map_err(|it: toml::de::Error| InputError::new(it.message()).in_file(&path))
}

impl Library {
    /// The checkout in this folder, or else the one from which this program was built.
    pub fn checkout(folder: Option<&Path>) -> Result<Self, InputError> {
        let simulator = folder.map_or(sandtable_sim::SOURCE_FOLDER.into(), |it| it.join(SIMULATOR));
        if !simulator.is_dir() {
            let cause = "no checkout of Sandtable is here; name one with --path, or use --git";
            return Err(InputError::new(cause).in_file(folder.unwrap_or(&simulator)));
        }
        Ok(Self { folder: simulator, _clone: None })
    }

    pub fn cloned(url: &str, revision: Option<&str>) -> Result<Self, InputError> {
        let clone = TempDir::new().map_err(|it| {
            InputError::new(format!("cannot make a temporary folder: {}", reason(&it)))
        })?;
        let git = |command: &mut Command, what: String| match command.status() {
            Ok(status) if status.success() => Ok(()),
            Ok(_) => Err(InputError::new(format!("git cannot {what}, and says why above"))),
            Err(error) => Err(InputError::new(format!("--git needs git: {}", reason(&error)))),
        };
        git(
            Command::new("git").args(["clone", "--quiet", "--", url]).arg(clone.path()),
            format!("clone {url}"),
        )?;
        if let Some(revision) = revision {
            let switch = ["switch", "--quiet", "--detach", "--", revision];
            git(
                Command::new("git").arg("-C").arg(clone.path()).args(switch),
                format!("find {revision}"),
            )?;
        }
        let checkout = Self::checkout(Some(clone.path()));
        let Self { folder, .. } = checkout
            .map_err(|_| InputError::new(format!("{url} is no repository of Sandtable")))?;
        Ok(Self { folder, _clone: Some(clone) })
    }

    /// Each of the simulator's files, by its path in that crate.
    pub fn simulator(&self) -> Result<Vec<(String, String)>, InputError> {
        let mut files = vec![("Cargo.toml".to_owned(), self.manifest()?)];
        let mut unread = vec!["src".to_owned()];
        while let Some(name) = unread.pop() {
            let path = self.folder.join(&name);
            if !path.is_dir() {
                files.push((name, read_text(&path)?));
                continue;
            }
            let entries = entries_in(&path)?;
            let names =
                entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned());
            unread.extend(names.filter(|it| !it.starts_with('.')).map(|it| format!("{name}/{it}")));
        }
        for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
            files.push((name.to_owned(), read_text(&self.folder.join(name))?));
        }
        Ok(files)
    }

    /// The simulator's manifest, with all that it takes from the workspace written in.
    fn manifest(&self) -> Result<String, InputError> {
        let mut manifest = manifest_in(&self.folder)?;
        manifest.retain(|key, _| !["dev-dependencies", "test"].contains(&key));
        // A package has had that done already.
        if self.folder.ends_with(SIMULATOR) {
            let root = manifest_in(&self.folder.join("../.."))?;
            root.get("workspace").into_iter().for_each(|shared| inherit(&mut manifest, shared));
        }
        Ok(manifest.to_string())
    }
}

/// Replaces each `workspace = true` by what the workspace has at that place.
fn inherit(own: &mut Table, workspace: &Value) {
    for (key, value) in own.iter_mut() {
        let (Value::Table(table), Some(shared)) = (&mut *value, workspace.get(key)) else {
            continue;
        };
        match (table.remove("workspace"), shared) {
            (None, _) => inherit(table, shared),
            (Some(_), Value::Table(shared)) => table.extend(shared.clone()),
            (Some(_), _) if table.is_empty() => *value = shared.clone(),
            (Some(_), version) => _ = table.insert("version".to_owned(), version.clone()),
        }
    }
}

//! A peer's files, through a handle that any library can own.

mod crash;
mod file;
mod metadata;
mod tree;
mod volume;

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use crash::Damage;
pub use crash::Harm;
pub use file::{File, OpenOptions};
pub use metadata::Metadata;
pub(crate) use tree::Edit;
use tree::{Node, names};
pub use volume::DiskError;
pub(crate) use volume::{Device, FileCall, Volume};

use super::Rng;

/// One life's way to its peer's files. The calls are those of `std::fs`.
///
/// [`Birth::files`](super::Birth::files) and [`Turn::files`](super::Turn::files) give one. It is
/// `Clone + Send + Sync`, and needs no context. A crash keeps what was synced, and loses or tears
/// the rest: `docs/files.md` has the rules. `Files::default()` is an empty disk with no simulation.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let files = sandtable::actor::Files::default();
/// // Replaces a file so that a crash leaves the old one or the new one.
/// files.create_dir_all("data")?;
/// files.write("data/term.new", "7")?;
/// files.sync("data/term.new")?;
/// files.rename("data/term.new", "data/term")?;
/// files.sync("data")?;
///
/// assert_eq!(files.read("data/term")?, b"7");
/// assert_eq!(files.read_dir("data")?, [std::path::Path::new("data/term")]);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Files {
    volume: Arc<Mutex<Volume>>,
    life: u32,
}

impl Files {
    pub(crate) fn new(device: Device, rng: Rng) -> Self {
        Self { volume: Arc::new(Mutex::new(Volume::new(device, rng))), life: 0 }
    }

    /// A handle for the life that is running now.
    pub(crate) fn renewed(&self) -> Self {
        Self { volume: Arc::clone(&self.volume), life: self.lock().life }
    }

    /// A panic fails the run anyway, so poison tells nothing new.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Volume> {
        self.volume.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a dying peer's destructors write must not reach the disk.
    fn volume(&self) -> io::Result<MutexGuard<'_, Volume>> {
        let volume = Some(self.lock()).filter(|volume| volume.life == self.life);
        volume.ok_or_else(|| io::Error::other("the life that opened these files has ended"))
    }

    /// Options for opening a file, with none set.
    pub fn options(&self) -> OpenOptions {
        OpenOptions::new(self.clone())
    }

    /// Opens a file for reading, or a directory for syncing.
    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        self.options().read(true).open(path)
    }

    /// Makes or empties a file, and opens it for writing.
    pub fn create(&self, path: impl AsRef<Path>) -> io::Result<File> {
        self.options().write(true).create(true).truncate(true).open(path)
    }

    /// A file's bytes.
    pub fn read(&self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        let mut file = self.open(path)?;
        let mut bytes = Vec::with_capacity(file.size()? as usize);
        file.read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Gives a file these bytes, and syncs nothing.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.create(path)?.write_all(bytes.as_ref())
    }

    /// Opens a file or a directory, and [syncs](File::sync_all) it.
    pub fn sync(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.open(path)?.sync_all()
    }

    /// Whether a file or a directory is there.
    pub fn exists(&self, path: impl AsRef<Path>) -> io::Result<bool> {
        Ok(self.volume()?.live.node(path.as_ref()).is_ok())
    }

    /// What is at a path.
    pub fn metadata(&self, path: impl AsRef<Path>) -> io::Result<Metadata> {
        let live = &self.volume()?.live;
        Ok(Metadata::of(live, live.node(path.as_ref())?))
    }

    /// Gives a file the bytes of another, syncs nothing, and says how many they are.
    pub fn copy(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
        let bytes = self.read(from)?;
        self.write(to, &bytes).map(|()| bytes.len() as u64)
    }

    /// The paths in a directory, in the order of their names.
    pub fn read_dir(&self, path: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
        let (live, path) = (&self.volume()?.live, path.as_ref());
        let dir @ Node::Dir(_) = live.node(path)? else {
            return Err(ErrorKind::NotADirectory.into());
        };
        Ok(live.entries(dir).map(|(name, _)| path.join(name)).collect())
    }

    /// Makes a directory in one that is there.
    pub fn create_dir(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let (volume, path) = (&mut *self.volume()?, path.as_ref());
        if volume.live.node(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let (to, node) = (Some(volume.live.entry(path)?), volume.new_node(Node::Dir));
        volume.edit(&label(path), Edit::Move { node, from: None, to });
        Ok(())
    }

    /// Makes a directory, and those above it, unless they are there.
    pub fn create_dir_all(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let mut dir = PathBuf::new();
        for name in names(path.as_ref()) {
            dir.push(name);
            if !matches!(self.volume()?.live.node(&dir), Ok(Node::Dir(_))) {
                self.create_dir(&dir)?;
            }
        }
        Ok(())
    }

    /// Gives a file or a directory another name, in place of any that has it. No crash tears this.
    pub fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
        let (volume, from, to) = (&mut *self.volume()?, from.as_ref(), to.as_ref());
        let (node, old, new) =
            (volume.live.node(from)?, volume.live.entry(from)?, volume.live.entry(to)?);
        let objection = match (node, volume.live.get(&new)) {
            _ if old == new => return Ok(()),
            _ if names(to).starts_with(&names(from)) => ErrorKind::InvalidInput,
            (Node::File(_), Some(Node::Dir(_))) => ErrorKind::IsADirectory,
            (Node::Dir(_), Some(Node::File(_))) => ErrorKind::NotADirectory,
            (_, Some(dir)) if volume.live.entries(dir).next().is_some() => {
                ErrorKind::DirectoryNotEmpty
            }
            _ => {
                volume.edit(&label(to), Edit::Move { node, from: Some(old), to: Some(new) });
                return Ok(());
            }
        };
        Err(objection.into())
    }

    /// Removes a file's name. Whoever has it open can go on using it.
    pub fn remove_file(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.remove(path.as_ref(), false)
    }

    /// Removes an empty directory.
    pub fn remove_dir(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.remove(path.as_ref(), true)
    }

    /// Removes a directory and all that is in it, a name at a time.
    pub fn remove_dir_all(&self, path: impl AsRef<Path>) -> io::Result<()> {
        for inside in self.read_dir(&path)? {
            if self.metadata(&inside)?.is_dir() {
                self.remove_dir_all(inside)?;
            } else {
                self.remove_file(inside)?;
            }
        }
        self.remove_dir(path)
    }

    fn remove(&self, path: &Path, is_dir: bool) -> io::Result<()> {
        let volume = &mut *self.volume()?;
        let objection = match volume.live.node(path)? {
            Node::File(_) if is_dir => ErrorKind::NotADirectory,
            Node::Dir(_) if !is_dir => ErrorKind::IsADirectory,
            dir if volume.live.entries(dir).next().is_some() => ErrorKind::DirectoryNotEmpty,
            node => {
                let from = Some(volume.live.entry(path)?);
                volume.edit(&label(path), Edit::Move { node, from, to: None });
                return Ok(());
            }
        };
        Err(objection.into())
    }
}

/// A path as stories show it, the same however it was spelt and on every platform.
fn label(path: &Path) -> Arc<str> {
    let names = Vec::from_iter(names(path).into_iter().map(|name| name.to_string_lossy()));
    if names.is_empty() { "/".into() } else { names.join("/").into() }
}

impl Default for Files {
    fn default() -> Self {
        Self::new(Device { sync: (0, 0), ..Device::default() }, Rng::from_key(0))
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Files")
    }
}

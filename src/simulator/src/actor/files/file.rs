//! An open file.

use std::fmt;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::tree::{Edit, Node};
use super::volume::{DiskError, FileCall, Volume};
use super::{Files, Metadata, label};
use crate::actor::ambient;

/// How to open a file, as in std. [`Files::options`] makes one.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let files = sandtable::actor::Files::default();
/// let log = files.options().append(true).create(true).open("log")?;
/// assert!(files.options().write(true).create_new(true).open("log").is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OpenOptions {
    files: Files,
    mode: Mode,
    truncate: bool,
    create: bool,
    create_new: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mode {
    read: bool,
    write: bool,
    append: bool,
}

impl OpenOptions {
    pub(super) fn new(files: Files) -> Self {
        Self { files, mode: Mode::default(), truncate: false, create: false, create_new: false }
    }

    /// Whether it can be read.
    pub fn read(&mut self, read: bool) -> &mut Self {
        self.mode.read = read;
        self
    }

    /// Whether it can be written.
    pub fn write(&mut self, write: bool) -> &mut Self {
        self.mode.write = write;
        self
    }

    /// Whether it can be written, and always at its end.
    pub fn append(&mut self, append: bool) -> &mut Self {
        self.mode.append = append;
        self
    }

    /// Whether opening empties it.
    pub fn truncate(&mut self, truncate: bool) -> &mut Self {
        self.truncate = truncate;
        self
    }

    /// Whether opening makes it if it is not there.
    pub fn create(&mut self, create: bool) -> &mut Self {
        self.create = create;
        self
    }

    /// Whether opening makes it, and fails if it is there.
    pub fn create_new(&mut self, create_new: bool) -> &mut Self {
        self.create_new = create_new;
        self
    }

    /// Opens a file, or a directory that is to be synced.
    pub fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        let (path, mode, creates) = (path.as_ref(), self.mode, self.create || self.create_new);
        let writes = mode.write || mode.append;
        if !writes && (creates || self.truncate || !mode.read) {
            return Err(ErrorKind::InvalidInput.into());
        }
        let (mut volume, name) = (self.files.volume()?, label(path));
        let node = match volume.live.node(path) {
            Ok(_) if self.create_new => return Err(ErrorKind::AlreadyExists.into()),
            Ok(Node::Dir(_)) if writes => return Err(ErrorKind::IsADirectory.into()),
            Err(error) if creates && error.kind() == ErrorKind::NotFound => {
                let (to, node) = (Some(volume.live.entry(path)?), volume.new_node(Node::File));
                volume.edit(&name, Edit::Move { node, from: None, to });
                node
            }
            found => found?,
        };
        if self.truncate && !volume.live.bytes(node).is_empty() {
            volume.edit(&name, Edit::Resize { file: node, len: 0 });
        }
        let _hold = volume.hold_open(node);
        Ok(File { files: self.files.clone(), node, path: name, mode, position: 0, _hold })
    }
}

/// An open file on a simulated disk, with std's `Read`, `Write` and `Seek`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let files = sandtable::actor::Files::default();
/// use std::io::Write;
///
/// let mut file = files.options().read(true).write(true).create(true).open("pages")?;
/// file.write_all(b"abcdef")?;
/// file.write_at(b"X", 1)?;
/// file.set_len(4)?;
/// file.sync_all()?;
///
/// let mut bytes = [0; 8];
/// assert_eq!((file.read_at(&mut bytes, 0)?, file.size()?), (4, 4));
/// assert_eq!(&bytes[..4], b"aXcd");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct File {
    files: Files,
    node: Node,
    path: Arc<str>,
    mode: Mode,
    position: u64,
    _hold: Arc<()>,
}

/// A sync that has begun. It saves the edits up to that moment.
pub(crate) struct Syncing {
    pub takes: Duration,
    up_to: u64,
}

impl File {
    /// Its kind and length.
    pub fn metadata(&self) -> io::Result<Metadata> {
        Ok(Metadata::of(&self.files.volume()?.live, self.node))
    }

    /// Its length in bytes.
    pub fn size(&self) -> io::Result<u64> {
        Ok(self.files.volume()?.live.bytes(self.node).len() as u64)
    }

    /// Cuts it short, or lengthens it with zeros.
    pub fn set_len(&self, len: u64) -> io::Result<()> {
        let volume = &mut *self.files.volume()?;
        if self.reach(volume)? < len {
            return Err(volume.refuse(DiskError::DiskFull(self.path.to_string())));
        }
        volume.edit(&self.path, Edit::Resize { file: self.node, len: len as usize });
        Ok(())
    }

    /// Reads from a place, and leaves the position as it is.
    pub fn read_at(&self, buffer: &mut [u8], at: u64) -> io::Result<usize> {
        let volume = &mut *self.files.volume()?;
        match self.node {
            Node::Dir(_) => return Err(ErrorKind::IsADirectory.into()),
            _ if !self.mode.read => return Err(not_opened_for("reading")),
            _ => volume.risk(DiskError::ReadFailed, &self.path)?,
        }
        if !matches!(volume.calls.last(), Some(FileCall::Read(path)) if *path == self.path) {
            volume.calls.push(FileCall::Read(Arc::clone(&self.path)));
        }
        let bytes = volume.live.bytes(self.node);
        (&bytes[at.min(bytes.len() as u64) as usize..]).read(buffer)
    }

    /// Writes at a place, and leaves the position as it is. Only a full disk takes a part.
    pub fn write_at(&self, bytes: &[u8], at: u64) -> io::Result<usize> {
        let volume = &mut *self.files.volume()?;
        let fit = self.reach(volume)?.saturating_sub(at).min(bytes.len() as u64) as usize;
        if fit > 0 {
            let (file, bytes) = (self.node, bytes[..fit].to_vec());
            let end = volume.live.bytes(file).len();
            volume.edit(&self.path, Edit::Write { file, at: at as usize, bytes, end });
        } else if !bytes.is_empty() {
            return Err(volume.refuse(DiskError::DiskFull(self.path.to_string())));
        }
        Ok(fit)
    }

    /// How long a write may make it.
    fn reach(&self, volume: &mut Volume) -> io::Result<u64> {
        if !self.mode.write && !self.mode.append {
            return Err(not_opened_for("writing"));
        }
        volume.risk(DiskError::WriteFailed, &self.path)?;
        Ok(volume.room() + volume.live.bytes(self.node).len() as u64)
    }

    /// Makes its bytes survive a crash or, for a directory, the names in it. The peer is held up
    /// meanwhile. A new file's own name is safe only once its directory is synced.
    pub fn sync_all(&self) -> io::Result<()> {
        let syncing = self.begin_sync()?;
        ambient::block(crate::actor::nanos(syncing.takes));
        self.end_sync(syncing)
    }

    /// The same as [`sync_all`](Self::sync_all).
    pub fn sync_data(&self) -> io::Result<()> {
        self.sync_all()
    }

    pub(crate) fn begin_sync(&self) -> io::Result<Syncing> {
        let volume = &mut *self.files.volume()?;
        Ok(Syncing { takes: Duration::from_nanos(volume.time_of_a_sync()), up_to: volume.edits })
    }

    pub(crate) fn end_sync(&self, Syncing { up_to, .. }: Syncing) -> io::Result<()> {
        let volume = &mut *self.files.volume()?;
        let (path, result) =
            (Arc::clone(&self.path), volume.risk(DiskError::SyncFailed, &self.path));
        volume.calls.push(FileCall::Sync { path, node: self.node, up_to, fails: result.is_err() });
        result
    }
}

fn not_opened_for(what: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, format!("the file was not opened for {what}"))
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_at(buffer, self.position).inspect(|&read| self.position += read as u64)
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let at = if self.mode.append { self.size()? } else { self.position };
        self.write_at(bytes, at).inspect(|&written| self.position = at + written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(by) => self.size()?.checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.path).finish()
    }
}

//! Keeps a live peer's disk in a folder, with a file for each key, so that a restart finds it.
//!
//! The files outlive the process. They are not flushed to the device, so they may not outlive the
//! machine.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::actor::{Change, Digest, Disk, Operation, Stored, Unreadable};
use crate::host::codec::Codec;

const EXTENSION: &str = "value";

pub(super) struct DiskFiles {
    folder: PathBuf,
    /// Keeps the next life waiting until this one has ended.
    _lock: File,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    key: &'a str,
    type_name: &'a str,
    bytes: &'a [u8],
}

impl DiskFiles {
    /// Opens the folder, and puts what it holds on the disk.
    pub fn open(folder: &Path, codec: &Codec, disk: &mut Disk) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        for file in fs::read_dir(folder)? {
            let path = file?.path();
            if path.extension().is_some_and(|extension| extension == EXTENSION) {
                disk.apply(Operation::Change(read(&path, codec)?), &mut |_| {});
            }
        }
        disk.apply(Operation::Sync, &mut |_| {});
        Ok(Self { folder: folder.to_owned(), _lock: lock })
    }

    /// A kill leaves the old value or the new, and never a part of one.
    pub fn persist(&self, Change { key, value }: &Change) -> io::Result<()> {
        let path = self.folder.join(format!("{:016x}.{EXTENSION}", Digest::of(key).hash()));
        let Some(Stored { value, type_name, encode, .. }) = value else {
            return if path.exists() { fs::remove_file(path) } else { Ok(()) };
        };
        let bytes = encode(&**value).ok_or_else(|| io::Error::other("it cannot be serialized"))?;
        let entry = postcard::to_allocvec(&Entry { key, type_name, bytes: &bytes });
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&entry.map_err(io::Error::other)?)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    }
}

fn read(path: &Path, codec: &Codec) -> io::Result<Change> {
    let damaged = || io::Error::other(format!("{} is damaged", path.display()));
    let content = fs::read(path)?;
    let Entry { key, type_name, bytes } = postcard::from_bytes(&content).map_err(|_| damaged())?;
    let value = match codec.stored.get(type_name) {
        Some(decode) => decode(bytes).ok_or_else(damaged)?,
        None => Stored::opaque(Rc::new(Unreadable)),
    };
    Ok(Change { key: key.to_owned(), value: Some(value) })
}

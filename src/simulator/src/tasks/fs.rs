//! The running peer's [files](Files), in the shape of `tokio::fs`.
//!
//! A sync here holds up only its own task, and a crash meanwhile finds it undone. Nothing else
//! takes any time.
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use sandtable::{Sim, tasks::fs};
//! use tokio::io::AsyncWriteExt;
//!
//! let mut sim = Sim::<()>::new(1);
//! sim.spawn_client("writer", "1s", async |_| {
//!     let mut log = fs::OpenOptions::new().append(true).create(true).open("log").await?;
//!     log.write_all(b"an entry").await?;
//!     log.sync_all().await?;
//!     assert_eq!(fs::read_to_string("log").await?, "an entry");
//!     Ok(())
//! });
//! sim.run().assert_pass();
//! ```

use std::ffi::OsString;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};
use tokio::task::coop::{consume_budget, poll_proceed};

use super::station;
use crate::actor::{self, Files, Metadata};

fn files_now() -> Files {
    station::with(|station| station.turn.files())
}

/// As on tokio's files, a loop of calls lets other tasks run now and then.
async fn files() -> Files {
    consume_budget().await;
    files_now()
}

/// An open file, with `AsyncRead`, `AsyncWrite` and `AsyncSeek`.
#[derive(Debug)]
pub struct File(actor::File);

impl File {
    /// As [`Files::open`].
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        files().await.open(path).map(Self)
    }

    /// As [`Files::create`].
    pub async fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        files().await.create(path).map(Self)
    }

    /// Options with none set.
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Its kind and length.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        consume_budget().await;
        self.0.metadata()
    }

    /// Cuts it short, or lengthens it with zeros.
    pub async fn set_len(&self, len: u64) -> io::Result<()> {
        consume_budget().await;
        self.0.set_len(len)
    }

    /// Makes what was written before this call survive a crash, once the call has returned.
    pub async fn sync_all(&self) -> io::Result<()> {
        let syncing = self.0.begin_sync()?;
        tokio::time::sleep(syncing.takes).await;
        self.0.end_sync(syncing)
    }

    /// The same as [`sync_all`](Self::sync_all).
    pub async fn sync_data(&self) -> io::Result<()> {
        self.sync_all().await
    }
}

impl AsyncRead for File {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(poll_proceed(task)).made_progress();
        Poll::Ready(self.0.read(buffer.initialize_unfilled()).map(|count| buffer.advance(count)))
    }
}

impl AsyncWrite for File {
    fn poll_write(
        mut self: Pin<&mut Self>,
        task: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(poll_proceed(task)).made_progress();
        Poll::Ready(self.0.write(bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

impl AsyncSeek for File {
    fn start_seek(mut self: Pin<&mut Self>, to: SeekFrom) -> io::Result<()> {
        self.0.seek(to).map(drop)
    }

    fn poll_complete(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<u64>> {
        Poll::Ready(self.0.stream_position())
    }
}

/// How to open a file.
#[derive(Clone, Debug)]
pub struct OpenOptions(actor::OpenOptions);

macro_rules! options {
    ($($option:ident),*) => {$(
        #[doc = concat!("As [`actor::OpenOptions::", stringify!($option), "`].")]
        pub fn $option(&mut self, on: bool) -> &mut Self {
            self.0.$option(on);
            self
        }
    )*};
}

impl OpenOptions {
    /// None is set.
    #[expect(clippy::new_without_default, reason = "only a running peer can make one")]
    pub fn new() -> Self {
        Self(files_now().options())
    }

    options!(read, write, append, truncate, create, create_new);

    /// Opens a file, or a directory that is to be synced.
    pub async fn open(&self, path: impl AsRef<Path>) -> io::Result<File> {
        consume_budget().await;
        self.0.open(path).map(File)
    }
}

macro_rules! on_a_path {
    ($($call:ident -> $result:ty),*) => {$(
        #[doc = concat!("As [`Files::", stringify!($call), "`].")]
        pub async fn $call(path: impl AsRef<Path>) -> io::Result<$result> {
            files().await.$call(path)
        }
    )*};
}

on_a_path! {
    read -> Vec<u8>,
    metadata -> Metadata,
    create_dir -> (),
    create_dir_all -> (),
    remove_file -> (),
    remove_dir -> (),
    remove_dir_all -> ()
}

/// The entries of a directory, in the order of their names.
pub async fn read_dir(path: impl AsRef<Path>) -> io::Result<ReadDir> {
    Ok(ReadDir(files().await.read_dir(path)?.into_iter()))
}

/// What [`read_dir`] gives.
#[derive(Debug)]
pub struct ReadDir(std::vec::IntoIter<PathBuf>);

impl ReadDir {
    /// The next entry, until there is none.
    pub async fn next_entry(&mut self) -> io::Result<Option<DirEntry>> {
        Ok(self.0.next().map(DirEntry))
    }
}

/// A name in a directory.
#[derive(Debug)]
pub struct DirEntry(PathBuf);

impl DirEntry {
    /// The directory's path, and then the name.
    pub fn path(&self) -> PathBuf {
        self.0.clone()
    }

    /// The name alone.
    pub fn file_name(&self) -> OsString {
        self.0.file_name().unwrap_or_default().to_owned()
    }

    /// What has that name.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        files().await.metadata(&self.0)
    }
}

/// As [`Files::copy`].
pub async fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    files().await.copy(from, to)
}

/// A file's text.
pub async fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(files().await.open(path)?)
}

/// As [`Files::exists`].
pub async fn try_exists(path: impl AsRef<Path>) -> io::Result<bool> {
    files().await.exists(path)
}

/// As [`Files::write`].
pub async fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    files().await.write(path, bytes)
}

/// As [`Files::rename`].
pub async fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    files().await.rename(from, to)
}

//! Output files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use super::InputError;
use super::protected::refuse_if_input;
use super::temporary::Temporary;
use super::wording::reason;

/// A buffered output file that appears only at [`finish`](Self::finish). Dropped, it leaves nothing.
///
/// A device or a pipe cannot be replaced, so it is written directly. If its reader has seen enough,
/// as `head` soon has, that is no error.
#[derive(Debug)]
#[doc(hidden)]
pub struct WholeFile {
    path: PathBuf,
    writer: BufWriter<UntilClosed>,
    /// `None` for a device or a pipe.
    replacement: Option<Replacement>,
    /// The first failed write, after which the file can never be whole.
    failure: Option<String>,
}

#[derive(Debug)]
struct Replacement {
    temporary: Temporary,
    target: PathBuf,
}

impl WholeFile {
    /// Starts a file. A bad path fails here, before any work goes into the contents.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::open(path).map_err(|error| Self::failure(path, &error))
    }

    /// Fails if the file could not be written, which is better found before a long run than after.
    pub fn check(path: impl AsRef<Path>) -> Result<(), InputError> {
        // Opening a pipe and closing it again would tell its reader that all has been said.
        let is_stream = fs::metadata(&path).is_ok_and(|it| !it.is_file() && !it.is_dir());
        if is_stream { Ok(()) } else { Self::create(path).map(drop) }
    }

    /// Writes a file whose contents are all at hand.
    pub fn save(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), InputError> {
        let mut file = Self::create(&path)?;
        file.write_all(bytes.as_ref()).map_err(|error| Self::failure(path.as_ref(), &error))?;
        file.finish()
    }

    /// Makes a folder for files, and those above it.
    pub fn make_folder(folder: &Path) -> Result<(), InputError> {
        fs::create_dir_all(folder).map_err(|error| {
            InputError::new(format!("cannot make this folder: {}", reason(&error))).in_file(folder)
        })
    }

    /// The error for a file that cannot be written.
    pub fn failure(path: &Path, error: &io::Error) -> InputError {
        unwritable(path, &reason(error))
    }

    /// Puts the file in place.
    pub fn finish(self) -> Result<(), InputError> {
        self.put_in_place(true).map(drop)
    }

    /// Likewise, unless the place has been taken meanwhile. Says whether it was free.
    pub(super) fn finish_if_absent(self) -> Result<bool, InputError> {
        self.put_in_place(false)
    }

    fn put_in_place(self, may_replace: bool) -> Result<bool, InputError> {
        let Self { path, writer, replacement, failure } = self;
        if let Some(failure) = failure {
            return Err(unwritable(&path, &failure));
        }
        let failed = |error: &io::Error| Self::failure(&path, error);
        let file = writer.into_inner().map_err(|error| failed(error.error()))?;
        let (UntilClosed(Some(file)), Some(Replacement { temporary, target })) =
            (file, replacement)
        else {
            return Ok(true);
        };
        file.sync_data().map_err(|error| failed(&error))?;
        drop(file);
        match temporary.persist(&target, may_replace) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists && !may_replace && path.is_file() =>
            {
                Ok(false)
            }
            placed => placed.map(|()| true).map_err(|error| failed(&error)),
        }
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let names_folder =
            path.file_name().is_none() || path.to_string_lossy().ends_with(is_separator);
        if names_folder || existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(io::Error::other("the path names a directory"));
        }
        refuse_if_input(path)?;
        let target = follow_links(path);
        let (file, replacement) =
            if is_descriptor(&target) || existing.as_ref().is_some_and(|old| !old.is_file()) {
                (File::options().append(true).open(path)?, None)
            } else {
                let (file, temporary) =
                    temporary_beside(&target, existing.map(|old| old.permissions()))?;
                (file, Some(Replacement { temporary, target }))
            };
        Ok(Self {
            path: path.to_owned(),
            writer: BufWriter::new(UntilClosed(Some(file))),
            replacement,
            failure: None,
        })
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).inspect_err(|error| {
            if error.kind() != ErrorKind::Interrupted {
                self.failure.get_or_insert_with(|| reason(error));
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// A file that takes and forgets all that comes after its reader has gone.
#[derive(Debug)]
struct UntilClosed(Option<File>);

impl Write for UntilClosed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.as_mut().map(|file| file.write(bytes)) {
            Some(Err(error)) if error.kind() == ErrorKind::BrokenPipe => self.0 = None,
            Some(written) => return written,
            None => {}
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn unwritable(path: &Path, reason: &str) -> InputError {
    InputError::new(format!("cannot write the file: {reason}")).in_file(path)
}

/// The end of a chain of symlinks, which need not exist yet.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let next = |link: &PathBuf| {
        let target = fs::read_link(link).ok().filter(|_| !is_descriptor(link))?;
        Some(link.parent()?.join(target))
    };
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

/// Whether the path is an open stream, which may lead to a regular file that a shell is writing.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|stream| path.starts_with(stream))
}

fn temporary_beside(
    target: &Path,
    permissions: Option<fs::Permissions>,
) -> io::Result<(File, Temporary)> {
    let folder =
        target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::other("its folder does not exist"));
    }
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::other("it is read-only"));
    }
    let (file, temporary) = Temporary::create_in(folder)?;
    permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
    Ok((file, temporary))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(path: &Path, text: &str) -> WholeFile {
        let mut file = WholeFile::create(path).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.flush().unwrap();
        file
    }

    #[test]
    fn a_file_appears_only_when_finished() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        drop(start(&path, "lost"));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        start(&path, "old").finish().unwrap();
        let new = start(&path, "new");
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        new.finish().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        let ordinary = File::create(folder.path().join("ordinary")).unwrap().metadata().unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions(), ordinary.permissions());
    }

    #[test]
    fn a_bad_path_fails_at_once() {
        let folder = tempfile::tempdir().unwrap();
        for (name, reason) in [
            ("missing/out", "its folder does not exist"),
            ("new/", "the path names a directory"),
            (".", "the path names a directory"),
        ] {
            let path = folder.path().join(name);
            let message = format!("{}: cannot write the file: {reason}", path.display());
            assert_eq!(WholeFile::create(&path).unwrap_err().to_string(), message);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_symlink_keeps_pointing_at_the_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("target", &link).unwrap();
        for text in ["created", "replaced"] {
            start(&link, text).finish().unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(folder.path().join("target")).unwrap(), text);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_pipe_is_written_directly() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        std::thread::scope(|scope| {
            scope.spawn(|| start(&pipe, "through").finish().unwrap());
            assert_eq!(fs::read_to_string(&pipe).unwrap(), "through");
        });
        assert!(!pipe.is_file());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_redirected_stream_is_not_replaced() {
        use std::os::fd::AsRawFd;
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all(b"first ").unwrap();
        start(Path::new(&format!("/dev/fd/{}", log.as_raw_fd())), "second").finish().unwrap();
        assert_eq!(fs::read_to_string(&log).unwrap(), "first second");
    }
}

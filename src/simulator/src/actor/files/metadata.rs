//! What can be asked about a file without reading it.

use super::tree::{Node, Tree};

/// A file's or a directory's kind and length, as in `std::fs`.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let files = sandtable::actor::Files::default();
/// files.create_dir("old")?;
/// files.write("old/a", "abc")?;
/// files.copy("old/a", "a")?;
/// assert!(files.metadata("old")?.is_dir());
/// files.remove_dir_all("old")?;
/// assert!(files.metadata("old").is_err() && files.metadata("a")?.is_file());
/// assert_eq!(files.open("a")?.metadata()?.len(), 3);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    len: u64,
    is_dir: bool,
}

#[expect(clippy::len_without_is_empty, reason = "it has the calls of std's")]
impl Metadata {
    pub(super) fn of(tree: &Tree, node: Node) -> Self {
        Self { len: tree.bytes(node).len() as u64, is_dir: matches!(node, Node::Dir(_)) }
    }

    /// Its length in bytes.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it is a directory.
    pub fn is_dir(&self) -> bool {
        self.is_dir
    }

    /// Whether it is a file.
    pub fn is_file(&self) -> bool {
        !self.is_dir
    }
}

//! Directories and the bytes of files, and the edits that change them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::sync::Arc;

use super::label;
use crate::actor::{Digest, hash_of};

/// A file or a directory, by a number that a rename does not change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Node {
    File(u32),
    Dir(u32),
}

pub(super) const ROOT: Node = Node::Dir(0);

/// A name in a directory.
#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    pub(super) dir: Node,
    pub(super) name: OsString,
    path: Arc<str>,
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

#[derive(Clone)]
pub(crate) enum Edit {
    /// `end` is how long the file was before.
    Write {
        file: Node,
        at: usize,
        bytes: Vec<u8>,
        end: usize,
    },
    Resize {
        file: Node,
        len: usize,
    },
    /// Makes, renames or removes, all at once.
    Move {
        node: Node,
        from: Option<Entry>,
        to: Option<Entry>,
    },
}

impl Edit {
    /// The nodes that it changes. Syncing any makes it durable.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        let nodes = match self {
            Self::Write { file, .. } | Self::Resize { file, .. } => [Some(*file), None],
            Self::Move { from, to, .. } => [to, from].map(|it| it.as_ref().map(|it| it.dir)),
        };
        nodes.into_iter().flatten()
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write { at, bytes, .. } => write!(f, "\"{}\" at {at}", bytes.escape_ascii()),
            Self::Resize { len, .. } => write!(f, "a length of {len}"),
            Self::Move { from: None, .. } => f.write_str("its name"),
            Self::Move { to: None, .. } => f.write_str("its removal"),
            Self::Move { from: Some(from), .. } => write!(f, "its rename from {:?}", from.name),
        }
    }
}

/// A node that is not listed is empty.
#[derive(Clone, Default)]
pub(super) struct Tree {
    pub files: BTreeMap<Node, Vec<u8>>,
    dirs: BTreeMap<Node, BTreeMap<OsString, Node>>,
}

impl Tree {
    pub fn bytes(&self, file: Node) -> &[u8] {
        self.files.get(&file).map_or(&[], Vec::as_slice)
    }

    pub fn entries(&self, dir: Node) -> impl Iterator<Item = (&OsString, &Node)> {
        self.dirs.get(&dir).into_iter().flatten()
    }

    pub fn get(&self, Entry { dir, name, .. }: &Entry) -> Option<Node> {
        self.dirs.get(dir)?.get(name).copied()
    }

    /// Every node from the root to a path's own.
    pub fn descent(&self, names: &[&OsStr]) -> io::Result<Vec<Node>> {
        let mut nodes = vec![ROOT];
        for &name in names {
            let dir @ Node::Dir(_) = nodes[nodes.len() - 1] else {
                return Err(ErrorKind::NotADirectory.into());
            };
            let node = self.dirs.get(&dir).and_then(|entries| entries.get(name));
            nodes.push(*node.ok_or(ErrorKind::NotFound)?);
        }
        Ok(nodes)
    }

    pub fn node(&self, path: &Path) -> io::Result<Node> {
        Ok(self.descent(&names(path))?.pop().unwrap_or(ROOT))
    }

    /// Where a path is listed, or would be.
    pub fn entry(&self, path: &Path) -> io::Result<Entry> {
        let mut names = names(path);
        let name = names.pop().ok_or(ErrorKind::InvalidInput)?.into();
        match self.descent(&names)?.pop() {
            Some(dir @ Node::Dir(_)) => Ok(Entry { dir, name, path: label(path) }),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }

    /// Gives the node that has lost its name, if one has.
    pub fn apply(&mut self, edit: &Edit) -> Option<Node> {
        match edit {
            Edit::Write { file, at, bytes, .. } => self.write(*file, *at, bytes),
            Edit::Resize { file, len } => self.files.entry(*file).or_default().resize(*len, 0),
            Edit::Move { node, from, to } => {
                if let Some(Entry { dir, name, .. }) = from {
                    self.dirs.entry(*dir).or_default().remove(name);
                }
                let Some(Entry { dir, name, .. }) = to else { return Some(*node) };
                return self.dirs.entry(*dir).or_default().insert(name.clone(), *node);
            }
        }
        None
    }

    pub fn write(&mut self, file: Node, at: usize, bytes: &[u8]) {
        let content = self.files.entry(file).or_default();
        content.resize(content.len().max(at + bytes.len()), 0);
        content[at..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn forget(&mut self, node: Node) {
        self.files.remove(&node);
        self.dirs.remove(&node);
    }

    /// Every node that the root leads to, with its path.
    pub fn walk(&self) -> BTreeMap<Node, String> {
        let (mut found, mut ahead) = (BTreeMap::new(), vec![(ROOT, String::new())]);
        while let Some((node, path)) = ahead.pop() {
            let slash = if node == ROOT { "" } else { "/" };
            let inside = self.entries(node).filter(|(_, node)| !found.contains_key(*node));
            ahead
                .extend(inside.map(|(name, &it)| (it, format!("{path}{slash}{}", name.display()))));
            found.insert(node, path);
        }
        found
    }

    pub fn keep_only(&mut self, nodes: &BTreeMap<Node, String>) {
        self.files.retain(|node, _| nodes.contains_key(node));
        self.dirs.retain(|node, _| nodes.contains_key(node));
    }

    pub fn hash(&self) -> u64 {
        let of = |(&node, path): (&Node, &String)| Digest::of(&(path, self.bytes(node))).hash();
        self.walk().iter().map(of).fold(0, |all, it| hash_of([all, it]))
    }
}

/// A path's names from the root, which is also the working directory.
pub(super) fn names(path: &Path) -> Vec<&OsStr> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name),
            Component::ParentDir => _ = names.pop(),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    names
}

//! Where each key of a document came from.

use std::collections::BTreeMap;

use crate::input::tree::{Content, Node};

/// The source of one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A line of the file, counted from 1, and the offset in bytes from the file's start.
    File { line: usize, offset: usize },
    /// The command line.
    Set,
}

/// The origins of a document's keys, by their steps from the top level.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins(BTreeMap<Vec<String>, Origin>);

/// The steps of a key: `fault[0].at` and `fault.0.at` both give `fault`, `0` and `at`.
pub(super) fn steps(dotted_key: &str) -> impl Iterator<Item = &str> {
    dotted_key.split(['.', '[', ']']).map(str::trim).filter(|step| !step.is_empty())
}

impl Origins {
    /// The lines of all keys and list items under `root`, which was parsed from `text`.
    pub(super) fn of(root: &Node, text: &str) -> Self {
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut origins = Self::default();
        origins.record_children(root, &[], &line_ends);
        origins
    }

    fn record_children(&mut self, parent: &Node, path: &[String], line_ends: &[usize]) {
        let mut record = |key: &str, node: &Node| {
            let path: Vec<String> =
                path.iter().cloned().chain(steps(key).map(str::to_owned)).collect();
            self.record_children(node, &path, line_ends);
            let line = line_ends.partition_point(|&end| end < node.offset) + 1;
            self.0.insert(path, Origin::File { line, offset: node.offset });
        };
        match &parent.content {
            Content::Scalar(_) => {}
            Content::List(items) => {
                items.iter().enumerate().for_each(|(index, item)| record(&index.to_string(), item))
            }
            Content::Table(entries) => entries.iter().for_each(|(key, node)| record(key, node)),
        }
    }

    /// The origin of the key, or of its nearest ancestor that has one.
    pub(super) fn nearest(&self, dotted_key: &str) -> Option<Origin> {
        let path: Vec<String> = steps(dotted_key).map(str::to_owned).collect();
        (1..=path.len()).rev().find_map(|length| self.0.get(&path[..length]).copied())
    }

    /// Puts the tables of the node at a key in the order of the file. Keys from elsewhere go last.
    pub(super) fn sort(&self, node: &mut Node, dotted_key: &str) {
        match &mut node.content {
            Content::Scalar(_) => {}
            Content::List(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.sort(item, &format!("{dotted_key}.{index}"));
                }
            }
            Content::Table(entries) => {
                for (key, node) in entries.iter_mut() {
                    let key = format!("{dotted_key}.{key}");
                    node.offset = match self.0.get(&Vec::from_iter(steps(&key).map(str::to_owned)))
                    {
                        Some(Origin::File { offset, .. }) => *offset,
                        Some(Origin::Set) | None => usize::MAX,
                    };
                    self.sort(node, &key);
                }
                entries.sort_by_key(|(_, node)| node.offset);
            }
        }
    }

    /// Notes that the key and all under it now come from the command line.
    #[cfg(any(test, feature = "toml"))]
    pub(super) fn mark_set(&mut self, path: &[String]) {
        self.0.retain(|known, _| !known.starts_with(path));
        self.0.insert(path.to_vec(), Origin::Set);
    }

    /// The origins under a key of the top level, as if that were the top.
    pub(super) fn inside(&self, key: &str) -> Self {
        let within = self.0.iter().filter(|(path, _)| path.len() > 1 && path[0] == key);
        Self(within.map(|(path, origin)| (path[1..].to_vec(), *origin)).collect())
    }
}

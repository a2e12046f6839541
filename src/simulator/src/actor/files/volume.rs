//! One peer's files: as it sees them, as they are on the device, and the edits in between.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Weak};

use serde::Serialize;

use super::tree::{Edit, Node, Tree};
use crate::actor::{Digest, Rng, hash_of};

/// How every peer's device behaves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Device {
    /// The least and the most nanoseconds of a sync.
    pub sync: (u64, u64),
    pub capacity: u64,
    pub errors: f64,
    pub corruption: f64,
}

impl Default for Device {
    fn default() -> Self {
        Self { sync: (1_000_000, 5_000_000), capacity: 1 << 30, errors: 0.0, corruption: 0.0 }
    }
}

/// What a peer observes when its disk fails a call, so that stories show it and triggers can
/// wait for it.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let mut sim = sandtable::Sim::<()>::new(1);
/// sim.never::<sandtable::actor::DiskError>("the disk is never full");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum DiskError {
    /// A read of this file failed.
    ReadFailed(String),
    /// A write to this file failed.
    WriteFailed(String),
    /// A sync of this file failed, and no later one saves the bytes that it was to save.
    SyncFailed(String),
    /// There was no room for a write to this file.
    DiskFull(String),
}

/// An edit that may not have reached the device.
pub(crate) struct Unsynced {
    pub(super) serial: u64,
    pub path: Arc<str>,
    pub edit: Edit,
    /// Whether a failed sync has given it up.
    pub(super) is_doomed: bool,
}

/// What a handler has done. Its host carries these out in order, up to any crash.
pub(crate) enum FileCall {
    Read(Arc<str>),
    Edit(Unsynced),
    Sync { path: Arc<str>, node: Node, up_to: u64, fails: bool },
    Error(DiskError),
}

pub(crate) struct Volume {
    pub(super) live: Tree,
    pub(super) durable: Tree,
    pub(super) unsynced: Vec<Unsynced>,
    pub calls: Vec<FileCall>,
    /// Counts the times that it was switched off. Handles of earlier lives are dead.
    pub(super) life: u32,
    pub(super) edits: u64,
    pub(super) device: Device,
    pub(super) rng: Rng,
    nodes: u32,
    /// What each open file's handles hold, since a file lives on without a name until it is closed.
    opened: BTreeMap<Node, Weak<()>>,
    pub(super) nameless: Vec<Node>,
}

impl Volume {
    pub fn new(device: Device, rng: Rng) -> Self {
        Self {
            live: Tree::default(),
            durable: Tree::default(),
            unsynced: Vec::new(),
            calls: Vec::new(),
            life: 0,
            edits: 0,
            device,
            rng,
            nodes: 0,
            opened: BTreeMap::new(),
            nameless: Vec::new(),
        }
    }

    pub(super) fn new_node(&mut self, kind: fn(u32) -> Node) -> Node {
        self.nodes += 1;
        kind(self.nodes)
    }

    pub(super) fn hold_open(&mut self, node: Node) -> Arc<()> {
        let hold = self.opened.get(&node).and_then(Weak::upgrade).unwrap_or_default();
        self.opened.insert(node, Arc::downgrade(&hold));
        hold
    }

    pub(super) fn edit(&mut self, path: &Arc<str>, edit: Edit) {
        self.nameless.extend(self.live.apply(&edit));
        self.edits += 1;
        let (serial, path) = (self.edits, Arc::clone(path));
        self.calls.push(FileCall::Edit(Unsynced { serial, path, edit, is_doomed: false }));
    }

    /// How many more bytes the device takes.
    pub(super) fn room(&mut self) -> u64 {
        let is_closed =
            |node: &mut Node| self.opened.get(node).is_none_or(|it| it.strong_count() == 0);
        for node in Vec::from_iter(self.nameless.extract_if(.., is_closed)) {
            self.live.forget(node);
            self.opened.remove(&node);
        }
        self.device
            .capacity
            .saturating_sub(self.live.files.values().map(|it| it.len() as u64).sum())
    }

    pub(super) fn refuse(&mut self, error: DiskError) -> io::Error {
        let kind = if let DiskError::DiskFull(_) = error {
            ErrorKind::StorageFull
        } else {
            ErrorKind::Other
        };
        let words = format!("the simulated disk fails: {error:?}");
        self.calls.push(FileCall::Error(error));
        io::Error::new(kind, words)
    }

    /// Fails a call, as often as the device is set to.
    pub(super) fn risk(&mut self, error: fn(String) -> DiskError, path: &str) -> io::Result<()> {
        let fails = self.device.errors > 0.0 && self.rng.chance(self.device.errors);
        if fails { Err(self.refuse(error(path.to_owned()))) } else { Ok(()) }
    }

    pub(super) fn time_of_a_sync(&mut self) -> u64 {
        let (least, most) = self.device.sync;
        least + self.rng.below(most - least)
    }

    pub fn carry_out(&mut self, call: FileCall) {
        match call {
            FileCall::Edit(edit) => self.unsynced.push(edit),
            FileCall::Sync { node, up_to, fails, .. } => self.sync(node, up_to, fails),
            FileCall::Read(_) | FileCall::Error(_) => {}
        }
    }

    /// The serials of the edits that a call makes, or saves.
    pub fn edits_of(&self, call: &FileCall) -> Vec<u64> {
        match *call {
            FileCall::Edit(Unsynced { serial, .. }) => vec![serial],
            FileCall::Sync { node, up_to, fails: false, .. } => self.due(node, up_to),
            _ => Vec::new(),
        }
    }

    /// The serials of the edits that a sync is to save, with the earliest last.
    fn due(&self, node: Node, up_to: u64) -> Vec<u64> {
        // A directory's edits reach the device in order, so a rename out of one brings its past.
        let (mut nodes, mut due) = (vec![node], Vec::new());
        for it in self.unsynced.iter().rev().filter(|it| it.serial <= up_to && !it.is_doomed) {
            if it.edit.nodes().any(|node| nodes.contains(&node)) {
                nodes.extend(it.edit.nodes().filter(|&other| other != node));
                due.push(it.serial);
            }
        }
        due
    }

    fn sync(&mut self, node: Node, up_to: u64, fails: bool) {
        let mut due = self.due(node, up_to);
        let mut is_due = |it: &mut Unsynced| due.pop_if(|due| *due == it.serial).is_some();
        if fails {
            for it in &mut self.unsynced {
                it.is_doomed |= is_due(it) && matches!(it.edit, Edit::Write { .. });
            }
            return;
        }
        for it in self.unsynced.extract_if(.., is_due) {
            self.durable.apply(&it.edit).into_iter().for_each(|gone| self.durable.forget(gone));
        }
    }

    pub fn hash(&self) -> u64 {
        let unsynced = self.unsynced.iter().map(|it| format!("{} {:?}", it.path, it.edit));
        hash_of([
            self.durable.hash(),
            Digest::of(&Vec::from_iter(unsynced)).hash(),
            self.rng.stream.peek(),
        ])
    }
}

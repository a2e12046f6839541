//! Storage that outlives a crash.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use serde::Serialize;

use super::{Damage, Device, Digest, FileCall, Files, Message, Rng, Seal, Topic, hash_of};

/// A peer's durable key-value store.
///
/// Reads see every write. A crash keeps what was synced, and keeps or loses each later write
/// independently, so that a later write can survive an earlier one. No value is ever torn.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let mut recorder = sandtable::actor::Recorder::<(), ()>::new();
/// # let mut ctx = recorder.context();
/// let disk = ctx.disk();
/// disk.write("term", 3_u64);
/// disk.write("vote", "Ann");
/// disk.remove("vote");
/// disk.sync();
///
/// assert_eq!(disk.read::<u64>("term"), Some(3));
/// assert_eq!(disk.keys(), ["term"]);
/// ```
#[derive(Default)]
pub struct Disk {
    synced: FxHashMap<String, Stored>,
    /// In order.
    unsynced: Vec<Change>,
    /// What the running handler has asked for. Its host applies these, up to any crash.
    pub(crate) pending: Vec<(Position, Operation)>,
    /// Where in that handler its next call falls.
    pub(super) position: Position,
    /// The keys that it has read, if a tap listens.
    pub(crate) reads: Option<RefCell<Vec<String>>>,
    /// `None` until the peer asks for files.
    pub(crate) files: Option<Files>,
}

/// A point in a handler, by how much it has sent and observed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub sends: u32,
    pub facts: usize,
}

pub(crate) enum Operation {
    Change(Change),
    Sync,
    File(FileCall),
}

pub(crate) struct Change {
    pub key: String,
    /// `None` is a removal.
    pub value: Option<Stored>,
}

pub(crate) struct Stored {
    pub value: Rc<dyn Any>,
    #[cfg_attr(not(feature = "actix"), expect(dead_code))]
    pub type_name: &'static str,
    /// The value's bytes, for a live peer's file.
    #[cfg_attr(not(feature = "actix"), expect(dead_code))]
    pub encode: fn(&dyn Any) -> Option<Vec<u8>>,
    debug: AsDebug,
    hash: fn(&dyn Any) -> u64,
    seal: Seal,
}

/// In place of a value in a live peer's file, whose type the run was not told of.
pub(crate) struct Unreadable;

impl Stored {
    pub fn new<V: Debug + Serialize + 'static>(value: V) -> Self {
        let encode = |value: &dyn Any| postcard::to_allocvec(value.downcast_ref::<V>()?).ok();
        let (seal, type_name, debug) = (Seal::of(&value), type_name::<V>(), as_debug::<V>);
        let hash = |value: &dyn Any| Digest::of(&value.downcast_ref::<V>()).hash();
        Self { seal, value: Rc::new(value), type_name, encode, debug, hash }
    }

    pub fn content(&self) -> &dyn Debug {
        (self.debug)(&*self.value)
    }

    /// A value that is neither read nor written to a file.
    #[cfg(feature = "actix")]
    pub fn opaque(value: Rc<dyn Any>) -> Self {
        Self { value, ..Self::new(()) }
    }
}

impl Disk {
    /// Stores a value under a key. It is not safe until [`sync`](Disk::sync).
    pub fn write<V: Message>(&mut self, key: impl Into<String>, value: V) {
        self.ask(Operation::Change(Change { key: key.into(), value: Some(Stored::new(value)) }));
    }

    /// Removes a key. The removal is not safe until [`sync`](Disk::sync).
    pub fn remove(&mut self, key: impl Into<String>) {
        self.ask(Operation::Change(Change { key: key.into(), value: None }));
    }

    /// Makes every write so far survive a crash.
    pub fn sync(&mut self) {
        self.ask(Operation::Sync);
    }

    /// The value last written under a key.
    ///
    /// # Panics
    /// If it was written as another type, or has changed since through memory that it shares.
    pub fn read<V: Message>(&self, key: &str) -> Option<V> {
        self.reads.iter().for_each(|reads| reads.borrow_mut().push(key.to_owned()));
        let stored = self.latest(key)?;
        let Some(value) = stored.value.downcast_ref::<V>() else {
            refuse(key, type_name::<V>(), stored.value.is::<Unreadable>())
        };
        stored.seal.verify(value, "a stored value", "written");
        Some(value.clone())
    }

    /// The keys that hold a value, in order.
    pub fn keys(&self) -> Vec<String> {
        let mut keys = BTreeSet::from_iter(self.synced.keys());
        for Change { key, value } in self.changes() {
            _ = if value.is_some() { keys.insert(key) } else { keys.remove(key) };
        }
        keys.into_iter().cloned().collect()
    }

    fn ask(&mut self, operation: Operation) {
        self.pending.push((self.position, operation));
    }

    /// Those that are not yet in `synced`, oldest first.
    fn changes(&self) -> impl DoubleEndedIterator<Item = &Change> {
        let pending = self.pending.iter().filter_map(|(_, operation)| match operation {
            Operation::Change(change) => Some(change),
            Operation::Sync | Operation::File(_) => None,
        });
        self.unsynced.iter().chain(pending)
    }

    fn latest(&self, key: &str) -> Option<&Stored> {
        match self.changes().rfind(|change| change.key == key) {
            Some(change) => change.value.as_ref(),
            None => self.synced.get(key),
        }
    }

    /// Carries out a handler's call, and shows `persist` each change that becomes durable.
    pub(crate) fn apply(&mut self, operation: Operation, persist: &mut dyn FnMut(&Change)) {
        match (operation, &self.files) {
            (Operation::Change(change), _) => return self.unsynced.push(change),
            (Operation::File(call), Some(files)) => return files.lock().carry_out(call),
            _ => {}
        }
        for change in self.unsynced.drain(..) {
            persist(&change);
            match change.value {
                Some(value) => self.synced.insert(change.key, value),
                None => self.synced.remove(&change.key),
            };
        }
    }

    /// The serials of the edits to files that an operation is about to make, or to save.
    pub(crate) fn edits_of(&self, operation: &Operation) -> Vec<u64> {
        match (operation, &self.files) {
            (Operation::File(call), Some(files)) => files.lock().edits_of(call),
            _ => Vec::new(),
        }
    }

    /// Carries out all the calls of a handler that no crash cuts short.
    pub(crate) fn apply_pending(&mut self, persist: &mut dyn FnMut(&Change)) {
        for (_, operation) in std::mem::take(&mut self.pending) {
            self.apply(operation, persist);
        }
    }

    /// A value that is changed in place, and is synced at all times. Each type has one.
    #[cfg(feature = "actix")]
    pub(crate) fn cell<V: Default + 'static>(&mut self) -> Rc<std::cell::RefCell<V>> {
        let held = self.synced.values().find_map(|it| Rc::clone(&it.value).downcast().ok());
        held.unwrap_or_else(|| {
            let cell = Rc::<std::cell::RefCell<V>>::default();
            self.synced.insert(format!("cell {}", self.synced.len()), Stored::opaque(cell.clone()));
            cell
        })
    }

    /// A handle for the running life. `rng` is for a device that is new.
    pub(super) fn files(&mut self, device: Device, rng: Rng) -> Files {
        self.files.get_or_insert_with(|| Files::new(device, rng)).renewed()
    }

    /// Takes what has been done to the files, as calls at this point of the handler.
    pub(super) fn note_file_calls(&mut self) {
        let calls = self.files.iter().flat_map(|files| std::mem::take(&mut files.lock().calls));
        self.pending.extend(calls.map(|call| (self.position, Operation::File(call))));
    }

    /// The peer has left, and nothing is lost.
    pub(crate) fn shut_down(&mut self) -> Vec<Damage> {
        self.apply(Operation::Sync, &mut |_| {});
        self.files.iter().flat_map(|files| files.lock().shut_down()).collect()
    }

    /// Gives the unsynced writes that are lost, and the damage to files.
    pub(crate) fn crash(&mut self, luck: &mut Rng) -> (Vec<Change>, Vec<Damage>) {
        let is_lost = |change: &mut Change| match &mut luck.dice {
            Some(dice) => dice.roll(2, |_| Topic::Write(change.key.clone())) == 1,
            None => !luck.chance(0.5),
        };
        let lost = self.unsynced.extract_if(.., is_lost).collect();
        self.apply(Operation::Sync, &mut |_| {});
        (lost, self.files.iter().flat_map(|files| files.lock().crash(luck)).collect())
    }

    /// A hash of all that it holds; 0 if that is nothing.
    pub(crate) fn hash(&self) -> u64 {
        let entry = |key: &String, stored: Option<&Stored>| {
            hash_of([Digest::of(key).hash(), stored.map_or(0, |it| (it.hash)(&*it.value))])
        };
        let synced = self.synced.iter().map(|(key, stored)| entry(key, Some(stored)));
        let unsynced = self.unsynced.iter().map(|it| entry(&it.key, it.value.as_ref()));
        let rest = unsynced.chain(self.files.iter().map(|files| files.lock().hash()));
        rest.fold(synced.fold(0, u64::wrapping_add), |all, change| hash_of([all, change]))
    }
}

pub(crate) type AsDebug = fn(&dyn Any) -> &dyn Debug;

/// A value that is known to be a `V`, for printing.
pub(crate) fn as_debug<V: Any + Debug>(value: &dyn Any) -> &dyn Debug {
    value.downcast_ref::<V>().map_or(&(), |value| value)
}

#[cold]
fn refuse(key: &str, wanted: &str, is_unreadable: bool) -> ! {
    assert!(
        !is_unreadable,
        "the disk's key `{key}` is from an earlier life; name {wanted} to `Portable::stored`"
    );
    panic!("the disk's key `{key}` does not hold a {wanted}")
}

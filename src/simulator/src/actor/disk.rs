//! Storage that outlives a crash.

use std::any::{Any, type_name};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Message, Rng};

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
    synced: FxHashMap<String, Rc<dyn Any>>,
    /// In order; `None` is a removal.
    unsynced: Vec<(String, Option<Rc<dyn Any>>)>,
}

impl Disk {
    /// Stores a value under a key. It is not safe until [`sync`](Disk::sync).
    pub fn write<V: Message>(&mut self, key: impl Into<String>, value: V) {
        self.unsynced.push((key.into(), Some(Rc::new(value))));
    }

    /// Removes a key. The removal is not safe until [`sync`](Disk::sync).
    pub fn remove(&mut self, key: impl Into<String>) {
        self.unsynced.push((key.into(), None));
    }

    /// The value last written under a key.
    ///
    /// # Panics
    /// If it was written as another type.
    pub fn read<V: Message>(&self, key: &str) -> Option<V> {
        let value = match self.unsynced.iter().rfind(|(written, _)| written == key) {
            Some((_, value)) => value.as_ref(),
            None => self.synced.get(key),
        }?;
        match value.downcast_ref::<V>() {
            Some(value) => Some(value.clone()),
            None => panic!("the disk's key `{key}` does not hold a {}", type_name::<V>()),
        }
    }

    /// The keys that hold a value, in order.
    pub fn keys(&self) -> Vec<String> {
        let mut current = Self { synced: self.synced.clone(), unsynced: self.unsynced.clone() };
        current.sync();
        let mut keys = Vec::from_iter(current.synced.into_keys());
        keys.sort_unstable();
        keys
    }

    /// Makes every write so far survive a crash.
    pub fn sync(&mut self) {
        for (key, value) in self.unsynced.drain(..) {
            match value {
                Some(value) => self.synced.insert(key, value),
                None => self.synced.remove(&key),
            };
        }
    }

    /// A value that is changed in place, and is synced at all times. Each type has one.
    #[cfg(feature = "actix")]
    pub(crate) fn cell<V: Default + 'static>(&mut self) -> Rc<std::cell::RefCell<V>> {
        let held = self.synced.values().find_map(|value| Rc::clone(value).downcast().ok());
        held.unwrap_or_else(|| {
            let cell = Rc::<std::cell::RefCell<V>>::default();
            self.synced.insert(format!("cell {}", self.synced.len()), cell.clone());
            cell
        })
    }

    pub(crate) fn crash(&mut self, rng: &mut Rng) {
        self.unsynced.retain(|_| rng.chance(0.5));
        self.sync();
    }
}

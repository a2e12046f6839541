//! The settings of peers' files.

use super::Sim;
use crate::actor::{Device, Message, nanos};
use crate::input::IntoDuration;

/// How the device behind every peer's [`Files`](crate::actor::Files) behaves. Set it before the
/// run begins.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # let mut sim = sandtable::Sim::<()>::new(1);
/// sim.disks().sync_takes("5ms", "20ms").capacity(1 << 20).errors(0.01).corruption(0.1);
/// ```
pub struct Disks<'a>(&'a mut Device);

impl Disks<'_> {
    /// Each sync takes a time in this range; by default 1 to 5 ms.
    ///
    /// # Panics
    /// If `least` is more than `most`.
    #[track_caller]
    pub fn sync_takes(&mut self, least: impl IntoDuration, most: impl IntoDuration) -> &mut Self {
        let (least, most) = (least.into_duration(), most.into_duration());
        assert!(least <= most, "a sync cannot take from {least:?} to {most:?}");
        self.0.sync = (nanos(least), nanos(most));
        self
    }

    /// A peer's files hold at most so many bytes; by default a gibibyte.
    pub fn capacity(&mut self, bytes: u64) -> &mut Self {
        self.0.capacity = bytes;
        self
    }

    /// Each read, write and sync fails with this probability.
    ///
    /// # Panics
    /// If it is not from 0 to 1.
    #[track_caller]
    pub fn errors(&mut self, probability: f64) -> &mut Self {
        self.0.errors = checked(probability);
        self
    }

    /// A crash flips one bit of each file with this probability, though it was synced.
    ///
    /// # Panics
    /// If it is not from 0 to 1.
    #[track_caller]
    pub fn corruption(&mut self, probability: f64) -> &mut Self {
        self.0.corruption = checked(probability);
        self
    }
}

#[track_caller]
fn checked(probability: f64) -> f64 {
    assert!((0.0..=1.0).contains(&probability), "a probability is from 0 to 1, not {probability}");
    probability
}

impl<M: Message> Sim<M> {
    /// The settings of peers' files.
    ///
    /// # Panics
    /// If the run has begun.
    #[track_caller]
    pub fn disks(&mut self) -> Disks<'_> {
        assert!(!self.engine.kernel.started, "disks must be set before the run begins");
        Disks(&mut self.engine.kernel.turn.device)
    }
}

//! Steps the whole world with no regions, on this thread or ahead of time on another.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use sandtable_sim::actor::Digest;

use super::contract::{Settled, settle};
use crate::world::{Entity, Grid, World};

/// How many finished frames may wait for the checker. This bounds the memory that they take.
const LOOK_AHEAD: usize = 2;

/// As much as a main thread has, so that rules which run there also run here.
const STACK_BYTES: usize = 8 << 20;

/// The whole world at one step.
pub(super) struct Frame<E> {
    pub entities: Arc<Vec<E>>,
    /// The digest of each region's state.
    pub digests: Vec<Digest>,
}

impl<E: Entity> Frame<E> {
    /// Computes a step. An error says how the rules broke their contract.
    pub fn compute<W: World<Entity = E>>(
        rules: &W,
        grid: Grid,
        step: u32,
        before: &[E],
        given: &[E],
    ) -> Result<Self, String> {
        let Settled { entities, homes } = settle(rules, grid, step, before, given)
            .map_err(|flaw| format!("at step {step}, {flaw}"))?;
        let mut states = vec![Vec::new(); grid.count()];
        entities.iter().zip(homes).for_each(|(entity, home)| states[home as usize].push(entity));
        let digests = states.iter().map(Digest::of).collect();
        Ok(Self { entities: Arc::new(entities), digests })
    }
}

/// A thread that computes the frames from step 1 on. Once this is dropped, the thread ends with
/// the frame that it is working on.
pub(super) struct ReferenceThread<E> {
    frames: Receiver<Frame<E>>,
    thread: Option<JoinHandle<()>>,
}

impl<E: Entity> ReferenceThread<E> {
    /// Gives `None` if the system has no thread to spare.
    pub fn start<W: World<Entity = E>>(
        rules: Arc<W>,
        grid: Grid,
        steps: u32,
        mut entities: Arc<Vec<E>>,
    ) -> Option<Self> {
        let (sender, frames) = sync_channel(LOOK_AHEAD);
        let work = move || {
            for step in 1..=steps {
                let Ok(frame) = Frame::compute(&*rules, grid, step, &entities, &[]) else { return };
                entities = Arc::clone(&frame.entities);
                if sender.send(frame).is_err() {
                    return;
                }
            }
        };
        let builder = thread::Builder::new().name("reference".to_owned()).stack_size(STACK_BYTES);
        Some(Self { frames, thread: Some(builder.spawn(work).ok()?) })
    }

    /// Waits for the next frame. There are none from a step that breaks the rules' contract on.
    ///
    /// # Panics
    /// If the rules panicked in that step. So a run fails at the same event as with no thread.
    pub fn next(&mut self) -> Option<Frame<E>> {
        let frame = self.frames.recv().ok();
        if frame.is_none() {
            self.thread.take()?.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        frame
    }
}

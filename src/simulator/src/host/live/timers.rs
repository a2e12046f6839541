//! A live peer's timers and background work.
//!
//! actix polls every one of an actor's timers whenever it wakes, so they are kept here, and actix
//! is asked only for the earliest.

use std::collections::BTreeMap;

use crate::sim::process::Token;

/// Times are nanoseconds on the peer's clock.
#[derive(Default)]
pub(super) struct Timers {
    due: BTreeMap<(u64, u32), Token>,
    work_ends: u64,
}

impl Timers {
    pub fn set(&mut self, token: Token, at: u64) {
        self.due.insert((at, token.serial), token);
    }

    /// Queues a job behind those that are under way.
    pub fn work(&mut self, token: Token, now: u64, length: u64) {
        self.work_ends = self.work_ends.max(now).saturating_add(length);
        self.set(token, self.work_ends);
    }

    /// The earliest timer that is still set, with its time.
    pub fn earliest(&mut self, is_set: impl Fn(Token) -> bool) -> Option<(u64, Token)> {
        loop {
            let first = self.due.first_entry()?;
            if is_set(*first.get()) {
                return Some((first.key().0, *first.get()));
            }
            first.remove();
        }
    }
}

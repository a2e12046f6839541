//! Says where a run hangs, while it hangs. A test that is killed can say nothing afterwards.

use std::io::{self, Write};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use super::process::Input;
use crate::actor::{Address, Instant, PeerId};

const SECONDS_TO_SPEAK: u32 = 5;

static WATCHED: Mutex<Vec<Watch>> = Mutex::new(Vec::new());

/// What a kernel is doing, for the watchdog's thread to read.
pub(super) struct Pulse {
    seed: u64,
    /// The number of the handler that is running; 0 between handlers.
    event: AtomicU64,
    at: AtomicU64,
    /// The peer, and below it the occasion.
    turn: AtomicU64,
}

/// Why a handler runs: a sender's address, or one of the numbers that no peer has.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Occasion(u32);

impl Occasion {
    const START: Self = Self(super::MOST_PEERS);
    const TIMER: Self = Self(super::MOST_PEERS + 1);
    const LEAVE: Self = Self(super::MOST_PEERS + 2);
    pub const CALL: Self = Self(super::MOST_PEERS + 3);

    #[inline(always)]
    pub fn of(input: &Input) -> Self {
        match input {
            Input::Message(from, _) => Self(from.0),
            Input::Timer(_) => Self::TIMER,
            Input::Start => Self::START,
            Input::Leave => Self::LEAVE,
        }
    }

    fn describe(self) -> String {
        match self {
            Self::START => "its start".to_owned(),
            Self::TIMER => "a timer".to_owned(),
            Self::LEAVE => "its leaving".to_owned(),
            Self::CALL => "a call from the test".to_owned(),
            Self(from) if from == Address::OUTSIDE.0 => "a message from the test".to_owned(),
            Self(from) => format!("a message from {}", PeerId(from)),
        }
    }
}

impl Pulse {
    pub fn watched(seed: u64) -> Arc<Self> {
        static THREAD: Once = Once::new();
        // Where no thread can be had, runs go unwatched.
        THREAD.call_once(|| _ = thread::Builder::new().name("watchdog".to_owned()).spawn(patrol));
        let pulse = Arc::new(Self { seed, event: 0.into(), at: 0.into(), turn: 0.into() });
        let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
        // A sweep starts thousands of runs between two patrols.
        if watched.len() == watched.capacity() {
            watched.retain(|watch| watch.pulse.strong_count() > 0);
        }
        watched.push(Watch { pulse: Arc::downgrade(&pulse), event: 0, seconds: 0 });
        pulse
    }

    #[inline(always)]
    pub fn enter(&self, event: u64, at: Instant, peer: PeerId, occasion: Occasion) {
        self.at.store(at.0, Relaxed);
        self.turn.store(u64::from(peer.0) << 32 | u64::from(occasion.0), Relaxed);
        self.event.store(event, Relaxed);
    }

    #[inline(always)]
    pub fn leave(&self) {
        self.event.store(0, Relaxed);
    }
}

struct Watch {
    pulse: Weak<Pulse>,
    /// The handler that was running at the last patrol, and for how many seconds it had been.
    event: u64,
    seconds: u32,
}

impl Watch {
    /// What to say, the one time that a handler is found to hang.
    fn look(&mut self) -> Option<String> {
        let pulse = self.pulse.upgrade()?;
        let event = pulse.event.load(Relaxed);
        let is_stuck = std::mem::replace(&mut self.event, event) == event && event > 0;
        self.seconds = if is_stuck { self.seconds.saturating_add(1) } else { 0 };
        let (seed, at, turn) =
            (pulse.seed, Instant(pulse.at.load(Relaxed)), pulse.turn.load(Relaxed));
        (self.seconds == SECONDS_TO_SPEAK).then(|| {
            format!(
                "seed {seed} seems to hang: {} has been handling {} for {SECONDS_TO_SPEAK} s \
                 (event {event}, at {at})",
                PeerId((turn >> 32) as u32),
                Occasion(turn as u32).describe(),
            )
        })
    }
}

fn patrol() {
    loop {
        thread::sleep(Duration::from_secs(1));
        let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
        let hangs = Vec::from_iter(watched.iter_mut().filter_map(Watch::look));
        drop(watched);
        // `eprintln` would go to a test's captured output, which a kill loses.
        hangs.iter().for_each(|hang| _ = writeln!(io::stderr(), "{hang}"));
    }
}

//! Reads two numbers that a tokio runtime keeps but does not show: when its next timer is due, and
//! how many of its tasks can run.
//!
//! Without them, the only way to learn that a peer has nothing to do is to wake it every
//! millisecond. Their places are found once, in runtimes whose numbers are known. Nothing is written.

use std::future::pending;
use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Context, Waker};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::{task, time};

/// Both lie well within this many bytes of the start of a runtime's shared state.
const FURTHEST: usize = 2048;

/// A view of one runtime, which it must not outlive.
pub(super) struct Peephole {
    state: *const u8,
    places: Places,
}

#[derive(Clone, Copy)]
struct Places {
    next_tick: usize,
    runnable: usize,
}

impl Peephole {
    /// Call it once outside any runtime, before the first peephole is made.
    pub fn calibrate() {
        places();
    }

    pub fn new(runtime: &Runtime) -> Self {
        Self { state: state_of(runtime), places: places() }
    }

    /// No timer is due before so many milliseconds of the runtime's clock. It is true as of the
    /// last time that the runtime looked at its timers.
    pub fn next_tick(&self) -> Option<u64> {
        Some(read(self.state, self.places.next_tick)).filter(|&tick| tick > 0)
    }

    pub fn has_runnable_tasks(&self) -> bool {
        read::<usize>(self.state, self.places.runnable) > 0
    }
}

fn places() -> Places {
    static PLACES: OnceLock<Option<Places>> = OnceLock::new();
    let find = || {
        let known = [(0x0123_4527, 211), (0x0765_4313, 107), (0, 0)];
        let runtimes = known.map(|(tick, runnable)| staged(tick, runnable));
        let states = runtimes.each_ref().map(|(runtime, _)| state_of(runtime));
        Some(Places {
            next_tick: place_of(states, known.map(|it| it.0))?,
            runnable: place_of(states, known.map(|it| it.1))?,
        })
    };
    PLACES.get_or_init(find).expect(
        "this release of tokio keeps its timers where Sandtable cannot find them; update \
         Sandtable, or run `cargo update tokio --precise 1.55.0`",
    )
}

/// A runtime with a timer at this tick, and so many tasks that can run among more that cannot.
fn staged(tick: u64, runnable: usize) -> (Runtime, impl Sized) {
    let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
    let runtime = runtime.expect("a runtime without I/O needs nothing from the system");
    let mut timer = None;
    runtime.block_on(async {
        let (start, ms) = (time::Instant::now(), Duration::from_millis);
        task::spawn(pending::<()>());
        // Only a timer that is this near is listed under its very tick.
        time::advance(ms(tick.saturating_sub(1))).await;
        if tick > 0 {
            let timer = timer.insert(Box::pin(time::sleep_until(start + ms(tick))));
            let _ = pin!(timer).poll(&mut Context::from_waker(Waker::noop()));
        }
        task::yield_now().await;
        (0..runnable).for_each(|_| _ = task::spawn(pending::<()>()));
    });
    (runtime, timer)
}

/// The first place at which each state has its value.
fn place_of<T: Copy + PartialEq>(states: [*const u8; 3], values: [T; 3]) -> Option<usize> {
    let fits = |&place: &usize| {
        states.iter().zip(values).all(|(&it, value)| read::<T>(it, place) == value)
    };
    (0..FURTHEST).step_by(align_of::<T>()).find(fits)
}

/// A handle is a pointer to its runtime's shared state, perhaps after a tag for the kind of runtime.
fn state_of(runtime: &Runtime) -> *const u8 {
    const { assert!(size_of::<Handle>() <= 2 * size_of::<usize>()) };
    read(std::ptr::from_ref(runtime.handle()).cast(), size_of::<Handle>() - size_of::<usize>())
}

#[expect(unsafe_code, reason = "tokio has no accessor")]
fn read<T: Copy>(start: *const u8, place: usize) -> T {
    // SAFETY: the place is aligned, and lies in a live runtime that no other thread uses. The search
    // goes no further than the field that it finds. That rests on both fields being in the shared
    // state: the test below fails on a tokio that moves either out, or changes its meaning.
    unsafe { start.add(place).cast::<T>().read_volatile() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_runtimes_that_it_was_not_calibrated_on() {
        Peephole::calibrate();
        for (tick, runnable) in [(0, 3), (1, 0), (63, 1), (1_000_001, 40)] {
            let (runtime, _timer) = staged(tick, runnable);
            let peephole = Peephole::new(&runtime);
            assert_eq!(peephole.next_tick().unwrap_or(0), tick);
            assert_eq!(peephole.has_runnable_tasks(), runnable > 0);
        }
    }
}

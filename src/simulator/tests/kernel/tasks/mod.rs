//! Async peers, and their sockets.

mod actors;
mod conduct;
mod faults;
mod leaving;
mod loopback;
mod spinning;
mod streams;
mod time;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::Sim;
use sandtable_sim::socket::Packet;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Peers are 10 ms apart.
fn quick() -> Sim<Packet> {
    let mut sim = Sim::new(1);
    sim.network().latency("10ms");
    sim
}

/// What a test's peers note down for it.
struct Diary<T>(Rc<RefCell<Vec<T>>>);

impl<T> Diary<T> {
    /// One to write in, and the same to read.
    fn pair() -> [Self; 2] {
        let notes = Rc::default();
        [Self(Rc::clone(&notes)), Self(notes)]
    }

    fn note(&self, note: T) {
        self.0.borrow_mut().push(note);
    }

    fn read(&self) -> Vec<T> {
        self.0.take()
    }
}

//! The floor: one level of timing wheel with no actors, no fingerprint, and no order within a slot.

use rand_core::Rng;
use rand_pcg::Pcg64Mcg;

use super::{BATONS_PER_PEER, Baton, LEAST_LATENCY, MOST_LATENCY};

const SLOT_BITS: u32 = 17;
const SLOTS: usize = 1024;

struct Wheel {
    slots: Vec<Vec<(u64, u32, Baton)>>,
    rng: Pcg64Mcg,
    peers: u32,
}

impl Wheel {
    fn pass(&mut self, now: u64, baton: Baton) {
        let mut below =
            |bound: u64| ((u128::from(self.rng.next_u64()) * u128::from(bound)) >> 64) as u64;
        let at = now
            + LEAST_LATENCY.as_nanos() as u64
            + below((MOST_LATENCY - LEAST_LATENCY).as_nanos() as u64);
        let to = below(self.peers.into()) as u32;
        self.slots[(at >> SLOT_BITS) as usize % SLOTS].push((at, to, baton));
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let mut wheel = Wheel { slots: vec![Vec::new(); SLOTS], rng: Pcg64Mcg::new(1), peers };
    for id in 0..u64::from(peers) * BATONS_PER_PEER {
        wheel.pass(0, Baton { id, hops: 0 });
    }
    let (mut received, mut cursor) = (vec![0_u64; peers as usize], 0);
    Box::new(move || {
        let mut deliveries = 0;
        while deliveries < 200_000 {
            let mut due = std::mem::take(&mut wheel.slots[cursor]);
            deliveries += due.len() as u64;
            for (at, to, baton) in due.drain(..) {
                received[to as usize] += 1;
                wheel.pass(at, baton.passed_on());
            }
            wheel.slots[cursor] = due;
            cursor = (cursor + 1) % SLOTS;
        }
        std::hint::black_box(&received);
        deliveries
    })
}

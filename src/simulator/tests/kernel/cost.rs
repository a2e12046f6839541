//! The kernel's cost for each peer and each event does not grow with the number of peers.
//!
//! This is a binary of its own because it replaces the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use sandtable_sim::net::{Nat, Network};
use sandtable_sim::{Actor, Address, Ctx, Roster, Sim};

#[derive(Clone, Copy, Default)]
struct Usage {
    allocations: u64,
    bytes: isize,
    peak_bytes: isize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { allocations: 0, bytes: 0, peak_bytes: 0 }) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(allocations: u64, change: isize) {
    let before = USAGE.get();
    let (allocations, bytes) = (before.allocations + allocations, before.bytes + change);
    USAGE.set(Usage { allocations, bytes, peak_bytes: before.peak_bytes.max(bytes) });
}

#[expect(unsafe_code, reason = "an allocator is unsafe to implement; this one only forwards")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1, layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, -(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Starts a message, and passes each one on to a random peer until its hops run out.
struct Relay(Roster, u32);

impl Actor for Relay {
    type Message = u32;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_message(ctx, ctx.me(), self.1);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, hops: u32) {
        if let (Some(left), Some(next)) = (hops.checked_sub(1), self.0.pick(ctx.rng())) {
            ctx.send(next, left);
        }
    }
}

/// Peak bytes for each peer, and allocations for each event.
fn cost(peers: u32, hops: u32, configure: fn(&mut Network)) -> (f64, f64) {
    USAGE.take();
    let mut sim = Sim::new(1);
    configure(sim.network());
    sim.spawn_many(peers, move |birth| Relay(birth.group(), hops));
    let (report, usage) = (sim.run(), USAGE.get());
    assert_eq!(report.events, u64::from(peers * (hops + 1)));
    (usage.peak_bytes as f64 / f64::from(peers), usage.allocations as f64 / report.events as f64)
}

const NETWORKS: [fn(&mut Network); 2] = [|_| {}, |net| _ = net.fifo(true).bandwidth(1_000_000)];

#[test]
fn cost_is_flat_from_500_to_50_000_peers() {
    for network in NETWORKS {
        let costs = [500, 5_000, 50_000].map(|peers| cost(peers, 10, network));
        let (bytes, allocations) = costs[0];
        let flat = |cost: &(f64, f64)| cost.0 <= 1.5 * bytes && cost.1 <= 1.5 * allocations;
        assert!(costs.iter().all(flat) && costs[2].0 < 1500.0 && costs[2].1 < 0.5, "{costs:?}");
    }
}

#[test]
fn a_nat_keeps_only_its_live_mappings() {
    // Writes to ever new peers, ten times a second.
    struct Caller(Roster, u32);
    impl Actor for Caller {
        type Message = ();
        type Timer = ();

        fn on_start(&mut self, ctx: &mut Ctx<Self>) {
            self.on_timer(ctx, ());
        }

        fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
            if let (Some(left), Some(to)) = (self.1.checked_sub(1), self.0.pick(ctx.rng())) {
                self.1 = left;
                ctx.send(if left % 2 == 0 { to } else { to.by_stream() }, ());
                ctx.set_timer((), std::time::Duration::from_millis(100));
            }
        }

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
    }
    // Both runs are long enough for the table to double once, as swept-out slots make it.
    let [brief, long] = [250, 1_000].map(|calls| {
        USAGE.take();
        let mut sim = Sim::new(1);
        sim.network().nat_mix([(Nat::Symmetric, 1.0)]).mapping_lifetime("1s").duplicate(0.1);
        sim.spawn_many(250, move |birth| Caller(birth.group(), calls));
        sim.run().assert_pass();
        USAGE.get().peak_bytes as f64
    });
    assert!(long <= 1.25 * brief, "{brief} and {long} bytes");
}

#[test]
fn nothing_is_kept_for_a_pair_of_peers_that_has_fallen_idle() {
    for network in NETWORKS {
        let [brief, long] = [50, 250].map(|hops| cost(2_000, hops, network).0);
        assert!(long <= 1.25 * brief, "{brief} and {long} bytes a peer");
    }
}

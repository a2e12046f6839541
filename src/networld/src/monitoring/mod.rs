//! A peer measures itself by benchmarks, and its links by probes.

mod device;
mod gauge;

use std::time::Duration;

pub use device::Device;
use device::Hardware;
pub(super) use device::Uplink;
use gauge::Gauge;
pub use gauge::LinkQuality;
use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Birth, Instant, Padding};
use serde::{Deserialize, Serialize};

use super::facts::LinkChanged;
use super::framework::{Chore, CoreCtx, FrameworkConfig, Post, Signal};

/// The benchmarks' sizes: millions of instructions, and megabytes.
const CPU_TEST: f64 = 10.0;
const STORAGE_TEST: f64 = 0.1;
/// The most that other programs take of the processor, and of the storage and memory.
const MOST_COMPETITION: (f64, f64) = (0.5, 0.15);
/// After so many probes with no echo, the link's failure detector is asked.
const SILENCE_TO_SUSPECT: u32 = 2;

/// What a peer has measured of itself; all zero until its first benchmarks end.
///
/// ```
#[doc = crate::example::two_peers!()]
/// # sim.run_for("1s");
/// let workstation: Status = sim.view().actor::<Monitoring>(0).unwrap().status();
/// assert!(workstation.memory_mb > 4000);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// The processor's speed that other programs leave, in MIPS.
    pub mips: u32,
    /// Free memory, in MB.
    pub memory_mb: u32,
    /// The storage's speed, in kB/s.
    pub storage_kb_per_s: u32,
}

/// One peer's measurements. Tests and checkers read it by type.
///
/// ```
#[doc = crate::example::two_peers!()]
/// sim.run_for("1s");
/// let monitoring = sim.view().actor::<Monitoring>(0).unwrap();
/// assert_eq!((monitoring.links().count(), monitoring.status().mips > 0), (1, true));
/// ```
pub struct Monitoring {
    life: u32,
    hardware: Hardware,
    status: Status,
    started: Instant,
    test_began: Instant,
    gauges: Vec<Gauge>,
    serial: u32,
    turn: usize,
    has_changed: bool,
    window: u32,
    probe: Duration,
    patience: Duration,
    benchmark: Duration,
}

impl Monitoring {
    /// What its last benchmarks found.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Its live links.
    pub fn links(&self) -> impl Iterator<Item = LinkQuality> {
        self.gauges.iter().filter(|gauge| gauge.up).map(Gauge::quality)
    }

    pub(super) fn new(birth: &Birth, device: Device, config: &FrameworkConfig) -> Self {
        Self {
            life: birth.incarnation(),
            hardware: Hardware::of(birth, device),
            status: Status::default(),
            started: Instant::ZERO,
            test_began: Instant::ZERO,
            gauges: Vec::new(),
            serial: 0,
            turn: 0,
            has_changed: false,
            window: config.window,
            probe: config.probe,
            patience: config.patience,
            benchmark: config.report,
        }
    }

    pub(super) fn started(&self) -> Instant {
        self.started
    }

    pub(super) fn on_start(&mut self, ctx: &mut CoreCtx) {
        self.started = ctx.now();
        self.benchmark(ctx, &Chore::Benchmark, 0);
        let first = ctx.rng().duration(Duration::ZERO..self.probe);
        ctx.set_timer(Chore::Probe, first);
    }

    /// Times one test after the other. They run as background work, so a fault that slows the
    /// peer shows in the result.
    pub(super) fn benchmark(&mut self, ctx: &mut CoreCtx, step: &Chore, bytes_held: u64) {
        let taken = (ctx.now() - self.test_began).as_secs_f64().max(1e-9);
        self.test_began = ctx.now();
        let most = if *step == Chore::Benchmark { MOST_COMPETITION.0 } else { MOST_COMPETITION.1 };
        let left = 1.0 - most * ctx.rng().unit();
        let Hardware { mips, memory_mb, storage_mb_per_s, .. } = self.hardware;
        match step {
            Chore::Benchmark => {
                ctx.work(Chore::CpuTested, Duration::from_secs_f64(CPU_TEST / (mips * left)));
            }
            Chore::CpuTested => {
                self.status.mips = (CPU_TEST / taken) as u32;
                let needed = STORAGE_TEST / (storage_mb_per_s * left);
                ctx.work(Chore::StorageTested, Duration::from_secs_f64(needed));
            }
            _ => {
                self.status.storage_kb_per_s = (1000.0 * STORAGE_TEST / taken) as u32;
                self.status.memory_mb =
                    (memory_mb * left - bytes_held as f64 / 1e6).max(1.0) as u32;
                ctx.set_timer(Chore::Benchmark, self.benchmark);
            }
        }
    }

    /// Keeps links with these peers, and no others.
    pub(super) fn watch(&mut self, ctx: &mut CoreCtx, peers: &[Address]) {
        for gone in self.gauges.extract_if(.., |gauge| !peers.contains(&gauge.peer.address)) {
            if gone.up {
                self.has_changed = true;
                ctx.observe(LinkChanged { to: gone.peer.address, up: false });
            }
        }
        for &peer in peers {
            if self.gauges.iter().all(|gauge| gauge.peer.address != peer) {
                self.gauges.push(Gauge::new(peer, self.window));
                self.probe(ctx, self.gauges.len() - 1);
            }
        }
    }

    /// Links take turns, so that no probe waits behind another on a slow uplink.
    pub(super) fn probe_next(&mut self, ctx: &mut CoreCtx, post: &mut Post) {
        let links = self.gauges.len().max(1);
        ctx.set_timer(Chore::Probe, self.probe / links as u32);
        self.turn = (self.turn + 1) % links;
        let Some(gauge) = self.gauges.get(self.turn) else { return };
        if gauge.up && gauge.silence >= SILENCE_TO_SUSPECT {
            post.suspects.push(gauge.peer);
        }
        self.probe(ctx, self.turn);
    }

    fn probe(&mut self, ctx: &mut CoreCtx, place: usize) {
        self.serial = self.serial.wrapping_add(1);
        let (gauge, serial) = (&mut self.gauges[place], self.serial);
        let load = Padding(gauge.on_probe(ctx.now(), serial, self.patience));
        ctx.send(gauge.peer.address, Signal::Probe { life: self.life, serial, load });
    }

    pub(super) fn answer(&self, ctx: &mut CoreCtx, to: Endpoint, serial: u32) {
        let (life, uplink) = (self.life, self.hardware.uplink);
        ctx.send(to.address, Signal::Echo { life, to_life: to.life, serial, uplink });
    }

    pub(super) fn on_echo(&mut self, ctx: &mut CoreCtx, from: Endpoint, serial: u32, at: Uplink) {
        let known = self.gauges.iter_mut().find(|gauge| gauge.peer.address == from.address);
        let Some(gauge) = known else { return };
        let was_up = gauge.up;
        (gauge.peer, gauge.hops) = (gauge.peer.max(from), self.hardware.uplink.hops_to(at));
        if gauge.on_echo(ctx.now(), serial) && !was_up {
            self.has_changed = true;
            ctx.observe(LinkChanged { to: from.address, up: true });
        }
    }

    pub(super) fn on_failure(&mut self, ctx: &mut CoreCtx, peer: Endpoint) {
        let is_it = |gauge: &&mut Gauge| gauge.peer.address == peer.address && gauge.peer <= peer;
        if let Some(gauge) = self.gauges.iter_mut().find(is_it).filter(|gauge| gauge.up) {
            gauge.go_down();
            self.has_changed = true;
            ctx.observe(LinkChanged { to: peer.address, up: false });
        }
    }

    /// Whether a link has come up or gone down since it was last asked.
    pub(super) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

//! A peer measures itself by benchmarks, and its links by probes.

mod estimator;

use std::time::Duration;

use estimator::LinkEstimator;
use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Birth, Instant, Padding};

use super::device::{Hardware, Uplink};
use super::facts::LinkChanged;
use super::outbox::Outbox;
use super::wire::{CoreCtx, FrameworkTimer, Signal};
use super::{Device, FrameworkConfig, LinkQuality, Status};

/// The benchmarks' sizes: millions of instructions, and megabytes.
const CPU_TEST: f64 = 10.0;
const STORAGE_TEST: f64 = 0.1;
/// The most that other programs take of the processor, and of the storage and memory.
const MOST_CPU_CONTENTION: f64 = 0.5;
const MOST_STORAGE_CONTENTION: f64 = 0.15;
/// After so many probes with no echo, the link's failure detector is asked.
const SILENCE_TO_SUSPECT: u32 = 2;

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
    estimators: Vec<LinkEstimator>,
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
        self.estimators.iter().filter(|estimator| estimator.up).map(LinkEstimator::quality)
    }

    pub(super) fn new(birth: &Birth, device: Device, config: &FrameworkConfig) -> Self {
        Self {
            life: birth.incarnation(),
            hardware: Hardware::of(birth, device),
            status: Status::default(),
            started: Instant::ZERO,
            test_began: Instant::ZERO,
            estimators: Vec::new(),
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
        self.benchmark(ctx, &FrameworkTimer::Benchmark, 0);
        let first = ctx.rng().duration(Duration::ZERO..self.probe);
        ctx.set_timer(FrameworkTimer::Probe, first);
    }

    /// Times one test after the other. They run as background work, so a fault that slows the
    /// peer shows in the result.
    pub(super) fn benchmark(&mut self, ctx: &mut CoreCtx, step: &FrameworkTimer, bytes_held: u64) {
        let taken = (ctx.now() - self.test_began).as_secs_f64().max(1e-9);
        self.test_began = ctx.now();
        let most = if *step == FrameworkTimer::Benchmark {
            MOST_CPU_CONTENTION
        } else {
            MOST_STORAGE_CONTENTION
        };
        let left = 1.0 - most * ctx.rng().unit();
        let Hardware { mips, memory_mb, storage_mb_per_s, .. } = self.hardware;
        match step {
            FrameworkTimer::Benchmark => {
                ctx.work(
                    FrameworkTimer::CpuTested,
                    Duration::from_secs_f64(CPU_TEST / (mips * left)),
                );
            }
            FrameworkTimer::CpuTested => {
                self.status.mips = (CPU_TEST / taken) as u32;
                let needed = STORAGE_TEST / (storage_mb_per_s * left);
                ctx.work(FrameworkTimer::StorageTested, Duration::from_secs_f64(needed));
            }
            _ => {
                self.status.storage_kb_per_s = (1000.0 * STORAGE_TEST / taken) as u32;
                self.status.memory_mb =
                    (memory_mb * left - bytes_held as f64 / 1e6).max(1.0) as u32;
                ctx.set_timer(FrameworkTimer::Benchmark, self.benchmark);
            }
        }
    }

    /// Keeps links with these peers, and no others.
    pub(super) fn watch(&mut self, ctx: &mut CoreCtx, peers: &[Address]) {
        for gone in
            self.estimators.extract_if(.., |estimator| !peers.contains(&estimator.peer.address))
        {
            if gone.up {
                self.has_changed = true;
                ctx.observe(LinkChanged { to: gone.peer.address, up: false });
            }
        }
        for &peer in peers {
            if self.estimators.iter().all(|estimator| estimator.peer.address != peer) {
                self.estimators.push(LinkEstimator::new(peer, self.window));
                self.probe(ctx, self.estimators.len() - 1);
            }
        }
    }

    /// Links take turns, so that no probe waits behind another on a slow uplink.
    pub(super) fn probe_next(&mut self, ctx: &mut CoreCtx, outbox: &mut Outbox) {
        let links = self.estimators.len().max(1);
        ctx.set_timer(FrameworkTimer::Probe, self.probe / links as u32);
        self.turn = (self.turn + 1) % links;
        let Some(estimator) = self.estimators.get(self.turn) else { return };
        if estimator.up && estimator.silence >= SILENCE_TO_SUSPECT {
            outbox.suspects.push(estimator.peer);
        }
        self.probe(ctx, self.turn);
    }

    fn probe(&mut self, ctx: &mut CoreCtx, place: usize) {
        self.serial = self.serial.wrapping_add(1);
        let (estimator, serial) = (&mut self.estimators[place], self.serial);
        let load = Padding(estimator.on_probe(ctx.now(), serial, self.patience));
        ctx.send(estimator.peer.address, Signal::Probe { life: self.life, serial, load });
    }

    pub(super) fn answer(&self, ctx: &mut CoreCtx, to: Endpoint, serial: u32) {
        let (life, uplink) = (self.life, self.hardware.uplink);
        ctx.send(to.address, Signal::Echo { life, to_life: to.life, serial, uplink });
    }

    pub(super) fn on_echo(&mut self, ctx: &mut CoreCtx, from: Endpoint, serial: u32, at: Uplink) {
        let known =
            self.estimators.iter_mut().find(|estimator| estimator.peer.address == from.address);
        let Some(estimator) = known else { return };
        let was_up = estimator.up;
        (estimator.peer, estimator.hops) =
            (estimator.peer.max(from), self.hardware.uplink.hops_to(at));
        if estimator.on_echo(ctx.now(), serial) && !was_up {
            self.has_changed = true;
            ctx.observe(LinkChanged { to: from.address, up: true });
        }
    }

    pub(super) fn on_failure(&mut self, ctx: &mut CoreCtx, peer: Endpoint) {
        let is_it = |estimator: &&mut LinkEstimator| {
            estimator.peer.address == peer.address && estimator.peer <= peer
        };
        if let Some(estimator) =
            self.estimators.iter_mut().find(is_it).filter(|estimator| estimator.up)
        {
            estimator.go_down();
            self.has_changed = true;
            ctx.observe(LinkChanged { to: peer.address, up: false });
        }
    }

    /// Whether a link has come up or gone down since it was last asked.
    pub(super) fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }
}

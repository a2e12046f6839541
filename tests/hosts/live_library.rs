//! A user's own actors, live on loopback.

use std::io::{Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use sandtable::actor::Fact;
use sandtable::check::{Check, Monitor, Status};
use sandtable::host::{Errand, Frame, Live, MOST_FRAME_BYTES, PeerReport, Place, Portable};
use sandtable::{Actor, Address, Ctx, Fault, Outcome, PeerId, Sim};
use serde::{Deserialize, Serialize};

use crate::hosts::scripted::{assert_panic, ms};

const PATIENCE: Duration = Duration::from_secs(120);

/// Sends peer 1 a parcel of a size, again and again. Peer 1 observes what it gets.
struct Courier {
    bytes: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Got {
    from: Address,
    bytes: usize,
}

impl Actor for Courier {
    type Message = String;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if self.bytes > 0 {
            self.on_timer(ctx, ());
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        ctx.send(PeerId(1).address(), "x".repeat(self.bytes));
        ctx.set_timer((), ms(500));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, parcel: String) {
        println!("printing is no harm");
        assert_ne!(parcel, "poison");
        ctx.observe(Got { from, bytes: parcel.len() });
    }
}

#[derive(Serialize, Deserialize)]
struct SendOne(usize);

impl Errand for SendOne {
    type Actor = Courier;

    fn run(self, _: &mut Courier, ctx: &mut Ctx<Courier>) {
        // Live, a broadcast is dropped and a stream is an ordinary send.
        ctx.send(Address::LAN, "poison".to_owned());
        ctx.send(PeerId(1).address().by_stream(), "x".repeat(self.0));
    }
}

struct OnThread {
    at_start: PeerReport,
    got: mpsc::Receiver<Got>,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<PeerReport>,
}

impl OnThread {
    fn start(place: Place, bytes: usize) -> Self {
        let ((tell_start, started), (tell, got)) = (mpsc::channel(), mpsc::channel());
        let stop = Arc::new(AtomicBool::new(false));
        let flag = stop.clone();
        let thread = thread::spawn(move || {
            let mut sim = Sim::new(1);
            sim.spawn_many(3, move |_| Courier { bytes });
            let live =
                Live::new().stop_on(flag).on_start(move |it| _ = tell_start.send(it.clone()));
            let hear = move |_, _, fact: &Fact| {
                fact.get()
                    .into_iter()
                    .for_each(|&Got { from, bytes }| _ = tell.send(Got { from, bytes }))
            };
            live.run_peer(&sim, &Portable::new(), &place, hear).unwrap()
        });
        Self { at_start: started.recv_timeout(PATIENCE).unwrap(), got, stop, thread }
    }

    fn joining(&self, bytes: usize) -> Self {
        Self::start(Place::default().join(self.at_start.address), bytes)
    }

    fn next(&self) -> Got {
        self.got.recv_timeout(PATIENCE).unwrap()
    }

    fn stop(self) -> PeerReport {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.join().unwrap()
    }
}

#[test]
fn peers_find_each_other_and_a_message_of_megabytes_gets_through() {
    let first = OnThread::start(Place::default(), 0);
    assert!(first.at_start.address.ip().is_loopback());
    let second = first.joining(0);
    let third = second.joining(3_000_000);
    assert_eq!([&second, &third].map(|it| it.at_start.peer.0), [1, 2]);
    assert_eq!(second.next(), Got { from: PeerId(2).address(), bytes: 3_000_000 });

    // A peer that nobody has told of peer 1 has to ask for its address.
    let fourth = first.joining(5);
    while second.next() != (Got { from: PeerId(3).address(), bytes: 5 }) {}
    for peer in [first, second, third, fourth] {
        assert_eq!(peer.stop().refused.other_run, 0);
    }
}

#[test]
fn bad_frames_are_counted_and_dropped_and_good_ones_still_arrive() {
    let peer = OnThread::start(Place::default(), 0);
    let PeerReport { address, run, .. } = peer.at_start;
    let good = Frame::of_message(PeerId(2), 1, "hello".to_owned()).encode(run).unwrap();
    let changed = |place: usize| [&good[..place], &[!good[place]], &good[place + 1..]].concat();
    let bad = [
        b"GET / HTTP/1.1\r\n\r\n".to_vec(),
        good[..20].to_vec(),
        changed(4),
        changed(6),
        changed(17),
    ];

    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for bytes in &bad {
        socket.send_to(bytes, address).unwrap();
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(bytes).unwrap();
        // The peer may have hung up already.
        _ = stream.shutdown(std::net::Shutdown::Write);
        let _closed_by_the_peer = stream.read(&mut [0]);
    }
    socket.send_to(&good, address).unwrap();
    TcpStream::connect(address).unwrap().write_all(&good).unwrap();
    assert_eq!([peer.next().bytes, peer.next().bytes], [5, 5]);

    let report = peer.stop();
    let refused = report.refused;
    let counts = [refused.garbage, refused.other_version, refused.other_run, refused.oversized];
    assert_eq!((counts, report.network.delivered), ([4, 2, 2, 2], 2));
}

#[test]
fn a_message_too_large_to_send_is_counted() {
    let report = OnThread::start(Place::default(), MOST_FRAME_BYTES).stop();
    assert!(report.refused.oversized > 0);
    assert_eq!(report.refused.oversized, report.network.dropped);
}

/// Waits until parcels of all these sizes have been got.
struct Awaits(Vec<usize>);

impl Monitor for Awaits {
    fn on_fact(&mut self, _: &mut Check, _: PeerId, fact: &Fact) {
        self.0.retain(|&awaited| fact.get::<Got>().is_none_or(|got| got.bytes != awaited));
    }

    fn on_check(&mut self, _: &mut Check) -> Status {
        if self.0.is_empty() { Status::Done } else { Status::Working }
    }
}

/// Each peer's process runs just the calling test again.
fn in_processes(plan: impl FnOnce(&mut Sim<String>)) -> sandtable::Report {
    let test = thread::current().name().unwrap().to_owned();
    let live = Live::new().command(move || {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([&test, "--exact", "--nocapture"]);
        command
    });
    let mut sim = Sim::new(1);
    sim.spawn_many(2, |birth| Courier { bytes: 100 * birth.incarnation() as usize });
    plan(sim.deadline(PATIENCE));
    live.run(&mut sim, &Portable::new().fact::<Got>().errand::<SendOne>()).unwrap().report
}

#[test]
fn processes_take_errands_and_messages_and_are_restarted() {
    let report = in_processes(|sim| {
        sim.at("0s", |sim| sim.errand(0, SendOne(70_000)));
        sim.inject(1, "abc".to_owned());
        let arrival = sandtable::Trigger::observation(|got: &Got| got.bytes == 70_000);
        sim.fault(Fault::leave(0).on(arrival).lasting("100ms"))
            .monitor(Awaits(vec![70_000, 3, 100]));
    });
    assert_eq!((report.outcome, report.peers.arrivals), (Outcome::Pass, 1), "{report}");
    assert!(report.network.bytes > 70_000, "{report}");
}

#[test]
fn a_panic_in_a_process_fails_the_run() {
    let report = in_processes(|sim| sim.monitor(Awaits(vec![1])).inject(1, "poison".to_owned()));
    assert_panic(&report, &["peer 1 panicked", "poison"]);
}

#[test]
fn a_monitor_judges_what_processes_observe() {
    let report = in_processes(|sim| {
        sim.invariant("short", |_, got: &Got| Err(got.bytes.to_string()))
            .inject(1, "abc".to_owned());
    });
    assert_eq!(report.violation("short").unwrap().message, "3");
}

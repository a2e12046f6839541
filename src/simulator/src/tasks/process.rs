//! One life of a peer on tokio, as a process of the kernel.

use std::any::Any;
use std::fmt::{self, Debug};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{self, Waker};
use std::time::Duration;

use tokio::task::LocalSet;
use tokio::time;

use super::executor::Executor;
use super::host::{Host, Pulse};
use super::station::{self, Shift, Station};
use super::wakers::PeerWaker;
use crate::actor::{Address, Birth, Instant, Rng, Turn, ambient};
use crate::sim::messages::MessageRef;
use crate::sim::panics;
use crate::sim::process::{Input, Outbox, Process, Token};
use crate::socket::Sockets;

/// A peer that keeps waking itself goes back to the kernel, whose budget of events ends a livelock.
const MOST_ROUNDS_PER_TURN: u32 = 64;
/// After so many such turns in a row, each takes some time, so that a busy wait sees its timer fire.
const FREE_SPINS: u32 = 16;
const SPIN: Duration = Duration::from_millis(1);

/// What a peer on tokio runs: an `async fn`, or an actix actor. Its station is the current one in
/// every call that can change it.
pub(crate) trait Program: 'static {
    fn start(&mut self);
    /// It must take the message out of the station's outbox.
    fn receive(&mut self, from: Address, message: MessageRef);
    fn leave(&mut self);
    /// Whether it goes on after it was told to leave.
    fn is_shutting_down(&self) -> bool {
        false
    }

    fn poll(&mut self, waker: &Waker);
    fn end_turn(&mut self) {}
    fn name(&self) -> &'static str;
    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any));

    fn is_hidden(&self) -> bool {
        false
    }
}

pub(crate) struct TokioProcess {
    host: Rc<Host>,
    birth: Birth,
    origin: Option<time::Instant>,
    /// The program is gone once it has ended. The station is away during a turn.
    program: Option<Box<dyn Program>>,
    station: Option<Box<Station>>,
    /// `None` before its first turn, and once the program has ended.
    running: Option<Running>,
    is_leaving: bool,
    spins: u32,
}

struct Running {
    pulse: Rc<Pulse>,
    waker: Waker,
    /// The tasks that are not `Send`.
    local: LocalSet,
}

impl TokioProcess {
    /// `state` is what the program keeps in its station.
    pub fn new(
        host: &Rc<Host>,
        birth: &Birth,
        origin: Option<time::Instant>,
        program: Box<dyn Program>,
        state: Box<dyn Any>,
    ) -> Self {
        let station = Some(Box::new(Station::new(birth, host, state)));
        Self {
            host: Rc::clone(host),
            birth: *birth,
            origin,
            program: Some(program),
            station,
            running: None,
            is_leaving: false,
            spins: 0,
        }
    }

    fn boot(&mut self, turn: &Turn, outbox: &Outbox) {
        let (peer, life) = (self.birth.peer(), self.birth.incarnation());
        let key = Rng::keyed(turn.seed, "tokio", [peer.0.into(), life.into()]).next_u64();
        let pulse = Rc::new(Pulse {
            executor: Executor::new(turn.reading(), self.origin, key),
            waker: PeerWaker::new(peer, &self.host.wakeups),
            alarm: Instant::NEVER.into(),
            last_turn: Instant::ZERO.into(),
            has_strayed: false.into(),
        });
        self.host.enrol(peer, &pulse);
        ambient::follow_blocking_with(station::follow_clock);
        if let Some(station) = &mut self.station {
            (station.pulse, station.outbox) =
                (Rc::downgrade(&pulse), Outbox::new(outbox.messages.empty()));
        }
        let waker = Waker::from(Arc::clone(&pulse.waker));
        self.running = Some(Running { pulse, waker, local: LocalSet::new() });
    }

    fn run_tasks(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        let (Some(running), Some(program)) = (&mut self.running, &mut self.program) else { return };
        let peer = self.birth.peer();
        assert!(
            !running.pulse.executor.was_woken_from_outside(),
            "one of its tasks was woken without the network, through a channel or a lock that it \
             shares with another peer or the test; use a socket, or `sim.inject`"
        );
        let _admission = self.host.wakeups.admit(peer);
        panics::take_latest();
        let shift = Shift::begin(&mut self.station, Some((turn, outbox)));
        // With a common origin, chance decides when tokio last looked at its timers. That must not
        // decide whether a new timer is due at once.
        let settle = || running.settle(input, &mut **program, self.origin.is_some());
        match catch_unwind(AssertUnwindSafe(settle)) {
            Ok(true) => self.spins = 0,
            Ok(false) => {
                self.spins = self.spins.saturating_add(1);
                if self.spins > FREE_SPINS {
                    station::with(|station| station.turn.spend(SPIN));
                }
                self.host.wakeups.note_woken(peer);
            }
            Err(panic) => {
                drop(shift);
                self.check_conduct();
                resume_unwind(panic);
            }
        }
        program.end_turn();
        station::with(|station| station.on_sockets(Sockets::settle_receipts));
        drop(shift);
        let (pulse, alarm) = (&running.pulse, running.pulse.executor.next_alarm());
        pulse.last_turn.set(turn.reading());
        if pulse.alarm.replace(alarm) != alarm {
            self.host.note_changed(peer);
        }
        self.check_conduct();
    }

    /// The program has ended, and only its connections go on.
    fn finish_sending(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        let _shift = Shift::begin(&mut self.station, Some((turn, outbox)));
        station::with(|station| {
            if let Some(Input::Message(_, message)) = sift(input, station) {
                station.outbox.messages.discard(message);
            }
            station.on_sockets(Sockets::settle_receipts);
        });
    }

    /// Drops every task. With no turn, what destructors send, observe or store goes nowhere.
    fn end_program(&mut self, turn: Option<(&mut Turn, &mut Outbox)>) {
        let Some(Running { pulse, local, .. }) = self.running.take() else { return };
        let (handle, has_turn) = (pulse.executor.handle().clone(), turn.is_some());
        self.station.iter_mut().for_each(|station| station.turn.clock = pulse.last_turn.get());
        let _admission = self.host.wakeups.admit(self.birth.peer());
        let _shift = Shift::begin(&mut self.station, turn);
        panics::take_latest();
        let _local = local.enter();
        {
            let _runtime = handle.enter();
            drop((self.program.take(), local));
        }
        drop(pulse);
        if has_turn {
            station::with(|station| station.on_sockets(Sockets::close_all));
        }
        if let Some(message) = panics::take_latest().filter(|_| !std::thread::panicking()) {
            resume_unwind(Box::new(message));
        }
    }

    /// Fails the run for what would otherwise go unnoticed.
    fn check_conduct(&self) {
        // tokio catches a task's panic, and tells only whoever awaits that task.
        if let Some(message) = panics::take_latest() {
            let is_real = message.contains("IO is disabled");
            let words =
                "it opened one of tokio's own sockets; use those of `sandtable::tasks::net`";
            resume_unwind(Box::new(if is_real { words.to_owned() } else { message }));
        }
        if let Some(other) = self.host.wakeups.intruded_on() {
            panic!(
                "it reached {other} without the network, through a channel, an `Addr` or a \
                 registry that they share; use a socket, or a `Recipient` from `Site::recipient`"
            );
        }
        assert!(
            !station::has_started_a_thread(),
            "it started a thread, through `spawn_blocking` or `tokio::fs`; call the closure \
             directly, or use `sandtable::tasks::fs`"
        );
    }
}

/// Gives the sockets what is theirs, and gives back what is not.
fn sift(input: Input, station: &mut Station) -> Option<Input> {
    match input {
        Input::Timer(token) if token != Token::OUTSIDE => {
            let timer = station.timers.fire(token)?;
            station.on_sockets(|sockets, ctx| sockets.on_timer(ctx, timer));
        }
        Input::Message(from, message) => {
            let (carrier, messages) = (station.host.carrier.get(), &mut *station.outbox.messages);
            match carrier.map_or(Err(message), |it| it.receive(messages, message)) {
                Ok(packet) => station.on_sockets(|it, ctx| it.on_packet(ctx, from, packet)),
                Err(message) => return Some(Input::Message(from, message)),
            }
        }
        other => return Some(other),
    }
    None
}

impl Running {
    /// Takes an input, and runs tasks until none has anything to do. Says whether that came.
    fn settle(&mut self, input: Input, program: &mut dyn Program, fires_first: bool) -> bool {
        let Self { pulse, waker, local } = self;
        let (mut input, is_awaited) = station::with(|it| (sift(input, it), it.has_woken()));
        if input.is_none() && !is_awaited {
            return true;
        }
        let (_local, mut rounds) = (local.enter(), 0);
        pulse.executor.run(|| {
            rounds += 1;
            let has_ticked = pulse.executor.set_clock(station::with(|it| it.turn.reading()));
            if fires_first && has_ticked && rounds == 1 {
                return None;
            }
            station::with(Station::wake_tasks);
            match input.take() {
                Some(Input::Message(from, message)) => program.receive(from, message),
                Some(Input::Start) => {
                    program.start();
                    waker.wake_by_ref();
                }
                Some(Input::Leave) => {
                    program.leave();
                    waker.wake_by_ref();
                }
                Some(Input::Timer(_)) => {}
                None if rounds > 1 && !pulse.is_woken() => return Some(true),
                None if rounds > MOST_ROUNDS_PER_TURN => return Some(false),
                None => {}
            }
            if pulse.waker.reset() {
                program.poll(waker);
                let _ = Pin::new(&mut *local).poll(&mut task::Context::from_waker(waker));
            }
            None
        })
    }
}

impl Process for TokioProcess {
    fn handle(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        if self.running.is_none() && !self.is_leaving {
            self.boot(turn, outbox);
        }
        let was_leaving = self.is_leaving;
        self.is_leaving |= matches!(input, Input::Leave);
        if self.running.is_some() {
            self.run_tasks(input, turn, outbox);
        } else {
            self.finish_sending(input, turn, outbox);
        }
        if self.is_leaving && self.program.as_ref().is_some_and(|it| !it.is_shutting_down()) {
            self.end_program(Some((turn, outbox)));
        }
        if was_leaving && !self.has_more_to_finish() {
            self.host.finished.borrow_mut().push(self.birth.peer());
        }
    }

    fn has_more_to_finish(&self) -> bool {
        self.program.is_some() || self.station.as_ref().is_some_and(|it| it.sockets.is_sending())
    }

    fn timer(&self, token: Token) -> Option<&dyn Debug> {
        if token == Token::OUTSIDE {
            return self.running.as_ref()?.pulse.wants_turn().then_some(&TokioTimer);
        }
        Some(self.station.as_ref()?.timers.name(token)?)
    }

    fn name(&self) -> &'static str {
        self.program.as_ref().map_or("down", |program| program.name())
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        self.program.iter().for_each(|program| program.parts(show));
        self.station.iter().flat_map(|station| &station.shared).for_each(|part| show(&**part));
    }

    fn is_hidden(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.is_hidden())
    }
}

impl Drop for TokioProcess {
    fn drop(&mut self) {
        self.end_program(None);
    }
}

struct TokioTimer;

impl Debug for TokioTimer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("in tokio")
    }
}

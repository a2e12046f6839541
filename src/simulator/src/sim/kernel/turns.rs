//! Gives peers their turns, and accounts for the time that they spend computing.

use std::time::Duration;

use super::peer::Waiting;
use super::{Event, InFlight, Kernel, Mark, tell};
use crate::actor::{Instant, PeerId, Turn, ambient, mix};
use crate::sim::process::{Handler, Input, Outbox, Process, Token};
use crate::sim::watchdog::Occasion;
use crate::sim::{Happening, log};

impl Kernel {
    /// Hands a message or a timer to a peer that is up, or queues it while the peer cannot run.
    pub(super) fn offer(&mut self, peer: PeerId, input: Waiting) {
        if let Some(load) = &mut self.peers[peer.index()].load
            && !load.is_free(self.totals.now)
        {
            if load.pauses > 0 || load.slowdown > 1.0 || load.lag > 0 {
                load.backlog_since.get_or_insert(self.totals.now);
            }
            return load.inbox.push_back(input);
        }
        self.admit(peer, input);
    }

    fn admit(&mut self, peer: PeerId, input: Waiting) {
        match input {
            Waiting::InFlight(in_flight) => {
                self.tell_taps_of(&in_flight, |envelope| Happening::Deliver { envelope });
                self.deliver(in_flight);
            }
            Waiting::Timer(token) => self.fire_timer(peer, token),
        }
    }

    #[inline(always)]
    pub(super) fn deliver(&mut self, in_flight: InFlight) {
        self.totals.traffic.delivered += 1;
        self.totals.record(Mark::Deliver, in_flight.to, in_flight.id);
        self.take_turn(in_flight.to, || {
            Input::Message(in_flight.from.address(), in_flight.message)
        });
    }

    fn fire_timer(&mut self, peer: PeerId, token: Token) {
        let process = self.peers[peer.index()].process.as_ref();
        let Some(name) = process.and_then(|process| process.timer(token)) else { return };
        self.totals.record(Mark::Timer, peer, token.serial.into());
        if !self.taps.is_empty() {
            tell(
                &mut self.taps,
                self.totals.now,
                &Happening::Timer { peer, serial: token.serial, name },
            );
        }
        self.take_turn(peer, || Input::Timer(token));
    }

    /// The input is built where it is used, since copying it would stall the processor.
    #[inline(always)]
    pub(super) fn take_turn(&mut self, peer: PeerId, input: impl Fn() -> Input) {
        let occasion = Occasion::of(&input());
        if self.plan.nemesis.is_some() {
            self.prompt_nemesis(Some(input()));
        }
        self.run_handler(peer, occasion, move |process, turn, outbox| {
            process.handle(input(), turn, outbox)
        });
    }

    /// Runs a test's closure as one of a peer's handlers.
    pub fn call(&mut self, peer: PeerId, handler: &mut Handler) {
        self.tell_taps(|| Happening::Call { peer, is_leaving: false });
        self.prompt_nemesis(None);
        self.run_handler(peer, Occasion::CALL, handler);
    }

    #[inline(always)]
    fn run_handler(
        &mut self,
        id: PeerId,
        occasion: Occasion,
        handler: impl FnOnce(&mut dyn Process, &mut Turn, &mut Outbox),
    ) {
        let (now, turn, peer) = (self.totals.now, &mut self.turn, &mut self.peers[id.index()]);
        let Some(process) = &mut peer.process else { return };
        // Only a call from the test or a leave can find the peer still busy.
        let mut backlog = 0;
        (turn.me, turn.sends) = (id.address(), 0);
        turn.rate = peer.load.as_ref().map_or(1.0, |load| load.clock.rate());
        (turn.clock, turn.spent, turn.slowdown) = match &peer.load {
            None => (now, 0, 1.0),
            Some(load) => {
                backlog = load.busy_until.0.saturating_sub(now.0);
                // The turn adds what is spent to its clock, and that includes the backlog.
                let when_free = load.clock.read(now.max(load.busy_until));
                let clock = Instant(when_free.0.saturating_sub(turn.as_measured(backlog)));
                (clock, backlog.saturating_add(load.lag), load.slowdown)
            }
        };
        turn.rng.stream.clone_from(&peer.stream);
        if let Some(dice) = &mut turn.rng.dice {
            dice.begin_turn(id);
        }
        self.running = Some(id);
        self.totals.events += 1;
        peer.turns += 1;
        let span = log::is_on().then(|| Box::new(log::enter_turn(now, id)));
        self.pulse.enter(self.totals.events, now, id, occasion);
        if turn.has_side_doors {
            ambient::enter_peer(turn.clock, turn.rate, mix(peer.fate, peer.turns));
            turn.catch_up();
        }
        handler(&mut **process, turn, &mut self.outbox);
        if turn.has_side_doors {
            turn.catch_up();
            ambient::leave_peer();
        }
        self.pulse.leave();
        if let Some(span) = span {
            span.exit();
        }
        if self.turn.spent > backlog {
            self.hold_up(id, self.turn.spent - backlog);
        }
        self.carry_out(id);
        if !self.taps.is_empty() {
            self.show_state(id);
        }
        self.peers[id.index()].stream.clone_from(&self.turn.rng.stream);
        self.running = None;
    }

    pub(super) fn set_timer(&mut self, id: PeerId, spent: u64, after: u64, token: Token) {
        self.tell_taps(|| Happening::Arm { peer: id, serial: token.serial });
        self.plan.nemesis.iter_mut().for_each(|nemesis| nemesis.on_timer_set(after));
        if self.plan.is_steered {
            self.note_setting(id, token, after);
        }
        let peer = &self.peers[id.index()];
        let after = peer.load.as_ref().map_or(after, |load| load.clock.true_length(after));
        let at = Instant(self.totals.now.0.saturating_add(spent).saturating_add(after));
        self.schedule(at, Event::Timer { peer: id, life: peer.starts, token });
    }

    fn hold_up(&mut self, peer: PeerId, compute: u64) {
        let until = Instant(self.totals.now.0.saturating_add(self.turn.spent));
        let load = self.peers[peer.index()].load();
        load.busy_until = until;
        load.clock.was_read_as(self.turn.reading());
        self.schedule(until, Event::Wake(peer));
        self.note_compute(peer, compute, false);
    }

    fn note_compute(&mut self, peer: PeerId, compute: u64, background: bool) {
        self.totals.record(Mark::Compute, peer, compute);
        self.note_slowness(peer);
        let length = Duration::from_nanos(compute);
        self.tell_taps(|| Happening::Compute { peer, length, background });
    }

    /// Starts the first job that has not been cancelled, unless one is running.
    pub(super) fn start_job(&mut self, id: PeerId, after: u64) {
        let peer = &mut self.peers[id.index()];
        while peer.load().job_ends.is_none()
            && let Some(&(token, compute)) = peer.load().jobs.front()
        {
            if peer.has_timer(token) {
                let compute = (compute as f64 * peer.load().slowdown) as u64;
                let ends = Instant(self.totals.now.0.saturating_add(after).saturating_add(compute));
                peer.load().job_ends = Some(ends);
                self.schedule(ends, Event::Wake(id));
                return self.note_compute(id, compute, true);
            }
            peer.load().jobs.pop_front();
        }
    }

    /// Lets a peer finish a job and take one queued event, if it is free to.
    pub(super) fn wake(&mut self, peer: PeerId) {
        let (now, load) = (self.totals.now, self.peers[peer.index()].load());
        if load.pauses > 0 {
            return;
        }
        if load.job_ends.take_if(|ends| *ends <= now).is_some() {
            load.inbox.extend(load.jobs.pop_front().map(|(token, _)| Waiting::Timer(token)));
        }
        if load.busy_until <= now
            && let Some(input) = load.inbox.pop_front()
        {
            if load.inbox.is_empty() {
                self.end_backlog(peer);
            } else {
                self.schedule(now, Event::Wake(peer));
            }
            self.admit(peer, input);
        }
        self.start_job(peer, 0);
    }

    pub(super) fn pause(&mut self, peer: PeerId) {
        let (now, load) = (self.totals.now, self.peers[peer.index()].load());
        load.pauses += 1;
        if let (Some(ends), Some((_, left))) = (load.job_ends.take(), load.jobs.front_mut()) {
            *left = (ends.0.saturating_sub(now.0) as f64 / load.slowdown) as u64;
        }
    }

    /// After a panic: keeps what the handler observed, drops its effects, and names its peer.
    pub fn abandon_turn(&mut self) -> Option<PeerId> {
        self.pulse.leave();
        let peer = self.running.take()?;
        self.drop_effects();
        self.turn.disk().pending.clear();
        for (_, fact) in std::mem::take(&mut self.turn.facts) {
            self.observe(peer, fact);
        }
        Some(peer)
    }
}

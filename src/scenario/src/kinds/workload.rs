//! Plays the clients of a ring: waits for it to form, then acts on its peers at intervals.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable_kind::Stage;
use sandtable_protocols::overlay::Key;
use sandtable_protocols::overlay::facts::{Attached, Joined, Member};
use sandtable_sim::actor::{Fact, Instant, Message, PeerId, Rng};
use sandtable_sim::check::Convergence;
use sandtable_sim::input::Span;
use sandtable_sim::sim::{Check, Life, Monitor, Sim, Status};

/// Time for the last joiners to fill their tables.
const WARM_UP: Duration = Duration::from_secs(15);

/// Calls `begin` at `start`, or by default once the ring has formed.
pub(super) fn when_ring_is_ready<M: Message>(
    sim: &mut Sim<M>,
    stage: &Stage,
    last_join: Duration,
    start: Option<Span>,
    begin: impl FnOnce(&mut Sim<M>) + 'static,
) {
    let joins = stage.is_live().then(|| Convergence::new("peers-join", stage.repair_limit()));
    sim.monitor(Roll { joins, ..Roll::default() });
    let warm_up = if stage.is_live() { Duration::from_secs(1) } else { WARM_UP };
    let formed = last_join.saturating_add(warm_up);
    match start {
        Some(Span(start)) => sim.at(start, begin),
        None if stage.is_settled() && !stage.is_live() => sim.at(Duration::ZERO, begin),
        // Under churn somebody is always joining.
        None if stage.has_churn() => sim.at(formed, begin),
        None => {
            let all_joined =
                |sim: &mut Sim<M>| roll(sim).is_some_and(|roll| roll.joining.is_empty());
            poll(sim, formed, formed.saturating_add(stage.repair_limit()), all_joined, begin);
        }
    }
}

/// Calls `then` at the first whole second from `from` at which `ready` holds, or at `until`.
pub(super) fn poll<M: Message>(
    sim: &mut Sim<M>,
    from: Duration,
    until: Duration,
    ready: impl Fn(&mut Sim<M>) -> bool + 'static,
    then: impl FnOnce(&mut Sim<M>) + 'static,
) {
    sim.at(from, move |sim| {
        if from >= until || ready(sim) {
            then(sim)
        } else {
            poll(sim, from + Duration::from_secs(1), until, ready, then)
        }
    });
}

/// Calls `act` with each number below `count`, spread evenly over a time from now.
pub(super) fn spread<M: Message>(
    sim: &mut Sim<M>,
    count: u64,
    over: Duration,
    act: impl Fn(&mut Sim<M>, u64) + 'static,
) {
    fn next<M: Message>(
        sim: &mut Sim<M>,
        mut numbers: std::ops::Range<u64>,
        time_of: impl Fn(u64) -> Duration + 'static,
        act: impl Fn(&mut Sim<M>, u64) + 'static,
    ) {
        let Some(number) = numbers.next() else { return };
        sim.at(time_of(number), move |sim| {
            act(sim, number);
            next(sim, numbers, time_of, act);
        });
    }
    let start = sim.now() - Instant::ZERO;
    next(sim, 0..count, move |number| start + over.mul_f64(number as f64 / count as f64), act);
}

/// A random one of the running peers that have joined.
pub(super) fn random_member<M: Message>(sim: &mut Sim<M>, rng: &mut Rng) -> Option<PeerId> {
    let joining = std::mem::take(&mut roll(sim)?.joining);
    let view = sim.view();
    let is_member = |peer: &PeerId| view.is_running(*peer) && !joining.contains(peer);
    let count = view.peers().len() as u64;
    let guess = (0..32).map(|_| PeerId(rng.below(count) as u32)).find(is_member);
    let member =
        guess.or_else(|| rng.pick(&Vec::from_iter(view.peers().filter(is_member))).copied());
    roll(sim)?.joining = joining;
    member
}

/// Whether every subscriber has heard that its branch reaches the root.
pub(super) fn all_are_attached<M: Message>(sim: &mut Sim<M>) -> bool {
    roll(sim).is_some_and(|roll| roll.unattached.is_empty())
}

fn roll<M: Message>(sim: &mut Sim<M>) -> Option<&mut Roll> {
    sim.monitor_mut()
}

/// Who is not ready yet, from observations alone, so that it serves live runs and any DHT.
#[derive(Default)]
struct Roll {
    joining: BTreeSet<PeerId>,
    unattached: BTreeSet<(PeerId, Key)>,
    /// What can be told of a ring's convergence in a live run.
    joins: Option<Convergence>,
}

impl Monitor for Roll {
    fn invariants(&self) -> Vec<&str> {
        self.joins.iter().map(Convergence::invariant).collect()
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let Some(joins) = &mut self.joins else { return Status::Watching };
        joins.judge(check, |check| {
            let &peer = self.joining.iter().find(|&&peer| check.is_running(peer))?;
            Some(format!("{} has not joined the ring", check.blame(peer)))
        })
    }

    fn on_end(&mut self, check: &mut Check) {
        let outside = self.joining.iter().find(|&&peer| check.is_running(peer));
        if let Some((joins, &peer)) = self.joins.as_ref().zip(outside) {
            let message = format!("the run ended before {} had joined", check.blame(peer));
            check.stalled(joins.invariant(), message);
        }
    }

    fn on_fact(&mut self, _check: &mut Check, peer: PeerId, fact: &Fact) {
        if fact.get::<Joined>().is_some() {
            self.joining.remove(&peer);
        } else if let Some(&Member { group, subscribed: true }) = fact.get() {
            self.unattached.insert((peer, group));
        } else if let Some(&Attached { group }) = fact.get() {
            self.unattached.remove(&(peer, group));
        }
    }

    fn on_life(&mut self, _check: &mut Check, peer: PeerId, change: Life) {
        if change == Life::Up {
            self.joining.insert(peer);
        } else if change.is_departure() {
            self.joining.remove(&peer);
            self.unattached.retain(|&(member, _)| member != peer);
        }
    }
}

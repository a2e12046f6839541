//! Plays the clients of a ring: waits for it to form, then acts on its peers at intervals.

use std::time::Duration;

use crate::actor::{Instant, Message, PeerId, Rng};
use crate::input::Span;
use crate::overlay::pastry::Routes;
use crate::scenario::stage::Stage;
use crate::sim::{Sim, View};

/// Time for the last joiners to fill their tables.
const WARM_UP: Duration = Duration::from_secs(15);

/// Calls `begin` at `start`, or by default once the ring has formed.
pub(super) fn when_ring_is_ready<M: Message>(
    sim: &mut Sim<M>,
    stage: &Stage,
    start: Option<Span>,
    begin: impl FnOnce(&mut Sim<M>) + 'static,
) {
    let formed = stage.ring.last_join(stage.peers).saturating_add(WARM_UP);
    match start {
        Some(Span(start)) => sim.at(start, begin),
        None if stage.is_settled() => sim.at(Duration::ZERO, begin),
        // Under churn somebody is always joining.
        None if stage.has_churn() => sim.at(formed, begin),
        None => {
            let all_joined =
                |sim: &mut Sim<M>| sim.view().actors::<Routes>().all(Routes::has_joined);
            poll(sim, formed, formed.saturating_add(stage.repair_limit), all_joined, begin);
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
pub(super) fn random_member(view: &View, rng: &mut Rng) -> Option<PeerId> {
    let is_member =
        |&peer: &PeerId| view.is_running(peer) && view.actor(peer).is_some_and(Routes::has_joined);
    let count = view.peers().len() as u64;
    let guess = (0..32).map(|_| PeerId(rng.below(count) as u32)).find(is_member);
    guess.or_else(|| rng.pick(&Vec::from_iter(view.peers().filter(is_member))).copied())
}

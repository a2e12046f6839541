//! Lookups of random keys, on a Chord whose peers come and go.

use std::time::Duration;

use sandtable::actor::{Fact, Rng};
use sandtable::check::{Check, Monitor, Status};
use sandtable::overlay::check::{ClosestOwns, REPAIR_LIMIT};
use sandtable::overlay::{Dht, Key, OnRing, Ring, RingApp, RingEvent};
use sandtable::{Churn, Instant, PeerId, Report, Sim};
use serde::Serialize;

use crate::router::{Chord, ChordConfig, ChordConverges, Table};

const START: Duration = Duration::from_secs(60);
const LENGTH: Duration = Duration::from_secs(600);
/// Time for the last lookups to get round any dead peers.
const GRACE: Duration = Duration::from_secs(60);
const COUNT: u32 = 6000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub asked: u32,
    pub found: u32,
    /// Those that ended at another peer than the key's successor.
    pub wrong: u64,
    pub hops: u32,
}

#[derive(Debug, Serialize)]
enum Lookup {
    Asked,
    Found { hops: u32 },
}

impl Monitor for Tally {
    fn on_fact(&mut self, _: &mut Check, _: PeerId, fact: &Fact) {
        match fact.get() {
            Some(Lookup::Asked) => self.asked += 1,
            Some(Lookup::Found { hops }) => {
                (self.found, self.hops) = (self.found + 1, self.hops + hops)
            }
            None => {}
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let is_over = check.now() >= Instant::ZERO + START + LENGTH + GRACE;
        if is_over { Status::Done } else { Status::Working }
    }
}

struct Seeker;

impl RingApp for Seeker {
    type Payload = ();
    type Timer = ();

    fn on_event(&mut self, ring: &mut Ring<(), ()>, event: RingEvent<()>) {
        if let RingEvent::Routed { hops, .. } = event {
            ring.observe(Lookup::Found { hops });
        }
    }
}

/// Ten minutes of lookups. With a mean `session`, peers crash or leave, and return after a minute.
pub fn run(seed: u64, peers: u32, session: Option<Duration>) -> (Report, Tally) {
    let (mut sim, chord) = (Sim::new(seed), ChordConfig::default());
    sim.network().latency("10ms..100ms").loss(0.02);
    sim.monitor(ClosestOwns::default().ruled_by(chord.ownership()));
    sim.monitor(ChordConverges::within(REPAIR_LIMIT)).monitor(Tally::default());
    sim.spawn_many(peers, move |birth| OnRing::new(chord.router(birth), Seeker));
    if let Some(session) = session {
        let churn = Churn::exponential(session, "1m").graceful(0.25);
        sim.churn(churn.starting(START).until(START + LENGTH));
    }
    for number in 0..COUNT {
        sim.at(START + LENGTH * number / COUNT, move |sim| {
            let mut rng = Rng::keyed(seed, "lookup", [number.into()]);
            let (peer, key) = (rng.below(peers.into()) as u32, Key::random(&mut rng));
            if sim.view().actor::<Table>(peer).is_some_and(|table| table.joined) {
                sim.call(peer, |peer: &mut OnRing<Seeker, Chord<()>>, ctx| {
                    peer.with_app(ctx, |_, ring| {
                        ring.observe(Lookup::Asked);
                        ring.route(key, ());
                    });
                });
            }
        });
    }
    let report = sim.run();
    let wrong = sim.monitor_mut::<ClosestOwns>().map_or(0, |owners| owners.wrong_deliveries());
    let tally = sim.monitor_mut::<Tally>().copied().unwrap_or_default();
    (report, Tally { wrong, ..tally })
}

//! The kind `lookup`: random keys, routed from random peers.

mod ledger;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Kind, LONGEST_FAULT, OPENING, portable_overlay, workload};
use crate::actor::{Ctx, Fact, PeerId, Rng};
use crate::check::Chaos;
use crate::host::{Errand, Portable};
use crate::input::{Document, InputError, Span};
use crate::overlay::check::{ClosestOwns, RingConverges};
use crate::overlay::facts::Joined;
use crate::overlay::pastry::PastryMessage;
use crate::overlay::{Key, OnRing, Pastry, Ring, RingApp, RingEvent};
use crate::scenario::Metrics;
use crate::scenario::keys::{Common, OVERLAY_FACTS, PASTRY_MESSAGES, Vocabulary, check_range};
use crate::scenario::outputs::{Products, Records};
use crate::scenario::result::{metrics, ratio};
use crate::scenario::stage::Stage;
use crate::sim::{Report, Sim};
use ledger::Ledger;
use upkeep::UpkeepMeter;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LookupKeys {
    count: u32,
    over: Span,
    start: Option<Span>,
}

impl Default for LookupKeys {
    fn default() -> Self {
        Self { count: 1000, over: Span(Duration::from_secs(60)), start: None }
    }
}

pub(super) fn read(document: &Document, _: &Common) -> Result<Arc<dyn Kind>, InputError> {
    let keys: LookupKeys = document.parse("lookup")?;
    check_range("lookup.count", keys.count, 0, 100_000_000)?;
    Ok(Arc::new(keys))
}

/// The payload: a lookup's number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Lookup(u64);

type Wire = PastryMessage<Lookup>;

/// A peer is to begin a lookup, or has begun it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Asked {
    number: u64,
    key: Key,
}

/// A lookup has ended at this peer.
#[derive(Debug, Serialize, Deserialize)]
struct Found {
    number: u64,
    key: Key,
    from: PeerId,
    hops: u32,
}

struct Seeker;

impl RingApp for Seeker {
    type Payload = Lookup;
    type Timer = ();

    fn on_event(&mut self, ring: &mut Ring<Lookup, ()>, event: RingEvent<Lookup>) {
        if let RingEvent::Routed { key, origin, hops, payload: Lookup(number) } = event {
            ring.observe(Found { number, key, from: PeerId::at(origin.endpoint.address), hops });
        }
    }
}

impl Kind for LookupKeys {
    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("lookup.count", self.count)]
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let chaos = Chaos::during_work(OPENING.saturating_add(self.over.0), LONGEST_FAULT);
        chaos.aimed_at("Asked", self.count).aimed_at("Joined", peers)
    }

    fn run(&self, stage: &mut Stage) -> Result<(Report, Metrics), InputError> {
        let (Self { count, over, start }, limit, ring) =
            (*self, stage.repair_limit, stage.ring.clone());
        let mut sim = Sim::new(stage.seed);
        sim.spawn_many(stage.peers, move |birth| {
            OnRing::new(Pastry::with_config(birth, &ring), Seeker)
        });
        sim.monitor(ClosestOwns::within(limit)).monitor(RingConverges::within(limit));
        sim.monitor(Ledger::new(stage, count.into())).tap(UpkeepMeter::default());
        workload::when_ring_is_ready(&mut sim, stage, start, move |sim| {
            let now = sim.now();
            sim.tap_mut::<UpkeepMeter>()
                .into_iter()
                .for_each(|meter| meter.measure(now..now + over.0));
            sim.monitor_mut::<Ledger>().into_iter().for_each(Ledger::open);
            workload::spread(sim, count.into(), over.0, look_up);
        });
        let facts = &[OVERLAY_FACTS, &[("Asked", &["number"]), ("Found", &["number", "hops"])]];
        let vocabulary = Vocabulary { messages: &[PASTRY_MESSAGES], facts, role: &|_| None };
        let is_unit_of_work =
            |fact: &Fact| fact.get::<Asked>().is_some() || fact.get::<Joined>().is_some();
        let units_of_work = u64::from(count) + u64::from(stage.peers);
        let report = stage.perform(
            &mut sim,
            &vocabulary,
            Products { record, is_unit_of_work, units_of_work },
            portable,
        )?;
        let mut metrics = measure(&mut sim).unwrap_or_default();
        if stage.is_live() {
            for of_the_model in ["stretch", "upkeep_per_peer_s", "longest_repair_s"] {
                metrics.insert(of_the_model.to_owned(), ().into());
            }
        }
        Ok((report, metrics))
    }
}

fn look_up(sim: &mut Sim<Wire>, number: u64) {
    let mut rng = Rng::keyed(sim.seed(), "lookup", [number]);
    let key = Key::random(&mut rng);
    match workload::random_member(sim, &mut rng) {
        Some(peer) => {
            sim.monitor_mut::<Ledger>().into_iter().for_each(|ledger| ledger.order(number, peer));
            sim.errand(peer, Asked { number, key });
        }
        None => sim.monitor_mut::<Ledger>().into_iter().for_each(Ledger::skip),
    }
}

impl Errand for Asked {
    type Actor = OnRing<Seeker>;

    fn run(self, peer: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>) {
        peer.with_app(ctx, |_, ring| {
            ring.observe(self);
            ring.route(self.key, Lookup(self.number));
        });
    }
}

fn portable() -> Portable<Wire> {
    portable_overlay().fact::<Asked>().fact::<Found>().errand::<Asked>()
}

fn measure(sim: &mut Sim<Wire>) -> Option<Metrics> {
    let (tally, now) = (sim.monitor_mut::<Ledger>()?.tally, sim.now());
    Some(metrics! {
        lookups: tally.asked,
        wrong: tally.wrong,
        lost: tally.asked - tally.found,
        skipped: tally.skipped,
        mean_hops: ratio(tally.hops as f64, tally.found as f64),
        stretch: ratio(tally.routed_time.as_secs_f64(), tally.direct_time.as_secs_f64()),
        mean_latency_s: ratio(tally.routed_time.as_secs_f64(), tally.found as f64),
        upkeep_per_peer_s: sim.tap_mut::<UpkeepMeter>()?.rate(now),
        wrong_suspicions: sim.monitor_mut::<ClosestOwns>()?.members().wrong_suspicions(),
        longest_repair_s: sim.monitor_mut::<RingConverges>()?.longest_repair().as_secs_f64(),
    })
}

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record {
    Peer { peer: PeerId, id: Key },
    Lookup { number: u64, key: Key, from: PeerId, to: PeerId, hops: u32 },
}

fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
    if let Some(Joined { node }) = fact.get() {
        records.write(Record::Peer { peer, id: node.id });
    } else if let Some(&Found { number, key, from, hops }) = fact.get() {
        records.write(Record::Lookup { number, key, from, to: peer, hops });
    }
}

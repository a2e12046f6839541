//! The kind `lookup`: random keys, routed from random peers.

mod account;
mod ledger;
mod upkeep;

use std::marker::PhantomData;
use std::time::Duration;

use ledger::Ledger;
use sandtable_kind::keys::check_range;
use sandtable_kind::registry::Registry;
use sandtable_kind::ring::{
    BACKLOG, LONGEST_FAULT, OPENING, overlay_observations, pastry_messages,
};
use sandtable_kind::second_phase::{SecondPhase, Workload};
use sandtable_kind::{Draws, Keys, Kind, metrics};
use sandtable_protocols::overlay::check::{ClosestOwns, RingConverges};
use sandtable_protocols::overlay::facts::Joined;
use sandtable_protocols::overlay::pastry::Body;
use sandtable_protocols::overlay::{
    Dht, Key, KeyRouting, OnRing, PastryConfig, Ring, RingApp, RingEvent,
};
use sandtable_sim::actor::{Ctx, Fact, Instant, Message, PeerId, Rng};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::{Errand, Portable};
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::sim::Sim;
use serde::{Deserialize, Serialize};
use upkeep::UpkeepMeter;

use super::workload;
use crate::{Metrics, Play, Records, RingPanel, ScenarioReport, Stage, Vocabulary};

const MOST_LOOKUPS: u32 = 100_000_000;
/// What a lookup costs the busiest peer, for each one that a peer begins: several hops, and resends.
const BITS_PER_LOOKUP: f64 = 16_000.0;
const MOST_IN_SECOND_PHASE: u64 = 10_000;

/// The kind `lookup`. A kind of your own can [play](Self::play) it on another DHT.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, LookupKind, ScenarioReport, Stage};
/// # use sandtable::InputError;
/// struct Mine(LookupKind);
///
/// impl Kind for Mine {
///     fn read(keys: &Keys) -> Result<Self, InputError> {
///         LookupKind::read(keys).map(Self)
///     }
///
///     fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///         let dht = stage.pastry(); // or any other `Dht`
///         let play = self.0.play(stage, dht, |_message| false);
///         stage.perform(play)
///     }
/// }
///
/// let catalogue = Catalogue::default().kind::<Mine>("lookup");
/// let scenario = catalogue.load("lookup", &["peers=3", "lookup.count=5"])?;
/// assert_eq!(scenario.run()?.metrics["lookups"], 5);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LookupKind {
    count: u32,
    over: Span,
    start: Option<Span>,
    warm_up: u32,
}

impl Default for LookupKind {
    fn default() -> Self {
        Self { count: 1000, over: Span(Duration::from_secs(60)), start: None, warm_up: 0 }
    }
}

/// The message type of lookups on a DHT. The payload is a lookup's number.
pub type LookupWire<D = PastryConfig> = <<D as Dht>::Router<u64> as KeyRouting>::Message;

/// A peer has begun a lookup.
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
    type Payload = u64;
    type Timer = ();

    fn on_event(&mut self, ring: &mut Ring<u64, ()>, event: RingEvent<u64>) {
        if let RingEvent::Routed { key, origin, hops, payload: number } = event {
            ring.observe(Found { number, key, from: PeerId::at(origin.endpoint.address), hops });
        }
    }
}

pub(super) fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<LookupKind>("lookup")
        .scenario("lookup", include_str!("scenarios/lookup.toml"))
        .experiment("pastry", include_str!("experiments/pastry.toml"))
        .experiment("churn", include_str!("experiments/churn.toml"))
        .with_safeguards(sandtable_protocols::overlay::safeguards::ALL)
}

impl Kind for LookupKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let kind: Self = keys.table("lookup")?;
        check_range("lookup.count", kind.count, 0, MOST_LOOKUPS)?;
        check_range("lookup.warm_up", kind.warm_up, 0, MOST_LOOKUPS / keys.peers())?;
        Ok(kind)
    }

    fn sizes(&self, _peers: u32) -> Vec<(&'static str, u32)> {
        vec![("lookup.count", self.count)]
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let chaos = Chaos::during_work(OPENING.saturating_add(self.over.0), LONGEST_FAULT);
        chaos.aimed_at("Asked", self.count).aimed_at("Joined", peers)
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        let lookups = f64::from(self.count) / f64::from(peers) + f64::from(self.warm_up);
        draws.network((lookups * BITS_PER_LOOKUP / self.over.0.as_secs_f64().max(BACKLOG)) as u64);
        draws.overlay();
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let is_hop =
            |frame: &LookupWire| frame.bodies().iter().any(|it| matches!(it, Body::Routed { .. }));
        let mut play = self.play(stage, stage.pastry(), is_hop);
        play.sim().monitor(RingConverges::within(stage.repair_limit()));
        let is_live = stage.is_live();
        let play = play.vocabulary(pastry_messages()).portable(portable).measure(
            move |sim, _, metrics| {
                let ring = sim.monitor_mut::<RingConverges>().filter(|_| !is_live);
                metrics.extend(
                    metrics! { longest_repair_s: ring.map(|it| it.longest_repair().as_secs_f64()) },
                );
            },
        );
        stage.perform(play)
    }
}

impl LookupKind {
    /// The lookups on a DHT, with their checkers, metrics and records. `is_hop` tells the messages
    /// that carry a lookup, each of which is acknowledged, from the DHT's upkeep.
    pub fn play<D: Dht>(
        &self,
        stage: &Stage,
        dht: D,
        is_hop: fn(&LookupWire<D>) -> bool,
    ) -> Play<LookupWire<D>> {
        let Self { count, over: Span(over), start, warm_up } = *self;
        let (count, warm_up) = (u64::from(count), u64::from(warm_up) * u64::from(stage.peers()));
        let (ownership, last_join) = (dht.ownership(), dht.last_join(stage.peers()));
        let mut sim = Sim::new(stage.seed());
        sim.spawn_many(stage.peers(), move |birth| OnRing::new(dht.router(birth), Seeker));
        stage.fit_budget(&mut sim);
        sim.monitor(ClosestOwns::within(stage.repair_limit()).ruled_by(ownership));
        sim.monitor(Ledger::new(stage, ownership, count, warm_up))
            .tap(UpkeepMeter::new(stage, is_hop));

        let counted = move |sim: &mut Sim<_>| {
            let now = sim.now();
            let meter = sim.tap_mut::<UpkeepMeter<LookupWire<D>>>();
            meter.into_iter().for_each(|meter| meter.measure(now..now + over));
            sim.monitor_mut::<Ledger>().into_iter().for_each(Ledger::open);
            workload::spread(sim, count, over, look_up::<D>);
        };
        workload::when_ring_is_ready(&mut sim, stage, last_join, start, move |sim| {
            if warm_up == 0 {
                return counted(sim);
            }
            workload::spread(sim, warm_up, over, move |sim, number| {
                look_up::<D>(sim, count + number)
            });
            sim.at((sim.now() + over) - Instant::ZERO, counted);
        });

        let is_live = stage.is_live();
        if count > 0 {
            SecondPhase::plan(
                &mut sim,
                stage,
                second_phase::<D>(stage, count, count + warm_up, over),
            );
        }
        let is_alone = stage.is_one_peer();
        let is_work = |fact: &Fact| fact.get::<Asked>().is_some() || fact.get::<Joined>().is_some();
        let play = Play::new(sim)
            .vocabulary(vocabulary())
            .records(move |records, peer, fact| record(records, peer, fact, is_alone));
        let play =
            play.panel(|| RingPanel::default().routes(|fact| Some(fact.get::<Asked>()?.key)));
        let play = play.progress(count + warm_up + u64::from(stage.peers()), is_work);
        play.measure(move |sim, _, metrics| {
            let measured = SecondPhase::first_metrics(sim).or_else(|| measure(sim, is_live));
            metrics.extend(measured.unwrap_or_default());
        })
    }
}

/// More lookups at the same rate, numbered from `first`.
fn second_phase<D: Dht>(
    stage: &Stage,
    count: u64,
    first: u64,
    over: Duration,
) -> Workload<LookupWire<D>> {
    let (again, is_live) = (count.min(MOST_IN_SECOND_PHASE), stage.is_live());
    let length = over.mul_f64(again as f64 / count as f64);
    Workload {
        calm: stage.repair_limit(),
        length,
        has_missed: |sim| {
            sim.monitor_mut::<Ledger>().is_some_and(|ledger| ledger.tally.has_missed())
        },
        measure: Box::new(move |sim| measure(sim, is_live)),
        begin: Box::new(move |sim| {
            sim.monitor_mut::<Ledger>()
                .into_iter()
                .for_each(|ledger| ledger.open_second_phase(again));
            workload::spread(sim, again, length, move |sim, number| {
                look_up::<D>(sim, first + number)
            });
        }),
    }
}

fn look_up<D: Dht>(sim: &mut Sim<LookupWire<D>>, number: u64) {
    let mut rng = Rng::keyed(sim.seed(), "lookup", [number]);
    let key = Key::random(&mut rng);
    let peer = workload::random_member(sim, &mut rng);
    sim.monitor_mut::<Ledger>().into_iter().for_each(|ledger| ledger.order(number, peer));
    peer.into_iter()
        .for_each(|peer| sim.errand(peer, LookUp::<D>(Asked { number, key }, PhantomData)));
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct LookUp<D>(Asked, PhantomData<D>);

impl<D: Dht> Errand for LookUp<D> {
    type Actor = OnRing<Seeker, D::Router<u64>>;

    fn run(self, peer: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>) {
        peer.with_app(ctx, |_, ring| {
            ring.observe(self.0);
            ring.route(self.0.key, self.0.number);
        });
    }
}

fn vocabulary() -> Vocabulary {
    overlay_observations().observation::<Asked>().observation::<Found>()
}

fn portable() -> Portable<LookupWire> {
    Portable::new().errand::<LookUp<PastryConfig>>()
}

/// A live run's messages are not seen.
fn measure<M: Message>(sim: &mut Sim<M>, is_live: bool) -> Option<Metrics> {
    let (tally, now) = (std::mem::take(&mut sim.monitor_mut::<Ledger>()?.tally), sim.now());
    let mut metrics = tally.metrics(is_live);
    metrics.extend(metrics! {
        upkeep_per_peer_s: (!is_live).then_some(sim.tap_mut::<UpkeepMeter<M>>()?.rate(now)),
        wrong_suspicions: sim.monitor_mut::<ClosestOwns>()?.members().wrong_suspicions(),
    });
    Some(metrics)
}

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record {
    Peer { peer: PeerId, id: Key },
    Lookup { number: u64, key: Key, from: PeerId, to: PeerId, hops: u32 },
}

/// The ledger writes the lookups, but a live peer that runs alone has none.
fn record(records: &mut Records, peer: PeerId, fact: &Fact, is_alone: bool) {
    if let Some(Joined { node }) = fact.get() {
        records.write(Record::Peer { peer, id: node.id });
    } else if let Some(&Found { number, key, from, hops }) = fact.get()
        && is_alone
    {
        records.write(Record::Lookup { number, key, from, to: peer, hops });
    }
}

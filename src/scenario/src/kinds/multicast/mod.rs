//! The kind `multicast`: Scribe groups with random members and publishers.

mod account;
mod listener;
mod paths;
mod publishing;
mod shape;

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use account::Account;
use listener::{Got, Listener, Note, Request, key_of};
use paths::Paths;
use publishing::Publishing;
use sandtable_kind::keys::{Role, check_range};
use sandtable_kind::registry::Registry;
use sandtable_kind::result::ratio;
use sandtable_kind::ring::{
    BACKLOG, LONGEST_FAULT, OPENING, overlay_observations, pastry_messages, scribe_messages,
};
use sandtable_kind::second_phase::{SecondPhase, Workload};
use sandtable_kind::{Draws, Keys, Kind, metrics};
use sandtable_protocols::overlay::check::{
    ClosestOwns, MulticastDelivery, RingConverges, TreesConverge,
};
use sandtable_protocols::overlay::facts::Multicast;
use sandtable_protocols::overlay::scribe::ScribePayload;
use sandtable_protocols::overlay::{Dht, OnRing, OnScribe, Pastry, RingView};
use sandtable_sim::actor::{Actor, Fact, Instant, Padding, PeerId, Rng};
use sandtable_sim::check::Chaos;
use sandtable_sim::host::Portable;
use sandtable_sim::input::{InputError, Span};
use sandtable_sim::sim::{Sim, Target};
use serde::{Deserialize, Serialize};
use shape::Shape;

use super::workload;
use crate::{Metrics, Play, Records, RingPanel, ScenarioReport, Stage};

type Peer = OnRing<OnScribe<Listener>>;
type Wire = <Peer as Actor>::Message;

const MOST_MEMBERSHIPS: u32 = 10_000_000;
const MOST_IN_SECOND_PHASE: u64 = 200;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MulticastKind {
    groups: u32,
    members: Option<u32>,
    messages: u32,
    bytes: u32,
    over: Span,
    start: Option<Span>,
}

impl Default for MulticastKind {
    fn default() -> Self {
        Self {
            groups: 4,
            members: None,
            messages: 10,
            bytes: 100,
            over: Span(Duration::from_secs(60)),
            start: None,
        }
    }
}

impl MulticastKind {
    fn members(&self, peers: u32) -> u32 {
        self.members.unwrap_or(peers.div_ceil(2))
    }

    /// Each peer's groups.
    fn draw_memberships(&self, stage: &Stage) -> BTreeMap<PeerId, Vec<u32>> {
        let mut memberships = BTreeMap::<_, Vec<_>>::new();
        let mut peers = Vec::from_iter((0..stage.peers()).map(PeerId));
        let mut rng = Rng::keyed(stage.seed(), "members", []);
        for group in 0..self.groups {
            for place in 0..self.members(stage.peers()) as usize {
                let drawn = place + rng.below((peers.len() - place) as u64) as usize;
                peers.swap(place, drawn);
                memberships.entry(peers[place]).or_default().push(group);
            }
        }
        memberships
    }

    /// Once the members are attached, has random peers publish the messages of these numbers.
    fn publish_all(self, sim: &mut Sim<Wire>, numbers: Range<u64>, limit: Duration, lag: Duration) {
        let now = sim.now() - Instant::ZERO + lag;
        let count = numbers.end - numbers.start;
        let over = self.time_for(count);
        workload::poll(
            sim,
            now,
            now.saturating_add(limit),
            workload::all_are_attached,
            move |sim| {
                Publishing::of(sim).left = Some(count);
                let publish =
                    move |sim: &mut _, number| self.publish(sim, numbers.start + number, lag);
                workload::spread(sim, count, over, publish);
            },
        );
    }

    fn publications(&self) -> u64 {
        u64::from(self.groups) * u64::from(self.messages)
    }

    fn time_for(&self, publications: u64) -> Duration {
        self.over.0.mul_f64(publications as f64 / self.publications().max(1) as f64)
    }

    /// Each group gets a new member, since it may have none left, and more messages.
    fn second_phase(self, stage: &Stage, lag: Duration) -> Workload<Wire> {
        let limit = stage.repair_limit();
        let first = self.publications();
        let count = first.min(MOST_IN_SECOND_PHASE.max(self.groups.into()));
        Workload {
            calm: limit,
            length: self.time_for(count),
            has_missed: |sim| {
                let tally = Publishing::of(sim).delivery.tally();
                tally.delivered < tally.expected.max(1)
            },
            measure: Box::new(measure),
            begin: Box::new(move |sim| {
                Publishing::of(sim).open_second_phase();
                for group in 0..self.groups {
                    let rng = &mut Rng::keyed(sim.seed(), "late member", [group.into()]);
                    let peer = workload::random_member(sim, rng);
                    peer.into_iter().for_each(|peer| sim.errand(peer, Request::Join(group)));
                }
                self.publish_all(sim, first..first + count, limit, lag);
            }),
        }
    }

    fn publish(self, sim: &mut Sim<Wire>, number: u64, lag: Duration) {
        let (group, message) =
            ((number % u64::from(self.groups)) as u32, (number / u64::from(self.groups)) as u32);
        let note = Note { group, message, padding: Padding(self.bytes.into()) };
        let rng = &mut Rng::keyed(sim.seed(), "publisher", [number]);
        if let Some(peer) = workload::random_member(sim, rng) {
            Publishing::of(sim).account.order(peer, note.publication());
            sim.errand(peer, Request::Publish(note));
        }
        let count_off =
            |sim: &mut Sim<Wire>| Publishing::of(sim).left.iter_mut().for_each(|left| *left -= 1);
        if lag.is_zero() {
            count_off(sim)
        } else {
            sim.at(sim.now() - Instant::ZERO + lag, count_off)
        }
    }
}

fn portable() -> Portable<Wire> {
    Portable::new().errand::<Request>()
}

pub(super) fn add_to(registry: Registry) -> Registry {
    registry
        .kind::<MulticastKind>("multicast")
        .scenario("multicast", include_str!("scenarios/multicast.toml"))
        .experiment("scribe", include_str!("experiments/scribe.toml"))
        .with_safeguards(sandtable_protocols::overlay::safeguards::ALL)
}

impl Kind for MulticastKind {
    fn read(keys: &Keys) -> Result<Self, InputError> {
        let kind: Self = keys.table("multicast")?;
        let members = kind.members(keys.peers());
        check_range("multicast.members", members, 1, keys.peers())?;
        check_range("multicast.groups", kind.groups, 1, MOST_MEMBERSHIPS / members)?;
        check_range("multicast.messages", kind.messages, 0, 100_000_000 / kind.groups)?;
        Ok(kind)
    }

    fn sizes(&self, peers: u32) -> Vec<(&'static str, u32)> {
        let members = ("multicast.members", self.members(peers));
        vec![("multicast.groups", self.groups), members, ("multicast.messages", self.messages)]
    }

    fn chaos(&self, peers: u32) -> Chaos {
        let chaos = Chaos::during_work(OPENING.saturating_add(self.over.0), LONGEST_FAULT);
        let memberships = self.groups * self.members(peers);
        chaos.aimed_at("Multicast", self.groups * self.messages).aimed_at("Parent", memberships)
    }

    fn draw(&self, draws: &mut Draws, peers: u32) {
        // At worst one peer sends every message to all of a group's members, twice over.
        let copies = 2.0 * self.publications() as f64 * f64::from(self.members(peers));
        let load = |bytes: u32| {
            (8.0 * copies * (f64::from(bytes) + 150.0) / self.over.0.as_secs_f64().max(BACKLOG))
                as u64
        };
        let most = draws.bandwidth();
        let sizes = [0, 1000, 10_000, 100_000].into_iter().filter(|&it| load(it) <= most);
        let bytes = draws.pick("multicast.bytes", &Vec::from_iter(sizes));
        draws.network(load(bytes.unwrap_or(self.bytes)));
        draws.overlay();
    }

    fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
        let (keys, limit, ring) = (*self, stage.repair_limit(), stage.pastry());
        let last_join = ring.last_join(stage.peers());
        // A live peer runs an errand a moment after it is given.
        let lag = Duration::from_secs(stage.is_live().into());
        let memberships = self.draw_memberships(stage);
        let members = Vec::from_iter(memberships.keys().copied());
        let mut sim = Sim::new(stage.seed());
        stage.fit_budget(&mut sim);
        // Each membership is grafted, and then kept up for as long as the run lasts.
        let memberships_in_all = u64::from(self.groups) * u64::from(self.members(stage.peers()));
        sim.allow_events(memberships_in_all.saturating_mul(1000 + self.over.0.as_secs()));
        sim.spawn_many(stage.peers(), move |birth| {
            let listener =
                Listener::new(birth, memberships.get(&birth.peer()).map_or(&[], Vec::as_slice));
            OnRing::new(Pastry::with_config(birth, &ring), OnScribe::new(listener))
        });
        let paths = (!stage.is_live()).then(Paths::default);
        paths.iter().for_each(|paths| _ = sim.tap(paths.clone()));
        let account = Account::new(stage, self.messages, paths);
        let names = move || (0..keys.groups).map(|group| (key_of(group), format!("group {group}")));
        let delivery = MulticastDelivery::within(limit).naming(names());
        sim.monitor(Publishing::new(delivery, limit, self.messages > 0, account))
            .monitor(ClosestOwns::within(limit));
        sim.monitor(RingConverges::within(limit))
            .monitor(TreesConverge::within(limit).naming(names()));
        sim.monitor(Shape::default());
        sim.panel(move || RingPanel::default().keys(names()));
        workload::when_ring_is_ready(&mut sim, stage, last_join, self.start, move |sim| {
            members.iter().for_each(|&peer| sim.errand(peer, Request::Subscribe));
            keys.publish_all(sim, 0..keys.publications(), limit, lag);
        });
        if self.messages > 0 {
            SecondPhase::plan(&mut sim, stage, self.second_phase(stage, lag));
        }

        let (groups, is_alone) = (self.groups, stage.is_one_peer());
        let role = move |role| match role {
            Role::Root(group) if group < groups => Some(Ok(root_of(group))),
            Role::Root(group) => Some(Err(format!(
                "there is no group {group}: the {groups} groups are numbered from 0"
            ))),
            _ => None,
        };
        let play = Play::new(sim).vocabulary(pastry_messages()).vocabulary(scribe_messages());
        let play = play
            .vocabulary(overlay_observations().observation::<Got>())
            .roles(role)
            .records(move |records, peer, fact| record(records, peer, fact, is_alone));
        let play = play.progress(self.publications(), |fact| fact.get::<Multicast>().is_some());
        stage.perform(play.portable(portable).measure(move |sim, _, metrics| {
            let measured = SecondPhase::first_metrics(sim).or_else(|| measure(sim));
            metrics.extend(measured.unwrap_or_default());
        }))
    }
}

fn measure(sim: &mut Sim<Wire>) -> Option<Metrics> {
    let (tally, peers) = (Publishing::of(sim).delivery.tally(), sim.view().population());
    let mut metrics = metrics! {
        expected: tally.expected,
        delivered: tally.delivered,
        duplicates: tally.duplicates,
        success: ratio(tally.delivered as f64, tally.expected as f64),
        mean_delay_s: ratio(tally.total_delay.as_secs_f64(), tally.delivered as f64),
    };
    metrics.extend(Publishing::of(sim).account.metrics());
    let shape = sim.monitor_mut::<Shape>()?;
    metrics.extend(metrics! {
        mean_children: ratio(shape.children().map(f64::from).sum(), peers.live.into()),
        most_children: shape.children().max().unwrap_or(0),
        forwarders: shape.children().count(),
    });
    Some(metrics)
}

fn root_of(group: u32) -> Target {
    Target::role(move |view| {
        let peers = view.actors_by_peer::<Pastry<ScribePayload<Note>>>();
        peers.filter(|(_, pastry)| pastry.owns(key_of(group))).map(|(peer, _)| peer).collect()
    })
}

#[derive(Serialize)]
#[serde(tag = "record", rename = "delivery")]
struct Delivery {
    group: u32,
    message: u32,
    origin: PeerId,
    peer: PeerId,
}

/// The account writes the deliveries, but a live peer that runs alone has none.
fn record(records: &mut Records, peer: PeerId, fact: &Fact, is_alone: bool) {
    if let Some(&Got { group, message, origin }) = fact.get()
        && is_alone
    {
        records.write(Delivery { group, message, origin, peer });
    }
}

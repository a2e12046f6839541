//! What became of each delivery: its record, and the figures of them all.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable_kind::result::ratio;
use sandtable_kind::{Column, Distribution, Metrics, RecordBook, Stage, metrics};
use sandtable_protocols::overlay::check::Delivery;
use sandtable_protocols::overlay::facts::MulticastId;
use sandtable_sim::actor::{Instant, PeerId};
use sandtable_sim::net::Network;
use serde::Serialize;

use super::listener::Publication;
use super::paths::{Path, Paths};

pub(super) struct Account {
    /// A live run has neither these nor a model of the network.
    paths: Option<Paths>,
    network: Network,
    seed: u64,
    /// Later messages of a group only serve the checkers.
    first_phase: u32,
    /// What each peer has been told to publish, and has not yet.
    ordered: BTreeMap<PeerId, VecDeque<Publication>>,
    published: BTreeMap<MulticastId, (Publication, Instant)>,
    book: RecordBook,
    success: Column,
    delay: Column,
    mean_hops: Column,
    delay_from_root: Column,
    delays: Distribution,
    hops: Distribution,
    total_hops: u64,
    with_hops: u64,
    from_publisher: Penalty,
    from_root: Penalty,
}

/// The time that deliveries took, beside what direct messages would have.
#[derive(Default)]
struct Penalty {
    total: Duration,
    total_direct: Duration,
    longest: Duration,
    longest_direct: Duration,
}

impl Penalty {
    fn add(&mut self, took: Duration, direct: Duration) {
        (self.total, self.total_direct) = (self.total + took, self.total_direct + direct);
        (self.longest, self.longest_direct) =
            (self.longest.max(took), self.longest_direct.max(direct));
    }

    fn of_means(&self) -> Option<f64> {
        ratio(self.total.as_secs_f64(), self.total_direct.as_secs_f64())
    }

    fn of_longest(&self) -> Option<f64> {
        ratio(self.longest.as_secs_f64(), self.longest_direct.as_secs_f64())
    }
}

#[derive(Serialize)]
struct Record {
    record: &'static str,
    #[serde(flatten)]
    publication: Publication,
    origin: PeerId,
    peer: PeerId,
    started: Instant,
    hops: Option<u32>,
    root: Option<PeerId>,
    rooted: Option<Instant>,
    expected: bool,
    lost: bool,
}

impl Account {
    pub fn new(stage: &Stage, first_phase: u32, paths: Option<Paths>) -> Self {
        Self {
            paths,
            network: stage.network().clone(),
            seed: stage.seed(),
            first_phase,
            ordered: BTreeMap::new(),
            published: BTreeMap::new(),
            book: stage.record_book(),
            success: stage.series().mean("success"),
            delay: stage.series().mean("mean_delay_s"),
            mean_hops: stage.series().mean("mean_hops"),
            delay_from_root: stage.series().mean("mean_delay_from_root_s"),
            delays: Distribution::default(),
            hops: Distribution::default(),
            total_hops: 0,
            with_hops: 0,
            from_publisher: Penalty::default(),
            from_root: Penalty::default(),
        }
    }

    pub fn order(&mut self, peer: PeerId, publication: Publication) {
        self.ordered.entry(peer).or_default().push_back(publication);
    }

    pub fn cancel_orders(&mut self, peer: PeerId) {
        self.ordered.remove(&peer);
    }

    pub fn on_published(&mut self, now: Instant, peer: PeerId, id: MulticastId) {
        let ordered = self.ordered.get_mut(&peer).and_then(VecDeque::pop_front);
        if let Some(publication) = ordered.filter(|it| it.message < self.first_phase) {
            self.published.insert(id, (publication, now));
            self.paths.iter().for_each(|paths| paths.begin(publication, peer, now));
        }
    }

    pub fn forget_older_than(&mut self, now: Instant, age: Duration) {
        self.published.retain(|_, &mut (publication, at)| {
            self.paths.iter().filter(|_| now - at >= age).for_each(|it| it.forget(publication));
            now - at < age
        });
    }

    pub fn enter(&mut self, now: Instant, delivery: Delivery) {
        let Delivery { id, member: peer, published: started, is_expected, is_lost } = delivery;
        let Some(&(publication, _)) = self.published.get(&id) else { return };
        let origin = PeerId::at(id.origin.address);
        let path = self.paths.as_ref().and_then(|it| it.to(publication, peer)).filter(|_| !is_lost);
        let record = Record {
            record: if is_lost { "lost" } else { "delivery" },
            publication,
            origin,
            peer,
            started,
            hops: path.map(|it| it.hops),
            root: path.map(|it| it.root),
            rooted: path.map(|it| it.rooted),
            expected: is_expected,
            lost: is_lost,
        };
        self.book.write(now, record);
        if is_expected {
            self.success.add(started, f64::from(!is_lost));
        }
        if is_expected && !is_lost {
            self.delay.add(started, (now - started).as_secs_f64());
            self.delays.add((now - started).as_secs_f64());
            path.into_iter().for_each(|path| self.measure_path(now, delivery, path));
        }
    }

    fn measure_path(&mut self, now: Instant, delivery: Delivery, path: Path) {
        self.hops.add(path.hops.into());
        self.mean_hops.add(delivery.published, path.hops.into());
        self.delay_from_root.add(delivery.published, (now - path.rooted).as_secs_f64());
        (self.total_hops, self.with_hops) =
            (self.total_hops + u64::from(path.hops), self.with_hops + 1);
        let publisher = PeerId::at(delivery.id.origin.address);
        for (penalty, from, since) in [
            (&mut self.from_publisher, publisher, delivery.published),
            (&mut self.from_root, path.root, path.rooted),
        ] {
            if from != delivery.member {
                penalty.add(
                    now - since,
                    self.network.median_latency(self.seed, from, delivery.member),
                );
            }
        }
    }

    pub fn metrics(&self) -> Metrics {
        metrics! {
            mean_hops: ratio(self.total_hops as f64, self.with_hops as f64),
            stretch: self.from_publisher.of_means(),
            delay_penalty: self.from_root.of_means(),
            max_delay_penalty: self.from_root.of_longest(),
            delay_distribution: self.delays.rows("delay_s"),
            hop_distribution: self.hops.rows("hops"),
        }
    }
}

//! The replicated store, driven by hand. Peer p has the id p × 2¹²⁰, but joiners sit closer to 0.

use std::any::Any;
use std::time::Duration;

use sandtable::actor::Digest;
use sandtable::overlay::check::{CopiesConverge, WritesLast};
use sandtable::overlay::pastry::PastryMessage;
use sandtable::overlay::store::safeguards::*;
use sandtable::overlay::{
    Key, OnRing, Pastry, PastryConfig, Ring, RingApp, RingEvent, Store, StoreEvent, StoreMessage,
    StoreTimer,
};
use sandtable::sim::{Happening, Tap};
use sandtable::{Fault, Instant, Outcome, PeerId, Report, Sim};

use crate::support::failure;

const KEY: Key = Key(0);
const HOUR: Duration = Duration::from_secs(3600);

type Ctx<'a> = Ring<'a, StoreMessage<u32>, StoreTimer>;
type Wire = PastryMessage<StoreMessage<u32>>;

#[derive(Default)]
struct Keeper {
    store: Store<u32>,
    timers_fired: u32,
}

impl RingApp for Keeper {
    type Payload = StoreMessage<u32>;
    type Timer = StoreTimer;

    fn on_event(&mut self, ring: &mut Ctx, event: RingEvent<Self::Payload>) {
        self.store.on_event(ring, event);
    }

    fn on_timer(&mut self, ring: &mut Ctx, timer: StoreTimer) {
        self.timers_fired += 1;
        self.store.on_timer(ring, timer);
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.store);
    }
}

/// When each of the store's messages was sent, to whom, and its size.
#[derive(Default)]
struct Sent(Vec<(Instant, u32, u64)>);

impl Tap for Sent {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        if let Happening::Send { envelope, .. } = happening
            && let Some(body) = envelope.get::<Wire>().and_then(Wire::payload)
        {
            self.0.push((at, envelope.to.0, Digest::of(body).bytes()));
        }
    }
}

struct Shop(Sim<Wire>);

impl Shop {
    fn of(peers: u32) -> Self {
        let id =
            move |PeerId(peer)| Key(u128::from(peer + 1) << if peer < peers { 120 } else { 60 });
        let config = PastryConfig::default().ids(id);
        let mut sim = Sim::new(1);
        sim.network().latency("10ms");
        sim.spawn_many(peers, move |birth| {
            OnRing::new(Pastry::with_config(birth, &config), Keeper::default())
        });
        sim.monitor(WritesLast::default()).monitor(CopiesConverge::<u32>::default());
        sim.tap(Sent::default()).run_for("10s");
        Self(sim)
    }

    fn act<R>(
        &mut self,
        peer: u32,
        action: impl FnOnce(&mut Store<u32>, &mut Ctx) -> R,
    ) -> Option<R> {
        self.0.call(peer, |peer: &mut OnRing<Keeper>, ctx| {
            peer.with_app(ctx, |keeper, ring| action(&mut keeper.store, ring))
        })
    }

    fn wait(&mut self, time: &str) -> &mut Self {
        self.0.run_for(time);
        self
    }

    fn strike(&mut self, fault: Fault) -> &mut Self {
        let now = self.0.now() - Instant::ZERO;
        self.0.fault(fault.at(now));
        self
    }

    fn event(&mut self, peer: u32) -> Option<StoreEvent<u32>> {
        self.act(peer, |store, _| store.poll_event())?
    }

    fn put(&mut self, peer: u32, name: u64, value: u32) -> &mut Self {
        self.act(peer, |store, ring| store.put(ring, KEY, name, value, None));
        self.wait("200ms").event(peer);
        self
    }

    fn get(&mut self, peer: u32) -> Option<Vec<(u64, u32)>> {
        while self.event(peer).is_some() {}
        let request = self.act(peer, |store, ring| store.get(ring, KEY))?;
        match self.wait("200ms").event(peer)? {
            StoreEvent::Entries(id, entries) if id == request => Some(entries),
            other => panic!("{other:?}"),
        }
    }

    fn hold(&mut self, peer: u32, name: u64, value: u32, lifetime: Duration) -> &mut Self {
        self.act(peer, |store, ring| store.hold(ring, KEY, name, value, lifetime));
        self
    }

    fn holders(&self, name: u64, value: u32) -> Vec<u32> {
        let (view, now) = (self.0.view(), self.0.now());
        let has = |store: &Store<u32>| store.entries(KEY, now).any(|entry| entry == (name, &value));
        view.actors_by_peer().filter(|(_, store)| has(store)).map(|(peer, _)| peer.0).collect()
    }

    fn take_sent(&mut self) -> Vec<(Instant, u32, u64)> {
        std::mem::take(&mut self.0.tap_mut::<Sent>().unwrap().0)
    }

    fn finish(&mut self) -> Report {
        self.0.run()
    }
}

#[test]
fn a_put_is_acknowledged_with_four_copies_or_all_there_are() {
    for (peers, holders) in [(1, &[0][..]), (3, &[0, 1, 2]), (8, &[0, 1, 2, 3])] {
        let (mut shop, client) = (Shop::of(peers), peers - 1);
        let request = shop.act(client, |store, ring| store.put(ring, KEY, 7, 70, None)).unwrap();
        let event = loop {
            match shop.event(client) {
                Some(event) => break event,
                None => assert!(shop.0.step()),
            }
        };
        assert_eq!((event, &shop.holders(7, 70)[..]), (StoreEvent::Written(request), holders));
        shop.finish().assert_pass();
    }
}

#[test]
fn a_get_finds_the_last_writes_that_have_not_expired() {
    let mut shop = Shop::of(8);
    shop.put(5, 3, 30).put(5, 1, 10).put(6, 1, 11).put(6, 2, 20).put(6, 4, 40);
    shop.act(7, |store, ring| {
        store.remove(ring, KEY, 2);
        store.put(ring, KEY, 4, 41, Some(Duration::from_secs(5)));
        (50..55).for_each(|value| _ = store.put(ring, KEY, 5, value, None));
    });
    assert_eq!(shop.wait("2s").get(4).unwrap(), [(1, 11), (3, 30), (4, 41), (5, 54)]);
    assert_eq!(shop.wait("3s").get(4).unwrap(), [(1, 11), (3, 30), (5, 54)]);
    shop.finish().assert_pass();
}

#[test]
fn copies_follow_crashes_and_joins_and_the_spare_ones_are_dropped() {
    let mut shop = Shop::of(10);
    shop.put(9, 1, 10).hold(0, 2, 20, HOUR).wait("2s");
    shop.strike(Fault::crash([0, 1, 2])).wait("2m");
    assert_eq!([shop.holders(1, 10), shop.holders(2, 20)], [[3, 4, 5, 6]; 2]);
    shop.strike(Fault::join(4)).wait("90s");
    assert_eq!([shop.holders(1, 10), shop.holders(2, 20)], [[10, 11, 12, 13]; 2]);
    shop.finish().assert_pass();
}

#[test]
fn both_sides_of_a_partition_write_and_then_agree() {
    let mut shop = Shop::of(8);
    shop.strike(Fault::partition([0, 1, 6]).lasting("3m")).wait("150s");
    shop.put(6, 1, 10).put(6, 2, 20).put(7, 2, 21).put(7, 2, 22).put(7, 3, 30).wait("5m");
    assert_eq!(shop.get(5).unwrap(), [(1, 10), (2, 22), (3, 30)]);
    assert_eq!([shop.holders(1, 10), shop.holders(2, 22)], [[0, 1, 2, 3]; 2]);
    shop.finish().assert_pass();
}

#[test]
fn a_request_is_repeated_until_it_is_answered_or_too_many_wait() {
    let mut shop = Shop::of(8);
    let request = shop.act(7, |store, ring| store.put(ring, KEY, 1, 10, None)).unwrap();
    // The owner has acknowledged the hop, so only the store can make up for it.
    shop.wait("15ms").strike(Fault::crash(0)).wait("1m");
    assert_eq!(shop.event(7), Some(StoreEvent::Written(request)));
    let last = shop.act(7, |store, ring| (0..1025).map(|_| store.get(ring, KEY)).max());
    assert_eq!(shop.event(7), last.flatten().map(StoreEvent::GaveUp));
}

#[test]
fn a_full_key_takes_no_new_name_until_an_entry_is_forgotten() {
    let mut shop = Shop::of(5);
    shop.act(0, |store, _| *store = Store::default().most_entries(2));
    shop.put(4, 1, 10).put(4, 2, 20);
    let request = shop.act(4, |store, ring| store.put(ring, KEY, 3, 30, None)).unwrap();
    assert_eq!(shop.wait("1s").event(4), Some(StoreEvent::Full(request)));
    assert_eq!(shop.act(0, |store, ring| store.hold(ring, KEY, 4, 40, HOUR)), Some(false));
    shop.act(4, |store, ring| store.remove(ring, KEY, 1));
    assert_eq!(shop.put(4, 2, 21).put(4, 3, 31).get(4).unwrap(), [(2, 21)]);
    assert_eq!(shop.wait("10m").put(4, 3, 32).get(4).unwrap(), [(2, 21), (3, 32)]);
    shop.finish().assert_pass();
}

#[test]
fn holds_go_out_once_a_second_in_small_batches_and_then_all_is_still() {
    let mut shop = Shop::of(8);
    for value in 0..50 {
        (0..200).for_each(|name| _ = shop.hold(0, name, value, HOUR));
        assert!(shop.holders(199, value).contains(&0));
        shop.wait("100ms");
    }
    assert!(shop.wait("6s").holders(199, 49) == [0, 1, 2, 3] && shop.holders(0, 49).len() == 4);
    let sent = shop.take_sent();
    for replica in 1..=3 {
        let batches = Vec::from_iter(sent.iter().filter(|batch| batch.1 == replica));
        assert!(batches.windows(2).all(|pair| pair[1].0 - pair[0].0 >= Duration::from_secs(1)));
        assert!((980..=1000).contains(&batches.iter().map(|batch| batch.2).max().unwrap()));
    }
    shop.hold(0, 5, 99, HOUR).wait("3s");
    let to_a_replica = shop.take_sent().into_iter().filter(|batch| batch.1 == 1);
    assert_eq!(Vec::from_iter(to_a_replica.map(|batch| batch.2)), [29 + 17 + 4]);
    let fired =
        |shop: &Shop| shop.0.view().actors().map(|it: &Keeper| it.timers_fired).sum::<u32>();
    let before = fired(&shop);
    assert_eq!((shop.wait("5m").take_sent(), fired(&shop)), (vec![], before));
}

#[test]
fn a_hold_expires_everywhere_and_a_lifetime_of_zero_removes_it() {
    let mut shop = Shop::of(8);
    shop.hold(0, 1, 10, Duration::from_secs(3)).hold(0, 2, 20, HOUR).wait("2s");
    assert_eq!([shop.holders(1, 10), shop.holders(2, 20)], [[0, 1, 2, 3]; 2]);
    shop.hold(0, 2, 21, Duration::ZERO).wait("2s");
    assert_eq!([shop.holders(1, 10), shop.holders(2, 20), shop.holders(2, 21)], [[0; 0]; 3]);
}

#[test]
fn what_a_new_owner_holds_is_not_undone_by_the_handover() {
    let mut shop = Shop::of(8);
    (0..9).for_each(|value| _ = shop.hold(0, 1, value, HOUR));
    shop.wait("2s").strike(Fault::join(1)).wait("500ms");
    assert!(!shop.holders(1, 8).contains(&8));
    assert_eq!(shop.hold(8, 1, 100, HOUR).wait("4s").holders(1, 100), [0, 1, 2, 8]);
}

#[test]
fn each_safeguard_is_needed() {
    type Script = fn(&mut Shop);
    let cases: [(_, _, Script); 5] = [
        (AWAIT_FOUR_COPIES, "store-acknowledges-four-copies", |shop| _ = shop.put(0, 1, 10)),
        (POLL_REPLICAS, "store-reads-last-write", |shop| {
            shop.put(7, 1, 10).strike(Fault::join(1)).wait("500ms").get(7);
        }),
        (POLL_REPLICAS, "store-reads-last-write", |shop| {
            shop.put(7, 1, 10).put(7, 1, 11).strike(Fault::join(1)).wait("500ms");
            shop.put(7, 1, 12).wait("5s").get(7);
        }),
        (FOLLOW_NEIGHBOURS, "store-keeps-four-copies", |shop| {
            shop.put(7, 1, 10).strike(Fault::crash(2)).wait("1m");
        }),
        (REMEMBER_REMOVALS, "store-reads-last-write", |shop| {
            shop.put(7, 1, 10).strike(Fault::join(1)).wait("5s");
            shop.act(7, |store, ring| store.remove(ring, KEY, 1));
            shop.wait("1s").strike(Fault::leave(8)).wait("5s").get(7);
        }),
    ];
    assert!(ALL.iter().all(|safeguard| cases.iter().any(|case| case.0 == *safeguard)));
    for (safeguard, invariant, script) in cases {
        let (mut with, mut without) = (Shop::of(8), Shop::of(8));
        without.0.disable(safeguard);
        [&mut with, &mut without].into_iter().for_each(script);
        with.finish().assert_pass();
        failure(&without.finish(), Outcome::Violation, invariant);
    }
}

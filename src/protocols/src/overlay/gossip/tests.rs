//! One peer, with no simulator. It is peer 0 of 6, and its neighbours are 1, 2 and 3.

use std::time::Duration;

use sandtable_sim::actor::{PeerId, Recorder};

use super::*;

const STEP: Duration = Duration::from_secs(1);

struct Alone {
    gossip: Gossip,
    recorder: Recorder<GossipMessage<()>, Review>,
}

fn at(peer: u32) -> Address {
    PeerId(peer).address()
}

fn adaptive(boosting: Boosting, expected: f64) -> Alone {
    let settings = Adaptation { expected, ..Adaptation::setup(1, boosting, STEP).unwrap() };
    Alone::new(GossipConfig::new(Spreading::Adaptive(0.2, settings)))
}

impl Alone {
    fn new(config: GossipConfig) -> Self {
        let birth = Birth::among(6, PeerId(0));
        let gossip = Gossip::new(&birth, &config, vec![at(1), at(2), at(3)]);
        Self { gossip, recorder: Recorder::new() }
    }

    /// Gives the peers that it sends to in turn.
    fn hear(&mut self, from: u32, message: Body<()>) -> Vec<u32> {
        self.gossip.on_message(&mut self.recorder.context(), at(from), GossipMessage(message));
        self.receivers()
    }

    fn copy(&mut self, from: u32, creator: u32, serial: u32, hops: u32) -> Vec<u32> {
        let id = RumourId { origin: at(creator), life: 0, serial };
        self.hear(from, Body::Rumour(Rumour { id, hops, payload: () }))
    }

    fn receivers(&mut self) -> Vec<u32> {
        self.recorder.take_sent().into_iter().map(|(to, _)| PeerId::at(to).0).collect()
    }

    fn percent(&mut self, creator: u32, to: u32) -> f64 {
        let now = self.recorder.context().now();
        (100.0 * self.gossip.probability(now, at(creator), at(to))).round()
    }

    /// Gives each stimulus's creator and receiver.
    fn review(&mut self) -> Vec<(u32, u32)> {
        self.gossip.on_timer(&mut self.recorder.context(), Review);
        let stimulus = |(to, GossipMessage(message))| match message {
            Body::Stimulus { creator } => (PeerId::at(creator).0, PeerId::at(to).0),
            other => panic!("{other:?}"),
        };
        self.recorder.take_sent().into_iter().map(stimulus).collect()
    }
}

#[test]
fn a_relay_skips_the_sender_and_the_creator_and_stops_at_the_ttl() {
    let mut peer = Alone::new(GossipConfig::default().ttl(3));
    assert_eq!(peer.copy(1, 5, 0, 2), [2, 3]);
    assert_eq!(peer.copy(2, 5, 0, 2), [0; 0]);
    assert_eq!(peer.copy(1, 3, 0, 2), [2]);
    assert_eq!(peer.copy(1, 5, 1, 3), [0; 0]);
    assert_eq!(peer.recorder.observed::<Received>().count(), 3);
}

#[test]
fn the_creator_sends_to_all_whatever_the_probability() {
    for spreading in [Spreading::Fixed(0.0), Spreading::Broadcast(0.0)] {
        let mut peer = Alone::new(GossipConfig::new(spreading));
        peer.gossip.publish(&mut peer.recorder.context(), ());
        assert_eq!(peer.receivers(), [1, 2, 3]);
        assert_eq!(peer.copy(1, 5, 0, 1), [0; 0]);
    }
}

#[test]
fn fixed_draws_for_each_neighbour_and_broadcast_once() {
    let tenths = |spreading| {
        let (mut peer, mut counts) = (Alone::new(GossipConfig::new(spreading)), [0.0_f64; 3]);
        (0..4000).for_each(|serial| counts[peer.copy(1, 5, serial, 1).len()] += 1.0);
        counts.map(|count| (count / 400.0).round())
    };
    assert_eq!(tenths(Spreading::Fixed(0.7)), [1.0, 4.0, 5.0]);
    assert_eq!(tenths(Spreading::Broadcast(0.7)), [3.0, 0.0, 7.0]);
}

#[test]
fn each_algorithm_raises_its_own_probabilities() {
    for (boosting, expected) in [
        (Boosting::Receiver, [70.0, 20.0, 70.0, 20.0]),
        (Boosting::Creator, [70.0, 70.0, 20.0, 20.0]),
        (Boosting::Pair, [70.0, 20.0, 20.0, 20.0]),
    ] {
        let mut peer = adaptive(boosting, 1.0);
        peer.hear(1, Body::Stimulus { creator: at(5) });
        let pairs = [(5, 1), (5, 2), (4, 1), (4, 2)];
        assert_eq!(pairs.map(|(creator, to)| peer.percent(creator, to)), expected);
    }
}

#[test]
fn a_stimulus_adds_to_the_present_value_which_then_falls_to_the_baseline() {
    let mut peer = adaptive(Boosting::Pair, 1.0);
    let course = [(true, 600), (true, 0), (true, 500), (false, 500), (false, 500)];
    let course = course.map(|(is_stimulated, steps)| {
        if is_stimulated {
            peer.hear(1, Body::Stimulus { creator: at(5) });
        }
        peer.recorder.advance(STEP * steps);
        peer.percent(5, 1)
    });
    assert_eq!(course, [40.0, 90.0, 60.0, 20.0, 20.0]);
}

#[test]
fn a_missed_creator_is_asked_of_its_best_forwarder_or_of_any() {
    let mut peer = adaptive(Boosting::Pair, 4.0);
    let mut asked_for_5 = std::collections::BTreeSet::new();
    for serial in 0..20 {
        // Repeats count as copies, and each period counts afresh.
        for (from, creator) in [(1, 4), (2, 4), (2, 4), (3, 3), (3, 3), (1, 3), (2, 3)] {
            peer.copy(from, creator, serial, 1);
        }
        let [(1, _), (2, _), (4, 2), (5, any)] = peer.review()[..] else { panic!("in {serial}") };
        asked_for_5.insert(any);
    }
    assert_eq!(Vec::from_iter(asked_for_5), [1, 2, 3]);
    peer.copy(1, 9, 0, 1);
    assert_eq!(peer.review().last(), Some(&(9, 1)), "a joiner is expected once it is heard of");
}

#[test]
fn neighbours_come_by_greeting_or_by_a_copy_and_go_by_leaving() {
    let mut peer = Alone::new(GossipConfig::default());
    peer.hear(7, Body::Link);
    peer.hear(7, Body::Link);
    peer.hear(2, Body::Unlink);
    assert_eq!(peer.copy(8, 8, 0, 1), [1, 3, 7]);
    assert_eq!(peer.copy(1, 5, 0, 1), [3, 7, 8]);
}

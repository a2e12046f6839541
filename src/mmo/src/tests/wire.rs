//! What comes in from the wire, with seeded changes to its bytes.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::{Address, Instant, PeerId, Recorder, Rng};
use sandtable_sim::net::Nat;
use sandtable_sim::sim::{Happening, Tap};

use super::fixture::Fixture;
use crate::codec::{decode, encode};
use crate::message::Message;
use crate::safeguards::{
    PACE_UPLINK, SPOT_FLOODS, SPOT_FORGERIES, SPOT_TELEPORTS, VALIDATE_ACTIONS,
};
use crate::security::{Certificate, public_key};
use crate::transport::{Arrival, Transport};
use crate::{Interest, Level, Levels, Mode, Operator, Packet, Settings};

/// A few changes to these bytes, or now and then other bytes altogether.
fn mutate(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    const EXTREMES: [&[u8]; 4] = [
        &[255, 255, 255, 255, 15],
        &[255, 255, 255, 255, 255, 255, 255, 255, 255, 1],
        &[0],
        &[127],
    ];
    let mut bytes = bytes.to_vec();
    for _ in 0..=rng.below(3) {
        let (place, byte) = (rng.below(bytes.len() as u64) as usize, rng.next_u64() as u8);
        match rng.below(8) {
            0 => bytes = (0..=rng.below(300)).map(|_| rng.next_u64() as u8).collect(),
            1 => bytes.truncate(place + 1),
            2 => bytes.insert(place, byte),
            3 | 4 => _ = bytes.splice(place..=place, rng.pick(&EXTREMES).unwrap().iter().copied()),
            5 => bytes[place] = byte,
            _ => bytes[place] ^= 1 << (byte % 8),
        }
    }
    bytes
}

struct End {
    address: Address,
    net: Transport,
    recorder: Recorder<Packet, ()>,
}

impl End {
    fn new(peer: u32, level: Level) -> Self {
        let (operator, address) = (Operator::seeded(1), PeerId(peer).address());
        let mut settings = Settings::new(PeerId(0).address(), Some(operator.key()));
        settings.levels.upkeep = level;
        let mut net = Transport::new(Endpoint { address, life: 0 }, &settings);
        net.lift_limits();
        net.credentials.secret = [peer as u8; 32];
        let key = public_key(&net.credentials.secret);
        net.credentials.introduction.certificate =
            Some(operator.certify(address, &key, Instant::ZERO));
        Self { address, net, recorder: Recorder::for_peer(PeerId(peer)) }
    }

    /// What it wants to send.
    fn flush(&mut self) -> Vec<Packet> {
        self.net.flush(&mut self.recorder.context(), 1);
        self.recorder.take_sent().into_iter().map(|(_, packet)| packet).collect()
    }

    fn take(&mut self, from: Address, packet: Packet) -> Vec<Arrival> {
        self.net.on_packet(&mut self.recorder.context(), from, packet);
        std::iter::from_fn(|| self.net.poll()).collect()
    }
}

/// Changed copies of a packet. Its headers only stand for its size, and so do not count as a change.
fn mutants(rng: &mut Rng, packet: &Packet, tries: u32) -> Vec<Packet> {
    let bytes = encode(packet);
    let decoded = (0..tries).filter_map(|_| decode::<Packet>(&mutate(rng, &bytes)));
    let mutants = Vec::from_iter(decoded.filter(|it| !it.has_body_of(packet)));
    assert!(mutants.len() as u32 > tries / 5, "too few get past the decoder to prove much");
    mutants
}

#[test]
fn no_changed_hello_answer_or_sealed_packet_is_accepted_or_spoils_the_true_one() {
    for (seed, level) in [(1, Level::Encrypted), (2, Level::Authenticated)] {
        let rng = &mut Rng::keyed(seed, "wire", []);
        let [mut caller, mut callee] = [1, 2].map(|peer| End::new(peer, level));
        let (from, to) = (caller.address, callee.address);
        caller.net.send(&mut caller.recorder.context(), to, Message::Recent(vec![from; 20]));

        // A hello is not authenticated, so a changed one may be answered. That must lead nowhere.
        let hello = caller.flush().remove(0);
        for mutant in mutants(rng, &hello, 300) {
            assert!(callee.take(from, mutant).is_empty());
            assert!(callee.flush().into_iter().all(|answer| caller.take(to, answer).is_empty()));
        }
        callee.take(from, hello);
        let answer = callee.flush().remove(0);
        assert!(mutants(rng, &answer, 300).into_iter().all(|it| caller.take(to, it).is_empty()));
        assert!(matches!(caller.take(to, answer)[..], [Arrival::Met(_)]));

        let sealed = caller.flush().pop().unwrap();
        assert!(mutants(rng, &sealed, 2000).into_iter().all(|it| callee.take(from, it).is_empty()));
        let arrivals = callee.take(from, sealed);
        assert!(matches!(arrivals[..], [Arrival::Met(_), Arrival::Message(_, Message::Recent(_))]));
    }
}

#[test]
fn a_peer_that_ends_a_long_silence_outlives_the_sweep_of_idle_contacts() {
    let mut callee = End::new(1, Level::Encrypted);
    let hello_from = |peer, callee: &mut End| {
        let mut caller = End::new(peer, Level::Encrypted);
        caller.net.call(&mut caller.recorder.context(), callee.address);
        callee.take(caller.address, caller.flush().remove(0));
        caller.take(callee.address, callee.flush().remove(0));
        caller
    };
    let mut silent = hello_from(2, &mut callee);
    callee.recorder.advance(Duration::from_secs(400));
    // The 64th contact makes the next look-up sweep.
    (3..=65).for_each(|peer| _ = hello_from(peer, &mut callee));
    let arrivals = callee.take(silent.address, silent.flush().remove(0));
    assert!(matches!(arrivals[..], [Arrival::Met(_), ..]));
}

#[test]
fn no_changed_certificate_is_valid() {
    let (operator, at, key) = (Operator::seeded(1), PeerId(1).address(), [7; 32]);
    let bytes = encode(&operator.certify(at, &key, Instant::ZERO));
    let rng = &mut Rng::keyed(1, "certificate", []);
    let decoded = (0..500).filter_map(|_| decode::<Certificate>(&mutate(rng, &bytes)));
    let mutants = Vec::from_iter(decoded.filter(|it| encode(it) != bytes));
    assert!(mutants.len() > 100);
    assert!(mutants.iter().all(|it| !it.is_valid(&operator.key(), at, &key, Instant::ZERO)));
}

/// The last message of each type that was sent in the clear, and whether to the centre.
#[derive(Default)]
struct Samples(BTreeMap<(String, bool), Vec<u8>>);

impl Tap for Samples {
    fn on_happening(&mut self, _at: Instant, happening: &Happening) {
        let Happening::Send { envelope, .. } = happening else { return };
        let bytes = envelope.get::<Packet>().and_then(Packet::sealed_bytes);
        if let Some(message) = bytes.and_then(decode::<Message>) {
            let kind = (envelope.type_path(), envelope.to == PeerId(0));
            self.0.insert(kind, encode(&message).into_vec());
        }
    }
}

/// Four players who have done a little of everything, and who expel nobody.
fn busy_fixture(interest: Interest, mode: Mode) -> Fixture {
    let mut fixture = Fixture::new(&[Nat::Open, Nat::Open, Nat::Symmetric, Nat::Symmetric], |it| {
        let level = Level::Authenticated;
        it.levels = Levels { updates: level, reliable: level, upkeep: level, content: level };
        (it.interest, it.witnesses) = (interest, u32::MAX);
    });
    for safeguard in [PACE_UPLINK, SPOT_FLOODS, SPOT_FORGERIES, SPOT_TELEPORTS, VALIDATE_ACTIONS] {
        fixture.sim.disable(safeguard);
    }
    fixture.sim.tap(Samples::default());
    fixture.wait("15s");
    fixture.switch_to(mode);
    let entities = [1, 2, 3, 4].map(|peer| fixture.stand(peer, peer as f32));
    fixture.wait("12s");
    for (peer, entity) in (1..).zip(entities) {
        fixture.with(peer, |world| {
            world.stand_for(0, &[1, 2, 3].map(|voter| PeerId(voter).address()));
            world.join_group("all").and_then(|()| world.tell_group("all", "hello")).unwrap();
            world.act(entity, &1).and_then(|()| world.say(entity, "hello")).unwrap();
        });
    }
    fixture.with(1, |world| world.download());
    fixture.wait("10s");
    fixture
}

#[test]
fn nothing_that_a_certified_player_says_makes_another_or_the_centre_panic() {
    let games = [(Interest::Bounded, Mode::P2p), (Interest::Gossip, Mode::Hybrid)];
    for (seed, (interest, mode)) in (1..).zip([games[0], games[1], (Interest::Cell, Mode::Server)])
    {
        let (mut fixture, rng) =
            (busy_fixture(interest, mode), &mut Rng::keyed(seed, "messages", []));
        let samples = Vec::from_iter(fixture.sim.tap_mut::<Samples>().unwrap().0.clone());
        assert!(samples.len() >= 20, "{samples:?}");
        let mut sent = 0;
        for _ in 0..15 {
            for ((_, is_for_centre), bytes) in samples.iter().cycle().take(6 * samples.len()) {
                let Some(message) = decode(&mutate(rng, bytes)) else { continue };
                fixture.send_raw(1, if *is_for_centre { 0 } else { 2 }, message);
                sent += 1;
            }
            fixture.wait("200ms");
        }
        fixture.wait("20s");
        assert!(sent > 300, "only {sent} got past the decoder");
    }
}

//! The game with a person in it, and what its peers measure.

use std::collections::BTreeSet;
use std::time::Duration;

use sandtable_protocols::overlay::Graph;
use sandtable_sim::actor::{Fact, Instant, PeerId, Rng};
use sandtable_sim::sim::{Check, Fault, Monitor, Sim};

use super::{observe, passive_peers};
use crate::facts::{Acknowledged, Entered, Knocked, Saw};
use crate::*;

const PERSON: PeerId = PeerId(3);
const PHONE: PeerId = PeerId(4);

/// Five peers, all linked, of which peer 3 has a person. Peer 2 is the nearest to it.
fn maze() -> Sim<Wire<Talk>> {
    let graph = Graph::from_edges(5, (0..5).flat_map(|one| (0..5).map(move |other| (one, other))));
    let config = FrameworkConfig::new(Substrate::graph(graph, 2));
    let mut sim = Sim::new(1);
    sim.network().latency("40ms").uplink(PHONE, Device::Phone.uplink());
    sim.network().link(PERSON, 2).latency("5ms");
    sim.spawn_many(5, move |birth| {
        let role = if birth.peer() == PERSON { Role::Person } else { Role::Passive };
        Framework::new(birth, &config, Game::new(birth, &GameConfig::default(), role))
    });
    sim.monitor(check::Crossings::default()).monitor(check::Puzzles::default());
    sim.monitor(check::Scores::new(3, Duration::from_secs(60)));
    assert!(sim.run_for("20s"));
    sim
}

fn run_command(sim: &mut Sim<Wire<Talk>>, peer: PeerId, command: Command) {
    sim.call(peer, |peer: &mut Framework<Game>, ctx| {
        peer.with_plugin(ctx, |game, services| game.on_command(services, command));
    });
    assert!(sim.run_for("1s"));
}

fn room_of(sim: &Sim<Wire<Talk>>) -> Option<u32> {
    sim.view().actor::<Game>(PERSON)?.current_room().map(|room| PeerId::at(room).0)
}

fn strike_now(sim: &mut Sim<Wire<Talk>>, fault: Fault) {
    let now = sim.now() - Instant::ZERO;
    sim.fault(fault.at(now));
}

/// The board that the person was last shown, and who has been given points.
#[derive(Default)]
struct Witness {
    board: Option<Lights>,
    scorers: Vec<PeerId>,
}

impl Monitor for Witness {
    fn on_fact(&mut self, _: &mut Check, _: PeerId, fact: &Fact) {
        self.board = fact.get::<Saw>().map(|saw| saw.lights).or(self.board);
        self.scorers.extend(fact.get::<Acknowledged>().map(|points| PeerId::at(points.player)));
    }
}

#[test]
fn a_solver_scores_and_so_does_the_owner_when_a_guest_fails() {
    let mut sim = maze();
    sim.monitor(Witness::default());
    run_command(&mut sim, PERSON, Command::Go(PeerId(1).address()));
    assert_eq!(room_of(&sim), None);
    run_command(&mut sim, PERSON, Command::Arrive);
    assert_eq!(room_of(&sim), Some(1));
    for cell in sim.monitor_mut::<Witness>().unwrap().board.unwrap().solution().unwrap() {
        run_command(&mut sim, PERSON, Command::Press(cell as u8));
    }
    assert_eq!(sim.monitor_mut::<Witness>().unwrap().scorers, [PERSON]);
    sim.run_for("3s");
    run_command(&mut sim, PERSON, Command::Press(0));
    run_command(&mut sim, PERSON, Command::Go(PeerId(0).address()));
    assert_eq!(sim.monitor_mut::<Witness>().unwrap().scorers, [PERSON, PeerId(1)]);
}

#[test]
fn the_next_closest_peer_takes_a_player_whose_way_fails() {
    for fault in [Fault::crash(1), Fault::partition(PERSON).towards([1])] {
        let mut sim = maze();
        run_command(&mut sim, PERSON, Command::Go(PeerId(1).address()));
        strike_now(&mut sim, fault);
        run_command(&mut sim, PERSON, Command::Arrive);
        assert_eq!(room_of(&sim), None);
        assert!(sim.run_for("6s"));
        assert_eq!(room_of(&sim), Some(2));
    }
}

#[test]
fn a_player_goes_home_from_a_room_that_crashes() {
    let mut sim = maze();
    run_command(&mut sim, PERSON, Command::Go(PeerId(1).address()));
    run_command(&mut sim, PERSON, Command::Arrive);
    strike_now(&mut sim, Fault::crash(1));
    assert!(sim.run_for("5s") && room_of(&sim) == Some(1));
    assert!(sim.run_for("3s") && room_of(&sim) == Some(PERSON.0));
}

#[test]
fn an_entry_without_a_link_is_noticed() {
    let mut sim = maze();
    let room = PeerId(1).address();
    observe(&mut sim, PERSON.0, Knocked { room, via: None, diverted: false });
    observe(&mut sim, PERSON.0, Entered { room });
    assert_eq!(sim.run().violations[0].invariant, "crossings-use-live-links");
}

#[test]
fn a_player_that_is_in_two_rooms_is_noticed() {
    let mut sim = passive_peers();
    sim.monitor(check::Places::new(Duration::from_secs(60)));
    [0, 1]
        .into_iter()
        .for_each(|room| observe(&mut sim, 0, Entered { room: PeerId(room).address() }));
    assert_eq!(sim.run().violations[0].message, "the player of peer 0 left where it was not");
}

#[test]
fn benchmarks_and_probes_tell_a_phone_from_a_workstation() {
    let mut sim = maze();
    sim.run_for("3m");
    let of = |sim: &Sim<_>, peer: u32| sim.view().actor::<Monitoring>(peer).unwrap().status();
    let (server, phone) = (of(&sim, 0), of(&sim, PHONE.0));
    assert!(server.mips > 10 * phone.mips && phone.mips > 0);
    assert!(server.memory_mb > 10 * phone.memory_mb && phone.memory_mb > 0);
    assert!(server.storage_kb_per_s > 10 * phone.storage_kb_per_s && phone.storage_kb_per_s > 0);
    let links = |peer: u32| Vec::from_iter(sim.view().actor::<Monitoring>(peer).unwrap().links());
    assert!(links(PHONE.0).iter().all(|link| (32..=44).contains(&link.kbps) && link.hops >= 7));
    assert!(links(0).len() == 4 && links(0).iter().all(|link| link.kbps > 1000));

    strike_now(&mut sim, Fault::slow(0, 10.0));
    sim.run_for("25s");
    assert!(of(&sim, 0).mips < server.mips / 4);
}

#[test]
fn the_solver_solves_what_presses_made_and_a_quarter_of_all_boards() {
    let (rng, mut solved) = (&mut Rng::keyed(1, "boards", []), 0);
    for _ in 0..400 {
        let cells = BTreeSet::from_iter((0..rng.below(9)).map(|_| rng.below(25) as u32));
        let made = cells.iter().copied().fold(Lights(0), Lights::pressed);
        let presses = made.solution().unwrap();
        assert!(presses.len() <= cells.len());
        assert_eq!(presses.into_iter().fold(made, Lights::pressed), Lights(0));
        solved += u32::from(Lights(rng.below(1 << 25) as u32).solution().is_some());
    }
    assert!((70..130).contains(&solved), "{solved}");
}

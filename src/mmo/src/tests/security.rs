//! What an eavesdropper, a stranger and a cheat get.

use std::cell::RefCell;
use std::rc::Rc;

use sandtable_sim::net::Nat;
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::{Instant, PeerId};

use super::fixture::{Fixture, ScriptedGame};
use crate::{Cheat, Level, Packet, Player};

struct Seen {
    from: PeerId,
    to: PeerId,
    kind: String,
    /// Whether it shows the word "dawn".
    shows: bool,
}

type Log = Rc<RefCell<Vec<Seen>>>;

struct Eavesdropper(Log);

impl Tap for Eavesdropper {
    fn on_happening(&mut self, _at: Instant, happening: &Happening) {
        if let Happening::Send { envelope, .. } = happening {
            let bytes = envelope.get::<Packet>().unwrap().sealed_bytes().unwrap_or_default();
            let shows = String::from_utf8_lossy(bytes).contains("dawn");
            self.0.borrow_mut().push(Seen {
                from: envelope.from,
                to: envelope.to,
                kind: envelope.type_path(),
                shows,
            });
        }
    }
}

fn eavesdrop(fixture: &mut Fixture) -> Log {
    let log = Log::default();
    fixture.sim.tap(Eavesdropper(log.clone()));
    log
}

#[test]
fn each_operation_has_its_own_level_and_a_trace_sees_every_type() {
    let mut fixture = Fixture::new(&[Nat::Open; 2], |it| it.levels.updates = Level::Authenticated);
    let log = eavesdrop(&mut fixture);
    fixture.wait("10s");
    let (entity, _) = (fixture.stand(1, 0.0), fixture.stand(2, 0.0));
    fixture.with(1, |world| world.update(entity, &"dawn".to_owned()).unwrap());
    fixture.whisper(1, 2, "dawn");
    fixture.wait("5s");
    let log = log.borrow();
    let readable = Vec::from_iter(log.iter().filter(|it| it.shows).map(|it| it.kind.as_str()));
    assert!(!readable.is_empty() && readable.iter().all(|&it| it == "Sealed::Updates"));
    for seen in ["Sealed::Mail::Items", "Sealed::Ring::Data::Join", "Sealed::Login"] {
        assert!(log.iter().any(|it| it.kind == seen), "{seen}");
    }
}

#[test]
fn a_peer_with_a_certificate_of_its_own_making_is_sent_not_one_packet() {
    let mut fixture = Fixture::new(&[Nat::Open; 3], |_| {});
    let (settings, log) = (fixture.settings.clone(), eavesdrop(&mut fixture));
    let impostor = fixture.sim.spawn(move |birth| {
        Player::new(birth, &settings, ScriptedGame::default()).cheating(Some(Cheat::Impostor))
    });
    fixture.wait("30s");
    let log = log.borrow();
    assert!((0..4).all(|peer| log.iter().any(|it| it.from == impostor && it.to == PeerId(peer))));
    assert!(log.iter().all(|it| it.to != impostor));
}

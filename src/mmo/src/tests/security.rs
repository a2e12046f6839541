//! What an eavesdropper, a stranger and a cheat get.

use std::cell::RefCell;
use std::rc::Rc;

use sandtable_sim::net::Nat;
use sandtable_sim::sim::{Happening, Tap};
use sandtable_sim::{Instant, PeerId};

use super::table::{Puppet, Table};
use crate::{Cheat, Level, Packet, Player};

/// Each packet's ends and type, and whether it shows the word "dawn".
type Log = Rc<RefCell<Vec<(PeerId, PeerId, String, bool)>>>;

struct Eavesdropper(Log);

impl Tap for Eavesdropper {
    fn on_happening(&mut self, _at: Instant, happening: &Happening) {
        if let Happening::Send { envelope, .. } = happening {
            let bytes = envelope.get::<Packet>().unwrap().sealed_bytes().unwrap_or_default();
            let shows = String::from_utf8_lossy(bytes).contains("dawn");
            self.0.borrow_mut().push((envelope.from, envelope.to, envelope.type_path(), shows));
        }
    }
}

fn eavesdrop(table: &mut Table) -> Log {
    let log = Log::default();
    table.sim.tap(Eavesdropper(log.clone()));
    log
}

#[test]
fn each_operation_has_its_own_level_and_a_trace_sees_every_type() {
    let mut table = Table::set(&[Nat::Open; 2], |it| it.levels.updates = Level::Authenticated);
    let log = eavesdrop(&mut table);
    table.wait("10s");
    let (entity, _) = (table.stand(1, 0.0), table.stand(2, 0.0));
    table.with(1, |world| world.update(entity, &"dawn".to_owned()).unwrap());
    table.whisper(1, 2, "dawn");
    table.wait("5s");
    let log = log.borrow();
    let readable = Vec::from_iter(log.iter().filter(|it| it.3).map(|it| it.2.as_str()));
    assert!(!readable.is_empty() && readable.iter().all(|&it| it == "Sealed::Updates"));
    for seen in ["Sealed::Mail::Items", "Sealed::Ring::Data::Join", "Sealed::Login"] {
        assert!(log.iter().any(|it| it.2 == seen), "{seen}");
    }
}

#[test]
fn a_peer_with_a_certificate_of_its_own_making_is_sent_not_one_packet() {
    let mut table = Table::set(&[Nat::Open; 3], |_| {});
    let (settings, log) = (table.settings.clone(), eavesdrop(&mut table));
    let impostor = table.sim.spawn(move |birth| {
        Player::new(birth, &settings, Puppet::default()).cheating(Some(Cheat::Impostor))
    });
    table.wait("30s");
    let log = log.borrow();
    assert!((0..4).all(|peer| log.iter().any(|it| (it.0, it.1) == (impostor, PeerId(peer)))));
    assert!(log.iter().all(|it| it.1 != impostor));
}

//! A second plug-in for NetWorld's framework: each peer shares a book, finds and fetches the next
//! peer's, and thanks its owner. The same code runs on both substrates.

use std::time::Duration;

use sandtable::apps::networld::check::TransfersIntact;
use sandtable::apps::networld::{Framework, FrameworkConfig, Notice, Plugin, Services, Substrate};
use sandtable::overlay::{Graph, PastryConfig, Topology};
use sandtable::{Address, InputError, Sim};

const PEERS: u32 = 12;

struct Reader {
    number: u32,
    is_thanked: bool,
}

fn book(number: u32) -> Vec<u8> {
    format!("All work and no play, says peer {number}. ").repeat(200).into_bytes()
}

impl Plugin for Reader {
    type Message = String;
    type Timer = ();

    fn on_start(&mut self, services: &mut Services<String, ()>) {
        services.share(format!("book {}", self.number), book(self.number));
        services.set_timer((), Duration::from_secs(5));
    }

    fn on_timer(&mut self, services: &mut Services<String, ()>, _: ()) {
        services.search(format!("book {}", (self.number + 1) % PEERS));
    }

    fn on_notice(&mut self, services: &mut Services<String, ()>, notice: Notice) {
        match notice {
            Notice::Found(listing) => _ = services.fetch(listing),
            Notice::Fetched(listing, content) => {
                assert_eq!(content, book((self.number + 1) % PEERS));
                services.send(listing.holder, format!("thanks for {}", listing.name));
            }
            Notice::NotFound(_) | Notice::NotFetched(_) => self.on_timer(services, ()),
            _ => {}
        }
    }

    fn on_message(&mut self, _: &mut Services<String, ()>, _from: Address, _thanks: String) {
        self.is_thanked = true;
    }
}

fn main() -> Result<(), InputError> {
    let ring = Substrate::ring(PastryConfig::default(), 2);
    let graph = Substrate::graph(Graph::generate(Topology::Random, PEERS, 4, 1)?, 8);
    for (name, substrate) in [("ring", ring), ("graph", graph)] {
        let (mut sim, config) = (Sim::new(1), FrameworkConfig::new(substrate));
        sim.network().loss(0.2).duplicate(0.05);
        sim.spawn_many(PEERS, move |birth| {
            Framework::new(birth, &config, Reader { number: birth.peer().0, is_thanked: false })
        });
        sim.monitor(TransfersIntact::default());
        sim.eventually("all are thanked", "5m", |view| {
            view.actors::<Reader>().all(|it| it.is_thanked)
        });
        let report = sim.run();
        report.assert_pass();
        println!("on the {name}, every book was read after {}", report.simulated);
    }
    Ok(())
}

#[test]
fn every_book_is_read_on_both_substrates() {
    main().unwrap();
}

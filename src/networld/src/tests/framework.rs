//! The framework's limits, under a plug-in that never gives up.

use sandtable_sim::actor::Address;
use sandtable_sim::sim::Sim;

use super::pair_config;
use crate::{Framework, Notice, Plugin, Services, Talk, Wire};

#[derive(Default)]
struct Stubborn {
    retries: u32,
}

impl Plugin for Stubborn {
    type Message = Talk;
    type Timer = ();

    fn on_message(&mut self, _: &mut Services<Talk, ()>, _: Address, _: Talk) {}

    fn on_notice(&mut self, services: &mut Services<Talk, ()>, notice: Notice) {
        self.retries += u32::from(match notice {
            Notice::NotFound(name) => services.search(name),
            Notice::NotFetched(listing) => services.fetch(listing),
            _ => false,
        });
        assert!(self.retries < 10_000, "it is told of refusals for ever");
    }
}

#[test]
fn searches_and_transfers_beyond_the_limits_are_refused_without_a_notice() {
    let (mut sim, config) = (Sim::<Wire<Talk>>::new(1), pair_config());
    sim.spawn_many(2, move |birth| Framework::new(birth, &config, Stubborn::default()));
    let taken = sim.call(0, |peer: &mut Framework<Stubborn>, ctx| {
        peer.with_plugin(ctx, |_, services| {
            let listing = services.share("book", vec![7]).unwrap();
            let searches = (0..300).filter(|name| services.search(name.to_string())).count();
            let transfers = (0..20).filter(|_| services.fetch(listing.clone())).count();
            (searches, services.search("0"), transfers)
        })
    });
    assert_eq!(taken, Some((256, true, 16)));
    assert!(sim.run_for("13s"));
    assert_eq!(sim.view().actor::<Stubborn>(0).unwrap().retries, 256);
}

//! The hidden set-up that the rustdoc examples share.

/// `game` defines a centre with three players that only log in and listen, and ways to act as them.
/// `online` also makes them, as `sim`, and waits until they are online.
macro_rules! example {
    (game) => {
        r#"# use sandtable::apps::mmo::*;
# use sandtable::{PeerId, Sim};
# struct Listener(Vec<Event<String, u32>>);
# impl Game for Listener {
#     type Properties = String;
#     type Action = u32;
#     fn on_start(&mut self, world: &mut Facade<String, u32>) { world.log_in("guest", "secret") }
#     fn on_event(&mut self, _: &mut Facade<String, u32>, it: Event<String, u32>) { self.0.push(it) }
# }
# fn game(build: fn(Centre) -> Centre) -> (Sim<Packet>, Settings) {
#     let (mut sim, settings) = (Sim::new(1), Settings::new(PeerId(0).address(), None));
#     let [one, other] = [settings.clone(), settings.clone()];
#     sim.spawn(move |birth| build(Centre::new(birth, &one, None)));
#     sim.spawn_many(3, move |birth| Player::new(birth, &other, Listener(Vec::new())));
#     (sim, settings)
# }
# fn with<R>(sim: &mut Sim<Packet>, peer: u32, act: impl FnOnce(&mut Facade<String, u32>) -> R) -> R {
#     sim.call(peer, |it: &mut Player<Listener>, ctx| it.with_game(ctx, |_, world| act(world))).unwrap()
# }
# fn heard(sim: &Sim<Packet>, peer: u32) -> Vec<Event<String, u32>> {
#     sim.view().actor::<Listener>(peer).unwrap().0.clone()
# }"#
    };
    (online) => {
        example!(online, "|centre| centre")
    };
    (online, $centre:literal) => {
        concat!(example!(game), "\n# let (mut sim, _) = game(", $centre, ");\n# sim.run_for(\"5s\");")
    };
}

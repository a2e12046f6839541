//! An unchanged client and server, with and without the proxy between them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use sandtable::apps::mmo::*;
use sandtable::{Actor, Address, Ctx, PeerId, Sim};
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
enum Legacy {
    Move(f32),
    Moved(Address, f32),
    Buy,
    Bought,
}

#[derive(Default)]
struct Client {
    x: f32,
    others: BTreeMap<Address, f32>,
    bought: u32,
}

impl Actor for Client {
    type Message = Legacy;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.send(PeerId(0).address(), Legacy::Buy);
        ctx.set_timer((), Duration::ZERO);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, (): ()) {
        self.x += 0.5;
        ctx.send(PeerId(0).address(), Legacy::Move(self.x));
        ctx.set_timer((), Duration::from_millis(200));
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, from: Address, message: Legacy) {
        assert_eq!(PeerId::at(from), PeerId(0));
        match message {
            Legacy::Moved(who, x) => _ = self.others.insert(who, x),
            _ => self.bought += 1,
        }
    }
}

#[derive(Default)]
struct Server {
    clients: Vec<Address>,
    handled: u32,
}

impl Actor for Server {
    type Message = Legacy;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Legacy) {
        self.handled += 1;
        if let Legacy::Move(x) = message {
            let others = self.clients.iter().filter(|&&client| client != from);
            others.for_each(|&client| ctx.send(client, Legacy::Moved(from, x)));
        } else {
            self.clients.push(from);
            ctx.send(from, Legacy::Bought);
        }
    }
}

#[derive(Default)]
struct Moves {
    avatar: Option<EntityId>,
    for_client: VecDeque<Legacy>,
}

impl Game for Moves {
    type Properties = ();
    type Action = ();

    fn on_start(&mut self, world: &mut Facade<(), ()>) {
        world.log_in("proxy", "");
    }

    fn on_frame(&mut self, world: &mut Facade<(), ()>) {
        let moved = |other: Other<()>| Legacy::Moved(other.id.owner.address, other.motion.at.x);
        self.for_client.extend(world.others().map(moved));
    }
}

impl Translator for Moves {
    type Message = Legacy;

    fn divert(&mut self, world: &mut Facade<(), ()>, message: Legacy) -> Diversion<Legacy> {
        let Legacy::Move(x) = message else { return Diversion::Pass(message) };
        let motion = Motion::still(Point::new(x, 0.0));
        let avatar = *self.avatar.get_or_insert_with(|| world.publish(motion, &()).unwrap());
        world.steer(avatar, motion).unwrap();
        Diversion::Taken
    }

    fn poll_message(&mut self) -> Option<Legacy> {
        self.for_client.pop_front()
    }
}

/// How many messages the old server handles for four clients that all follow one another.
fn play(has_proxies: bool) -> u32 {
    let mut sim = Sim::<Proxied<Legacy>>::new(1);
    let server = sim.spawn(|_| Unchanged::own(Server::default()));
    let settings = Settings::new(PeerId(1).address(), None);
    check::Checks::new(&settings).attach_among_proxies(&mut sim);
    let shared = settings.clone();
    sim.spawn(move |birth| Unchanged::engine(Centre::new(birth, &shared, None)));
    match has_proxies {
        false => sim.spawn_many(4, |_| Unchanged::own(Client::default())),
        true => sim.spawn_many(4, move |birth| {
            let player = Player::new(birth, &settings, Moves::default());
            Proxy::new(Client::default(), server.address(), player)
        }),
    };
    assert!(sim.run_for("30s"));
    for client in sim.view().actors::<Client>() {
        assert_eq!((client.bought, client.others.len()), (1, 3));
        assert!(client.others.values().all(|x| (x - client.x).abs() < 5.0));
    }
    sim.view().actor::<Server>(server).unwrap().handled
}

#[test]
fn the_proxy_takes_movement_off_a_server_and_leaves_it_the_rest() {
    assert!(play(false) > 500);
    assert_eq!(play(true), 4);
}

#[test]
fn the_checks_see_the_engines_packets_among_proxies() {
    let (mut sim, settings) = (Sim::new(1), Settings::new(PeerId(0).address(), None));
    let (shared, mut stingy) = (settings.clone(), settings.clone());
    stingy.uplink = 800;
    check::Checks::new(&stingy).attach_among_proxies::<Legacy>(&mut sim);
    sim.spawn(move |birth| Unchanged::engine(Centre::new(birth, &shared, None)));
    sim.spawn_many(2, move |it| Unchanged::engine(Player::new(it, &settings, Moves::default())));
    sim.run_for("5s");
    crate::support::failure(&sim.run(), sandtable::Outcome::Violation, "uplink-within-budget");
}

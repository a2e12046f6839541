//! A centre and a few players that do only what a test tells them to.

use sandtable_sim::net::Nat;
use sandtable_sim::{PeerId, Sim};

use crate::message::Message;
use crate::*;

pub(super) type Heard = Event<String, u32>;
pub(super) type World<'a> = Facade<'a, String, u32>;

#[derive(Default)]
pub(super) struct ScriptedGame {
    pub heard: Vec<Heard>,
    /// With none, it waits to be told to log in.
    password: Option<&'static str>,
}

impl Game for ScriptedGame {
    type Properties = String;
    type Action = u32;

    fn on_start(&mut self, world: &mut World) {
        self.password.into_iter().for_each(|password| world.log_in("somebody", password));
    }

    fn on_event(&mut self, _world: &mut World, event: Heard) {
        self.heard.push(event);
    }
}

pub(super) struct Fixture {
    pub sim: Sim<Packet>,
    pub settings: Settings,
}

/// The player with this number gives a wrong password.
pub(super) const FORGETFUL: u32 = 9;

impl Fixture {
    /// Players 1 and on, behind these NATs. Actions above 10 are illegal.
    pub fn new(nats: &[Nat], adjust: impl FnOnce(&mut Settings)) -> Self {
        let (mut sim, operator) = (Sim::new(1), Operator::seeded(1));
        let mut settings = Settings::new(PeerId(0).address(), Some(operator.key()));
        adjust(&mut settings);
        let shared = settings.clone();
        sim.spawn(move |birth| {
            Centre::new(birth, &shared, Some(operator.clone()))
                .accounts(|_, password| password == "right")
                .rules(|_, action: u32| action <= 10)
                .content((0..100_000).map(|number| (number % 251) as u8).collect::<Vec<_>>())
        });
        for &nat in nats {
            let shared = settings.clone();
            let peer = sim.spawn(move |birth| {
                let password = if birth.peer().0 == FORGETFUL { "wrong" } else { "right" };
                let game = ScriptedGame { heard: Vec::new(), password: Some(password) };
                Player::new(birth, &shared, game).behind_nat(nat != Nat::Open)
            });
            sim.network().nat(peer, nat);
        }
        Self { sim, settings }
    }

    /// So many players with public addresses, online.
    pub fn of(players: usize) -> Self {
        let mut fixture = Self::new(&vec![Nat::Open; players], |_| {});
        fixture.wait("10s");
        fixture
    }

    pub fn wait(&mut self, time: &str) {
        assert!(self.sim.run_for(time), "{}", self.sim.run());
    }

    pub fn with<R>(&mut self, peer: u32, act: impl FnOnce(&mut World) -> R) -> R {
        let call = |player: &mut Player<ScriptedGame>,
                    ctx: &mut sandtable_sim::actor::Ctx<Player<ScriptedGame>>| {
            player.with_game(ctx, |_, world| act(world))
        };
        self.sim.call(peer, call).unwrap()
    }

    pub fn stand(&mut self, peer: u32, x: f32) -> EntityId {
        let motion = Motion::still(Point::new(x, 0.0));
        self.with(peer, |world| world.publish(motion, &format!("player {peer}")).unwrap())
    }

    pub fn switch_to(&mut self, mode: Mode) {
        self.sim.call(0, |centre: &mut Centre, ctx| centre.switch_to(ctx, mode)).unwrap();
    }

    pub fn engine(&self, peer: u32) -> &Engine {
        self.sim.view().actor(peer).unwrap()
    }

    pub fn path(&self, from: u32, to: u32) -> Option<Path> {
        self.engine(from).net.path_to(PeerId(to).address())
    }

    /// Sends what an honest engine never would.
    pub fn send_raw(&mut self, from: u32, to: u32, message: Message) {
        self.sim.call(from, |player: &mut Player<ScriptedGame>, ctx| {
            player.engine.net.send(ctx, PeerId(to).address(), message);
            player.engine.flush(ctx);
        });
    }

    pub fn centre(&self) -> &Centre {
        self.sim.view().actor(0).unwrap()
    }

    pub fn heard(&self, peer: u32) -> &[Heard] {
        &self.sim.view().actor::<ScriptedGame>(peer).unwrap().heard
    }

    pub fn lines(&self, peer: u32) -> Vec<&str> {
        let texts = self.heard(peer).iter().filter_map(|event| match event {
            Event::Chat { text, .. } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn whisper(&mut self, from: u32, to: u32, text: &str) {
        let to = self.engine(to).me();
        self.with(from, |world| world.whisper(to, text).unwrap());
    }
}

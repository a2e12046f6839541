//! The `[mmo]` table.

use std::time::Duration;

use sandtable_kind::keys::check_range;
use sandtable_sim::actor::PeerId;
use sandtable_sim::input::{InputError, Rate, Share, Span};
use serde::Deserialize;

use crate::settings::LEAST_UPLINK;
use crate::{Cheat, Discovery, Interest, Levels, Mode, Operator, Settings};

pub(super) const SERVER: PeerId = PeerId(0);
/// Awareness is checked by brute force, at a cost that grows with the square of this.
pub(super) const MOST_PEERS: u32 = 20_000;
const MOST_CONTENT: u32 = 100_000_000;
/// By default the number of players doubles this often, which a young ring can keep up with.
const DOUBLING: Duration = Duration::from_secs(5);

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct MmoKind {
    pub(super) mode: Mode,
    pub(super) switch: Vec<Switch>,
    interest: Interest,
    pub(super) crowd: Share,
    pub(super) spot: Option<f32>,
    pub(super) view: f32,
    pub(super) speed: f32,
    pub(super) neighbours: f32,
    pub(super) scenes: u32,
    duration: Span,
    arrive_every: Option<Span>,
    pub(super) act_every: Span,
    pub(super) talk_every: Span,
    pub(super) content: u32,
    pub(super) controllers: u32,
    uplink: Option<Rate>,
    pub(super) slow: Share,
    pub(super) capacity: Rate,
    bounded_from: u32,
    gossip_from: u32,
    pub(super) discovery: Vec<Discovery>,
    pub(super) operators: u32,
    levels: Levels,
    pub(super) witnesses: u32,
    pub(super) cheats: Vec<Cheat>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Switch {
    pub at: Span,
    pub mode: Mode,
}

impl Default for MmoKind {
    fn default() -> Self {
        let (engine, seconds) = (Settings::new(SERVER.address(), None), Duration::from_secs);
        Self {
            mode: Mode::P2p,
            switch: Vec::new(),
            interest: engine.interest,
            crowd: Share(0.0),
            spot: None,
            view: engine.view,
            speed: engine.top_speed,
            neighbours: 8.0,
            scenes: 1,
            duration: Span(seconds(60)),
            arrive_every: None,
            act_every: Span(seconds(6)),
            talk_every: Span(seconds(15)),
            content: 0,
            controllers: 1,
            uplink: None,
            slow: Share(0.0),
            capacity: Rate(8000),
            bounded_from: engine.bounded_from,
            gossip_from: engine.gossip_from,
            discovery: engine.discovery,
            operators: 0,
            levels: engine.levels,
            witnesses: engine.witnesses,
            cheats: Vec::new(),
        }
    }
}

impl MmoKind {
    pub(super) fn validate(&self, peers: u32) -> Result<(), InputError> {
        check_range("mmo.scenes", self.scenes, 1, u16::MAX.into())?;
        check_range("mmo.content", self.content, 0, MOST_CONTENT)?;
        check_range("mmo.controllers", self.controllers, 0, peers)?;
        check_range("mmo.operators", self.operators, 0, peers - 1)?;
        let players = (peers - 1 - self.operators) as usize;
        let has_way = self.operators > 0 || self.discovery != [Discovery::Operators];
        let rules = [
            ("cheats", self.cheats.len() <= players, "there are more cheats than players"),
            ("discovery", has_way, "`operators` alone needs at least one operator"),
            ("neighbours", (0.01..=1e4).contains(&self.neighbours), "must be from 0.01 to 10000"),
            (
                "spot",
                self.spot.is_none_or(|spot| spot > 0.0 && spot <= 1e5),
                "must be above zero, and at most 100000",
            ),
            ("neighbours", self.side(peers) <= 1e6, "so few make a world too wide for its units"),
            ("act_every", self.act_every.0 >= Duration::from_millis(100), "must be 100ms or more"),
            (
                "talk_every",
                self.talk_every.0 >= Duration::from_millis(100),
                "must be 100ms or more",
            ),
            (
                "capacity",
                (4000..=u32::MAX.into()).contains(&self.capacity.0),
                "must be from 4kbit/s to 4Gbit/s",
            ),
            (
                "duration",
                self.ends(peers) <= Duration::from_secs(30 * 86_400),
                "the game may last 30 days at most",
            ),
        ];
        let of_engine = self.settings(None).validate().map_err(|error| error.under("mmo"));
        if !(self.speed > 0.0 && self.speed <= self.view / 2.0) && self.view > 0.0 {
            let cause = "must be above zero, and at most half of `view`";
            return Err(InputError::at_key("mmo.speed", cause));
        }
        of_engine?;
        let broken = rules.into_iter().find(|&(_, holds, _)| !holds);
        broken
            .map_or(Ok(()), |(key, _, cause)| Err(InputError::at_key(format!("mmo.{key}"), cause)))
    }

    /// By default a player's budget is the engine's, or all that a slower link carries.
    pub(super) fn fit_uplink(&mut self, bandwidth: Option<u64>) {
        let fitted =
            bandwidth.map(|rate| Rate(rate.clamp(LEAST_UPLINK, self.uplink().max(LEAST_UPLINK))));
        self.uplink = self.uplink.or(fitted);
    }

    pub(super) fn uplink(&self) -> u64 {
        self.uplink.map_or(crate::settings::DEFAULT_UPLINK, |rate| rate.0)
    }

    pub(super) fn settings(&self, operator: Option<&Operator>) -> Settings {
        let mut it = Settings::new(SERVER.address(), operator.map(Operator::key));
        (it.view, it.top_speed, it.uplink) = (self.view, self.speed, self.uplink());
        (it.bounded_from, it.gossip_from) = (self.bounded_from, self.gossip_from);
        (it.interest, it.levels, it.witnesses) = (self.interest, self.levels, self.witnesses);
        it.discovery.clone_from(&self.discovery);
        it.operators = (1..=self.operators).map(|peer| PeerId(peer).address()).collect();
        it
    }

    /// The side of each scene, for a spread player to have `neighbours` in view.
    pub(super) fn side(&self, peers: u32) -> f32 {
        let players = (peers - 1).max(1) as f32 / self.scenes as f32;
        self.view * (players * std::f32::consts::PI / self.neighbours).sqrt()
    }

    /// When a peer that starts with the run logs in.
    pub(super) fn arrival(&self, peer: u32) -> Duration {
        match self.arrive_every {
            Some(Span(gap)) => gap.saturating_mul(peer.saturating_sub(1)),
            None => DOUBLING.mul_f64(libm::log2(peer.max(1).into())),
        }
    }

    pub(super) fn ends(&self, peers: u32) -> Duration {
        self.arrival(peers - 1).saturating_add(self.duration.0)
    }

    /// The cheats are the last of the founding peers.
    pub(super) fn cheats(&self, peers: u32) -> impl Iterator<Item = (PeerId, Cheat)> {
        (peers - self.cheats.len() as u32..).map(PeerId).zip(self.cheats.iter().copied())
    }
}

//! What the operator decides for a whole game.

use sandtable_protocols::overlay::PastryConfig;
use sandtable_sim::actor::Address;
use sandtable_sim::input::InputError;
use serde::{Deserialize, Serialize};

use super::{Level, OperatorKey};

pub(crate) const LEAST_UPLINK: u64 = 32_000;
pub(crate) const DEFAULT_UPLINK: u64 = 64_000;

/// Who carries the game's traffic. The ring, group chat and controllers stay with the peers in all.
///
/// ```
#[doc = example!(online)]
/// // Peer 0 is the centre, and `heard` lists a player's events.
/// sim.call(0, |centre: &mut Centre, ctx| centre.switch_to(ctx, Mode::Server));
/// sim.run_for("1s");
/// assert_eq!(heard(&sim, 1).last(), Some(&Event::Switched(Mode::Server)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Peers carry everything, and nobody validates actions.
    #[default]
    P2p,
    /// The server validates and passes on actions, and peers carry the rest.
    Hybrid,
    /// The server also filters and passes on updates, and private and proximity chat.
    Server,
}

/// Which tier of interest management entities use.
///
/// ```
/// use sandtable::apps::mmo::{Interest, Settings};
///
/// let mut settings = Settings::new(sandtable::PeerId(0).address(), None);
/// assert_eq!(settings.interest, Interest::Auto);
/// settings.interest = Interest::Cell;
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Interest {
    /// Always fixed cells.
    Cell,
    /// Always bounded regions.
    Bounded,
    /// Always gossip.
    Gossip,
    /// Each entity chooses by how many others are near.
    #[default]
    Auto,
}

/// A way for a newcomer to find the ring.
///
/// ```
/// use sandtable::apps::mmo::{Discovery, Settings};
///
/// let mut settings = Settings::new(sandtable::PeerId(0).address(), None);
/// settings.discovery.retain(|&way| way != Discovery::Lan);
/// assert_eq!(settings.discovery, [Discovery::Recent, Discovery::Operators]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Discovery {
    /// The control centre's list of peers that joined lately. The last one is kept on disk.
    Recent,
    /// A broadcast on the local network.
    Lan,
    /// The [operator's own peers](Settings::operators).
    Operators,
}

/// How each kind of operation is protected. Whatever goes through a tunnel is encrypted anyway, as
/// are logins and group chat.
///
/// ```
/// use sandtable::apps::mmo::{Level, Levels};
///
/// let mut levels = Levels::default();
/// levels.content = Level::Authenticated;
/// assert_eq!(levels.reliable, Level::Encrypted);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Levels {
    /// Motion, unreliable updates and gossip.
    pub updates: Level,
    /// Reliable updates, actions, and private and proximity chat.
    pub reliable: Level,
    /// The ring, cells, controllers and heartbeats.
    pub upkeep: Level,
    /// Downloads.
    pub content: Level,
}

/// The settings that the centre and all players share. Lengths are in the game's own unit.
///
/// ```
/// use sandtable::PeerId;
/// use sandtable::apps::mmo::{Operator, Settings};
///
/// let mut settings = Settings::new(PeerId(0).address(), Some(Operator::seeded(1).key()));
/// settings.view = 40.0;
/// assert!(settings.validate().is_ok());
/// settings.top_speed = 30.0;
/// assert!(settings.validate().unwrap_err().to_string().contains("top_speed"));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// Where the [`Centre`](super::Centre) is.
    pub centre: Address,
    /// The key that certificates must be signed with. With `None`, a player trusts the one that the
    /// centre shows at its first login.
    pub operator_key: Option<OperatorKey>,
    /// How far an entity sees; by default 100, and from 0.01 to 10,000.
    pub view: f32,
    /// The fastest that any entity moves, a second; by default 5. A faster one is a cheat.
    pub top_speed: f32,
    /// The most that a player sends in any 5 s, in bits a second; by default 64,000, and at least
    /// 32,000.
    pub uplink: u64,
    /// The same for the centre, which by default has no limit. Set it if its link could fill.
    pub centre_uplink: Option<u64>,
    /// The tier of interest management.
    pub interest: Interest,
    /// With this many others within one and a half views, an entity joins a bounded region; by
    /// default 24. It goes back to cells below two thirds of that.
    pub bounded_from: u32,
    /// Likewise for gossip; by default 48.
    pub gossip_from: u32,
    /// The ways to find the ring; by default all.
    pub discovery: Vec<Discovery>,
    /// Peers that the operator keeps up. The first founds the ring.
    pub operators: Vec<Address>,
    /// The protection of each kind of operation; by default all are encrypted.
    pub levels: Levels,
    /// How many players must accuse another before the centre removes it; by default 2.
    pub witnesses: u32,
    /// The ring's settings.
    pub ring: PastryConfig,
}

impl Settings {
    /// The defaults, for a game whose centre is at this address.
    pub fn new(centre: Address, operator_key: Option<OperatorKey>) -> Self {
        Self {
            centre,
            operator_key,
            view: 100.0,
            top_speed: 5.0,
            uplink: DEFAULT_UPLINK,
            centre_uplink: None,
            interest: Interest::Auto,
            bounded_from: 24,
            gossip_from: 48,
            discovery: vec![Discovery::Recent, Discovery::Lan, Discovery::Operators],
            operators: Vec::new(),
            levels: Levels::default(),
            witnesses: 2,
            ring: PastryConfig::default(),
        }
    }

    /// Checks every value. Building a player or a centre does this too, and panics on an error.
    pub fn validate(&self) -> Result<(), InputError> {
        let rules = [
            ("view", (0.01..=10_000.0).contains(&self.view), "must be from 0.01 to 10000"),
            (
                "top_speed",
                self.top_speed > 0.0 && self.top_speed <= self.view / 2.0,
                "must be above zero, and at most half of `view`",
            ),
            ("uplink", self.uplink >= LEAST_UPLINK, "must be 32kbit/s or more"),
            ("centre_uplink", self.centre_uplink != Some(0), "must be above zero"),
            ("bounded_from", self.bounded_from > 0, "must be above zero"),
            ("gossip_from", self.gossip_from >= self.bounded_from, "is below `bounded_from`"),
            ("discovery", !self.discovery.is_empty(), "needs at least one way"),
            ("witnesses", self.witnesses > 0, "must be above zero"),
        ];
        let broken = rules.into_iter().find(|&(_, holds, _)| !holds);
        broken.map_or(Ok(()), |(key, _, cause)| Err(InputError::at_key(key, cause)))
    }

    #[track_caller]
    pub(crate) fn checked(&self) -> Self {
        self.validate().unwrap_or_else(|error| panic!("{error}"));
        self.clone()
    }

    /// How near two entities must be for their peers to get in touch, before they can see.
    pub(crate) fn reach(&self) -> f32 {
        1.5 * self.view
    }

    /// The operator's peers, if newcomers find the ring by them.
    pub(crate) fn operators_to_ask(&self) -> &[Address] {
        if self.discovers_by(Discovery::Operators) { &self.operators } else { &[] }
    }

    pub(crate) fn discovers_by(&self, way: Discovery) -> bool {
        self.discovery.contains(&way)
    }
}

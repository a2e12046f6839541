//! The game, as a plug-in: every peer hosts a room, and may have a player.

mod bot;
mod crossing;
mod message;
mod player;
mod puzzle;
mod room;

use std::time::Duration;

use bot::Bot;
use message::GameMessage;
pub(crate) use message::Talk;
use player::{News, Place, Player, Walk};
use room::Room;
use sandtable_sim::actor::{Address, Birth};

use super::maze::{Door, Lights, Pose, Shape};
use super::{Directory, Notice, Plugin, Services};

type GameServices<'a> = Services<'a, Talk, GameTimer>;

/// How often a player consults the index, and how many rooms it asks about.
struct IndexPolling {
    period: Duration,
    rooms: u32,
}

const PERSON_POLLING: IndexPolling = IndexPolling { period: Duration::from_secs(1), rooms: 48 };
const BOT_POLLING: IndexPolling = IndexPolling { period: Duration::from_secs(30), rooms: 0 };

/// Who plays at a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nobody. The peer only hosts its room, and scores when others fail there.
    Passive,
    /// A bot.
    Bot,
    /// A person, through [`Game::on_command`].
    Person,
}

/// The game's settings.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GameConfig {
    /// How long a room keeps a silent guest, and a player knocks at one room; by default 4 s.
    pub seat: Duration,
    /// The share of a bot's presses that are right; by default 0.85.
    pub skill: f64,
    /// The mean time between a bot's searches for some peer's puzzle; by default 2 minutes.
    pub browse: Duration,
    /// The mean time between a bot's new puzzles; by default 1 minute.
    pub redesign: Duration,
}

impl Default for GameConfig {
    fn default() -> Self {
        let [seat, browse, redesign] = [4, 120, 60].map(Duration::from_secs);
        Self { seat, skill: 0.85, browse, redesign }
    }
}

/// What a person does. One that does not fit the player's place is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    /// Stands somewhere in the room.
    Move(Pose),
    /// Presses a cell of the room's board.
    Press(u8),
    /// Leaves by the door to a neighbour.
    Go(Address),
    /// Reaches the end of the corridor.
    Arrive,
    /// Proposes a puzzle for the player's own room.
    Propose(Lights),
}

/// The names of the game's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GameTimer {
    Beat,
    Round,
    Consult,
    Think,
    Browse,
    Redesign,
}

/// One peer's part in NetWorld.
pub(crate) struct Game {
    room: Room,
    player: Option<Player>,
    bot: Option<Bot>,
    directory: Directory,
}

fn send_once(services: &mut GameServices, to: Address, message: GameMessage) {
    services.send_once(to, Talk(message));
}

impl Game {
    /// A room, and a player unless the role is passive.
    pub fn new(birth: &Birth, config: &GameConfig, role: Role) -> Self {
        let least = Duration::from_millis(10);
        let [seat, browse, redesign] =
            [config.seat, config.browse, config.redesign].map(|time| time.max(least));
        let config = GameConfig { seat, browse, redesign, ..*config };
        Self {
            room: Room::new(seat),
            player: (role != Role::Passive).then(|| Player::new(seat)),
            bot: (role == Role::Bot).then(|| Bot::new(config, birth.group())),
            directory: Directory::default(),
        }
    }

    /// Does what the person at this peer says.
    pub fn on_command(&mut self, services: &mut Services<Talk, GameTimer>, command: Command) {
        let Some(player) = &mut self.player else { return };
        match command {
            Command::Move(pose) => player.pose = pose,
            Command::Press(cell) => player.press(services, cell),
            Command::Go(to) => player.go(services, to),
            Command::Arrive => player.arrive(services),
            Command::Propose(lights) => {
                let accepted = self.room.puzzle.propose(services, lights);
                let waits = self.room.puzzle.is_being_tried();
                player.note(services.now(), News::Proposed { accepted, waits });
            }
        }
    }

    /// The room that its player is in.
    pub fn current_room(&self) -> Option<Address> {
        match &self.player.as_ref()?.place {
            Place::Room(stay) => Some(stay.room),
            _ => None,
        }
    }

    /// Whether it has a player that needs a seat: any but a person who strolls in a corridor.
    pub(super) fn wants_seat(&self) -> bool {
        let strolls = |place: &Place| matches!(place, Place::Corridor(Walk { knock: None, .. }));
        self.player.as_ref().is_some_and(|player| self.bot.is_some() || !strolls(&player.place))
    }

    /// All that its player knows, for drawing.
    pub(crate) fn sight(&self) -> serde_json::Value {
        serde_json::json!({ "player": self.player, "directory": self.directory })
    }

    fn polling(&self) -> IndexPolling {
        if self.bot.is_some() { BOT_POLLING } else { PERSON_POLLING }
    }

    fn consult(&self, services: &mut GameServices) {
        let IndexPolling { period, rooms } = self.polling();
        let around = match self.player.as_ref().map(|player| &player.place) {
            Some(Place::Corridor(walk)) => walk.from,
            _ => self.current_room().unwrap_or(services.me()),
        };
        services.consult_index(around, rooms);
        services.set_timer(GameTimer::Consult, period);
    }
}

impl Plugin for Game {
    type Message = Talk;
    type Timer = GameTimer;

    fn on_start(&mut self, services: &mut GameServices) {
        self.room.puzzle.on_start(services);
        if let Some(player) = &mut self.player {
            player.on_start(services);
            let period = self.polling().period;
            let first = services.rng().duration(Duration::ZERO..period);
            services.set_timer(GameTimer::Consult, first);
        }
        self.bot.iter().for_each(|bot| bot.on_start(services));
    }

    fn on_message(&mut self, services: &mut GameServices, from: Address, Talk(message): Talk) {
        use GameMessage::{Cross, Exit, Here, Pass, Press};
        if matches!(message, Cross { .. } | Pass { .. } | Here { .. } | Press { .. } | Exit { .. })
        {
            self.room.on_message(services, from, message);
        } else if let Some(player) = &mut self.player {
            player.on_message(services, from, message);
        }
    }

    fn on_notice(&mut self, services: &mut GameServices, notice: Notice) {
        match (notice, &mut self.player) {
            (Notice::Acknowledged(player, points), _) => Room::tell_score(services, player, points),
            (Notice::Directory(directory), _) => self.directory = directory,
            (Notice::Found(listing), _) => _ = services.fetch(listing),
            (Notice::Fetched(listing, content), Some(player)) => {
                player.on_fetched(&listing, content)
            }
            _ => {}
        }
    }

    fn on_timer(&mut self, services: &mut GameServices, timer: GameTimer) {
        match (timer, &mut self.player, &mut self.bot) {
            (GameTimer::Round, ..) => {
                self.room.puzzle.begin_round(services);
                self.room.show_all(services);
            }
            (GameTimer::Consult, ..) => self.consult(services),
            (GameTimer::Beat, Some(player), _) => player.on_beat(services),
            (GameTimer::Think, Some(player), Some(bot)) => bot.think(services, player),
            (GameTimer::Browse, _, Some(bot)) => bot.browse(services),
            (GameTimer::Redesign, _, Some(bot)) => bot.redesign(services, &mut self.room.puzzle),
            _ => {}
        }
    }
}

//! A bot, which sees only what a person would.

use std::time::Duration;

use sandtable_sim::actor::{Address, Rng, Roster};

use super::message::Visit;
use super::player::{Place, Player, Walk};
use super::puzzle::{Puzzle, resource_of};
use super::{GameConfig, GameServices, GameTimer, Lights, Pose};

const THINKING: std::ops::Range<Duration> = Duration::from_millis(500)..Duration::from_millis(900);
/// In 255ths of a room's side.
const STRIDE: f64 = 45.0;
const CHANCE_TO_TRY: f64 = 0.75;
/// Three in four of the puzzles that it makes up at random have no solution.
const CHANCE_OF_WILD_PUZZLE: f64 = 0.25;

pub(super) struct Bot {
    config: GameConfig,
    peers: Roster,
    visit: Visit,
    /// How many more thoughts it spends on this room's puzzle.
    interest: u32,
    spot: (u8, u8),
    door: Option<Address>,
    is_walking: bool,
}

impl Bot {
    pub fn new(config: GameConfig, peers: Roster) -> Self {
        Self { config, peers, visit: 0, interest: 0, spot: (0, 0), door: None, is_walking: false }
    }

    pub fn on_start(&self, services: &mut GameServices) {
        services.set_timer(GameTimer::Think, THINKING.end);
        set_jittered(services, GameTimer::Browse, self.config.browse);
        set_jittered(services, GameTimer::Redesign, self.config.redesign);
    }

    /// Looks for some peer's puzzle, which the game then fetches.
    pub fn browse(&self, services: &mut GameServices) {
        let owner = self.peers.pick(services.rng());
        owner.into_iter().for_each(|owner| _ = services.search(resource_of(owner)));
        set_jittered(services, GameTimer::Browse, self.config.browse);
    }

    pub fn redesign(&self, services: &mut GameServices, puzzle: &mut Puzzle) {
        let rng = services.rng();
        let lights = if rng.chance(CHANCE_OF_WILD_PUZZLE) {
            Lights(rng.below(1 << Lights::CELLS) as u32)
        } else {
            Lights::scrambled(rng)
        };
        puzzle.propose(services, lights);
        set_jittered(services, GameTimer::Redesign, self.config.redesign);
    }

    pub fn think(&mut self, services: &mut GameServices, player: &mut Player) {
        let mut pause = services.rng().duration(THINKING);
        match player.place {
            Place::Room(_) => self.act_in_room(services, player),
            Place::Corridor(Walk { door: Some(door), .. }) if !self.is_walking => {
                (self.is_walking, pause) = (true, door.walking_time());
            }
            _ => player.arrive(services),
        }
        services.set_timer(GameTimer::Think, pause);
    }

    fn act_in_room(&mut self, services: &mut GameServices, player: &mut Player) {
        let Place::Room(stay) = &player.place else { return };
        let is_away = stay.room != services.me();
        let (rng, board) = (services.rng(), stay.scene.board);
        if std::mem::replace(&mut self.visit, player.visit) != player.visit {
            let tries = is_away && rng.chance(CHANCE_TO_TRY);
            self.interest = if tries { 8 + rng.below(16) as u32 } else { 0 };
            self.spot = (70 + rng.below(116) as u8, 45 + rng.below(40) as u8);
            (self.door, self.is_walking) = (None, false);
        }
        if self.interest > 0 && board.is_in_play() {
            self.interest -= 1;
            if step(&mut player.pose, self.spot) {
                let Pose(x, y, _) = player.pose;
                player.pose = Pose(x, y, Pose::NORTH);
                let cell = self.choose_cell(rng, board.lights);
                player.press(services, cell);
            }
            return;
        }
        self.interest = 0;
        let open = Vec::from_iter(stay.scene.doors.iter().filter(|door| door.open));
        let chosen = open.iter().find(|door| Some(door.link.to) == self.door);
        let Some(&&door) = chosen.or_else(|| rng.pick(&open)) else { return };
        self.door = Some(door.link.to);
        if step(&mut player.pose, door.place()) {
            player.go(services, door.link.to);
        }
    }

    fn choose_cell(&self, rng: &mut Rng, lights: Lights) -> u8 {
        let solution = rng.chance(self.config.skill).then(|| lights.solution()).flatten();
        let right = solution.and_then(|cells| rng.pick(&cells).copied());
        right.map_or_else(|| rng.below(Lights::CELLS.into()) as u8, |cell| cell as u8)
    }
}

fn set_jittered(services: &mut GameServices, timer: GameTimer, mean: Duration) {
    let after = services.rng().duration(mean / 8..mean * 15 / 8);
    services.set_timer(timer, after);
}

/// Says whether it was there already.
fn step(pose: &mut Pose, to: (u8, u8)) -> bool {
    let (Pose(x, y, _), (to_x, to_y)) = (*pose, to);
    if (x, y) == to {
        return true;
    }
    let (x, y) = (f64::from(x), f64::from(y));
    let (dx, dy) = (f64::from(to_x) - x, f64::from(to_y) - y);
    let share = (STRIDE / (dx * dx + dy * dy).sqrt()).min(1.0);
    let facing = (libm::atan2(dy, dx) / std::f64::consts::TAU * 256.0) as i32 as u8;
    *pose = Pose((x + dx * share).round() as u8, (y + dy * share).round() as u8, facing);
    false
}

//! A scripted player. It uses nothing but the façade.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant, Rng};
use serde::{Deserialize, Serialize};

use super::walk::{Ground, Walk};
use crate::{EntityId, Event, Facade, Game, Motion, Point, Refusal, Scene};

/// In every name, so that a checker can look for it in what relays carry.
pub(super) const WATCHWORD: &str = "sandling";
pub(super) const HARDEST_BLOW: u32 = 100;
const PLAYERS_IN_GUILD: u32 = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Looks {
    name: String,
    pose: u32,
    gear: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Blow {
    number: u32,
    pub damage: u32,
}

/// A controller's state.
#[derive(Default, Serialize, Deserialize)]
struct Character {
    at: Option<Point>,
    steps: u64,
}

/// What a bot is told at birth.
pub(super) struct Part {
    pub number: u32,
    /// Apart from the engine's, so that a seed's players walk the same ways in every mode.
    pub rng: Rng,
    /// `None` for an operator's peer, which only serves.
    pub ground: Option<Ground>,
    pub characters_ground: Ground,
    pub scene: Scene,
    pub speed: f32,
    pub arrives: Instant,
    /// After this it only walks, so that all that it has sent can arrive.
    pub falls_silent: Instant,
    pub act_every: Duration,
    pub talk_every: Duration,
    pub downloads: bool,
    pub capacity: Option<u64>,
    pub overreaches: bool,
    /// The controllers for which it votes, each with all its voters.
    pub controllers: Vec<(u32, Vec<Address>)>,
}

pub(super) struct Bot {
    part: Part,
    has_arrived: bool,
    is_online: bool,
    avatar: Option<(EntityId, Walk)>,
    looks: Looks,
    actions: u32,
    /// When it next acts, and talks.
    next_deeds: [Instant; 2],
    /// The characters that it runs, with their entities once they have taken a step.
    characters: BTreeMap<u32, (Option<EntityId>, Walk)>,
}

type World<'a> = Facade<'a, Looks, Blow>;

impl Bot {
    pub fn new(part: Part) -> Self {
        let looks = Looks { name: format!("{WATCHWORD}{}", part.number), pose: 0, gear: 0 };
        Self {
            part,
            has_arrived: false,
            is_online: false,
            avatar: None,
            looks,
            actions: 0,
            next_deeds: Default::default(),
            characters: BTreeMap::new(),
        }
    }

    /// Has it act and talk again, for so long.
    pub fn speak_up(&mut self, now: Instant, lasting: Duration) {
        self.part.falls_silent = now + lasting;
    }

    fn guild(&self) -> String {
        format!("guild {}", self.part.number / PLAYERS_IN_GUILD)
    }

    fn enter(&mut self, world: &mut World) -> Result<(), Refusal> {
        let Some(ground) = self.part.ground else { return Ok(()) };
        let mut walk = Walk::new(ground, self.part.speed, &mut self.part.rng);
        let start = Motion::still(walk.start());
        world.join_scene(self.part.scene);
        self.avatar = Some((world.publish(start, &self.looks)?, walk));
        Ok(())
    }

    fn play(&mut self, world: &mut World) -> Result<(), Refusal> {
        let Some((avatar, walk)) = self.avatar.as_mut().filter(|_| self.is_online) else {
            return Ok(());
        };
        let (avatar, now) = (*avatar, world.now());
        let at = world.motion(avatar)?.at;
        // After a long pause it may have run off the edge of the coordinates.
        if walk.turn(now, at).is_some_and(|motion| world.steer(avatar, motion).is_err()) {
            world.withdraw(avatar)?;
            return self.enter(world);
        }
        let [acts, talks] =
            [(0, self.part.act_every), (1, self.part.talk_every)].map(|(which, every)| {
                let (due, is_first) =
                    (now >= self.next_deeds[which], self.next_deeds[which] == Instant::ZERO);
                if due {
                    let least = if is_first { Duration::ZERO } else { every / 2 };
                    self.next_deeds[which] = now + self.part.rng.duration(least..least + every);
                }
                due && !is_first
            });
        if acts && (now < self.part.falls_silent || self.part.overreaches) {
            self.actions += 1;
            let damage = if self.part.overreaches { 10 * HARDEST_BLOW } else { HARDEST_BLOW };
            world.act(avatar, &Blow { number: self.actions, damage })?;
        }
        if talks && now < self.part.falls_silent {
            self.actions += 1;
            self.talk(world, avatar)?;
        }
        Ok(())
    }

    fn talk(&mut self, world: &mut World, avatar: EntityId) -> Result<(), Refusal> {
        let line = format!("{} says {}", self.looks.name, self.actions);
        match self.part.rng.below(5) {
            0 => world.say(avatar, &line),
            1 => world.tell_group(&self.guild(), &line),
            2 => {
                let others = Vec::from_iter(world.others().map(|other| other.id.owner));
                self.part.rng.pick(&others).map_or(Ok(()), |&other| world.whisper(other, &line))
            }
            3 => {
                self.looks.gear = self.actions;
                world.update_reliably(avatar, &self.looks)
            }
            _ => {
                self.looks.pose = self.actions;
                world.update(avatar, &self.looks)
            }
        }
    }

    fn run_characters(&mut self, world: &mut World) -> Result<(), Refusal> {
        for (&name, (entity, walk)) in &mut self.characters {
            let here = match *entity {
                Some(entity) => world.motion(entity)?.at,
                None => walk.start(),
            };
            let step = |character: &mut Character| {
                character.steps += 1;
                *character.at.insert(character.at.filter(|_| entity.is_none()).unwrap_or(here))
            };
            let Some(at) = world.run(name, step)? else { continue };
            if entity.is_none() {
                world.join_scene(Scene(0));
                let looks = Looks { name: format!("{WATCHWORD} beast {name}"), pose: 0, gear: 0 };
                *entity = Some(world.publish(Motion::still(at), &looks)?);
            }
            if let Some((entity, motion)) = entity.zip(walk.turn(world.now(), at)) {
                world.steer(entity, motion)?;
            }
        }
        Ok(())
    }
}

/// A bot gets on with its game when a peer lags or the server is away. Anything else is its bug.
fn shrug(result: Result<(), Refusal>) {
    match result {
        Ok(()) | Err(Refusal::Backlog(_) | Refusal::Offline) => {}
        Err(refusal) => panic!("the engine refused a scripted player: {refusal}"),
    }
}

impl Game for Bot {
    type Properties = Looks;
    type Action = Blow;

    fn on_start(&mut self, world: &mut World) {
        world.limit_capacity(self.part.capacity);
        self.on_frame(world);
    }

    fn on_frame(&mut self, world: &mut World) {
        if world.now() >= self.part.arrives && !std::mem::replace(&mut self.has_arrived, true) {
            world.log_in(&self.looks.name, "open sesame");
            if self.part.downloads { world.download() } else { shrug(self.enter(world)) }
        }
        shrug(self.play(world));
        shrug(self.run_characters(world));
    }

    fn on_event(&mut self, world: &mut World, event: Event<Looks, Blow>) {
        match event {
            Event::Online => {
                for (name, voters) in &self.part.controllers {
                    world.stand_for(*name, voters);
                }
                self.is_online = true;
                if self.part.ground.is_some() {
                    shrug(world.join_group(&self.guild()));
                }
            }
            Event::Downloaded(_) => shrug(self.enter(world)),
            Event::Controlling(name) => {
                let walk =
                    Walk::new(self.part.characters_ground, self.part.speed, &mut self.part.rng);
                self.characters.insert(name, (None, walk));
            }
            Event::Relieved(name) => {
                let entity = self.characters.remove(&name).and_then(|(entity, _)| entity);
                shrug(entity.map_or(Ok(()), |entity| world.withdraw(entity)));
            }
            _ => {}
        }
    }
}

//! Wolves, sheep and grass on a torus, after Wilensky's model: a world with births, deaths and
//! meals, as a kind of scenario. `cargo run --example pasture -- run pasture --html pasture.html`
//! draws it.

use sandtable::InputError;
use sandtable::actor::Rng;
use sandtable::scenario::{Catalogue, Look, Metrics, WorldKind, WorldSettings, WorldSetup};
use sandtable::world::{Open, OpenWorld, Piece, PieceOf, Scene};
use serde::{Deserialize, Serialize};

const SCENARIO: &str = "# Wolves, sheep and grass\nkind = 'pasture'\npeers = 8";
/// The steps that grass takes to grow again.
const REGROWTH: i32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Species {
    Grass,
    Sheep,
    Wolf,
}

impl Species {
    /// What it eats, the energy of a meal, and its chance of a birth at each step.
    fn habits(self) -> Option<(Self, i32, f64)> {
        match self {
            Self::Grass => None,
            Self::Sheep => Some((Self::Grass, 8, 0.08)),
            Self::Wolf => Some((Self::Sheep, 20, 0.08)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Being {
    id: u64,
    species: Species,
    at: [f64; 2],
    /// An animal starves below zero, and grass is bare.
    energy: i32,
}

/// Whatever is bitten chooses one of its biters, so it is eaten only once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Deed {
    Bite,
    Feed,
}

struct Pasture {
    side: f64,
    seed: u64,
}

impl OpenWorld for Pasture {
    type Entity = Being;
    type Effect = Deed;
    type Command = ();

    fn size(&self) -> [f64; 2] {
        [self.side; 2]
    }

    /// Far enough to see a biter after both have moved.
    fn perception(&self) -> f64 {
        3.0
    }

    fn longest_move(&self) -> f64 {
        1.0
    }

    fn wraps(&self) -> bool {
        true
    }

    fn id(being: &Being) -> u64 {
        being.id
    }

    fn position(being: &Being) -> [f64; 2] {
        being.at
    }

    fn act(&self, being: &Being, scene: &mut Scene<Self>) -> Option<Being> {
        let mut biters = scene.effects().filter(|(_, deed)| **deed == Deed::Bite);
        let is_eaten =
            being.energy >= 0 && biters.any(|(biter, _)| scene.affect(biter, Deed::Feed));
        let Some((food, gain, fertility)) = being.species.habits() else {
            let energy = if is_eaten { -REGROWTH } else { (being.energy + 1).min(0) };
            return Some(Being { energy, ..*being });
        };
        let meals = scene.effects().filter(|(_, deed)| **deed == Deed::Feed).count() as i32;
        let mut energy = being.energy + gain * meals - 1;
        if is_eaten || energy < 0 {
            return None;
        }
        let reach = if food == Species::Grass { 0.5 } else { 1.0 };
        let is_here = |other: &Being| scene.offset_to(other.at).iter().all(|it| it.abs() <= reach);
        let mut near = scene.neighbours().into_iter();
        if let Some(prey) = near.find(|it| it.species == food && it.energy >= 0 && is_here(it)) {
            assert!(scene.affect(prey.id, Deed::Bite));
        }
        let mut rng = scene.rng(self.seed);
        if rng.chance(fertility) {
            energy /= 2;
            scene.spawn(|id| Being { id, energy, ..*being });
        }
        let ahead = [(); 2].map(|()| if rng.chance(0.5) { 0.5 } else { -1.0 } + rng.unit() / 2.0);
        Some(Being { at: scene.moved_by(ahead), energy, ..*being })
    }
}

/// The table `[pasture]`, which also has the keys of every world.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    side: u8,
    sheep: u16,
    wolves: u16,
}

impl Default for Settings {
    fn default() -> Self {
        Self { side: 50, sheep: 250, wolves: 25 }
    }
}

impl WorldSettings for Settings {
    type World = Open<Pasture>;

    fn setup(&self, seed: u64) -> Result<WorldSetup<Open<Pasture>>, InputError> {
        let (side, mut rng) = (u64::from(self.side), Rng::keyed(seed, "pasture", []));
        let mut beings = Vec::new();
        for id in 0..side * side {
            let at = [id % side, id / side].map(|line| line as f64 + 0.5);
            let energy = (rng.below(2 * REGROWTH as u64) as i32 - REGROWTH).min(0);
            beings.push(Piece::Entity(Being { id, species: Species::Grass, at, energy }));
        }
        for (species, count, most) in
            [(Species::Sheep, self.sheep, 8), (Species::Wolf, self.wolves, 40)]
        {
            for _ in 0..count {
                let (id, at) = (beings.len() as u64, [(); 2].map(|()| side as f64 * rng.unit()));
                beings.push(Piece::Entity(Being {
                    id,
                    species,
                    at,
                    energy: rng.below(most) as i32,
                }));
            }
        }
        let setup = WorldSetup::new(Open(Pasture { side: side as f64, seed }), beings);
        let setup =
            setup.regions([4, 4]).steps(300).tick("100ms").legend(&["grass", "sheep", "wolf"]);
        Ok(setup.looks(|piece| piece.entity().map(look).unwrap_or_default()))
    }

    fn measure(pieces: &[&PieceOf<Pasture>], metrics: &mut Metrics) {
        metrics.insert("sheep".into(), count(pieces, Species::Sheep).into());
        metrics.insert("wolves".into(), count(pieces, Species::Wolf).into());
    }
}

fn look(being: &Being) -> Look {
    Look::team(being.species as u8).faded(being.energy < 0)
}

fn count(pieces: &[&PieceOf<Pasture>], species: Species) -> usize {
    pieces.iter().filter_map(|piece| piece.entity()).filter(|it| it.species == species).count()
}

fn catalogue() -> Catalogue {
    Catalogue::default().kind::<WorldKind<Settings>>("pasture").scenario("pasture", SCENARIO)
}

fn main() -> std::process::ExitCode {
    sandtable::cli::main(&catalogue())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::rc::Rc;

    use sandtable::scenario::Severity;

    use super::*;

    const SMALL: &str = "pasture={side=16,sheep=30,wolves=8,steps=40}";

    #[test]
    #[ignore = "many runs"]
    fn slow_wolves_and_sheep_rise_and_fall_in_turn() {
        let history = Rc::new(RefCell::new(Vec::new()));
        let notes = Rc::clone(&history);
        let setup = Settings::default().setup(1).unwrap().regions([1, 1]).steps(500);
        let setup = setup.invariant("neither dies out", move |_, all| {
            let counts = [Species::Sheep, Species::Wolf].map(|it| count(all, it) as f64);
            notes.borrow_mut().push(counts);
            if counts.contains(&0.0) { Err(format!("there are {counts:?}")) } else { Ok(()) }
        });
        setup.build(1).unwrap().run().assert_pass();

        // The steps at which a species passes from well below its mean to well above it.
        let booms = |species: usize| {
            let history = history.borrow();
            let mean = history.iter().map(|it| it[species]).sum::<f64>() / history.len() as f64;
            let clear =
                history.iter().zip(1..).filter(|(it, _)| (it[species] / mean - 1.0).abs() > 0.1);
            let sides = Vec::from_iter(clear.map(|(it, step)| (it[species] > mean, step)));
            Vec::from_iter(sides.windows(2).filter(|it| !it[0].0 && it[1].0).map(|it| it[1].1))
        };
        let (sheep, wolves): (Vec<i32>, _) = (booms(0), booms(1));
        let follows =
            |boom: &&i32| sheep.iter().any(|earlier| (1..120).contains(&(**boom - earlier)));
        assert!(wolves.iter().filter(follows).count() >= 3, "{sheep:?} {wolves:?}");
    }

    #[test]
    fn every_grid_has_one_hash() {
        let run = |keys: &[&str]| {
            let result =
                catalogue().load("pasture", &[&[SMALL], keys].concat()).unwrap().run().unwrap();
            result.report.assert_pass();
            assert!(
                result.metrics["births"].as_u64() > Some(10)
                    && result.metrics["deaths"].as_u64() > Some(10)
            );
            result.metrics["world_hash"].clone()
        };
        let alone = run(&["peers=1", "pasture.regions=[1,1]"]);
        assert_eq!(run(&["pasture.regions=[2,1]"]), alone);
        assert_eq!(run(&["pasture.regions=[3,2]", "pasture.balance=true"]), alone);
        let crash = "fault=[{do=crash,master_of=[0,2],on={observation=Published,with={step=9}}}]";
        assert_eq!(run(&["pasture.regions=[1,3]", "overlay.heartbeat=5s", crash]), alone);
    }

    #[test]
    fn it_survives_chaos() {
        let scenario = catalogue()
            .load("pasture", &[SMALL, "pasture.steps=12", "pasture.regions=[2,2]"])
            .unwrap();
        let findings = scenario.sweep(0..5).chaos(Severity::WithinBudget).run(|_| {}).unwrap();
        assert!(
            findings.report.summary.failures.is_empty(),
            "{:?}",
            findings.report.summary.failures
        );
    }
}

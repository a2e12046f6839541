//! The built-in `waterloo` with every checker on, beside its rules stepped alone and beside a tenth
//! of its soldiers. The unit is one soldier's step, and setting up is timed too.

use std::error::Error;

use sandtable::apps::battle::{Battle, Settings};
use sandtable::scenario::{Catalogue, Scenario};
use sandtable::world::World;
use sandtable::world::check::world_hash;

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "waterloo",
    sizes: &[25_000],
    time_cap: None,
    engines: &[(SCALED, scaled), (SAME_GRID, on_the_same_grid), (ALONE, alone)],
};

/// The map, regions and peers shrink with the armies, so that each peer has as much to do.
const SCALED: &str = "sandtable";
/// Only the platoons shrink.
const SAME_GRID: &str = "sandtable-same-grid";
/// The rules in one process, with no regions and no checks.
const ALONE: &str = "reference";

/// What the built-in scenario says.
struct Waterloo {
    seed: u64,
    peers: u32,
    regions: [u32; 2],
    steps: u32,
    rules: Settings,
}

impl Waterloo {
    fn read() -> Self {
        let read = || -> Result<Self, Box<dyn Error>> {
            let catalogue = Catalogue::default();
            let built_in = catalogue.scenarios().iter().find(|it| it.name == "waterloo");
            let mut file: toml::Table = built_in.ok_or("no file")?.text.parse()?;
            let mut battle: toml::Table = take(&mut file, "battle")?;
            battle.remove("cost");
            Ok(Self {
                seed: take(&mut file, "seed")?,
                peers: take(&mut file, "peers")?,
                regions: take(&mut battle, "regions")?,
                steps: take(&mut battle, "steps")?,
                rules: battle.try_into()?,
            })
        };
        read().expect("the scenario is valid")
    }

    fn soldiers(&self) -> u32 {
        self.rules.platoons * self.rules.soldiers
    }

    /// About this many soldiers, as closely packed, in regions of the same size.
    fn scaled_to(mut self, soldiers: u32) -> Self {
        let share = f64::from(soldiers) / f64::from(self.soldiers());
        let scale = |count: u32, by: f64| ((f64::from(count) * by).round() as u32).max(1);
        for (regions, side) in self.regions.iter_mut().zip(&mut self.rules.map) {
            let fewer = scale(*regions, share.sqrt());
            (*regions, *side) = (fewer, *side * f64::from(fewer) / f64::from(*regions));
        }
        (self.peers, self.rules.platoons) =
            (scale(self.peers, share), scale(self.rules.platoons, share));
        self
    }

    fn simulate(self) -> Box<dyn FnMut() -> u64> {
        let keys = [
            format!("peers={}", self.peers),
            format!("battle.regions={:?}", self.regions),
            format!("battle.map={:?}", self.rules.map),
            format!("battle.platoons={}", self.rules.platoons),
            format!("battle.soldiers={}", self.rules.soldiers),
        ];
        Box::new(move || {
            let scenario = Scenario::load("waterloo", &keys.each_ref().map(String::as_str));
            let result = scenario.and_then(|it| it.run()).expect("the scenario is valid");
            result.report.assert_pass();
            eprintln!("{} soldiers end as {}", self.soldiers(), result.metrics["world_hash"]);
            u64::from(self.soldiers()) * u64::from(self.steps)
        })
    }
}

fn take<T: serde::de::DeserializeOwned>(
    table: &mut toml::Table,
    key: &str,
) -> Result<T, Box<dyn Error>> {
    Ok(table.remove(key).ok_or(key)?.try_into()?)
}

fn scaled(soldiers: u32) -> Box<dyn FnMut() -> u64> {
    Waterloo::read().scaled_to(soldiers).simulate()
}

fn on_the_same_grid(soldiers: u32) -> Box<dyn FnMut() -> u64> {
    let mut waterloo = Waterloo::read();
    waterloo.rules.soldiers = soldiers.div_ceil(waterloo.rules.platoons).max(1);
    waterloo.simulate()
}

fn alone(soldiers: u32) -> Box<dyn FnMut() -> u64> {
    let Waterloo { seed, steps, rules, .. } = Waterloo::read().scaled_to(soldiers);
    Box::new(move || {
        let battle = Battle::new(&rules, seed).expect("the rules are valid");
        let last =
            (1..=steps).fold(battle.muster(), |all, step| battle.step(step, &all, &[]).entities);
        eprintln!("{} soldiers end as \"{}\" alone", last.len(), world_hash(&last));
        last.len() as u64 * u64::from(steps)
    })
}

/// Measures whole runs, and compares Waterloo with its rules alone and with each smaller size.
pub fn compare(smaller: &[u32], rounds: usize) -> Result<(), Box<dyn Error>> {
    let full = Waterloo::read().soldiers();
    if let Some(size) = smaller.iter().find(|size| !(1000..=full).contains(size)) {
        return Err(format!("a size must be from 1000 to {full} soldiers, but is {size}").into());
    }
    let mut runs = vec![(SCALED, full), (ALONE, full)];
    runs.extend(smaller.iter().flat_map(|&size| [(SCALED, size), (SAME_GRID, size)]));
    let rows = SUITE.medians(&runs, 0.0, rounds)?;
    let (whole, alone) = (&rows[0], &rows[1]);
    let [steps, steps_alone] = [whole, alone].map(|row| row.per_second / f64::from(full));
    eprintln!("Waterloo makes {steps:.1} steps a second, and its rules alone {steps_alone:.1}");
    eprintln!("it takes {:.2} times as long as its rules alone", steps_alone / steps);
    for row in &rows[2..] {
        let time = row.per_second / whole.per_second;
        let memory = whole.peak_mb / f64::from(full) / (row.peak_mb / f64::from(row.size));
        eprintln!(
            "a soldier's step takes {time:.2} times the time and {memory:.2} times the memory of {} at {}",
            row.engine, row.size
        );
    }
    Ok(())
}

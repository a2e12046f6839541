//! Worlds whose entities are born, die and act on each other, on a plane and on a torus.

use std::time::Duration;

use sandtable::Outcome::Violation;
use sandtable::actor::{Rng, Shared};
use sandtable::scenario::WorldSetup;
use sandtable::world::check::Census;
use sandtable::world::facts::{Computed, Lives};
use sandtable::world::{Open, OpenWorld, Piece, Plan, Region, Scene, Space, Stepped, World};
use sandtable::{Actor, Address, Chaos, Ctx, Sim};
use serde::Serialize;

use crate::support::failure;

const SIDE: f64 = 20.0;

/// Conway's Life, in which only living cells exist.
struct Life;

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Cell(u64, [f64; 2]);

impl OpenWorld for Life {
    type Entity = Cell;
    type Effect = ();
    type Command = ();

    fn size(&self) -> [f64; 2] {
        [SIDE; 2]
    }
    fn perception(&self) -> f64 {
        2.0
    }
    fn longest_move(&self) -> f64 {
        1.0
    }
    fn wraps(&self) -> bool {
        true
    }
    fn id(cell: &Cell) -> u64 {
        cell.0
    }
    fn position(cell: &Cell) -> [f64; 2] {
        cell.1
    }

    fn act(&self, cell: &Cell, scene: &mut Scene<Self>) -> Option<Cell> {
        let living = [scene.neighbours(), vec![cell]].concat();
        let torus = Space::new(self.size(), true);
        let block = |at| {
            let is_near = |it: &&&Cell| torus.offset(at, it.1).iter().all(|by| by.abs() <= 1.0);
            Vec::from_iter(living.iter().filter(is_near))
        };
        for by in (0..9).map(|it| [it % 3 - 1, it / 3 - 1].map(f64::from)) {
            let (at, parents) = (scene.moved_by(by), block(scene.moved_by(by)));
            if parents.len() == 3 && parents.iter().all(|it| it.1 != at && it.0 >= cell.0) {
                scene.spawn(|id| Cell(id, at));
            }
        }
        matches!(block(cell.1).len(), 3 | 4).then(|| cell.clone())
    }
}

#[test]
fn a_glider_crosses_the_torus_and_comes_home() {
    let glider = [[0.0, 2.0], [1.0, 0.0], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0]];
    let fly = |regions, steps| {
        let cells =
            glider.into_iter().zip(0..).map(|(at, id)| Piece::Entity(Cell(id, at))).collect();
        let setup = WorldSetup::new(Open(Life), cells).peers(4).regions(regions).steps(steps);
        let mut sim = setup.build(1).unwrap();
        sim.run().assert_pass();
        let census = sim.monitor_mut::<Census<Open<Life>>>().unwrap();
        let mut places = Vec::from_iter(census.entities().map(Open::<Life>::position));
        places.sort_by(|one, other| one.partial_cmp(other).unwrap());
        let tally = census.tally();
        assert_eq!([tally.births, tally.deaths], [2 * u64::from(steps); 2]);
        (places, census.world_hash())
    };
    assert_eq!(fly([4, 4], 40).0, glider.map(|at| at.map(|it| it + 10.0)));
    let home = fly([1, 1], 80);
    assert_eq!(home.0, glider);
    assert_eq!([fly([2, 1], 80), fly([4, 4], 80)], [home.clone(), home]);
}

/// Thieves grab at coins. With `is_honest`, a coin picks one of them and pays it.
struct Mint {
    is_honest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Purse {
    id: u64,
    at: [f64; 2],
    is_coin: bool,
    gold: u32,
}

impl OpenWorld for Mint {
    type Entity = Purse;
    /// The gold that it carries; none for a grab.
    type Effect = u32;
    type Command = ();

    fn size(&self) -> [f64; 2] {
        [40.0, 4000.0]
    }
    fn perception(&self) -> f64 {
        1.0
    }
    fn longest_move(&self) -> f64 {
        0.0
    }
    fn id(purse: &Purse) -> u64 {
        purse.id
    }
    fn position(purse: &Purse) -> [f64; 2] {
        purse.at
    }

    fn act(&self, purse: &Purse, scene: &mut Scene<Self>) -> Option<Purse> {
        if purse.is_coin {
            let takers = scene.effects().take(if self.is_honest { 1 } else { usize::MAX });
            let paid = takers.filter(|&(taker, _)| scene.affect(taker, purse.gold)).count();
            return (paid == 0).then_some(*purse);
        }
        for coin in scene.neighbours().into_iter().filter(|it| it.is_coin) {
            assert!(scene.affect(coin.id, 0));
        }
        Some(Purse {
            gold: purse.gold + scene.effects().map(|(_, gold)| gold).sum::<u32>(),
            ..*purse
        })
    }
}

/// Each coin lies on a border, with a thief on either side.
fn heist(coins: u32, is_honest: bool) -> WorldSetup<Open<Mint>> {
    let mut rng = Rng::keyed(1, "heist", []);
    let mut purses = Vec::new();
    for coin in 0..coins {
        let (border, y) =
            (10.0 * f64::from(1 + coin % 3), 4000.0 * f64::from(coin) / f64::from(coins));
        for (by, is_coin) in [(rng.unit() - 0.5, true), (-0.5, false), (0.5, false)] {
            let (id, at) = (purses.len() as u64, [border + by, y]);
            purses.push(Piece::Entity(Purse { id, at, is_coin, gold: is_coin.into() }));
        }
    }
    let setup = WorldSetup::new(Open(Mint { is_honest }), purses).peers(6).regions([4, 2]).steps(5);
    setup.invariant("gold is conserved", move |_, pieces| {
        let held =
            pieces.iter().filter_map(|it| it.entity().map(|purse| &purse.gold).or(it.effect()));
        let gold: u32 = held.sum();
        if gold == coins { Ok(()) } else { Err(format!("there is {gold}")) }
    })
}

#[test]
fn a_thousand_contested_pickups_on_borders_have_one_winner_each() {
    let mut sim = heist(1000, true).build(1).unwrap();
    sim.network().latency("5ms..50ms").loss(0.05).duplicate(0.05);
    sim.run().assert_pass();
    let census = sim.monitor_mut::<Census<Open<Mint>>>().unwrap();
    let mut thieves = Vec::from_iter(census.entities().map(|it| *it.entity().unwrap()));
    thieves.sort_by_key(|thief| thief.id);
    assert_eq!((thieves.len(), census.tally().deaths), (2000, 1000));
    assert!(thieves.chunks(2).all(|pair| pair[0].gold + pair[1].gold == 1));
    let western_wins: u32 = thieves.iter().step_by(2).map(|thief| thief.gold).sum();
    assert!((400..600).contains(&western_wins), "{western_wins}");
}

#[test]
fn a_script_needs_players_and_players_need_a_script() {
    let scripted = || heist(1, true).script("1s", |_| {});
    for (setup, cause) in [(scripted(), "how many"), (heist(1, true).players(1), "no `script`")] {
        let error = setup.build(1).err().unwrap().to_string();
        assert!(error.contains("players") && error.contains(cause), "{error}");
    }
    assert!(scripted().players(0).build(1).is_ok());
}

#[test]
fn a_coin_that_pays_two_thieves_breaks_the_invariant_under_chaos_too() {
    for seed in 0..5 {
        for is_honest in [true, false] {
            let mut sim = heist(9, is_honest).build(seed).unwrap();
            let report = sim.chaos(Chaos::until("2s")).run();
            if is_honest {
                report.assert_pass();
            } else {
                assert_eq!(
                    failure(&report, Violation, "gold is conserved"),
                    "after step 2, there is 18"
                );
            }
        }
    }
}

/// A world of one entity at a place, whose step is a closure's.
struct Lawless(fn(&mut Stepped<(u64, f64)>));

impl World for Lawless {
    type Entity = (u64, f64);

    fn size(&self) -> [f64; 2] {
        [10.0, 1.0]
    }
    fn perception(&self) -> f64 {
        1.0
    }
    fn longest_move(&self) -> f64 {
        1.0
    }
    fn id(entity: &(u64, f64)) -> u64 {
        entity.0
    }
    fn position(entity: &(u64, f64)) -> [f64; 2] {
        [entity.1, 0.0]
    }
    fn step(&self, _: u32, own: &[(u64, f64)], _: &[(u64, f64)]) -> Stepped<(u64, f64)> {
        let mut stepped = Stepped::new(own.to_vec(), Duration::ZERO);
        self.0(&mut stepped);
        stepped
    }
}

#[test]
fn a_birth_or_a_death_that_breaks_the_contract_is_named() {
    for (rules, words) in [
        (Lawless(|it| it.born.push((1, (1, 5.0)))), "two entities have one id"),
        (Lawless(|it| it.born.push((1, (2, 7.0)))), "entity 2 was put by its parent from"),
        (Lawless(|it| it.born.push((9, (2, 5.0)))), "born to 9, which is no entity"),
        (Lawless(|it| it.died.push(1)), "less those that they list as `died`"),
        (Lawless(|it| it.entities.clear()), "less those that they list as `died`"),
    ] {
        let report = WorldSetup::new(rules, vec![(1, 5.0)]).build(1).unwrap().run();
        let message = failure(&report, Violation, "rules-keep-their-contract");
        assert!(message.contains(words), "{message}");
    }
}

struct Silent;

impl Actor for Silent {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
}

#[test]
fn the_census_accounts_for_each_entity_from_its_birth_to_its_death() {
    let verdict = |born: &[u64], died: &[u64], ids: &[u64]| {
        let plan = Plan::new(Lawless(|_| {}), [1, 1], 1, 1).unwrap();
        let mut sim = Sim::new(1);
        sim.monitor(Census::new(plan.into(), &[(1, 5.0)])).spawn(|_| Silent);
        sim.call(0, |_: &mut Silent, ctx| {
            let (region, step) = (Region { x: 0, y: 0 }, 1);
            let entities = Shared::new(Vec::from_iter(ids.iter().map(|&id| (id, 5.0_f64))));
            ctx.observe(Lives { region, step, born: born.to_vec(), died: died.to_vec() });
            ctx.observe(Computed { region, step, cost: Duration::ZERO, entities });
        });
        sim.run().violation("entity-exists-once").map(|it| it.message.clone()).unwrap_or_default()
    };
    assert_eq!(verdict(&[2], &[1], &[2]), "");
    assert!(verdict(&[2], &[], &[1]).contains("entity 2 is in no region"));
    assert!(verdict(&[], &[1], &[1]).contains("entity 1 has appeared from nowhere"));
    assert!(verdict(&[1], &[], &[1, 1]).contains("entity 1 is born, and exists already"));
    assert!(verdict(&[], &[7], &[1]).contains("entity 7 dies, and has died before or never lived"));
}

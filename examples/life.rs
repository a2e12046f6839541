//! Conway's Life on the lockstep world: gliders cross regions while messages are lost and a master
//! crashes. Run it with `cargo run --example life`.

use std::time::Duration;

use sandtable::scenario::WorldSetup;
use sandtable::world::check::Census;
use sandtable::world::{Stepped, World};
use sandtable::{Fault, InputError, Report};
use serde::Serialize;

const SIDE: usize = 24;
const REGIONS_PER_SIDE: u16 = 3;
const STEPS: u32 = 48;

/// Rows of cells. All beyond the edge are dead.
type Board = [[bool; SIDE]; SIDE];

/// A world's entities are never created or destroyed, so dead cells are entities too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
struct Cell {
    x: u8,
    y: u8,
    alive: bool,
}

struct Life;

impl World for Life {
    type Entity = Cell;

    fn size(&self) -> [f64; 2] {
        [SIDE as f64; 2]
    }

    fn perception(&self) -> f64 {
        1.0
    }

    fn longest_move(&self) -> f64 {
        0.0
    }

    fn id(cell: &Cell) -> u64 {
        u64::from(cell.y) << 8 | u64::from(cell.x)
    }

    fn position(cell: &Cell) -> [f64; 2] {
        [cell.x.into(), cell.y.into()]
    }

    fn step(&self, _step: u32, own: &[Cell], nearby: &[Cell]) -> Stepped<Cell> {
        let living = Vec::from_iter(own.iter().chain(nearby).filter(|cell| cell.alive));
        let next = |cell: &Cell| {
            let distance = |other: &Cell| cell.x.abs_diff(other.x).max(cell.y.abs_diff(other.y));
            let neighbours = living.iter().filter(|other| distance(other) == 1).count();
            Cell { alive: neighbours == 3 || cell.alive && neighbours == 2, ..*cell }
        };
        Stepped::new(own.iter().map(next).collect(), Duration::from_millis(1) * own.len() as u32)
    }
}

/// Two gliders, which go one cell right and down every four steps, from `shift` cells along.
fn gliders(shift: usize) -> Board {
    let mut board = Board::default();
    for (left, top) in [(1, 1), (7, 0)] {
        for (x, y) in [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)] {
            board[shift + top + y][shift + left + x] = true;
        }
    }
    board
}

fn play(start: &Board, seed: u64) -> Result<(Board, Report), InputError> {
    let cell = |x: usize, y: usize| Cell { x: x as u8, y: y as u8, alive: start[y][x] };
    let cells = (0..SIDE * SIDE).map(|place| cell(place % SIDE, place / SIDE)).collect();
    let setup = WorldSetup::new(Life, cells).peers(6).regions([REGIONS_PER_SIDE; 2]).steps(STEPS);

    let mut sim = setup.build(seed)?;
    sim.network().latency("10ms..60ms").loss(0.05);
    sim.fault(Fault::crash(WorldSetup::<Life>::master_of([1, 1])).at("8s"));
    let report = sim.run();

    let mut board = Board::default();
    let census = sim.monitor_mut::<Census<Life>>().expect("every world has a census");
    for cell in census.entities() {
        board[usize::from(cell.y)][usize::from(cell.x)] = cell.alive;
    }
    Ok((board, report))
}

fn main() -> Result<(), InputError> {
    let (board, report) = play(&gliders(0), 1)?;
    for row in board {
        println!("{}", row.map(|alive| if alive { "#" } else { "." }).join(" "));
    }
    println!("\n{report}");
    report.assert_pass();
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use sandtable::actor::Rng;

    use super::*;

    fn next_generation(board: Board) -> Board {
        let around = |at: usize| at.saturating_sub(1)..(at + 2).min(SIDE);
        let living_in_block = |x, y| {
            board[around(y)].iter().flat_map(|row| &row[around(x)]).filter(|&&alive| alive).count()
        };
        from_fn(|y| from_fn(|x| matches!((living_in_block(x, y), board[y][x]), (3, _) | (4, true))))
    }

    fn survive(start: &Board, seed: u64) -> Board {
        let (board, report) = play(start, seed).unwrap();
        report.assert_pass();
        assert!(report.faults[0].hit && report.network.dropped > 0, "{report}");
        board
    }

    #[test]
    fn gliders_cross_regions_whole() {
        let travelled = STEPS as usize / 4;
        assert!(travelled > SIDE / usize::from(REGIONS_PER_SIDE));
        assert_eq!(survive(&gliders(0), 1), gliders(travelled));
    }

    #[test]
    fn random_boards_end_as_on_a_plain_array() {
        for seed in 1..=3 {
            let mut rng = Rng::keyed(seed, "board", []);
            let start = from_fn(|_| from_fn(|_| rng.chance(0.35)));
            let expected = (0..STEPS).fold(start, |board, _| next_generation(board));
            assert_ne!(expected, Board::default());
            assert_eq!(survive(&start, seed), expected);
        }
    }
}

//! The puzzle: lights out, on five by five.

use sandtable_sim::actor::Rng;
use serde::{Deserialize, Serialize};

const SIDE: u32 = 5;

/// A board, with a bit for each lit cell, row by row from the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Lights(pub u32);

impl Lights {
    /// How many cells a board has.
    pub const CELLS: u32 = SIDE * SIDE;

    /// A dark board after a few presses of different cells, which can therefore be solved.
    pub(crate) fn scrambled(rng: &mut Rng) -> Self {
        let mut cells = Vec::from_iter(0..Self::CELLS);
        rng.shuffle(&mut cells);
        cells.into_iter().take(2 + rng.below(4) as usize).fold(Self(0), Self::pressed)
    }

    /// The board after a press, which switches a cell and the four beside it.
    #[must_use]
    pub fn pressed(self, cell: u32) -> Self {
        let (row, column) = (cell / SIDE, cell % SIDE);
        let near = |other: &u32| row.abs_diff(other / SIDE) + column.abs_diff(other % SIDE) <= 1;
        Self((0..Self::CELLS).filter(near).fold(self.0, |lit, other| lit ^ 1 << other))
    }

    /// The fewest cells to press so that all go dark, if that can be done.
    pub fn solution(self) -> Option<Vec<u32>> {
        // The top row's presses decide all others: a cell is pressed if the one above it is lit.
        let chase = |top: u32| {
            let (mut board, mut presses) = (self, Vec::new());
            for cell in 0..Self::CELLS {
                let light_above =
                    cell.checked_sub(SIDE).map_or(top >> cell, |above| board.0 >> above);
                if light_above & 1 == 1 {
                    board = board.pressed(cell);
                    presses.push(cell);
                }
            }
            (board.0 == 0).then_some(presses)
        };
        (0..1 << SIDE).filter_map(chase).min_by_key(Vec::len)
    }
}

//! How a merging search finds its states again, as it stores only their keys.
//!
//! A *chain* is one departure from an earlier chain, and the states that then follow in the normal
//! order. A worker walks along its ancestors to go on from it.

use crate::sim::agenda::Move;
use crate::sim::order::Return;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Chain {
    pub parent: u32,
    /// The step at which it leaves its parent, with a move and a fall of the dice.
    pub at: u16,
    pub step: Option<Move>,
    pub fall: u32,
    /// How many states it has.
    pub len: u16,
}

impl Chain {
    /// It stands before the peers' first start, and is its own parent.
    pub const ROOT: Self = Self { parent: 0, at: 0, step: None, fall: 0, len: 0 };
}

/// Nearly every chain fits in eight bytes: its parent, and then its step's number, its length, and
/// its move's place and kind.
#[derive(Default)]
pub(super) struct Chains {
    packed: Vec<(u32, [u8; 4])>,
    /// The others. Each has its place here for a parent.
    wide: Vec<Chain>,
}

const CRASH: u8 = 3;
const WIDE: u8 = u8::MAX;

impl Chains {
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.packed[..]) + size_of_val(&self.wide[..])
    }

    pub fn push(&mut self, chain: Chain) {
        let bytes = chain.step.filter(|_| chain.fall == 0).and_then(|step| {
            let (place, kind) = match step {
                Move::Take(place) => (place, 0),
                Move::Lose(place) => (place, 1),
                Move::Repeat(place) => (place, 2),
                Move::Crash(peer, then) => (peer, CRASH + then as u8),
            };
            let byte = |number: u16| u8::try_from(number).ok();
            Some((chain.parent, [byte(chain.at)?, byte(chain.len)?, byte(place)?, kind]))
        });
        self.packed.push(bytes.unwrap_or_else(|| {
            self.wide.push(chain);
            (self.wide.len() as u32 - 1, [WIDE; 4])
        }));
    }

    pub fn get(&self, index: usize) -> Chain {
        let (parent, [at, len, place, kind]) = self.packed[index];
        let step = match kind {
            WIDE => return self.wide[parent as usize],
            0 => Move::Take(place.into()),
            1 => Move::Lose(place.into()),
            2 => Move::Repeat(place.into()),
            _ => Move::Crash(place.into(), Return::ALL[usize::from(kind - CRASH)]),
        };
        Chain { parent, at: at.into(), step: Some(step), fall: 0, len: len.into() }
    }
}

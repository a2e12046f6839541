//! The battle's entity.

use serde::{Deserialize, Serialize};

use super::vector::Vector;

/// One soldier, standing or fallen.
///
/// ```
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
/// let mut soldier = battle.muster()[0];
/// assert!(soldier.is_standing() && (soldier.id, soldier.army) == (0, 0));
/// soldier.health = 0;
/// assert!(!soldier.is_standing());
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Soldier {
    /// Its number, counted from 0 through the platoons in order.
    pub id: u32,
    /// Map units from the west edge: at least 0 and less than the map's width.
    pub x: f32,
    /// Map units from the north edge: at least 0 and less than the map's height.
    pub y: f32,
    /// Its velocity along x, in map units a step.
    pub vx: f32,
    /// Its velocity along y, in map units a step.
    pub vy: f32,
    /// Its army: 0 or 1.
    pub army: u8,
    /// Its platoon, counted from 0 over both armies.
    pub platoon: u32,
    /// The checkpoint that it is making for, as an index into its platoon's route.
    pub checkpoint: u16,
    /// The health points that it has left. At 0 it has fallen, and never changes again.
    pub health: u16,
}

impl Soldier {
    /// Whether it has yet to fall.
    #[inline]
    pub fn is_standing(&self) -> bool {
        self.health > 0
    }

    #[inline]
    pub(crate) fn place(&self) -> Vector {
        Vector::new(self.x, self.y)
    }
}

/// How many of these soldiers are standing in army 0 and in army 1.
pub fn standing_per_army<'a>(soldiers: impl IntoIterator<Item = &'a Soldier>) -> [usize; 2] {
    let mut standing = [0; 2];
    for soldier in soldiers.into_iter().filter(|soldier| soldier.is_standing()) {
        standing[usize::from(soldier.army != 0)] += 1;
    }
    standing
}

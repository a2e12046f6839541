//! The first phase of a step: each region is checked against its envelope.

use super::envelope::Envelope;
use super::layout::Layout;
use crate::interest::units::Block;
use crate::interest::{Region, Role};

/// All that a unit reads about a region. In two dimensions it is one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Slot<const D: usize> {
    pub region: Region<D>,
    pub envelope: Envelope<D>,
    pub id: u64,
    pub role: Role,
    /// Whether the envelope was replaced in this step.
    pub is_renewed: bool,
}

/// An envelope that now lies in other units than before.
pub(super) struct Crossing<const D: usize> {
    pub slot: u32,
    pub role: Role,
    pub from: Option<Block<D>>,
    pub to: Block<D>,
}

impl<const D: usize> Slot<D> {
    pub fn new(role: Role, id: u64) -> Self {
        Self { region: Region::NOWHERE, envelope: Envelope::NONE, id, role, is_renewed: false }
    }

    /// Says whether the region has left its envelope.
    #[inline(always)]
    pub fn move_to(&mut self, region: Region<D>, layout: &Layout<D>) -> bool {
        (self.region, self.is_renewed) = (region, false);
        !self.envelope.holds(&Envelope::tight(&region, &layout.units))
    }

    /// Gives the region a new envelope.
    #[inline]
    pub fn renew(&mut self, slot: u32, layout: &Layout<D>) -> Option<Crossing<D>> {
        let (last, units) = (self.envelope, &layout.units);
        self.envelope = Envelope::tight(&self.region, units).widened(&last, &layout.usual);
        self.is_renewed = true;
        let (from, to) = (last.block(units), self.envelope.block(units)?);
        (from != Some(to)).then_some(Crossing { slot, role: self.role, from, to })
    }

    pub fn vacate(&mut self) {
        (self.envelope, self.is_renewed) = (Envelope::NONE, true);
    }
}

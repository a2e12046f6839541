//! A platoon's formation and route.

use std::ops::Range;

use super::settings::{PlatoonSettings, Settings};
use super::vector::Vector;

/// A block of ranks and files, in which every soldier has a post.
///
/// Each soldier makes for its own post around a checkpoint. If all made for the point itself, a
/// large platoon would crush together, and finding neighbours would take quadratic time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Formation {
    files: u32,
    /// The gap between ranks (x) and between files (y).
    pub pitch: Vector,
    /// The block's depth (x) and frontage (y), with half a gap all round.
    pub extent: Vector,
}

impl Formation {
    /// A square block, closed up if `room` is too small for the full `spacing`.
    pub fn new(soldiers: u32, spacing: f64, room: [f64; 2]) -> Self {
        let files = f64::from(soldiers).sqrt().ceil() as u32;
        let lines = [soldiers.div_ceil(files), files].map(f64::from);
        let pitch = [0, 1].map(|axis| spacing.min(room[axis] / lines[axis]));
        let extent = [0, 1].map(|axis| pitch[axis] * lines[axis]);
        Self { files, pitch: pitch.into(), extent: extent.into() }
    }

    /// The block's first post when its middle is as near to `middle` as the map allows.
    fn first_post(&self, middle: [f64; 2], map: [f64; 2]) -> Vector {
        let corner = Vector::from(middle) - self.extent * 0.5;
        let last = Vector::from(map) - self.extent;
        let fitted = Vector::new(corner.x.min(last.x).max(0.0), corner.y.min(last.y).max(0.0));
        fitted + self.pitch * 0.5
    }

    #[inline]
    fn offset(&self, post: u32) -> Vector {
        let (rank, file) = (post / self.files, post % self.files);
        Vector::new(rank as f32 * self.pitch.x, file as f32 * self.pitch.y)
    }
}

/// Soldiers with consecutive ids who share a route.
#[derive(Clone, Debug)]
pub(crate) struct Platoon {
    pub army: u8,
    pub ids: Range<u32>,
    pub formation: Formation,
    /// Where the first soldier's post is at the start.
    start: Vector,
    /// Where the first soldier's post is at each checkpoint.
    route: Box<[Vector]>,
}

impl Platoon {
    pub fn new(
        plan: &PlatoonSettings,
        ids: Range<u32>,
        formation: Formation,
        map: [f64; 2],
    ) -> Self {
        let start = formation.first_post(plan.start, map);
        let route = plan.route.iter().map(|&point| formation.first_post(point, map)).collect();
        Self { army: plan.army, ids, formation, start, route }
    }

    /// The platoons that a scenario lists.
    pub fn listed(plans: &[PlatoonSettings], settings: &Settings) -> Vec<Self> {
        let mut ids = 0..0;
        let form_up = |plan: &PlatoonSettings| {
            let soldiers = plan.soldiers.unwrap_or(settings.soldiers);
            ids = ids.end..ids.end + soldiers;
            let formation = Formation::new(soldiers, settings.spacing, settings.map);
            Self::new(plan, ids.clone(), formation, settings.map)
        };
        plans.iter().map(form_up).collect()
    }

    pub fn starting_post(&self, id: u32) -> Vector {
        self.start + self.formation.offset(id - self.ids.start)
    }

    #[inline]
    pub fn post_at(&self, checkpoint: u16, id: u32) -> Vector {
        self.route[usize::from(checkpoint)] + self.formation.offset(id - self.ids.start)
    }

    /// The post of one of its soldiers when the platoon stands around a point.
    pub fn post_around(&self, middle: [f64; 2], id: u32, map: [f64; 2]) -> Vector {
        self.formation.first_post(middle, map) + self.formation.offset(id - self.ids.start)
    }

    pub fn checkpoint_after(&self, checkpoint: u16) -> u16 {
        if usize::from(checkpoint) + 1 < self.route.len() { checkpoint + 1 } else { 0 }
    }
}

//! One step of the battle, taken eight soldiers at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use sandtable_protocols::world::Stepped;

use super::crowd::Crowd;
use super::grid::Run;
use super::nearest::Search;
use super::rules::Battle;
use super::simd::{Counts, LANES, Vectors, count_up, flagged};
use super::soldier::Soldier;
use super::steering::NeighbourSums;
use super::vector::{Vector, round_down};

/// A step under way.
struct Step<'a> {
    battle: &'a Battle,
    number: u32,
    crowd: &'a Crowd<'a>,
    /// Where each of the region's own soldiers makes for, if not for its post on its platoon's route.
    posts: Option<&'a [Vector]>,
    search: Search,
    /// The region's own soldiers, each of whom is replaced by its next state.
    soldiers: Vec<Soldier>,
    moved: u64,
    seen: u64,
}

impl Battle {
    /// Takes a step with the instructions of one `level`. All levels give the same bits.
    pub(crate) fn step_on(
        &self,
        level: Level,
        number: u32,
        own: &[Soldier],
        nearby: &[Soldier],
    ) -> Stepped<Soldier> {
        self.step_towards(level, number, own, nearby, None)
    }

    pub(crate) fn step_towards(
        &self,
        level: Level,
        number: u32,
        own: &[Soldier],
        nearby: &[Soldier],
        posts: Option<&[Vector]>,
    ) -> Stepped<Soldier> {
        let radius = round_down(self.perception);
        let Some(crowd) = &Crowd::gather(own, nearby, radius) else {
            return Stepped::new(own.to_vec(), self.cost(0, 0));
        };
        let (search, soldiers) = (Search::new(radius, self.neighbours), own.to_vec());
        let mut step =
            Step { battle: self, number, crowd, posts, search, soldiers, moved: 0, seen: 0 };
        for run in crowd.runs() {
            dispatch!(level, simd => step.advance(simd, &run));
        }
        Stepped::new(step.soldiers, self.cost(step.moved, step.seen))
    }
}

impl Step<'_> {
    /// Moves the region's own soldiers in a run. Other lanes compute rubbish, which is dropped.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, run: &Run) {
        let Battle { steering, combat, terrain, platoons, .. } = self.battle;
        let batch = self.crowd.starting_at(simd, run.slots.start);
        let (indices, is_own) = self.crowd.own_in(simd, run);

        let (mut posts, mut healths) = ([[0.0; LANES]; 2], [0; LANES]);
        for lane in flagged(is_own) {
            let Soldier { id, platoon, checkpoint, health, .. } =
                self.soldiers[indices[lane] as usize];
            let Vector { x, y } = match self.posts {
                Some(posts) => posts[indices[lane] as usize],
                None => platoons[platoon as usize].post_at(checkpoint, id),
            };
            (posts[0][lane], posts[1][lane], healths[lane]) = (x, y, u32::from(health));
        }

        let in_sight = self.search.look(self.crowd, run, &batch, is_own);
        let (mut sums, mut blows) = (NeighbourSums::none(simd), Counts::splat(simd, 0));
        for slots in self.search.ranks() {
            let neighbours = batch.neighbours(&self.crowd.at(simd, slots));
            steering.add_neighbour(self.number, self.crowd, &batch, &neighbours, &mut sums);
            blows = count_up(blows, combat.strike(&neighbours));
        }
        let posts = Vectors { x: posts[0].simd_into(simd), y: posts[1].simd_into(simd) };
        let velocities = steering.velocity(&batch, healths.simd_into(simd), posts, &sums);
        let have_reached = steering.have_reached(&batch, posts).to_bitmask();

        for lane in flagged(is_own) {
            let soldier = &mut self.soldiers[indices[lane] as usize];
            self.moved += 1;
            self.seen += u64::from(in_sight[lane]);
            soldier.health = combat.health_after(self.number, soldier, blows[lane]);
            if !soldier.is_standing() {
                (soldier.vx, soldier.vy) = (0.0, 0.0);
                continue;
            }
            if have_reached >> lane & 1 == 1 {
                let platoon = &platoons[soldier.platoon as usize];
                soldier.checkpoint = platoon.checkpoint_after(soldier.checkpoint);
            }
            let velocity = velocities.lane(lane);
            let place = terrain.advance(soldier.place(), velocity);
            (soldier.x, soldier.y, soldier.vx, soldier.vy) =
                (place.x, place.y, velocity.x, velocity.y);
        }
    }
}

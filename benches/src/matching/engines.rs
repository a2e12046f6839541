//! The engines. Each takes every square's new place, and ends the step with all pairs in memory.

use broccoli::rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use sandtable::interest::{Pair, Region, Role, SerialMatcher, ThreadedMatcher};

use super::workload::Workload;

pub trait Engine {
    fn step(&mut self, squares: &Workload, step: u32);

    /// The pairs of the last step, in any order.
    fn pairs(&self) -> Vec<Pair>;
}

#[inline(always)]
fn region(squares: &Workload, id: u32, step: u32) -> Region<2> {
    let [lo, hi] = squares.corners(id, step);
    Region::new([lo[0]..hi[0], lo[1]..hi[1]])
}

fn role(id: u32) -> Role {
    Role::BOTH[id as usize % 2]
}

impl Engine for ThreadedMatcher<2> {
    fn step(&mut self, squares: &Workload, step: u32) {
        if step == 0 {
            for id in squares.ids() {
                self.set(role(id), id.into(), region(squares, id, 0)).expect("it is a square");
            }
        }
        self.step_with(
            #[inline(always)]
            |_, id| region(squares, id as u32, step),
        )
        .expect("they are squares");
    }

    fn pairs(&self) -> Vec<Pair> {
        self.pairs().collect()
    }
}

impl Engine for SerialMatcher<2> {
    fn step(&mut self, squares: &Workload, step: u32) {
        for id in squares.ids() {
            self.set(role(id), id.into(), region(squares, id, step)).expect("it is a square");
        }
        self.step();
    }

    fn pairs(&self) -> Vec<Pair> {
        self.pairs().to_vec()
    }
}

/// The pairs that a peer found. Its boxes are closed, so it must leave out those that only touch.
#[derive(Default)]
struct Found(Vec<[u32; 2]>);

impl Found {
    fn pairs(&self) -> Vec<Pair> {
        self.0.iter().map(|&[a, b]| Pair { update: a.into(), subscription: b.into() }).collect()
    }
}

/// A tree of the subscriptions, loaded in bulk, and a query for each update.
#[derive(Default)]
pub struct Rstar(Found);

impl Engine for Rstar {
    fn step(&mut self, squares: &Workload, step: u32) {
        let leaves = squares.ids().skip(1).step_by(2).map(|id| {
            let [lo, hi] = squares.corners(id, step);
            GeomWithData::new(Rectangle::from_corners(lo, hi), id)
        });
        let tree = RTree::bulk_load(leaves.collect());
        self.0.0.clear();
        for id in squares.ids().step_by(2) {
            let [lo, hi] = squares.corners(id, step);
            let _ = tree.locate_in_envelope_intersecting_int(&AABB::from_corners(lo, hi), |leaf| {
                let (from, to) = (leaf.geom().lower(), leaf.geom().upper());
                if (0..2).all(|axis| from[axis] < hi[axis] && lo[axis] < to[axis]) {
                    self.0.0.push([id, leaf.data]);
                }
                std::ops::ControlFlow::<()>::Continue(())
            });
        }
    }

    fn pairs(&self) -> Vec<Pair> {
        self.0.pairs()
    }
}

/// One tree of all the squares, since its call for two sets tests containment and not overlap.
#[derive(Default)]
pub struct Broccoli(Found);

impl Engine for Broccoli {
    fn step(&mut self, squares: &Workload, step: u32) {
        let mut boxes = Vec::from_iter(squares.ids().map(|id| {
            let [lo, hi] = squares.corners(id, step);
            (rect(lo[0], hi[0], lo[1], hi[1]), id)
        }));
        self.0.0.clear();
        broccoli::Tree::new(&mut boxes).find_colliding_pairs(|a, b| {
            let ((a, first), (b, second)) = (&*a, &*b);
            let ranges = [(a.x, b.x), (a.y, b.y)];
            if role(*first) != role(*second)
                && ranges.iter().all(|(a, b)| a.start < b.end && b.start < a.end)
            {
                let is_update = role(*first) == Role::Update;
                self.0.0.push(if is_update { [*first, *second] } else { [*second, *first] });
            }
        });
    }

    fn pairs(&self) -> Vec<Pair> {
        self.0.pairs()
    }
}

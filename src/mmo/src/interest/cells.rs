//! Fixed cells on the ring, and what their servers answer.
//!
//! Each entity has a square aura, as wide as its reach. Two within reach have overlapping auras,
//! and so share a cell.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_protocols::interest::{Region, Role, SerialMatcher};

use crate::message::{Cell, Listing, Matches, Registration};
use crate::objects::Entity;
use crate::{Point, Settings};

/// A cell's side, in views.
const SIDE: f32 = 2.0;
/// An answer names so many of the nearest, and this many more for each further member of a region.
const MOST_NAMED: usize = 24;
const MORE_PER_MEMBER: usize = 4;
const MOST_LISTINGS: usize = 32;

impl Registration {
    /// One for each cell that any of the members' auras touches.
    pub(super) fn for_cells(
        by: &Entity,
        members: &[Listing],
        lifetime: Duration,
        settings: &Settings,
    ) -> impl Iterator<Item = Self> + use<> {
        let (half, side) = (settings.reach() / 2.0, SIDE * settings.view);
        let span =
            |at: f32| ((at - half) / side).floor() as i32..=((at + half) / side).floor() as i32;
        let mut cells = BTreeMap::<_, Vec<_>>::new();
        for &member in members {
            for (x, y) in span(member.at.x).flat_map(|x| span(member.at.y).map(move |y| (x, y))) {
                cells.entry(Cell(by.scene, x, y)).or_default().push(member);
            }
        }
        let (by, seconds) = (by.id, lifetime.as_secs().min(600) as u16 + 1);
        cells.into_iter().map(move |(cell, listings)| Self { by, cell, listings, seconds })
    }

    /// Whether the first that it lists stands in the cell itself.
    pub(super) fn is_for_home(&self, settings: &Settings) -> bool {
        let (at, side) = (self.listings[0].at, SIDE * settings.view);
        let Cell(_, column, row) = self.cell;
        [at.x, at.y].map(|it| (it / side).floor() as i32) == [column, row]
    }

    pub fn is_sound(&self) -> bool {
        (1..=MOST_LISTINGS).contains(&self.listings.len())
            && self.listings.iter().all(|listing| listing.at.is_sound())
    }

    /// The box round its members' auras: a region's moves and changes size as they do.
    fn bounds(&self, half: f64) -> Region<2> {
        let range = |of: fn(&Listing) -> f32| {
            let places = self.listings.iter().map(|listing| f64::from(of(listing)));
            let (least, most) = places
                .fold((f64::MAX, f64::MIN), |(least, most), at| (least.min(at), most.max(at)));
            least - half..most + half
        };
        Region::new([range(|listing| listing.at.x), range(|listing| listing.at.y)])
    }

    fn distance_to(&self, place: Point) -> f32 {
        self.listings.iter().map(|listing| listing.at.distance(place)).fold(f32::MAX, f32::min)
    }
}

/// Answers the registrations that one cell has had since the last frame.
pub(crate) fn answer(
    listed: impl Iterator<Item = Listing>,
    asking: &[Registration],
    reach: f32,
) -> Vec<Matches> {
    // An entity is listed twice while it changes from its own registration to its region's.
    let mut listed = Vec::from_iter(listed);
    listed.sort_by_key(|listing| listing.id);
    listed.dedup_by_key(|listing| listing.id);

    let (mut matcher, half) = (SerialMatcher::new(), f64::from(reach) / 2.0);
    let auras = listed.iter().map(|it| Region::around([it.at.x, it.at.y].map(f64::from), half));
    let updates = (0..).zip(auras).map(|(id, aura)| (Role::Update, id, aura));
    let subscriptions = (0..).zip(asking).map(|(id, it)| (Role::Subscription, id, it.bounds(half)));
    // A region that a faulty peer made unsound matches nothing.
    updates.chain(subscriptions).for_each(|(role, id, region)| _ = matcher.set(role, id, region));
    let mut found = vec![Vec::new(); asking.len()];
    for pair in matcher.step().began {
        let (asker, listing) = (&asking[pair.subscription as usize], listed[pair.update as usize]);
        let distance = asker.distance_to(listing.at);
        if distance <= reach && listing.id != asker.by {
            found[pair.subscription as usize].push((distance, listing));
        }
    }
    Vec::from_iter(asking.iter().zip(found).map(|(asker, mut found)| {
        let first = asker.listings[0].at;
        let crowd = found.iter().filter(|(_, it)| it.at.distance(first) <= reach).count() as u32;
        found.sort_by_key(|(distance, _)| distance.to_bits());
        found.retain(|(_, found)| asker.listings.iter().all(|own| own.id != found.id));
        found.truncate(MOST_NAMED + MORE_PER_MEMBER * (asker.listings.len() - 1));
        let listings = found.into_iter().map(|(_, listing)| listing).collect();
        Matches { entity: asker.by.number, cell: Some(asker.cell), crowd, listings }
    }))
}

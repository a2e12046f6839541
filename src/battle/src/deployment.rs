//! The generated battle: army 0 comes from the west, and army 1 is its mirror image.
//!
//! Each platoon marches down its lane and through its opposite number. It then wheels towards the
//! middle of the map and comes back by a lane there. The wide lanes take soldiers to every region,
//! and the narrow ones give the middle regions most of the work.

use super::platoon::{Formation, Platoon};
use super::settings::{PlatoonSettings, Settings};

/// How far along the map, from its own edge, a platoon starts.
const START: f64 = 1.0 / 16.0;
/// How far along it leaves its lane, having met the enemy half-way.
const WHEEL: f64 = 5.0 / 8.0;
/// How far along it turns for home.
const TURN: f64 = 3.0 / 4.0;
/// The least share of the map's height that the homeward lanes take.
const NARROWEST: f64 = 1.0 / 4.0;

/// The platoons, of each army in turn. Those that find no free lane follow in further waves.
pub(crate) fn deploy(settings: &Settings) -> Vec<Platoon> {
    let [width, height] = settings.map;
    let per_army = settings.platoons.div_ceil(2);
    let lanes = count_lanes(per_army, settings);
    let waves = per_army.div_ceil(lanes);
    let room = [width / 2.0 / f64::from(waves), height / f64::from(lanes)];
    let formation = Formation::new(settings.soldiers, settings.spacing, room);
    let rear = (width * START).min(room[0] / 2.0).max(f64::from(formation.extent.x) / 2.0);
    // The homeward lanes close up only until the platoons are shoulder to shoulder.
    let narrowing = (f64::from(formation.extent.y) / room[1]).max(NARROWEST);

    let deploy_one = |number: u32| {
        let (army, pair) = ((number % 2) as u8, number / 2);
        let outward = (f64::from(pair % lanes) + 0.5) * room[1];
        let homeward = height / 2.0 + (outward - height / 2.0) * narrowing;
        let start = [rear + f64::from(pair / lanes) * room[0], outward];
        let route = [
            [width * WHEEL, outward],
            [width * TURN, homeward],
            [width * (1.0 - TURN), homeward],
            [rear, outward],
        ];
        let mirror = |[x, y]: [f64; 2]| [if army == 0 { x } else { width - x }, y];
        let plan = PlatoonSettings::new(army, mirror(start), route.map(mirror));
        let first_id = number * settings.soldiers;
        Platoon::new(&plan, first_id..first_id + settings.soldiers, formation, settings.map)
    };
    (0..settings.platoons).map(deploy_one).collect()
}

/// As many lanes as fit at full spacing or, in a crowd, as give each platoon a squarish plot.
fn count_lanes(per_army: u32, settings: &Settings) -> u32 {
    let [width, height] = settings.map;
    let frontage = f64::from(settings.soldiers).sqrt().ceil() * settings.spacing;
    let roomy = (height / frontage).floor();
    let crowded = (f64::from(per_army) * height / (width / 2.0)).sqrt().ceil();
    (roomy.max(crowded) as u32).clamp(1, per_army)
}

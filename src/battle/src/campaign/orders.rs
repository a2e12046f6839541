//! How an order to march spreads through a platoon, and how a scripted player gives orders.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sandtable_protocols::world::{Seat, World};

use super::unit::Goal;
use super::{Campaign, Command, Trooper, Unit};
use crate::Battle;

/// The share of a player's orders that call reinforcements.
const REINFORCING: f64 = 0.125;

/// By platoon, each place at which a goal can be heard, the newest goals first.
pub(super) struct Voices(BTreeMap<u32, Vec<(Goal, [f64; 2])>>);

impl Voices {
    pub fn of<'a>(step: u32, units: impl Iterator<Item = &'a Unit>) -> Self {
        let mut voices = BTreeMap::<_, Vec<_>>::new();
        for unit in units {
            let (platoon, goal) = match *unit {
                Unit::Order { player, number, platoon, command: Command::March(to), .. } => {
                    (platoon, Goal { stamp: (step, player, number), to })
                }
                Unit::Trooper(Trooper { soldier, goal: Some(goal), .. })
                    if soldier.is_standing() =>
                {
                    (soldier.platoon, goal)
                }
                _ => continue,
            };
            voices.entry(platoon).or_default().push((goal, Campaign::position(unit)));
        }
        voices.values_mut().for_each(|it| it.sort_unstable_by_key(|(goal, _)| Reverse(goal.stamp)));
        Self(voices)
    }

    /// The newest goal of its platoon that a soldier has, or can hear.
    pub fn heard_by(
        &self,
        campaign: &Campaign,
        &Trooper { soldier, goal, .. }: &Trooper,
    ) -> Option<Goal> {
        let voices = self.0.get(&soldier.platoon).into_iter().flatten();
        let mut newer = voices.take_while(|(it, _)| {
            soldier.is_standing() && Some(it.stamp) > goal.map(|old| old.stamp)
        });
        let is_near = |at| {
            let offset = campaign.space.offset(Battle::position(&soldier), at);
            offset.iter().all(|length| length.abs() <= campaign.battle.perception)
        };
        newer.find(|&&(_, at)| is_near(at)).map(|&(goal, _)| goal).or(goal)
    }
}

impl Campaign {
    /// A script for a player, who follows one platoon with its camera. It sends the platoon to
    /// random points, and now and then calls reinforcements, always when it sees none of its own.
    pub fn command(seat: &mut Seat<Self>) {
        let (battle, player) = (&seat.rules().battle, seat.player());
        let (platoon, at, is_in_view) = Self::find_platoon(seat);
        let was_looking = seat
            .looking_at()
            .is_some_and(|centre| (0..2).all(|axis| (centre[axis] - at[axis]).abs() < 1e-6));
        seat.look_at(at);
        if seat.waiting() > 1 || !is_in_view && !was_looking {
            return;
        }
        let command = match !is_in_view || seat.rng().chance(REINFORCING) {
            true => Command::Reinforce,
            false => Command::March(battle.size().map(|length| length * seat.rng().unit())),
        };
        seat.add(|number| Unit::Order { player, number, at, platoon, command });
    }

    /// Orders the player's platoon to a point.
    pub fn march(seat: &mut Seat<Self>, to: [f64; 2]) {
        let (player, (platoon, at, _)) = (seat.player(), Self::find_platoon(seat));
        seat.add(|number| Unit::Order { player, number, at, platoon, command: Command::March(to) });
    }

    /// The player's platoon, its middle or else its home, and whether any of it stands in view.
    fn find_platoon(seat: &Seat<Self>) -> (u32, [f64; 2], bool) {
        let battle = &seat.rules().battle;
        let platoon = seat.player() % battle.platoons.len() as u32;
        let soldiers = seat.in_view().filter_map(Unit::soldier);
        let own = Vec::from_iter(soldiers.filter(|it| it.platoon == platoon && it.is_standing()));
        let home = &battle.platoons[platoon as usize];
        let home = battle.terrain.confine(home.starting_post(home.ids.start));
        let middle = own.get(own.len() / 2).map(|it| Battle::position(it));
        (platoon, middle.unwrap_or([home.x, home.y].map(f64::from)), middle.is_some())
    }
}

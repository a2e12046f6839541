//! Holds a step of the whole world to what [`World`] asks of rules.

use crate::world::rules::is_on_map;
use crate::world::{Grid, Space, Stepped, World};

/// The entities after a step, in id order, each with the index of the region whose state has it.
pub(super) struct Settled<E> {
    pub entities: Vec<E>,
    pub homes: Vec<u32>,
}

/// Takes a step, and adds the `given` inputs. An error says how the rules broke their contract.
pub(super) fn settle<W: World>(
    rules: &W,
    grid: Grid,
    step: u32,
    before: &[W::Entity],
    given: &[W::Entity],
) -> Result<Settled<W::Entity>, String> {
    let Stepped { entities, born, mut died, .. } = rules.step(step, before, &[]);
    died.sort_unstable();
    let survivors = || before.iter().filter(|it| died.binary_search(&W::id(it)).is_err());
    if entities.len() + died.len() != before.len()
        || !survivors().map(W::id).eq(entities.iter().map(W::id))
    {
        return Err("the rules did not return the same entities in the same order, less those that they list as `died`".to_owned());
    }
    let home = |entity| grid.index(grid.region_at(W::position(entity))) as u32;
    survivors().zip(&entities).try_for_each(|(from, to)| check_move(rules, from, to))?;
    let homes = Vec::from_iter(survivors().map(home));
    if born.is_empty() && given.is_empty() {
        return Ok(Settled { entities, homes });
    }
    let mut all = Vec::from_iter(entities.into_iter().zip(homes));
    for (parent, newborn) in born {
        let unknown =
            |_| format!("entity {} is born to {parent}, which is no entity", W::id(&newborn));
        let parent = &before[before.binary_search_by_key(&parent, W::id).map_err(unknown)?];
        check_move(rules, parent, &newborn)?;
        all.push((newborn, home(parent)));
    }
    all.extend(given.iter().map(|input| (input.clone(), home(input))));
    all.sort_by_key(|(entity, _)| W::id(entity));
    if let Some(pair) = all.windows(2).find(|pair| W::id(&pair[0].0) == W::id(&pair[1].0)) {
        return Err(format!("two entities have one id: {:?} and {:?}", pair[0].0, pair[1].0));
    }
    let (entities, homes) = all.into_iter().unzip();
    Ok(Settled { entities, homes })
}

/// `before` is the same entity, or its parent.
fn check_move<W: World>(rules: &W, before: &W::Entity, after: &W::Entity) -> Result<(), String> {
    let (id, from, to) = (W::id(after), W::position(before), W::position(after));
    if !is_on_map(rules, after) {
        return Err(format!("entity {id} left the map, for {to:?}"));
    }
    let (offset, longest) =
        (Space::new(rules.size(), rules.wraps()).offset(from, to), rules.longest_move());
    if offset.iter().any(|length| length.abs() > longest * (1.0 + 1e-9)) {
        let what = if id == W::id(before) { "moved from" } else { "was put by its parent from" };
        return Err(format!(
            "entity {id} {what} {from:?} to {to:?}, but `longest_move` is {longest}"
        ));
    }
    Ok(())
}

//! Finds the fewest calls that cannot be ordered, and draws them.
//!
//! The other calls are not left out, as they might have written what these read. They are taken to
//! have had no result, so that they may take effect at any later time, or never.

use std::fmt::Write;

use super::object::Modelled;
use super::search::{self, Span, Verdict};
use super::{Model, Operation};

const MOST_SEARCHES: u32 = 60;
/// More would not be read.
const MOST_CALLS: usize = 8;

/// `operations` have no order that gets past the result of `stuck`. `None` if too many are needed.
pub(super) fn fewest<'a, S: Model>(
    start: &S,
    operations: &[&'a Operation<S>],
    stuck: &Operation<S>,
) -> Option<Vec<&'a Operation<S>>> {
    let is_in_time = |it: &&Operation<S>| Some(it.span.called) < stuck.span.returned;
    let operations = Vec::from_iter(operations.iter().copied().filter(is_in_time));
    let mut searches = 0;
    let mut conflict = |kept: &[usize]| {
        let span = |(place, it): (usize, &&Operation<S>)| Span {
            returned: it.span.returned.filter(|_| kept.contains(&place)),
            ..it.span
        };
        let spans = Vec::from_iter(operations.iter().enumerate().map(span));
        searches += 1;
        (searches <= MOST_SEARCHES).then(|| {
            let mut object = Modelled::new(start.clone(), &operations, &spans);
            matches!(search::judge_briefly(&spans, &mut object), Verdict::Stuck { .. })
        })
    };
    let has_ended = |&place: &usize| {
        operations[place].span.returned.is_some_and(|tick| Some(tick) <= stuck.span.returned)
    };
    let mut kept = Vec::from_iter((0..operations.len()).filter(has_ended));
    kept.sort_by_key(|&place| operations[place].span.returned);
    // The last few are nearly always enough, and are far cheaper to search.
    let mut count = 1;
    while count < kept.len() && !conflict(&kept[kept.len() - count..])? {
        count *= 2;
    }
    kept.drain(..kept.len().saturating_sub(count));
    let mut run = kept.len().div_ceil(2);
    loop {
        let mut first = 0;
        while first < kept.len() {
            let fewer = [&kept[..first], &kept[(first + run).min(kept.len())..]].concat();
            if conflict(&fewer)? { kept = fewer } else { first += run }
        }
        if run <= 1 {
            break;
        }
        run = run.div_ceil(2);
    }
    kept.sort_unstable();
    (kept.len() <= MOST_CALLS).then(|| kept.into_iter().map(|place| operations[place]).collect())
}

/// A line for each call, with a bar from its beginning to its result. The bars keep the order of
/// those moments, and not their distances.
pub(super) fn draw<S: Model>(operations: &[&Operation<S>]) -> String {
    let ends =
        operations.iter().flat_map(|it| it.span.returned.into_iter().chain([it.span.called]));
    let mut ticks = Vec::from_iter(ends);
    ticks.sort_unstable();
    let column = |tick: usize| 2 * ticks.partition_point(|&other| other < tick);
    let (mut picture, width) = (String::new(), 2 * ticks.len());
    for operation in operations {
        let from = column(operation.span.called);
        let bar = match operation.span.returned {
            Some(tick) => format!("├{}┤", "─".repeat(column(tick) - from - 1)),
            None => format!("├{}", "┄".repeat(width - from - 1)),
        };
        _ = write!(picture, "\n  {:width$} {}", " ".repeat(from) + &bar, operation.line());
    }
    picture
}

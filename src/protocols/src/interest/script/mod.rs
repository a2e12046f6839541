//! Regions from a CSV file, in which each step lists all of its regions.

mod rows;

use std::collections::BTreeMap;

use sandtable_sim::input::InputError;
use sandtable_sim::input::text::normalise;

use super::join::{items, join};
use super::{Entry, Region, Source};

const MOST_STEPS: u64 = 1_000_000;

/// The steps of a file with the columns `step,id,kind,x_lo,x_hi,y_lo,y_hi`.
///
/// Ids are whole numbers, or names, which are numbered from 0 in their sorted order.
///
/// ```
/// use sandtable::interest::{Region, Script, Source, pairs_among};
///
/// let text = "step,id,kind,x_lo,x_hi,y_lo,y_hi
///             5,tank,update,0,2,0,2
///             5,radar,subscription,1,3,,";
/// let script = Script::parse("regions.csv", text)?;
/// assert_eq!((script.first_step(), pairs_among(&script.all(0)).len()), (5, 1));
/// assert_eq!(script.name(1), Some("tank"));
/// assert_eq!(script.space(), Region::new([0.0..3.0, 0.0..2.0]));
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Script {
    first_step: u64,
    steps: Vec<Vec<Entry<2>>>,
    names: Vec<String>,
}

impl Script {
    /// The most pairs that one step may have.
    #[doc(hidden)]
    pub const MOST_PAIRS: u64 = 20_000_000;

    /// Reads a file's text. `name` is for errors.
    pub fn parse(name: &str, text: &str) -> Result<Self, InputError> {
        Self::read(&normalise(text)).map_err(|error| error.in_file(name))
    }

    fn read(text: &str) -> Result<Self, InputError> {
        let mut found = BTreeMap::new();
        let names = rows::read(text, |row| {
            let (role, id, region) = row.entry;
            let Some((_, line)) = found.insert((row.step, role, id), (region, row.line)) else {
                return Ok(());
            };
            let (name, step) = (row.name, row.step);
            let cause = format!("{role} region {name} is in step {step} already, at line {line}");
            Err(InputError::new(cause).at_line(row.line))
        })?;
        let steps = || found.keys().map(|&(step, ..)| step);
        let (Some(first_step), Some(last)) = (steps().next(), steps().next_back()) else {
            return Err(InputError::new("it lists no regions"));
        };
        if last - first_step >= MOST_STEPS {
            let cause = format!("steps {first_step} to {last} are more than {MOST_STEPS}");
            return Err(InputError::new(cause));
        }
        let mut steps = vec![Vec::new(); (last - first_step) as usize + 1];
        for ((step, role, id), (region, _)) in found {
            steps[(step - first_step) as usize].push((role, id, region));
        }
        (first_step..=last)
            .zip(&steps)
            .try_for_each(|(step, regions)| check_pairs(step, regions))?;
        Ok(Self { first_step, steps, names })
    }

    /// The file's number for its first step, which a [`Source`] calls step 0.
    pub fn first_step(&self) -> u64 {
        self.first_step
    }

    /// The file's name for an id, or `None` if the file has numbers.
    pub fn name(&self, id: u64) -> Option<&str> {
        self.names.get(usize::try_from(id).ok()?).map(String::as_str)
    }

    /// The least box that holds every finite end, or one of side 1 where that would be empty.
    pub fn space(&self) -> Region<2> {
        Region::new([0, 1].map(|axis| {
            let ends = self.steps.iter().flatten().flat_map(|(.., it)| [it.lo[axis], it.hi[axis]]);
            let finite = ends.filter(|end| end.is_finite());
            let (lo, hi) =
                finite.fold((f64::MAX, f64::MIN), |(lo, hi), it| (lo.min(it), hi.max(it)));
            if lo < hi { lo..hi } else { 0.0..1.0 }
        }))
    }
}

impl Source<2> for Script {
    fn steps(&self) -> u32 {
        self.steps.len() as u32
    }

    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<2>> {
        let regions = self.steps.get(step as usize).into_iter().flatten();
        regions.filter(|(_, id, _)| id % u64::from(shares) == u64::from(share)).copied().collect()
    }
}

fn check_pairs(step: u64, regions: &[Entry<2>]) -> Result<(), InputError> {
    let ([mut updates, mut subscriptions], mut pairs) = (items(regions), 0_u64);
    if updates.len() as u64 * subscriptions.len() as u64 > Script::MOST_PAIRS {
        join(&mut updates, &mut subscriptions, |_, _| pairs += 1);
    }
    let cause = || format!("step {step} has {pairs} pairs; the limit is {}", Script::MOST_PAIRS);
    if pairs > Script::MOST_PAIRS { Err(InputError::new(cause())) } else { Ok(()) }
}

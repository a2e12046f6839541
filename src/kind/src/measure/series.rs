//! Figures over simulated time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::actor::Instant;
use serde_json::Value;

use crate::Metrics;
use crate::result::ratio;

/// A longer series has its intervals doubled until it fits.
const MOST_ROWS: u64 = 100_000;

/// The metric `series`, from [`Stage::series`](crate::Stage::series): a row for each interval of
/// `measure.every`. Without that key it keeps nothing.
///
/// ```
/// # use sandtable::scenario::{Catalogue, Keys, Kind, Play, ScenarioReport, Stage};
/// # use sandtable::{InputError, Sim};
/// # struct Shop;
/// # impl Kind for Shop {
/// #     fn read(_: &Keys) -> Result<Self, InputError> { Ok(Self) }
/// fn run(&self, stage: &mut Stage) -> Result<ScenarioReport, InputError> {
///     let (sales, prices) = (stage.series().rate("sales_per_s"), stage.series().mean("price"));
///     let mut sim = Sim::<()>::new(stage.seed());
///     sim.at("3s", move |sim| {
///         sales.add(sim.now(), 1.0);
///         prices.add(sim.now(), 7.0);
///     });
///     sim.at("4s", |_| {});
///     stage.perform(Play::new(sim))
/// }
/// # }
/// # let catalogue = Catalogue::default().kind::<Shop>("shop").scenario("shop", "kind = 'shop'");
///
/// let series = &catalogue.load("shop", &["measure.every=2s"])?.run()?.metrics["series"];
/// assert!(series[0]["sales_per_s"] == 0.0 && series[0]["price"].is_null());
/// assert!(series[1]["sales_per_s"] == 0.5 && series[1]["price"] == 7.0);
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct TimeSeries {
    every: Option<Duration>,
    columns: Rc<RefCell<Vec<Column>>>,
    end: End,
}

/// When measuring ended, if that was before the run did.
type End = Rc<Cell<Option<Instant>>>;

/// One figure of a [`TimeSeries`], which has an example. Its clones add to the same column.
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    sort: Sort,
    every: Option<Duration>,
    end: End,
    /// By the number of the interval.
    totals: Rc<RefCell<BTreeMap<u64, Total>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sort {
    Mean,
    Rate,
    /// The latest value holds.
    Level,
}

#[derive(Clone, Copy, Debug, Default)]
struct Total {
    sum: f64,
    count: u64,
}

impl Column {
    /// Adds a value to the interval in which a time lies, which may be in the past.
    pub fn add(&self, at: Instant, value: f64) {
        if let Some(every) = self.every.filter(|_| self.end.get().is_none_or(|end| at <= end)) {
            let mut totals = self.totals.borrow_mut();
            let total = totals.entry(interval_of(at, every)).or_default();
            *total = match self.sort {
                Sort::Level => Total { sum: value, count: 1 },
                _ => Total { sum: total.sum + value, count: total.count + 1 },
            };
        }
    }

    fn figure(&self, intervals: std::ops::Range<u64>, length: Duration) -> Option<f64> {
        let totals = self.totals.borrow();
        let within = || totals.range(intervals.clone()).map(|(_, total)| total);
        let count = within().map(|it| it.count).sum::<u64>() as f64;
        let sum = within().fold(0.0, |sum, it| sum + it.sum);
        match self.sort {
            Sort::Mean => ratio(sum, count),
            Sort::Rate => ratio(sum, length.as_secs_f64()),
            Sort::Level => totals.range(..intervals.end).next_back().map(|(_, last)| last.sum),
        }
    }
}

fn interval_of(at: Instant, every: Duration) -> u64 {
    ((at - Instant::ZERO).as_nanos() / every.as_nanos()) as u64
}

impl TimeSeries {
    pub(super) fn new(every: Option<Duration>) -> Self {
        Self { every, columns: Rc::default(), end: End::default() }
    }

    /// Another with the same intervals and the same end.
    pub(super) fn sibling(&self) -> Self {
        Self { columns: Rc::default(), ..self.clone() }
    }

    /// Nothing later is measured.
    pub(crate) fn end_at(&self, now: Instant) {
        self.end.set(Some(now));
    }

    pub(super) fn has_ended(&self) -> bool {
        self.end.get().is_some()
    }

    /// A column with the mean of the values in each interval, or null if it has none.
    pub fn mean(&self, name: &str) -> Column {
        self.column(name, Sort::Mean)
    }

    /// A column with their sum for each second.
    pub fn rate(&self, name: &str) -> Column {
        self.column(name, Sort::Rate)
    }

    pub(super) fn level(&self, name: &str) -> Column {
        self.column(name, Sort::Level)
    }

    fn column(&self, name: &str, sort: Sort) -> Column {
        let mut columns = self.columns.borrow_mut();
        columns.iter().find(|column| column.name == name).cloned().unwrap_or_else(|| {
            let column = Column {
                name: name.to_owned(),
                sort,
                every: self.every,
                end: self.end.clone(),
                totals: Rc::default(),
            };
            columns.push(column.clone());
            column
        })
    }

    /// The last interval ends with the run, and takes what happened at that instant too.
    pub(super) fn rows(&self, end: Instant) -> Vec<Metrics> {
        let Some(every) = self.every else { return Vec::new() };
        let end = self.end.get().unwrap_or(end) - Instant::ZERO;
        let intervals = (end.as_nanos().div_ceil(every.as_nanos()) as u64).max(1);
        let step = intervals.div_ceil(MOST_ROWS).next_power_of_two();
        let start_of = |interval| Duration::from_nanos(every.as_nanos() as u64 * interval);
        let row = |first: u64| {
            let (last, until) = match first + step {
                next if next < intervals => (next, start_of(next)),
                _ => (u64::MAX, end),
            };
            let (start, columns) = (start_of(first), self.columns.borrow());
            let figures = columns
                .iter()
                .map(|it| (it.name.clone(), Value::from(it.figure(first..last, until - start))));
            [("at_s".to_owned(), start.as_secs_f64().into())].into_iter().chain(figures).collect()
        };
        (0..intervals).step_by(step as usize).map(row).collect()
    }
}

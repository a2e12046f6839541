//! The world finishes, or the report says exactly what was lost or who waits for what.

mod feed;
mod history;
mod stall;
mod wait;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

pub(crate) use history::{Noted, Waits};
use sandtable_sim::actor::{Evidence, Fact, Instant, PeerId};
use sandtable_sim::check::{Budget, Check, Feed, Life, Monitor, Status, View};

use super::derivable::lost_state;
use super::holdings::Holdings;
use super::mastership::Mastership;
use super::quorums::Quorums;
use crate::world::facts::{Began, Held, Lent, Mastery, Published};
use crate::world::inputs::{Block, LEAD};
use crate::world::{Grid, Plan, Region, World};

/// A state that seems lost may be in flight, or in a link's buffer awaiting its next resend.
const GRACE: Duration = Duration::from_secs(60);

/// A clerk chooses new members among peers that answered at most `LEAD` steps ago, and closes
/// lists ahead of the masters. After so many steps, none that has crashed can be among them.
const STEPS_TO_NOTICE: u32 = 2 * LEAD + 2;

/// Follows the world's progress, and judges a world that does not finish.
///
/// A crash is *owed* until every region has published a step beyond any computed before it. With
/// `replicas` or more owed, a world that cannot finish is `lost`; with fewer, that violates
/// `survives-within-budget`. One that could finish and does not is `stalled`.
pub struct Survival {
    grid: Grid,
    last_step: u32,
    replicas: usize,
    patience: Duration,
    holdings: Holdings,
    masters: Mastership,
    published: Vec<Option<u32>>,
    computing: BTreeMap<PeerId, (Region, u32)>,
    last_loans: BTreeMap<Region, Loan>,
    newest_computed: u32,
    last_progress: Instant,
    /// For each region, the observation of its newest published step.
    publications: Vec<Option<Evidence>>,
    /// For each owed crash, the step that every region must get beyond.
    debts: Vec<u32>,
    most_owed: usize,
    has_counted_shortfall: bool,
    /// How many crashes are owed, for the budget to read.
    owed_for_budget: Rc<Cell<usize>>,
    /// When the world was last known to be derivable.
    last_derivable: Option<Instant>,
    in_doubt: Option<Doubt>,
    waits: Feed<Waits>,
    /// In a world that takes inputs. The budget reads it too.
    quorums: Option<Rc<RefCell<Quorums>>>,
    /// For each crash that clerks may not yet know of, the step that every region must get beyond.
    recent: Rc<RefCell<Vec<u32>>>,
    is_paced: bool,
}

struct Loan {
    step: u32,
    borrower: PeerId,
}

/// The world has not been derivable since a time, by which so many messages had been sent.
#[derive(Clone, Copy)]
struct Doubt {
    since: Instant,
    sent: u64,
}

impl Survival {
    /// A checker that calls the world stalled once no fault is left, nobody computes, and nothing
    /// has been published for `patience`.
    pub fn new<W: World>(plan: &Plan<W>, patience: Duration) -> Self {
        Self {
            grid: plan.grid,
            last_step: plan.steps,
            replicas: plan.replicas as usize,
            patience: patience.saturating_add(plan.tick.unwrap_or_default()),
            holdings: Holdings::new(plan.grid),
            masters: Mastership::new(plan.grid),
            published: vec![None; plan.grid.count()],
            computing: BTreeMap::new(),
            last_loans: BTreeMap::new(),
            newest_computed: 0,
            last_progress: Instant::ZERO,
            publications: vec![None; plan.grid.count()],
            debts: Vec::new(),
            most_owed: 0,
            has_counted_shortfall: false,
            owed_for_budget: Rc::default(),
            last_derivable: None,
            in_doubt: None,
            waits: Feed::default(),
            quorums: plan.takes_inputs().then(Rc::default),
            recent: Rc::default(),
            is_paced: plan.tick.is_some(),
        }
    }

    /// The step that every region has published.
    fn steps_published(&self) -> u32 {
        self.published.iter().copied().min().flatten().unwrap_or(0)
    }

    /// The most crashes that were owed at once. The budget allows fewer than `replicas`.
    pub fn most_owed(&self) -> usize {
        self.most_owed
    }

    /// Makes a budget the world's: fewer than `replicas` crashes owed, and that many peers kept.
    /// With inputs, each block must also keep a majority of its members.
    pub fn limit(&self, budget: &mut Budget) {
        let owed = Rc::clone(&self.owed_for_budget);
        let replicas = self.replicas;
        let (quorums, recent) = (self.quorums.clone(), Rc::clone(&self.recent));
        let allowed = move |view: &View| {
            let spare = quorums.as_ref().map(|it| it.borrow().spare(view, recent.borrow().len()));
            (replicas - 1).saturating_sub(owed.get()).min(spare.unwrap_or(usize::MAX)) as u32
        };
        budget.keep(replicas as u32).crashes_allowed(allowed);
    }

    /// Copies of step 0 that were never handed out, for want of peers, are owed from the start.
    fn count_initial_shortfall(&mut self) {
        if !std::mem::replace(&mut self.has_counted_shortfall, true) {
            let copies = self.grid.regions().map(|region| self.holdings.holders(region, 0).count());
            self.debts = vec![0; self.replicas.saturating_sub(copies.min().unwrap_or(0))];
        }
    }

    fn owed(&mut self) -> usize {
        let published = self.steps_published();
        self.debts.retain(|&step| published <= step);
        self.recent.borrow_mut().retain(|&step| published <= step);
        self.owed_for_budget.set(self.debts.len());
        self.debts.len()
    }

    fn judge_loss(&mut self, check: &mut Check, is_final: bool) {
        // Only a fault can cause a loss, but it may take a later deletion to make it certain.
        let is_stuck = check.now() - self.last_progress > GRACE;
        if self.last_derivable > check.last_fault()
            && self.in_doubt.is_none()
            && !is_stuck
            && !is_final
        {
            return;
        }
        self.holdings
            .retain(|holding| check.is_up(holding.peer) || check.will_return(holding.peer));
        self.tell_waits(check, self.grid.regions());
        let Some((region, step)) = lost_state(&self.holdings, &self.published) else {
            (self.last_derivable, self.in_doubt) = (Some(check.now()), None);
            return;
        };
        let Doubt { since, sent } = *self.in_doubt.get_or_insert_with(|| {
            check.check_at(check.now() + GRACE);
            Doubt { since: check.now(), sent: check.traffic().sent }
        });
        let may_turn_up = !is_final && (check.now() - since < GRACE || self.is_computing(check));
        if may_turn_up || check.has_in_flight_among_first(sent) {
            return;
        }
        let loss = format!(
            "every copy of step {step} of {region} is gone, and it cannot be computed again"
        );
        let (owed, replicas) = (self.owed(), self.replicas);
        if owed < replicas {
            check.violation(
                "survives-within-budget",
                format!("{loss}, with only {owed} crashes owed and {replicas} replicas"),
            );
        } else {
            check.lost(
                "world-survives",
                format!(
                    "{loss}; {owed} crashes were owed, and {replicas} replicas allow {}",
                    replicas - 1
                ),
            );
        }
    }

    /// A block that has lost most of its members for good can close no more lists.
    fn judge_quorums(&self, check: &mut Check) {
        if let Some(loss) = self.quorums.as_ref().and_then(|it| it.borrow().loss(check)) {
            check.lost("inputs-survive", loss);
        }
    }

    /// Whether a region's next step lacks its list of inputs.
    fn lacks_inputs(&self, region: Region, step: u32) -> bool {
        let is_open = |it: &Rc<RefCell<Quorums>>| it.borrow().closed(Block::of(region)) <= step;
        step < self.last_step && self.quorums.as_ref().is_some_and(is_open)
    }

    fn is_computing(&self, check: &Check) -> bool {
        self.computing.keys().any(|&peer| check.is_running(peer))
    }
}

impl Monitor for Survival {
    fn invariants(&self) -> Vec<&str> {
        vec!["survives-within-budget", "world-finishes"]
    }

    fn reads_only(&self) -> Option<Vec<&'static str>> {
        Some(vec![
            "Held",
            "Released",
            "Published",
            "Began",
            "Computed",
            "Mastery",
            "Lent",
            "Agreed",
            "Enrolled",
        ])
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.holdings.on_fact(peer, fact);
        self.quorums.iter().for_each(|it| it.borrow_mut().on_fact(peer, fact));
        if let Some(&Published { region, step }) = fact.get() {
            let published = &mut self.published[self.grid.index(region)];
            if *published < Some(step) {
                (*published, self.last_progress) = (Some(step), check.now());
                self.publications[self.grid.index(region)] = Some(fact.evidence());
                if !self.debts.is_empty() || self.quorums.is_some() {
                    self.owed();
                }
            }
        } else if let Some(&Began { region, step }) = fact.get() {
            self.computing.insert(peer, (region, step));
        } else if let Some(&Held { step, .. }) = fact.get() {
            self.newest_computed = self.newest_computed.max(step);
        } else if let Some(&Mastery { region, taken }) = fact.get() {
            self.masters.note(peer, region, taken);
        } else if let Some(&Lent { region, step, borrower }) = fact.get() {
            self.last_loans.insert(region, Loan { step, borrower: PeerId::at(borrower.address) });
        } else if fact.name() == "Computed" {
            self.computing.remove(&peer);
            self.last_progress = check.now();
        }
        self.tell_waits_after(check, peer, fact);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        if change != Life::Up {
            self.count_initial_shortfall();
        }
        self.holdings.on_life(peer, change);
        self.quorums.iter().for_each(|it| it.borrow_mut().on_life(peer, change));
        if change.is_departure() && self.steps_published() < self.last_step {
            self.masters.forget(peer);
            self.computing.remove(&peer);
            self.debts.push(self.newest_computed);
            self.recent.borrow_mut().push(self.newest_computed.saturating_add(STEPS_TO_NOTICE));
            self.most_owed = self.most_owed.max(self.owed());
        }
        // A peer that starts is master of nothing yet.
        if change != Life::Up {
            self.tell_waits(check, self.grid.regions());
        }
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if self.steps_published() == self.last_step {
            return Status::Done;
        }
        self.count_initial_shortfall();
        self.judge_loss(check, false);
        let idle_since = self.last_progress.max(check.last_fault().unwrap_or_default());
        if check.now() - idle_since > self.patience
            && !check.has_faults_ahead()
            && !self.is_computing(check)
        {
            self.judge_quorums(check);
            self.explain_stall(check);
        }
        Status::Working
    }

    fn on_end(&mut self, check: &mut Check) {
        // A world that finishes has lost nothing, however many crashes were owed.
        let is_excused = self.steps_published() < self.last_step && self.owed() >= self.replicas;
        check.unless_excused("survives-within-budget", is_excused);
        check.judged("world-finishes", 1);
        if self.steps_published() < self.last_step && !check.has_failed() {
            self.judge_loss(check, true);
            self.judge_quorums(check);
            self.explain_stall(check);
        }
    }
}

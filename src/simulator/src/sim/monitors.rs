//! Feeds the monitors, and gathers their verdicts.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::kernel::{Event, Kernel, News};
use super::monitor::Verdicts;
use super::{Check, Hearing, Looks, Monitor, Status};
use crate::actor::{Evidence, Fact, Instant, PeerId, ambient};

#[derive(Default)]
pub(crate) struct Monitors {
    all: Vec<Entry>,
    /// For each type of observation that has come, the places of the monitors that hear it.
    audiences: FxHashMap<TypeId, Rc<[usize]>>,
    pub verdicts: Verdicts,
    /// The monitors' opinions at the last round of checks.
    statuses: Vec<Status>,
    had_work: bool,
    /// In a live run, the observations that reach the monitors.
    carried: Option<Vec<String>>,
    /// The scripts that wait for the faults to end, each with the calm that it asks for.
    after_faults: Vec<(Duration, u64)>,
    alarm: Instant,
    /// The types that were observed, to explain an invariant that met none of its own.
    pub observed: BTreeSet<&'static str>,
    /// Those that monitors wait for, and have yet to hear.
    unheard: Vec<&'static str>,
    /// Observations that are kept from the monitors, to learn which of them a failure rests on.
    pub withheld: Vec<Range<Evidence>>,
    /// Kept only in a steered run.
    pub hearing: Option<Box<Hearing>>,
}

struct Entry {
    monitor: Box<dyn Monitor>,
    type_name: &'static str,
    /// One that cannot still listens, for its figures.
    can_judge: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    News(PeerId),
    Check,
    End,
}

impl Monitors {
    pub fn add(&mut self, monitor: Box<dyn Monitor>, type_name: &'static str) {
        monitor.invariants().into_iter().for_each(|name| _ = self.verdicts.tally.declare(name));
        self.unheard.extend(monitor.needs_facts().first());
        self.audiences.clear();
        self.all.push(Entry { monitor, type_name, can_judge: true });
        self.skip_if_unfit(self.all.len() - 1);
    }

    pub fn go_live(&mut self, carried: &[&str]) {
        self.carried = Some(carried.iter().map(|&name| name.to_owned()).collect());
        (0..self.all.len()).for_each(|index| self.skip_if_unfit(index));
    }

    fn skip_if_unfit(&mut self, index: usize) {
        let (Some(carried), entry) = (&self.carried, &mut self.all[index]) else { return };
        let mut needed = entry.monitor.needs_facts().into_iter();
        let why = match needed.find(|name| carried.iter().all(|it| it != name)) {
            _ if entry.monitor.needs_simulation() => {
                "a live run cannot see into its peers".to_owned()
            }
            Some(name) => format!("this live run does not carry `{name}`"),
            None => return,
        };
        entry.can_judge = false;
        let names = entry.monitor.invariants();
        let names = if names.is_empty() { vec![entry.type_name] } else { names };
        names.into_iter().for_each(|name| self.verdicts.tally.skip(name, &why));
    }

    pub fn add_script_after_faults(&mut self, calm: Duration, key: u64) {
        self.after_faults.push((calm, key));
    }

    pub fn monitor<T: Monitor>(&mut self) -> Option<&mut T> {
        self.all.iter_mut().find_map(|entry| (&mut *entry.monitor as &mut dyn Any).downcast_mut())
    }

    fn each(
        &mut self,
        kernel: &mut Kernel,
        occasion: Occasion,
        call: impl FnMut(&mut dyn Monitor, &mut Check),
    ) {
        self.some(0..self.all.len(), kernel, occasion, call);
    }

    fn some(
        &mut self,
        places: impl Iterator<Item = usize>,
        kernel: &mut Kernel,
        occasion: Occasion,
        mut call: impl FnMut(&mut dyn Monitor, &mut Check),
    ) {
        ambient::set_clock(kernel.totals.now);
        let view = kernel.view();
        let subject = if let Occasion::News(peer) = occasion { Some(peer) } else { None };
        // A script that calls a peer has monitors run in its midst.
        let looks_of_script = kernel.totals.looks.get();
        for place in places {
            let Entry { monitor, can_judge, type_name } = &mut self.all[place];
            kernel.totals.blamed.set(subject);
            kernel.totals.looks.take();
            self.verdicts.cited.clear();
            if !*can_judge {
                if subject.is_some() {
                    call(&mut **monitor, &mut Check { view, verdicts: &mut Verdicts::default() });
                }
            } else {
                call(&mut **monitor, &mut Check { view, verdicts: &mut self.verdicts });
            }
            if let Some(hearing) = &mut self.hearing {
                note_looks(hearing, kernel, occasion, &**monitor, type_name);
            }
        }
        kernel.totals.looks.set(looks_of_script);
        if !self.verdicts.checks_wanted.is_empty() || !self.verdicts.marks.is_empty() {
            self.verdicts.checks_wanted.drain(..).for_each(|at| kernel.schedule_check(at));
            self.count_marks(kernel);
        }
    }

    fn count_marks(&mut self, kernel: &mut Kernel) {
        for (mark, reached) in self.verdicts.marks.drain(..) {
            *kernel.turn.marks.entry(mark).or_default() += u64::from(reached);
        }
    }

    /// Monitors hear of a handler before any fault that it triggered, and so see the run as it was.
    pub fn hear_news(&mut self, kernel: &mut Kernel) {
        self.hear_latest(kernel);
        while self.verdicts.outcome.is_none() && kernel.fire_triggered_fault() {
            self.hear_latest(kernel);
        }
    }

    fn hear_latest(&mut self, kernel: &mut Kernel) {
        let mut news = std::mem::take(&mut kernel.news);
        for item in news.drain(..) {
            let evidence =
                if let News::Fact(_, fact) = &item { Some(fact.evidence()) } else { None };
            if evidence.is_some_and(|it| self.withheld.iter().any(|range| range.contains(&it))) {
                continue;
            }
            self.verdicts.at_hand = evidence;
            if let Some(hearing) = &mut self.hearing {
                hearing.hear(&item, self.all.iter().map(|entry| entry.monitor.recall()));
            }
            match item {
                News::Fact(peer, ref fact) => self.hear_fact(kernel, peer, fact),
                News::Life(peer, change) => self.each(kernel, Occasion::News(peer), |it, check| {
                    it.on_life(check, peer, change)
                }),
            }
        }
        (kernel.news, self.verdicts.at_hand) = (news, None);
    }

    fn hear_fact(&mut self, kernel: &mut Kernel, peer: PeerId, fact: &Fact) {
        let Some(audience) = self.audiences.get(&fact.content_type()).cloned() else {
            return self.hear_first_of_its_type(kernel, peer, fact);
        };
        self.some(audience.iter().copied(), kernel, Occasion::News(peer), |monitor, check| {
            monitor.on_fact(check, peer, fact)
        });
    }

    #[cold]
    fn hear_first_of_its_type(&mut self, kernel: &mut Kernel, peer: PeerId, fact: &Fact) {
        let (name, mut audience) = (fact.name(), Vec::new());
        if !self.unheard.is_empty() && self.observed.insert(name) {
            self.unheard.retain(|&other| other != name);
        }
        for place in 0..self.all.len() {
            fact.was_read.set(false);
            self.some([place].into_iter(), kernel, Occasion::News(peer), |monitor, check| {
                monitor.on_fact(check, peer, fact)
            });
            let Entry { monitor, type_name, .. } = &self.all[place];
            if monitor.reads_only().is_none_or(|names| names.contains(&name)) {
                audience.push(place);
            } else if fact.was_read.get() {
                panic!("`{type_name}` reads `{name}`, but does not name it in `reads_only`");
            }
        }
        self.audiences.insert(fact.content_type(), audience.into());
    }

    /// Runs a round of checks, and says whether the run has nothing left to wait for.
    pub fn check(&mut self, kernel: &mut Kernel) -> bool {
        let mut statuses = Vec::new();
        kernel.totals.is_second_phase_ahead = !self.after_faults.is_empty();
        self.each(kernel, Occasion::Check, |monitor, check| statuses.push(monitor.on_check(check)));
        self.statuses = statuses;
        if self.is_working() {
            self.had_work = true;
            return false;
        }
        if self.had_work && kernel.totals.work_ended.is_none() {
            kernel.wind_down();
            return self.check(kernel);
        }
        if self.statuses.contains(&Status::Waiting) || kernel.view().has_faults_ahead() {
            return false;
        }
        let is_over = self.has_goal() && self.after_faults.is_empty();
        self.begin_scripts_after_faults(kernel);
        is_over
    }

    /// In silence nothing more will settle, so a second phase need not wait for that. Says whether
    /// there is now something to do.
    pub fn break_silence(&mut self, kernel: &mut Kernel) -> bool {
        if !self.is_working() {
            self.begin_scripts_after_faults(kernel);
        }
        !kernel.is_quiet()
    }

    fn begin_scripts_after_faults(&mut self, kernel: &mut Kernel) {
        let (now, last_fault) = (kernel.totals.now, kernel.view().last_fault());
        let due = |calm: Duration| last_fault.map_or(now, |last| last + calm);
        for (_, key) in self.after_faults.extract_if(.., |&mut (calm, _)| due(calm) <= now) {
            kernel.schedule(now, Event::Script(key));
        }
        let next = self.after_faults.iter().map(|&(calm, _)| due(calm)).min();
        if let Some(next) = next.filter(|&next| next != self.alarm) {
            self.alarm = next;
            kernel.schedule_check(next);
        }
    }

    pub fn is_working(&self) -> bool {
        self.statuses.contains(&Status::Working)
    }

    /// Whether ending the run now would leave work undone.
    pub fn has_work_left(&self) -> bool {
        self.is_working() || !self.after_faults.is_empty()
    }

    /// When the second phase would begin, if nothing else is left to do.
    pub fn second_phase_due(&self, kernel: &Kernel) -> Option<Instant> {
        let calm = self.after_faults.iter().map(|&(calm, _)| calm).min()?;
        Some(kernel.view().last_fault()? + calm).filter(|_| !self.is_working())
    }

    pub fn has_goal(&self) -> bool {
        self.statuses.iter().any(|&status| status != Status::Watching)
    }

    pub fn end(&mut self, kernel: &mut Kernel) {
        self.each(kernel, Occasion::End, |monitor, check| monitor.on_end(check));
    }

    pub fn has_second_phase(&self) -> bool {
        !self.after_faults.is_empty()
    }

    /// Asks the monitors that remember nothing about actors that were swapped in. Says whether
    /// they all pass, on the strength of those actors alone.
    pub fn glance(&mut self, kernel: &mut Kernel) -> bool {
        kernel.totals.looks.take();
        for entry in self.all.iter_mut().filter(|entry| entry.monitor.recall().is_nothing()) {
            entry
                .monitor
                .on_check(&mut Check { view: kernel.view(), verdicts: &mut self.verdicts });
        }
        self.verdicts.violations.clear();
        self.verdicts.checks_wanted.clear();
        self.count_marks(kernel);
        let looks = kernel.totals.looks.get();
        self.verdicts.outcome.take().is_none() && (looks == Looks::ACTORS || looks.is_empty())
    }
}

#[cold]
fn note_looks(
    hearing: &mut Hearing,
    kernel: &Kernel,
    occasion: Occasion,
    monitor: &dyn Monitor,
    type_name: &str,
) {
    let (looks, is_steered) = (kernel.totals.looks.get(), kernel.is_steered());
    let seen = match occasion {
        Occasion::News(_) if is_steered => &mut hearing.looks_on_news,
        Occasion::Check if is_steered => &mut hearing.looks_on_check,
        _ => &mut hearing.looks_on_end,
    };
    *seen = *seen | looks;
    let name = || format!("`{}`", monitor.invariants().first().unwrap_or(&type_name));
    if looks.has(Looks::TIME) {
        hearing.entanglements.insert(format!("{} reads the time", name()), true);
    }
    if looks.has(Looks::TRAFFIC) {
        hearing.entanglements.insert(format!("{} counts messages", name()), false);
    }
    if is_steered && looks.has(Looks::ACTORS | Looks::LIVES) && !monitor.recall().is_nothing() {
        hearing.onlooker.get_or_insert_with(name);
    }
}

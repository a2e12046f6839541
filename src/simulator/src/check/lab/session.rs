//! The branches of a run, and what each request does to them.
//!
//! A branch is a case, and nothing else is kept of a run. So to go back is only to run it again, and
//! what is saved is what was seen.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::comparison::{Transcript, compare};
use crate::actor::Instant;
use crate::check::Challenge;
use crate::check::challenge::{Verb, every_verb, usual_downtime};
use crate::check::subject::{Subject, Trial};
use crate::input::{InputError, Kept, WholeFile};
use crate::sim::order::{Choice, Departure, Return};
use crate::sim::panics::unseen;
use crate::sim::{Case, Order, Report, Steered, Tap};
use crate::trace::Page;

const MOST_BRANCHES: usize = 100;
const MOST_FAULTS_LISTED: usize = 200;

/// What the page can ask for.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Request(Action);

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Action {
    Look,
    /// To just before this step, or to just after this time.
    Go(u32),
    Seek(Instant),
    Move(Choice),
    /// A fault, by its place in the list.
    Remove(usize),
    Switch(usize),
    Compare(usize),
    Save,
}

/// A branch as a file, with the command that runs that file, and as a test.
pub struct Keepsake<'a> {
    pub path: PathBuf,
    pub text: String,
    pub command: Box<dyn Fn(&Path) -> String + 'a>,
    pub test: Option<String>,
}

type Keep<'a> = &'a dyn Fn(&Case, &Report) -> Result<Keepsake<'a>, InputError>;

pub struct Session<'a> {
    title: String,
    subject: &'a dyn Subject,
    challenge: Option<Challenge>,
    keep: Keep<'a>,
    branches: Vec<Trial>,
    current: usize,
    /// The step that comes next. The peers' first starts are step 0.
    step: u32,
}

fn order_of(case: &mut Case) -> &mut Order {
    let seeded = || Order { seeded: true, downtime: usual_downtime(), ..Order::default() };
    case.order.get_or_insert_with(seeded)
}

fn account(trial: &Trial) -> Result<&Steered, InputError> {
    let unfit = || InputError::new("the lab cannot steer async peers or actix's own actors");
    trial.report.steered.as_deref().ok_or_else(unfit)
}

impl<'a> Session<'a> {
    pub fn new(
        title: &str,
        subject: &'a dyn Subject,
        mut case: Case,
        challenge: Option<Challenge>,
        keep: Keep<'a>,
    ) -> Result<Self, InputError> {
        challenge.iter().for_each(|challenge| challenge.pose(&mut case));
        let (title, branches) = (title.to_owned(), Vec::new());
        let mut session = Self { title, subject, challenge, keep, branches, current: 0, step: 1 };
        let first = session.run(case)?;
        session.challenge.iter().try_for_each(|it| it.check_name(&first.report))?;
        session.branches.push(first);
        Ok(session)
    }

    /// Runs a case to its end.
    fn run(&self, mut case: Case) -> Result<Trial, InputError> {
        order_of(&mut case);
        case.probe.glimpse_at = Some(u32::MAX);
        let trial = unseen(|| self.subject.run(&case, Vec::new()))?;
        account(&trial)?;
        Ok(trial)
    }

    fn run_tapped<T: Tap>(&self, case: &Case, tap: T) -> Result<(Trial, T), InputError> {
        unseen(|| self.subject.run_tapped(case, tap))
    }

    fn branch(&self, number: usize) -> Result<&Trial, InputError> {
        self.branches.get(number).ok_or_else(|| InputError::new("there is no such branch"))
    }

    /// The viewer's page of a branch.
    pub fn page(&self, number: usize) -> Result<String, InputError> {
        let (trial, page) = self.run_tapped(&self.branch(number)?.case, Page::new(&self.title))?;
        let mut html = Vec::new();
        page.write(&mut html, &trial.report).map_err(|it| InputError::new(it.to_string()))?;
        Ok(String::from_utf8_lossy(&html).into_owned())
    }

    /// Carries out a request, and gives all that the page shows.
    pub fn act(&mut self, Request(action): Request) -> Result<Value, InputError> {
        let mut more = None;
        match action {
            Action::Look => {}
            Action::Go(step) => self.step = step,
            Action::Seek(time) => {
                let steps = &account(&self.branches[self.current])?.steps;
                self.step = steps.partition_point(|&at| at <= time) as u32;
            }
            Action::Move(choice) => self.make(choice)?,
            Action::Remove(place) => self.remove_fault(place)?,
            Action::Switch(number) => self.current = self.branch(number).map(|_| number)?,
            Action::Compare(other) => more = Some(("comparison", self.compare(other)?)),
            Action::Save => more = Some(("saved", self.save()?)),
        }
        let mut view = self.view()?;
        if let Some((key, value)) = more {
            view[key] = value;
        }
        Ok(view)
    }

    /// A move that replaces later ones, or that is the first, begins a new branch.
    fn make(&mut self, choice: Choice) -> Result<(), InputError> {
        let verb = match choice {
            Choice::Take(_) => Some(Verb::Next),
            Choice::Lose(_) => Some(Verb::Drop),
            Choice::Delay { .. } => Some(Verb::Delay),
            Choice::Repeat(_) => Some(Verb::Repeat),
            Choice::Crash { then: Return::Restarts, .. } => Some(Verb::Crash),
            Choice::Crash { then: Return::Never, .. } => Some(Verb::CrashForGood),
            Choice::Cut { .. } => Some(Verb::Cut),
            _ => None,
        };
        if self.challenge.as_ref().is_some_and(|it| verb.is_none_or(|verb| !it.allows(verb))) {
            return Err(InputError::new("the challenge does not allow that move"));
        }
        let mut case = self.branches[self.current].case.clone();
        let moves = &mut order_of(&mut case).departures;
        let before = moves.len();
        moves.retain(|it| it.step < self.step);
        let is_new = self.current == 0 || moves.len() < before;
        moves.push(Departure { step: self.step, choice });
        let trial = self.run(case)?;
        if account(&trial)?.made_at.last() != Some(&self.step) {
            return Err(InputError::new("that move cannot be made at this step"));
        }
        match is_new {
            true => self.add(trial)?,
            false => self.branches[self.current] = trial,
        }
        self.step += 1;
        Ok(())
    }

    fn add(&mut self, branch: Trial) -> Result<(), InputError> {
        if self.branches.len() >= MOST_BRANCHES {
            let cause = format!("there are {MOST_BRANCHES} branches; save one, and open that file");
            return Err(InputError::new(cause));
        }
        self.current = self.branches.len();
        self.branches.push(branch);
        Ok(())
    }

    /// The faults that a branch has apart from its moves: the set-up's, the storm's, and its drops.
    fn faults(&self) -> Vec<(String, Case)> {
        let Trial { case, report, planned, .. } = &self.branches[self.current];
        let without = |change: &dyn Fn(&mut Case)| {
            let mut case = case.clone();
            change(&mut case);
            case
        };
        let kept = (0..*planned).filter(|index| !case.skipped.contains(index));
        let own = kept.map(|index| without(&|case| _ = case.skipped.insert(index)));
        let drawn = (0..case.strikes().len()).map(|index| {
            without(&|case| case.chaos.iter_mut().for_each(|storm| _ = storm.faults.remove(index)))
        });
        let faults = report.faults.iter().map(ToString::to_string).zip(own.chain(drawn));
        let drops = case.drops().iter().enumerate().map(|(index, [from, to, nth])| {
            let words = format!("the loss of message {nth} from peer {from} to peer {to}");
            (words, without(&|case| case.drops.iter_mut().for_each(|it| _ = it.remove(index))))
        });
        let most = if self.challenge.is_some() { 0 } else { MOST_FAULTS_LISTED };
        faults.chain(drops).take(most).collect()
    }

    /// Without the fault all later steps are other ones, so the moves go too.
    fn remove_fault(&mut self, place: usize) -> Result<(), InputError> {
        let fault = self.faults().into_iter().nth(place);
        let (_, mut case) = fault.ok_or_else(|| InputError::new("there is no such fault"))?;
        order_of(&mut case).departures.clear();
        let trial = self.run(case)?;
        self.add(trial)
    }

    fn compare(&self, other: usize) -> Result<Value, InputError> {
        let transcript = |number| {
            let case = &self.branch(number)?.case;
            self.run_tapped(case, Transcript::default()).map(|(_, transcript)| transcript)
        };
        let mut comparison = compare([transcript(self.current)?, transcript(other)?]);
        comparison["branches"] = json!([self.current, other]);
        Ok(comparison)
    }

    fn save(&self) -> Result<Value, InputError> {
        let mut case = self.branches[self.current].case.clone();
        case.order.take_if(|order| order.seeded && order.departures.is_empty());
        let report = unseen(|| self.subject.run(&case, Vec::new()))?.report;
        let Keepsake { path, text, command, test } = (self.keep)(&case, &report)?;
        path.parent().into_iter().try_for_each(WholeFile::make_folder)?;
        let file = Kept::save(&path, text.as_bytes())?;
        Ok(
            json!({"file": file.path().to_string_lossy(), "command": command(file.path()), "test": test}),
        )
    }

    fn view(&mut self) -> Result<Value, InputError> {
        let branch = &self.branches[self.current];
        let times = &account(branch)?.steps;
        self.step = self.step.min(times.len() as u32).max(1);
        let time = |step: u32| times.get(step as usize).copied().unwrap_or_default();
        let mut case = branch.case.clone();
        case.probe.glimpse_at = Some(self.step);
        let recent =
            Transcript { from: time(self.step - 1), is_partial: true, ..Transcript::default() };
        let (so_far, Transcript { lines, states, .. }) = self.run_tapped(&case, recent)?;
        let is_over = self.step as usize >= times.len();
        let branches = self.branches.iter().map(|branch| {
            let (report, account) = (&branch.report, account(branch).ok());
            let moves = account.into_iter().flat_map(|it| it.made_at.iter().zip(&it.departures));
            json!({
                "outcome": report.outcome,
                "failure": report.violations.first().map(ToString::to_string),
                "fingerprint": report.fingerprint,
                "faults": report.faults.len() + branch.case.drops().len(),
                "moves": Vec::from_iter(moves.map(|(step, (_, words))| json!([step, words]))),
                "meets_challenge": self.challenge.as_ref().is_some_and(|it| it.is_met(report)),
            })
        });
        let is_allowed = |&verb: &Verb| self.challenge.as_ref().is_none_or(|it| it.allows(verb));
        Ok(json!({
            "title": self.title,
            "challenge": self.challenge,
            "verbs": Vec::from_iter(every_verb().into_iter().filter(is_allowed)),
            "branches": Vec::from_iter(branches),
            "current": self.current,
            "step": self.step,
            "steps": times.len(),
            "now": time(self.step - 1),
            "glimpse": account(&so_far)?.glimpse.as_ref().filter(|_| !is_over),
            "latest": Vec::from_iter(lines.iter().skip(lines.len().saturating_sub(4))),
            "states": Vec::from_iter(states),
            "faults": Vec::from_iter(self.faults().into_iter().map(|(words, _)| words)),
        }))
    }
}

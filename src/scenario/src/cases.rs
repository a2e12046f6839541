//! Turns a case into a scenario of its own, so that whatever a sweep runs can be saved as a file.

use std::fmt;

use sandtable_sim::check::Chaos;
use sandtable_sim::check::chaos::seed_from;
use sandtable_sim::check::subject::{Subject, Trial};
use sandtable_sim::input::{Document, InputError};
use sandtable_sim::sim::panics::unseen;
use sandtable_sim::sim::{Case, Disturbance, Report, Storm, Strike, Tap};
use serde_json::{Value, json};

use super::{Draws, Outputs, Scenario};

/// How far chaos goes.
///
/// ```
/// use sandtable::scenario::{Scenario, Severity};
///
/// let scenario = Scenario::load("lookup", &["peers=5", "lookup.count=10"])?;
/// let findings = scenario.sweep(0..2).chaos(Severity::WithinBudget).run(|_| {})?;
/// assert!(findings.report.passed());
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub enum Severity {
    /// It keeps within the kind's fault budget, so that any failure is a bug.
    WithinBudget,
    /// It ignores the budget, so that a run may rightly end `lost` or `stalled`.
    BeyondBudget,
}

pub(super) struct Cases<'a> {
    pub scenario: &'a Scenario,
    pub chaos: Option<Severity>,
}

impl Cases<'_> {
    fn sizes(&self) -> Vec<(&'static str, u32)> {
        let peers = self.scenario.common.peers;
        [self.scenario.kind.sizes(peers), vec![("peers", peers)]].concat()
    }

    /// The chaos that is to draw a case's faults, unless it has them already.
    fn chaos_for(&self, case: &Case) -> Option<Chaos> {
        let severity = self.chaos.filter(|_| case.chaos.is_none())?;
        let chaos =
            self.scenario.kind.chaos(case.size("peers").unwrap_or(self.scenario.common.peers));
        Some(if severity == Severity::BeyondBudget { chaos.beyond_budget() } else { chaos })
    }

    /// Fills in what a case leaves to its seed and to the scenario.
    pub fn complete(&self, case: &Case) -> Case {
        let mut case = case.clone();
        self.sizes()
            .into_iter()
            .for_each(|(key, size)| _ = case.sizes.entry(key.to_owned()).or_insert(size));
        case.order = case.order.or_else(|| self.scenario.common.order.clone());
        let peers = case.sizes["peers"];
        if let Some(chaos) = self.chaos_for(&case) {
            let is_set = |key: &str| self.scenario.sets(key);
            let mut draws = Draws::new(
                case.seed,
                &is_set,
                &self.scenario.common.network,
                chaos.has_steady_loss(),
            );
            self.scenario.kind.draw(&mut draws, peers);
            case.chaos = Some(Storm { settings: draws.finish(), ..chaos.draw(&case, peers) });
        }
        let common = &self.scenario.common;
        let joiners = common.peers_with_joiners() - u64::from(common.peers);
        let strikes = case.chaos.iter_mut().map(|storm| &mut storm.faults);
        strikes.for_each(|strikes| Strike::fit_all(strikes, u64::from(peers) + joiners));
        case
    }

    /// Of a complete case that has given this report.
    pub fn trial(&self, case: Case, report: Report) -> Trial {
        let fixed = |key: &str| self.scenario.files.peers().filter(|_| key == "peers");
        let least = case.sizes.keys().map(|key| (key.clone(), fixed(key).unwrap_or(1))).collect();
        Trial::new(report, case, least, self.scenario.common.fault.len())
    }

    /// The scenario that a case stands for.
    pub fn scenario_of(&self, case: &Case) -> Result<Scenario, InputError> {
        let (case, mut keys) = (self.complete(case), self.scenario.document.value().clone());
        keys["seed"] = case.seed.into();
        for (key, _) in self.sizes().into_iter().filter(|&(key, size)| case.sizes[key] != size) {
            *entry(&mut keys, key) = case.sizes[key].into();
        }
        for (key, value) in case.settings() {
            entry(&mut keys, key).clone_from(value);
        }
        case.order.iter().for_each(|order| keys["order"] = json!(order));
        self.set_faults(&case, &mut keys);
        self.set_network(&case, &mut keys);
        let mut files = self.scenario.files.clone();
        if case.without.contains(&Disturbance::Churn) {
            remove(&mut keys, &["churn"]);
            files.sessions = None;
        } else if case.without.contains(&Disturbance::Departures) {
            keys["churn"]["until"] = "0s".into();
        }
        let document = Document::from_value("scenario", keys)?;
        let mut scenario = Scenario::read(&self.scenario.catalogue, &document, Some(&files))?;
        let drawn = case.settings();
        scenario.drawn.extend(drawn.map(|(key, value)| format!("{key} = {value}")));
        Ok(scenario.with_host(self.scenario.host))
    }

    fn set_faults(&self, case: &Case, keys: &mut Value) {
        let planned = keys["fault"].as_array().into_iter().flatten().enumerate();
        let mut faults = Vec::from_iter(
            planned
                .filter(|(index, _)| !case.skipped.contains(index))
                .map(|(_, fault)| fault.clone()),
        );
        let peers = u64::from(case.sizes["peers"]);
        if peers < self.scenario.common.peers.into() {
            let named =
                faults.iter_mut().filter_map(|fault| fault.get_mut("peers")?.as_array_mut());
            named.flatten().for_each(|peer| *peer = (peer.as_u64().unwrap_or(0) % peers).into());
        }
        faults.extend(case.strikes().iter().map(|strike| json!(strike)));
        keys["fault"] = faults.into();
        if let Some(at) = case.chaos.as_ref().and_then(|storm| storm.calm_from) {
            keys["calm_from"] =
                json!(self.scenario.common.calm_from.filter(|it| it.0 > at.0).unwrap_or(at));
        }
    }

    fn set_network(&self, case: &Case, keys: &mut Value) {
        let (network, given) = (&mut keys["network"], &self.scenario.common.network);
        if network.is_null() {
            *network = json!({});
        }
        if case.sizes["peers"] < self.scenario.common.peers {
            unlist_peers_from(case.sizes["peers"], network);
        }
        if let Some(storm) = &case.chaos {
            for (key, drawn, given) in
                [("loss", storm.loss, given.loss), ("duplicate", storm.duplicate, given.duplicate)]
            {
                if drawn > given.map_or(0.0, |share| share.0) {
                    network[key] = drawn.into();
                }
            }
        }
        if let Some(drops) = &case.drops {
            remove(network, &["loss", "bursts"]);
            let links = network.get_mut("link").and_then(Value::as_array_mut);
            links.into_iter().flatten().for_each(|link| remove(link, &["loss"]));
            network["drops"] = json!(drops);
        }
        for disturbance in &case.without {
            match disturbance {
                Disturbance::Duplicates => remove(network, &["duplicate"]),
                Disturbance::Reordering => remove(network, &["reorder", "reorder_by"]),
                Disturbance::Churn | Disturbance::Departures | Disturbance::RareBranches => {}
            }
        }
    }
}

/// Takes the peers that a smaller run lacks off the lists of NATs and LANs.
fn unlist_peers_from(first: u32, network: &mut Value) {
    let unlist = |list: &mut Value| {
        if let Some(peers) = list.as_array_mut() {
            peers.retain(|peer| peer.as_u64().is_none_or(|peer| peer < first.into()));
        }
    };
    let kinds = network.get_mut("nat").and_then(Value::as_object_mut);
    kinds.into_iter().flat_map(|kinds| kinds.values_mut()).for_each(unlist);
    network.get_mut("lans").and_then(Value::as_array_mut).into_iter().flatten().for_each(unlist);
}

fn entry<'a>(keys: &'a mut Value, key: &str) -> &'a mut Value {
    key.split('.').fold(keys, |table, name| &mut table[name])
}

fn remove(table: &mut Value, keys: &[&str]) {
    table
        .as_object_mut()
        .into_iter()
        .for_each(|table| table.retain(|key, _| !keys.contains(&key.as_str())));
}

impl Subject for Cases<'_> {
    fn run(&self, case: &Case, taps: Vec<Box<dyn Tap>>) -> Result<Trial, InputError> {
        let chaos = self.chaos_for(case).map(|chaos| (chaos, case.clone()));
        let case = self.complete(case);
        let outputs = Outputs::of_trial(taps, chaos, case.probe.clone());
        let report = self.scenario_of(&case)?.run_with(outputs)?.report;
        Ok(self.trial(case, report))
    }
}

impl Scenario {
    /// The scenario with the faults that its seed draws in a sweep with chaos. Chaos aims as it
    /// watches, so this runs the scenario once.
    ///
    /// ```
    /// use sandtable::scenario::{Scenario, Severity};
    ///
    /// let calm = Scenario::load("lookup", &["peers=5", "lookup.count=10", "seed=1"])?;
    /// let stormy = calm.with_chaos(Severity::WithinBudget)?.run()?;
    /// stormy.report.assert_pass();
    /// assert!(!stormy.report.faults.is_empty());
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn with_chaos(&self, severity: Severity) -> Result<Self, InputError> {
        self.validate()?;
        let cases = Cases { scenario: self, chaos: Some(severity) };
        let rehearsal = unseen(|| cases.run(&Case::of_seed(self.common.seed), Vec::new()))?;
        cases.scenario_of(&rehearsal.case)
    }

    /// The settings that [chaos](Self::with_chaos) has drawn for it, each as `key = value`.
    pub fn drawn(&self) -> &[String] {
        &self.drawn
    }

    /// The scenario with a seed and more faults, within its kind's budget, read from any bytes as
    /// [`fuzz`](fn@sandtable_sim::check::fuzz) reads them.
    ///
    /// ```
    /// let scenario = sandtable::scenario::Scenario::load("lookup", &["peers=5", "lookup.count=10"])?;
    /// scenario.with_faults_from(b"whatever a fuzzer has made up")?.run()?.report.assert_pass();
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn with_faults_from(&self, bytes: &[u8]) -> Result<Self, InputError> {
        self.validate()?;
        let peers = self.common.peers;
        let chaos = Some(self.kind.chaos(peers).decode(bytes, peers));
        Cases { scenario: self, chaos: None }
            .scenario_of(&Case { chaos, ..Case::of_seed(seed_from(bytes)) })
    }

    /// The scenario as JSON, with the text of its data files in place of their paths.
    pub fn to_json(&self) -> Value {
        let mut keys = self.document.value().clone();
        self.files.embed(&mut keys);
        keys
    }
}

impl fmt::Debug for Scenario {
    /// Its keys as a TOML file, or as JSON if TOML cannot hold them.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.document.value();
        f.write_str(&toml::to_string(keys).unwrap_or_else(|_| keys.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fewer_peers_shorten_the_lists_of_nats_and_lans() {
        let mut network = json!({"nat": {"symmetric": [1, 9]}, "lans": [[0, 1, 8], [7, 9]]});
        unlist_peers_from(3, &mut network);
        assert_eq!(network, json!({"nat": {"symmetric": [1]}, "lans": [[0, 1], []]}));
    }
}

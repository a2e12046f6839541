//! The strategies for whole scenarios.

use proptest::prelude::*;
use sandtable::Outcome;
use sandtable::scenario::Scenario;
use sandtable::scenario::strategies::{multicasts, scenarios, with_faults};
use serde_json::json;

use crate::properties::{config, minimal};

#[test]
fn a_scenario_shrinks_to_the_least_of_everything() {
    let keys = minimal(multicasts(), |_| Err(TestCaseError::fail("any"))).to_json();
    let least = json!({
        "kind": "multicast",
        "seed": 0,
        "peers": 1,
        "network": { "latency": "1ms" },
        "multicast": { "groups": 1, "members": 1, "messages": 1 },
        "fault": [],
    });
    assert_eq!(keys, least);
}

#[test]
fn a_disabled_safeguard_is_found_and_shrinks_to_few_faults() {
    let unsafe_battle = ["disable=[keep-offering]", "peers=4", "battle.steps=3"];
    let values = with_faults(Scenario::load("skirmish", &unsafe_battle).unwrap());
    let found = minimal(values, |scenario| {
        prop_assert_eq!(scenario.run()?.report.outcome, Outcome::Pass);
        Ok(())
    });
    assert!((1..=2).contains(&found.run().unwrap().report.faults.len()), "{found:?}");
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn generated_scenarios_pass_and_print_as_files(scenario in scenarios()) {
        let report = scenario.run()?.report;
        prop_assert_eq!(report.outcome, Outcome::Pass, "{}", report);
        prop_assert_eq!(Scenario::from_toml(&format!("{scenario:?}"))?.to_json(), scenario.to_json());
    }
}

//! The paper's battle under churn, for a number of steps, with every checker on. The unit is a
//! step, and the figure to watch is the peak memory.

use sandtable::scenario::Scenario;

use crate::harness::Suite;

pub const SUITE: Suite = Suite {
    name: "memory",
    sizes: &[500, 5000],
    time_cap: None,
    engines: &[("sandtable", set_up)],
};

fn set_up(steps: u32) -> Box<dyn FnMut() -> u64> {
    let overrides = [&format!("battle.steps={steps}"), "churn.session=10m", "churn.downtime=1m"];
    let scenario = Scenario::load("battle", &overrides).expect("the scenario is valid");
    Box::new(move || {
        scenario.run().expect("the scenario is valid").report.assert_pass();
        steps.into()
    })
}

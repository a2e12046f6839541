//! The claims of "Adaptive Event Dissemination for Peer-to-Peer Multiplayer Online Games", on its
//! graphs of 100 peers and 200 edges.

use sandtable::scenario::experiment::{Experiment, ExperimentResults};

use crate::support::{metric, passing};

/// The mean coverage, delay and overhead on many graphs.
fn means(protocol: &str, probability: f64) -> [f64; 3] {
    let keys = format!("gossip={{protocol={protocol},probability={probability},steps=60}}");
    let runs = (0..60).map(|seed| passing("gossip", &[&keys, &format!("seed={seed}")]));
    let runs = Vec::from_iter(runs);
    ["coverage", "delay_hops", "overhead_ratio"]
        .map(|name| runs.iter().map(|run| metric(run, name)).sum::<f64>() / runs.len() as f64)
}

#[test]
#[ignore = "hundreds of runs"]
fn the_plain_protocols_agree_with_an_independent_model() {
    for (protocol, probability, [coverage, delay, overhead]) in [
        ("fixed", 0.4, [0.521, 4.51, 0.72]),
        ("fixed", 0.6, [0.869, 4.30, 1.68]),
        ("fixed", 0.8, [0.968, 3.79, 2.41]),
        ("fixed", 1.0, [1.0, 3.46, 3.04]),
        ("broadcast", 0.4, [0.412, 4.04, 0.59]),
        ("broadcast", 0.6, [0.784, 4.18, 1.52]),
        ("broadcast", 0.8, [0.941, 3.78, 2.35]),
        ("broadcast", 1.0, [1.0, 3.46, 3.04]),
    ] {
        let found = means(protocol, probability);
        let is_near = |found: f64, model: f64| (found / model - 1.0).abs() <= 0.03;
        let agrees = (found[0] - coverage).abs() <= 0.02
            && is_near(found[1], delay)
            && is_near(found[2], overhead);
        assert!(agrees, "{protocol} at {probability}: {found:?}");
    }
}

/// At the talk's length, since the probabilities take over a thousand steps to settle.
const AT_EQUAL_OVERHEAD: &str = r#"
kind = "gossip"
peers = 100
gossip.steps = 5000

[experiment]
seeds = 1
variant = [
    { name = "fixed", set = { gossip.protocol = "fixed" }, vary = { gossip.probability = [0.55, 0.6, 0.65, 0.75, 1.0] } },
    { name = "broadcast", set = { gossip = { protocol = "broadcast", probability = 0.65 } } },
    { name = "1", set = { gossip = { protocol = "adaptive1", probability = 0.3 } } },
    { name = "2", set = { gossip = { protocol = "adaptive2", probability = 0.3 } } },
    { name = "3", set = { gossip = { protocol = "adaptive3", probability = 0.4 } } },
]
plot = [
    { x = "overhead_ratio", y = ["coverage"], against = "fixed" },
    { x = "overhead_with_stimuli", y = ["coverage"], against = "fixed" },
]
"#;

const FREE: usize = 0;
const CHARGED: usize = 1;

/// Points of coverage above fixed probability.
fn gain(results: &ExperimentResults, stimuli: usize, name: &str) -> f64 {
    let mut gains = results.comparisons[stimuli].gains.iter();
    let gain = gains.find(|it| results.variants[it.variant].name.as_deref() == Some(name));
    100.0 * gain.unwrap().gain.mean
}

#[test]
#[ignore = "long runs"]
fn algorithm_3_beats_fixed_probability_only_while_stimuli_are_free() {
    let file = tempfile::NamedTempFile::with_suffix(".toml").unwrap();
    std::fs::write(&file, AT_EQUAL_OVERHEAD).unwrap();
    let results = Experiment::load(&file, &[]).unwrap().runner().run(|_| {}).unwrap().unwrap();
    assert!(results.passed());
    let [free, charged] = [FREE, CHARGED].map(|stimuli| gain(&results, stimuli, "3"));
    assert!(free > 1.5 && charged < 1.0, "{results}");
    assert!(gain(&results, FREE, "broadcast") < -2.0, "{results}");
    for other in ["1", "2"] {
        assert!(gain(&results, FREE, other) < 1.0, "{results}");
    }
}

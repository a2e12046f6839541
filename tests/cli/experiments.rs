//! `experiment`.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sandtable::scenario::Catalogue;
use sandtable::scenario::experiment::Experiment;
use serde_json::Value;

use crate::cli::folder::Folder;

const LOOKUPS: &str = r#"
kind = "lookup"
[lookup]
count = 50
over = "5s"
[experiment]
seeds = 4
vary = { peers = [5, 40], network.latency = ["10ms", "30ms"] }
metrics = ["mean_hops", "mean_latency_s"]
"#;

#[test]
fn variants_are_compared_with_a_baseline_at_equal_cost() {
    // A message on a complete graph of three peers costs two copies, and two more if it is relayed.
    let file = r#"
        kind = "gossip"
        peers = 3
        gossip = { protocol = "fixed", steps = 100 }
        [experiment]
        seeds = 2
        plot = [{ x = "overhead_ratio", y = ["edges"], against = "ends", only = ["between"] }]
        variant = [
            { name = "ends", vary = { gossip.probability = [0.0, 1.0] } },
            { name = "between", set = { peers = 4, gossip.probability = 0.2 } },
            { name = "unwanted", set = { gossip.probability = 0.5 } },
        ]"#;
    let folder = Folder::new();
    let ran = folder.write("e.toml", file).run("experiment e.toml --out out");
    assert!(
        ran.stdout.contains("edges less that of ends, at equal overhead_ratio"),
        "{}",
        ran.stderr
    );
    let results: serde_json::Value =
        serde_json::from_str(&folder.read("out/results.json")).unwrap();
    let [gain] = &results["comparisons"][0]["gains"].as_array().unwrap()[..] else { panic!() };
    assert!(gain["variant"] == 2 && gain["gain"]["mean"] == 3.0, "{gain}");
    let plot = folder.read("out/1-edges.svg");
    assert!(plot.contains("between") && !plot.contains("unwanted"));

    let ran = folder.run("experiment e.toml --set experiment.plot[0].against=endz");
    assert!(ran.status == Some(2) && ran.stderr.contains("did you mean `ends`?"), "{}", ran.stderr);
}

#[test]
fn every_variant_runs_the_same_seeds_and_the_means_are_those_of_single_runs() {
    let folder = Folder::new();
    let ran = folder.write("mine.toml", LOOKUPS).run("experiment mine.toml --out out");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    assert!(ran.stdout.contains("peers = 40, network.latency = 30ms"), "{}", ran.stdout);
    assert_eq!(
        folder.files("out"),
        [
            "1-mean_hops.svg",
            "2-mean_latency_s.svg",
            "manifest.json",
            "results.json",
            "runs-hop_distribution.csv",
            "runs-latency_distribution.csv",
            "runs.csv"
        ]
    );

    let results: Value = serde_json::from_str(&folder.read("out/results.json")).unwrap();
    let last = &results["variants"][3];
    let single = |seed| {
        let keys = "--set peers=40 --set network.latency=30ms --set lookup={count=50,over=5s}";
        folder.report(&format!("lookup {keys} --seed {seed}"))["metrics"]["mean_hops"]
            .as_f64()
            .unwrap()
    };
    let (hops, estimate) = ([0, 1, 2, 3].map(single), &last["metrics"]["mean_hops"]);
    assert_eq!(estimate["mean"], hops.iter().sum::<f64>() / 4.0);
    assert_eq!(estimate["max"], hops.into_iter().fold(0.0, f64::max));
    assert!(estimate["interval"][0].as_f64() < estimate["mean"].as_f64());

    let csv = folder.read("out/runs.csv");
    assert!(
        csv.starts_with(
            "variant,peers,network.latency,seed,outcome,invariant,fingerprint,lookups,"
        )
    );
    assert_eq!(csv.lines().count(), 1 + 16);
    assert!(csv.lines().last().unwrap().starts_with(",40,30ms,3,pass,,"), "{csv}");

    let alone = folder.run("experiment mine.toml --jobs 1 --json");
    assert_eq!(alone.stdout, folder.read("out/results.json"));
}

#[test]
fn runs_that_do_not_pass_are_counted_beside_each_mean_and_left_out_of_it() {
    let folder = Folder::new();
    let failing = "--set experiment.vary={deadline=[1s,1h]} --set peers=5";
    let ran = folder
        .write("mine.toml", LOOKUPS)
        .run(&format!("experiment mine.toml {failing} --out out"));
    assert_eq!(ran.status, Some(1));
    let line = |start: &str| ran.stdout.lines().find(|line| line.contains(start)).unwrap();
    assert!(line("deadline = 1s").ends_with("4 of 4") && line("deadline = 1s").contains("none"));
    assert!(line("deadline = 1h").ends_with("0 of 4"));
    assert!(folder.read("out/runs.csv").contains(",stalled,lookups-finish,"));
    assert!(folder.read("out/1-mean_hops.svg").contains("4 of 8 runs did not pass"));
}

/// Runs the experiment into `out`, stops it after some runs, and says how many it resumed from.
fn run_until(folder: &Folder, keys: &[&str], most: u64) -> (u64, bool) {
    let experiment = Experiment::load(folder.path("mine.toml"), keys).unwrap();
    let (stop, mut resumed) = (Arc::new(AtomicBool::new(false)), None);
    let runner = experiment.runner().jobs(1).out(folder.path("out")).stop_on(stop.clone());
    let results = runner.run(|done| {
        resumed.get_or_insert(done);
        stop.store(done >= most, Ordering::Relaxed);
    });
    (resumed.unwrap(), results.unwrap().is_some())
}

#[test]
fn an_interrupted_experiment_resumes_to_the_same_results() {
    let folder = Folder::new();
    let whole = folder.write("mine.toml", LOOKUPS).run("experiment mine.toml --json").stdout;
    assert_eq!(run_until(&folder, &[], 5), (0, false));
    assert_eq!(folder.files("out"), ["manifest.json", "unfinished"]);
    let kept = folder.files("out/unfinished");
    fs::write(folder.path("out/unfinished").join(&kept[0]), "{").unwrap();

    let ran = folder.run("experiment mine.toml --out out");
    let resuming = format!("resuming, with {} of 16 runs done", kept.len() - 1);
    assert!(ran.stderr.contains(&resuming), "{}", ran.stderr);
    assert_eq!(folder.read("out/results.json"), whole);
    assert!(!folder.path("out/unfinished").exists());
}

#[test]
fn runs_of_other_keys_or_other_code_are_not_resumed() {
    let folder = Folder::new();
    run_until(folder.write("mine.toml", LOOKUPS), &[], 5);
    assert_eq!(run_until(&folder, &["lookup.count=51"], 0).0, 0);
    assert!(run_until(&folder, &[], 0).0 >= 5);
    for name in folder.files("out/unfinished") {
        let name = format!("out/unfinished/{name}");
        folder.write(&name, &folder.read(&name).replace("\"wrong\": 0", "\"wrong\": 1"));
    }
    assert_eq!(run_until(&folder, &[], 0).0, 0);
}

#[test]
fn a_variants_name_stays_text_in_tables_and_plots() {
    let folder = Folder::new();
    let named = format!("{LOOKUPS}variant = [{{ name = '=1+1,\"<b>&' }}]");
    assert_eq!(
        folder.write("mine.toml", &named).run("experiment mine.toml --out out").status,
        Some(0)
    );
    assert!(folder.read("out/runs.csv").contains("\n\"'=1+1,\"\"<b>&\",5,"));
    let plot = folder.read("out/1-mean_hops.svg");
    assert!(plot.contains("&lt;b&gt;&amp;") && !plot.contains("<b>"));
}

#[test]
fn mistakes_are_named_before_any_run() {
    let folder = Folder::new();
    folder.write("mine.toml", LOOKUPS).write("taken", "");
    folder.write("typo.toml", &LOOKUPS.replace("network.latency", "network.latncy"));
    for (arguments, parts) in [
        ("typo.toml", &["typo.toml", "line 8", "network.latncy", "`latency`"][..]),
        ("mine.toml --set experiment.vary.peers=[5,0]", &["peers = 0", "must be from 1"]),
        ("mine.toml --set experiment.vary.peers=5", &["`peers` needs a list"]),
        ("mine.toml --set experiment.vary.peers=[5,5]", &["comes twice"]),
        ("mine.toml --set experiment.vary.seed=[1,2]", &["`seed` cannot be"]),
        ("mine.toml --set peers=7", &["`peers` cannot be both varied and given"]),
        ("mine.toml --set experiment.seeds=0", &["experiment.seeds", "a count"]),
        ("mine.toml --set experiment.seeds=1000000", &["over 1000000 runs"]),
        ("mine.toml --set experiment.metrics=[mean_hop]", &["metrics[0]", "`mean_hops`"]),
        ("mine.toml --set experiment.plot=[{x=pers,y=[lost]}]", &["plot[0].x", "`peers`"]),
        ("mine.toml --set fault=[{do=crash,peers=[20]}]", &["fault[0].peers"]),
        ("mine.toml --out taken/out", &["cannot make this folder"]),
        ("scalabilty", &["`scalability`"]),
    ] {
        let ran = folder.run(&format!("experiment {arguments}"));
        assert_eq!(ran.status, Some(2), "{arguments}");
        parts
            .iter()
            .for_each(|part| assert!(ran.stderr.contains(part), "{arguments}: {}", ran.stderr));
    }
    assert!(folder.run("run mine.toml").stderr.contains("for the command `experiment`"));
}

#[test]
#[ignore = "many runs"]
fn slow_each_built_in_experiment_runs_and_draws_its_plots_when_made_small() {
    let few_peers = Vec::from_iter(
        (0..4).map(|it| format!("--set experiment.variant[{it}].vary.peers=[20,40]")),
    );
    for experiment in Catalogue::default().experiments() {
        let keys = match experiment.name {
            "time-distribution" => "--set experiment.vary.battle.steps=[3]",
            "pastry" => &format!("--set lookup.count=100 {}", few_peers.join(" ")),
            "scribe" => "--set peers=60 --set experiment.vary.multicast.members=[2,30]",
            "churn" => "--set peers=20 --set lookup={count=100,start=1s,over=1m}",
            "mmo" => "--set peers=3 --set mmo.duration=5s",
            "gossip" => "--set peers=8 --set gossip.steps=110",
            "networld" => "--set experiment.vary.peers=[5,8] --set networld.duration=15s",
            "interest" => "--set interest.steps=1",
            _ => "--set battle.steps=2",
        };
        let folder = Folder::new();
        let ran = folder.run(&format!("experiment {} --seeds 1 --out out {keys}", experiment.name));
        assert_eq!(ran.status, Some(0), "{}: {}{}", experiment.name, ran.stdout, ran.stderr);
        let plots = folder.files("out").into_iter().filter(|name| name.ends_with(".svg"));
        let plots = Vec::from_iter(plots.map(|name| folder.read(&format!("out/{name}"))));
        assert!(plots.len() >= experiment.text.matches("[[experiment.plot]]").count());
        assert!(plots.iter().all(|svg| svg.contains("#0072B2") && !svg.contains("NaN")));
    }
}

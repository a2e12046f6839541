//! The map and the ring hold what the run's records say.

use sandtable::scenario::{Outputs, Scenario};
use serde_json::{Value, json};

use crate::testing::embedded::data_of;

struct Run {
    page: Value,
    records: Vec<Value>,
    metrics: Value,
}

impl Run {
    fn of(name: &str, settings: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [page, records] = ["page", "records"].map(|name| folder.path().join(name));
        let outputs = Outputs::default().html(&page).records(&records);
        let result = Scenario::load(name, settings).unwrap().run_with(outputs).unwrap();
        let [page, records] = [page, records].map(|path| std::fs::read_to_string(path).unwrap());
        let records = records.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        Self { page: data_of(&page), records, metrics: json!(result.metrics) }
    }

    fn panel(&self, name: &str) -> &Value {
        &list(&self.page["panels"]).iter().find(|panel| panel["name"] == name).unwrap()["data"]
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// What the map says of each region at the end.
fn last_waits(map: &Value) -> Vec<String> {
    let last = |region: &Value| {
        let numbers = Vec::from_iter(list(&region[1]).iter().map(|it| it.as_i64().unwrap()));
        let step: i64 = numbers.iter().skip(2).step_by(3).sum();
        let reason = &region[0][numbers[numbers.len() - 2] as usize];
        reason[0].as_str().unwrap().replace('#', &step.to_string())
    };
    list(&map["waits"]).iter().map(last).collect()
}

#[test]
fn each_route_joins_the_peers_of_its_lookup_in_as_many_hops_despite_loss() {
    let run = Run::of("lookup", &["peers=80", "lookup.count=100", "network.loss=0.05"]);
    let routes = list(&run.panel("ring")["routes"]);
    let lookups = Vec::from_iter(run.records.iter().filter(|line| line["record"] == "lookup"));
    assert_eq!((routes.len(), lookups.len()), (100, 100));
    for (route, lookup) in routes.iter().zip(lookups) {
        let stops = list(&route[1]);
        let drawn = json!([stops[0][0], stops[stops.len() - 1][0], stops.len() - 1]);
        assert_eq!(drawn, json!([lookup["from"], lookup["to"], lookup["hops"]]));
        let key = format!("{:08x}", route[0].as_u64().unwrap());
        assert!(lookup["key"].as_str().unwrap().starts_with(&key));
    }
}

#[test]
fn the_map_has_every_step_at_its_time_and_every_handover() {
    let run = Run::of("skirmish", &[]);
    let map = run.panel("map");
    for record in &run.records {
        let [x, y] = [0, 1].map(|axis| record["region"][axis].as_u64().unwrap() as usize);
        let rows = &list(&map["progress"][3 * x + y])[..=record["step"].as_u64().unwrap() as usize];
        let row = &rows[rows.len() - 1];
        let began: i64 = rows.iter().map(|row| row[2].as_i64().unwrap()).sum();
        assert_eq!(began + row[3].as_i64().unwrap(), record["t"].as_i64().unwrap() / 1000);
        assert_eq!((&row[0], &row[1]), (&record["step"], &record["peer"]));
    }
    let rows = list(&map["progress"]).iter().flat_map(list);
    let counts = rows.flat_map(|row| list(row).iter().skip(6).step_by(2));
    assert_eq!(run.metrics["handovers"], counts.map(|it| it.as_u64().unwrap()).sum::<u64>());
    assert_eq!(list(&map["frames"]).len(), 25);
    assert_eq!(list(&run.panel("ring")["trees"]).len(), 9);
}

#[test]
fn a_long_world_keeps_a_spread_of_steps_and_all_of_the_last() {
    let run = Run::of(
        "skirmish",
        &["peers=1", "battle.steps=4500", "battle.soldiers=1", "battle.cameras=0"],
    );
    let map = run.panel("map");
    for rows in [&map["frames"], &map["progress"][4]] {
        let steps = Vec::from_iter(list(rows).iter().map(|row| row[0].as_u64().unwrap()));
        assert!(steps.len() < 4000 && steps.ends_with(&[4497, 4498, 4499, 4500]), "{steps:?}");
        assert!(steps[0] == 0 && steps.windows(2).all(|pair| pair[1] - pair[0] <= 4), "{steps:?}");
    }
    let left_out = run.page["leftOut"].to_string();
    assert!(
        left_out.contains("for at least 1 in 4 steps") && left_out.contains("of at least 1 in 2")
    );
    let waits = list(&map["waits"]).iter().map(|region| list(&region[1]).len() / 3);
    assert!(waits.sum::<usize>() <= 60_000 && left_out.contains("reasons for waits of"));
    assert_eq!(last_waits(map)[4], "region 1,1 has finished");
}

#[test]
#[ignore = "a long run"]
fn slow_the_map_gives_the_reasons_that_a_stall_gives() {
    let crash = |more| format!("fault=[{{at=1s,do=crash,master_of=[1,1],for=2s,wipe=true}}{more}]");
    let borrower = "fault=[{do=slow,peers=[3],factor=5},{do=crash,on={observation=Borrowed}}]";
    for settings in [
        &["disable=[keep-offering]", &crash("")][..],
        // The copies on the disk of a peer that never returns do not count.
        &["disable=[keep-offering]", &crash(",{at=20s,do=crash,peers=[4]}")],
        &["disable=[recall-loans]", "battle.balance=true", borrower],
        &["disable=[ask-for-missing]", "network.loss=0.05"],
        &["fault=[{at=1s,do=pause,peers=[0,1,2,3,4,5]}]"],
        &["deadline=2s"],
    ] {
        let run = Run::of("skirmish", settings);
        let stall =
            list(&run.page["violations"]).iter().find(|it| it["invariant"] == "world-finishes");
        let message = stall.unwrap_or_else(|| panic!("{settings:?}"))["message"].as_str().unwrap();
        let lines = message.split_once(": ").unwrap().1.split("; ");
        let reasons = Vec::from_iter(lines.filter(|line| line.starts_with("region")));
        let shown = last_waits(run.panel("map"));
        let is_shown = |reason: &&str| shown.iter().any(|it| it == reason);
        assert!(!reasons.is_empty() && reasons.iter().all(is_shown), "{message}\n{shown:#?}");
    }
}

#[test]
fn a_big_run_is_whole_from_a_crash_until_the_world_has_recovered() {
    let crash = "fault=[{at=30s,do=crash,master_of=[1,1]}]";
    let run = Run::of("skirmish", &["battle.steps=600", "battle.regions=[4,4]", crash]);
    let number = |value: &Value| value.as_u64().unwrap();
    let [crash, recovered] = ["from", "recovered"].map(|key| number(&run.page["faults"][0][key]));
    let takeover = list(&run.panel("map")["masters"][5]).iter().rfind(|it| it[2] == true).unwrap();
    assert!(crash < number(&takeover[0]) && number(&takeover[0]) < recovered);
    let [before, after] = list(&run.page["log"]["thinned"]) else { panic!("not two stretches") };
    assert!(number(&before[1]) <= crash && recovered <= number(&after[0]));
}

#[test]
fn each_peers_compute_is_the_reports_whatever_cuts_a_step_short() {
    for setting in [
        "fault=[{at=1s,do=pause,peers=[1,2,3],for=1s}]",
        "fault=[{at=1s,do=crash,peers=[1,3],for=1s}]",
        "fault=[{at=1s,do=pause,peers=[1]},{at=2s,do=crash,peers=[1]}]",
        "deadline=2s",
    ] {
        let run = Run::of("skirmish", &[setting]);
        let (rows, shown) = (list(&run.metrics["per_peer"]), list(&run.page["usage"]["peers"]));
        assert_eq!(rows.len(), shown.len());
        for (row, shown) in rows.iter().zip(shown) {
            let gap = row["compute_s"].as_f64().unwrap() - shown["compute"].as_f64().unwrap() / 1e9;
            assert!(gap.abs() < 1e-6, "{setting}: {row} against {}", shown["compute"]);
        }
    }
}

#[test]
fn a_page_is_named_after_its_scenario_or_else_its_kind() {
    let folder = tempfile::tempdir().unwrap();
    let [file, page] = ["three peers.toml", "page"].map(|name| folder.path().join(name));
    let text = "kind = 'lookup'\npeers = 3\nlookup.count = 2";
    std::fs::write(&file, text).unwrap();
    let title = |scenario: Scenario, outputs: Outputs| {
        let _ = scenario.run_with(outputs.html(&page)).unwrap();
        data_of(&std::fs::read_to_string(&page).unwrap())["title"].clone()
    };
    let loaded = Scenario::load(&file, &[]).unwrap().with(&["seed=2"]).unwrap();
    assert_eq!(title(loaded.clone(), Outputs::default()), "three peers");
    assert_eq!(title(loaded, Outputs::default().title("Mine")), "Mine");
    assert_eq!(title(Scenario::from_toml(text).unwrap(), Outputs::default()), "lookup");
}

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
    let counts = rows.flat_map(|row| list(row).iter().skip(8).step_by(2));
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
}

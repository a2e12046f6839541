//! Bad settings, and the forms in which settings and soldiers are written.

use super::*;

#[track_caller]
fn assert_refused(keys: &str, key: &str) {
    let error = Battle::new(&settings(keys), 1).expect_err(keys);
    assert_eq!(error.key(), Some(key), "{error}");
}

#[test]
fn a_number_out_of_range_is_refused_by_its_key() {
    let distances = ["perception", "speed", "spacing"];
    let counts = ["platoons", "soldiers", "neighbours", "health"];
    let others = ["reach", "hit_chance", "flee_below"];
    let weights = ["separation", "alignment", "cohesion", "seeking", "pursuit", "fleeing"]
        .map(|behaviour| format!("weights.{behaviour}"));
    for key in weights.iter().map(String::as_str).chain(distances).chain(others) {
        for value in ["nan", "inf", "-1", "1e30"] {
            assert_refused(&format!("{key} = {value}"), key);
        }
    }
    for key in counts.into_iter().chain(distances) {
        assert_refused(&format!("{key} = 0"), key);
    }
    for key in counts.into_iter().chain(["damage"]) {
        assert_refused(&format!("{key} = 4000000000"), key);
    }
    for map in ["[0, 10]", "[10, nan]", "[10, 1e9]"] {
        assert_refused(&format!("map = {map}"), "map");
    }
    assert_refused("reach = 11", "reach");
}

#[test]
fn too_many_soldiers_are_refused() {
    battle("platoons = 5\nsoldiers = 1000000");
    assert_refused("platoons = 5\nsoldiers = 1000001", "soldiers");
    assert_refused("platoons = 5000000\nsoldiers = 65536", "platoons");
    let platoon = "{ army = 0, start = [1, 1], route = [[2, 2]] }";
    assert_refused(&format!("soldiers = 3000000\nplatoon = [{platoon}, {platoon}]"), "platoon");
}

#[test]
fn a_bad_platoon_is_refused_by_its_index() {
    assert_refused("platoon = []", "platoon");
    for (bad, key) in [
        ("army = 2, start = [1, 1], route = [[2, 2]]", "army"),
        ("army = 1, soldiers = 0, start = [1, 1], route = [[2, 2]]", "soldiers"),
        ("army = 1, start = [-1, 1], route = [[2, 2]]", "start"),
        ("army = 1, start = [1, nan], route = [[2, 2]]", "start"),
        ("army = 1, start = [1, 1], route = []", "route"),
        ("army = 1, start = [1, 1], route = [[2, 2], [2, 1025]]", "route"),
    ] {
        let good = "army = 0, start = [1, 1], route = [[2, 2]]";
        assert_refused(&format!("platoon = [{{{good}}}, {{{bad}}}]"), &format!("platoon[1].{key}"));
    }
}

#[test]
fn unknown_keys_are_refused() {
    let platoon = "platoon = [{ army = 0, start = [1, 1], route = [[2, 2]], size = 3 }]";
    for keys in ["sped = 1", "weights.courage = 1", platoon] {
        assert!(toml::from_str::<Settings>(keys).is_err(), "{keys}");
    }
}

#[test]
fn settings_survive_being_written() {
    for keys in ["", "platoon = [{ army = 0, start = [1, 1], route = [[2, 2]] }]"] {
        assert_eq!(settings(&toml::to_string(&settings(keys)).unwrap()), settings(keys));
    }
}

#[test]
fn a_soldier_is_a_flat_json_object_that_reads_back_exactly() {
    assert_eq!(
        serde_json::to_string(&soldier(3, 1.5, 2.0)).unwrap(),
        r#"{"id":3,"x":1.5,"y":2.0,"vx":0.0,"vy":0.0,"army":0,"platoon":0,"checkpoint":0,"health":100}"#
    );
    let soldiers = history(&battle("platoons = 2")).nth(5).unwrap();
    let read: Vec<Soldier> =
        serde_json::from_str(&serde_json::to_string(&soldiers).unwrap()).unwrap();
    assert!(read.iter().map(bits).eq(soldiers.iter().map(bits)));
}

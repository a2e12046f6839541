//! The built-in protocols, under faults that are read from the input.

use sandtable::scenario::Scenario;

pub fn pastry(bytes: &[u8]) {
    survives("lookup", &["peers=12", "lookup.count=20"], bytes);
}

pub fn scribe(bytes: &[u8]) {
    let sizes = ["peers=10", "multicast.groups=2", "multicast.members=5", "multicast.messages=4"];
    survives("multicast", &sizes, bytes);
}

pub fn world(bytes: &[u8]) {
    survives("skirmish", &["battle.steps=12"], bytes);
}

fn survives(built_in: &str, overrides: &[&str], bytes: &[u8]) {
    let scenario = Scenario::load(built_in, overrides).unwrap().with_faults_from(bytes).unwrap();
    if let Some(failure) = scenario.explain().unwrap() {
        panic!("{failure}\n\nSave this as a .toml file for `sandtable run`\n\n{scenario:?}");
    }
}

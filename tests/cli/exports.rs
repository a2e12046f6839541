//! `--perfetto` and `--shiviz`, held to the rules of the tools that read them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::cli::folder::Folder;

const ROUGH: &str = "skirmish --set battle.steps=4 --set network.loss=0.05 \
    --set network.duplicate=0.05 --set fault=[{do=crash,at=1s,peers=[3],for=2s}]";

type Clock = BTreeMap<String, usize>;

fn export(flag: &str) -> (Value, String) {
    let folder = Folder::new();
    let report = folder.report(&format!("{ROUGH} {flag} out"));
    assert!(report["network"]["duplicated"].as_u64() > Some(0));
    (report, std::fs::read_to_string(folder.path("out")).unwrap())
}

#[test]
fn perfetto_gets_a_track_for_each_peer_slices_that_nest_and_whole_flows() {
    let (report, text) = export("--perfetto");
    let trace: Value = serde_json::from_str(&text).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let those =
        |key: &'static str, value: &'static str| events.iter().filter(move |it| it[key] == value);
    let number = |event: &Value, key: &str| event[key].as_f64().unwrap();

    let tracks = BTreeMap::from_iter(
        those("name", "thread_name").map(|it| (it["args"]["name"].as_str().unwrap(), &it["tid"])),
    );
    assert!(tracks.keys().copied().eq((0..8).map(|peer| format!("peer {peer}"))));
    assert!(those("cat", "compute").count() >= 9 * 4);
    for track in tracks.values() {
        let slices = Vec::from_iter(those("cat", "compute").filter(|it| it["tid"] == **track));
        let ends = |slice| number(slice, "ts") + number(slice, "dur");
        assert!(slices.windows(2).all(|pair| ends(pair[0]) <= number(pair[1], "ts") + 1e-4));
    }

    for (category, total) in [("send", "sent"), ("deliver", "delivered"), ("drop", "dropped")] {
        assert_eq!(report["network"][total], those("cat", category).count());
    }
    // A flow binds to the slice that was opened last on its track.
    let (mut open, mut ended) = (BTreeMap::new(), 0);
    for pair in events.windows(2).filter(|pair| pair[1]["cat"] == "message") {
        let (slice, flow, id) = (&pair[0], &pair[1], pair[1]["id"].as_u64().unwrap());
        assert!(slice["ph"] == "X" && slice["tid"] == flow["tid"] && slice["ts"] == flow["ts"]);
        if flow["ph"] == "s" {
            assert!(open.insert(id, slice).is_none());
        } else {
            let send = open.remove(&id).unwrap();
            assert_eq!(send["args"]["message"], slice["args"]["message"]);
            assert_eq!(tracks[send["args"]["to"].as_str().unwrap()], &slice["tid"]);
            assert!(number(send, "ts") <= number(slice, "ts") && flow["bp"] == "e");
            ended += 1;
        }
    }
    assert_eq!(ended, those("cat", "deliver").count() + those("cat", "drop").count());
}

#[test]
fn shiviz_gets_clocks_that_count_from_one_and_merge_just_their_senders() {
    let (report, text) = export("--shiviz-events all --shiviz");
    let lines = Vec::from_iter(text.lines());
    assert_eq!(lines[..2], [r"(?<host>\S*) (?<clock>{.*})\n(?<event>.*)", ""]);
    let mut hosts = BTreeMap::<&str, Vec<(Clock, &str)>>::new();
    let (mut deliveries, mut senders) = (0, BTreeSet::new());
    for pair in lines[2..].chunks(2) {
        let ((host, clock), event) = (pair[0].split_once(' ').unwrap(), pair[1]);
        let clock: Clock = serde_json::from_str(clock).unwrap();
        let past = hosts.get(host).map_or(&[][..], Vec::as_slice);
        let mut expected = past.last().map(|(clock, _)| clock.clone()).unwrap_or_default();
        if let Some((_, rest)) =
            event.split_once(" gets from peer ").filter(|(who, _)| !who.ends_with("never"))
        {
            deliveries += 1;
            let sender = format!("peer{}", rest.split(' ').next().unwrap());
            // Unless the receiver had heard of a later event, the clock names the send itself.
            if expected.get(&sender) < clock.get(&sender) && sender != host {
                let (sent, send) = &hosts[sender.as_str()][clock[&sender] - 1];
                let content = |text: &str| {
                    text.rsplit_once(" (at ").unwrap().0.splitn(6, ' ').last().map(str::to_owned)
                };
                assert!(send.contains(&format!("sends peer {} ", &host[4..])), "{send}");
                assert_eq!(content(send), content(&event.replacen("gets from", "gets", 1)));
                for (other, &count) in sent {
                    let known = expected.entry(other.clone()).or_default();
                    *known = count.max(*known);
                }
                senders.insert(sender);
            }
        }
        expected.insert(host.to_owned(), past.len() + 1);
        assert_eq!(clock, expected, "{event}");
        hosts.entry(host).or_default().push((clock, event));
    }
    assert_eq!(report["network"]["delivered"], deliveries);
    assert_eq!((senders.len(), hosts.len()), (8, 9));
}

#[test]
fn a_replay_takes_the_same_flags() {
    let folder = Folder::new();
    folder.write("case.json", include_str!("../regressions/lookup-1839.json"));
    let ran = folder.run("replay case.json --html page --perfetto trace --shiviz log");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    for (name, start) in [("page", "<!doctype html>"), ("trace", "{"), ("log", "(?<host>")] {
        assert!(std::fs::read_to_string(folder.path(name)).unwrap().starts_with(start));
    }
}

#[test]
fn a_long_run_gives_shiviz_a_window_and_says_so() {
    let folder = Folder::new();
    let ran = folder.run("run skirmish --shiviz log");
    assert!(ran.stderr.contains("log leaves out"), "{}", ran.stderr);
    assert_eq!(folder.read("log").lines().count(), 2 + 2 * 3001);
}

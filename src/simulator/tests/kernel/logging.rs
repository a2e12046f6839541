//! `tracing` calls inside actors.

use sandtable_sim::sim::log_to;

use crate::probe::*;

#[test]
fn a_log_line_has_the_time_and_the_peer_obeys_the_filter_and_changes_nothing() {
    let run = || {
        let mut sim = probes(3);
        sim.act(1500, 2, |_| {
            tracing::info!(target: "app", "joined");
            tracing::debug!(target: "app", "too fine");
            tracing::info!(target: "other", "not asked for");
        });
        sim.finish()
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let output = file.reopen().unwrap();
    let subscriber = log_to(move || output.try_clone().unwrap(), "app=info");
    let logged = tracing::dispatcher::with_default(&subscriber, run);
    let text = std::fs::read_to_string(file.path()).unwrap();
    assert_eq!(text.trim(), "INFO turn{t=1.5s peer=2}: app: joined");
    assert_eq!(logged, run());
}

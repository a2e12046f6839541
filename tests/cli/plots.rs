//! What an experiment's plots show.

use crate::cli::folder::{Folder, Ran};

const SESSIONS: &str = r#"
kind = "lookup"
peers = 8
lookup = { count = 40, over = "20s" }
churn.downtime = "1s"
measure.every = "5s"
fault = [{ do = "pause", peers = [1], at = "20s", for = "1s" }]
[experiment]
seeds = 2
vary = { churn.session = ["3h", "2m", "5m"] }
"#;

fn run(folder: &Folder, plot: &str, more: &str) -> Ran {
    folder.write("e.toml", &format!("{SESSIONS}plot = [{{ {plot} }}]"));
    folder.run(&format!("experiment e.toml --out out {more}"))
}

/// Each piece of text in the only plot, with its place across the page.
fn texts(folder: &Folder) -> Vec<(String, f64)> {
    let name = folder.files("out").into_iter().find(|name| name.ends_with(".svg")).unwrap();
    let picture = folder.read(&format!("out/{name}"));
    let text = |element: &str| {
        let (attributes, rest) = element.split_once('>')?;
        let x = attributes.split_once(" x=\"")?.1.split('"').next()?.parse().ok()?;
        Some((rest.split('<').next()?.trim().to_owned(), x))
    };
    picture.split("<text").skip(1).filter_map(text).collect()
}

#[track_caller]
fn place(folder: &Folder, words: &str) -> f64 {
    let texts = texts(folder);
    texts.iter().rfind(|it| it.0 == words).unwrap_or_else(|| panic!("no {words} in {texts:?}")).1
}

#[test]
fn durations_lie_on_a_numeric_axis_and_get_a_numeric_column() {
    let folder = Folder::new();
    let ran = run(
        &folder,
        "x = 'churn.session', y = ['latency_p99_s'], log_x = true, title = 'Tail'",
        "--records",
    );
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let [two, five, hours] = ["2", "5", "180"].map(|tick| place(&folder, tick));
    // That is log 2.5 ÷ log 90.
    assert!(((five - two) / (hours - two) - 0.2036).abs() < 0.001);
    for words in ["Tail", "Churn session (min)", "Latency p99 (s)"] {
        place(&folder, words);
    }

    let csv = folder.read("out/runs.csv");
    let lines = Vec::from_iter(csv.lines());
    assert!(lines[0].ends_with(",records,churn.session_s"), "{csv}");
    assert!(lines[4].ends_with(",records/variant-2-seed-1.jsonl,120.0"), "{csv}");
    let records = folder.json_lines("out/records/variant-2-seed-1.jsonl");
    assert_eq!(records.iter().filter(|it| it["started"].is_u64()).count(), 40);
}

#[test]
fn a_series_marks_its_faults_and_a_cdf_ends_at_one() {
    let folder = Folder::new();
    run(&folder, "rows = 'series', x = 'at_s', y = ['messages_per_s']", "");
    assert_eq!(place(&folder, "pause"), place(&folder, "20"));
    place(&folder, "Churn session: 5 min");
    run(&folder, "rows = 'latency_distribution', x = 'latency_s', cdf = true", "");
    assert!(place(&folder, "Cumulative share") < 0.0 && place(&folder, "1") > 0.0);
    let picture = folder.read("out/1-latency_s.svg");
    assert!(["8 4", "2 3"].iter().all(|it| picture.contains(&format!("dasharray=\"{it}\""))));
}

#[test]
fn a_plot_shows_where_runs_were_left_out() {
    let folder = Folder::new();
    let deadlines = "--set experiment.vary={deadline=[1s,1h]} --set churn.session=1h";
    assert_eq!(run(&folder, "x = 'deadline', y = ['success']", deadlines).status, Some(1));
    assert!(place(&folder, "×") < 200.0);
    run(&folder, "rows = 'hop_distribution', x = 'hops', cdf = true", deadlines);
    place(&folder, "Deadline: 1 s (2 of 2 left out)");
}

#[test]
fn a_bare_zero_is_on_the_axis_and_a_variant_without_the_key_is_a_level_line() {
    let folder = Folder::new();
    let variants = "--set experiment.vary={} --set churn.session=1h \
        --set experiment.variant=[{name=usual},{name=set,vary.network.latency=[0,10ms,100ms]}]";
    let ran = run(&folder, "x = 'network.latency', y = ['mean_latency_s']", variants);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let [zero, ten, hundred] = ["0", "10", "100"].map(|tick| place(&folder, tick));
    assert!(((ten - zero) / (hundred - zero) - 0.1).abs() < 0.001);
    place(&folder, "usual (does not set network.latency)");
}

#[test]
fn a_key_that_cannot_apply_is_an_error() {
    let series = "rows = 'series', x = 'at_s'";
    for (plot, more, cause) in [
        ("y = ['lost'], log_x = true", "", "log_x: needs numbers"),
        ("y = ['lost'], diagonal = 'even'", "", "diagonal: needs numbers"),
        (
            "x = 'network.latency', y = ['lost'], log_x = true",
            "--set experiment.vary.network.latency=[0s,1s]",
            "no place for zero",
        ),
        (
            "x = 'network.latency', y = ['lost'], log_x = true",
            "--set experiment.vary.network.latency=[1ms..2ms]",
            "log_x: needs numbers",
        ),
        ("x = 'mean_hops', cdf = true", "", "cdf: needs `rows`"),
        (&format!("{series}, y = ['success'], cdf = true"), "", "takes no `y`"),
        (&format!("{series}, y = ['sucess']"), "", "`success`"),
        ("rows = 'traffic', x = 'peer', y = ['bytes']", "", "`measure.traffic`"),
        (
            "rows = 'traffic', x = 'type', y = ['bytes']",
            "--set measure.traffic=true",
            "`type` is not a number",
        ),
        ("rows = 'hop_distribution', x = 'hop', cdf = true", "", "`hops`"),
    ] {
        let ran = run(&Folder::new(), plot, more);
        assert!(ran.status == Some(2) && ran.stderr.contains(cause), "{plot}: {}", ran.stderr);
    }
}

//! `run`, `list` and `show`, and the forms that a scenario can take.

use sandtable::scenario::Catalogue;

use crate::cli::folder::{Folder, MATRIX, Ran};

#[test]
fn list_names_every_scenario_and_safeguard() {
    let ran = Folder::new().run("list");
    assert_eq!(ran.status, Some(0));
    let catalogue = Catalogue::default();
    let names =
        catalogue.scenarios().iter().chain(catalogue.experiments()).map(|scenario| scenario.name);
    for name in
        names.chain(Catalogue::default().safeguards().iter().map(|safeguard| safeguard.name()))
    {
        assert!(ran.stdout.contains(&format!("  {name} ")), "{name}");
    }
}

#[test]
fn a_shown_scenario_runs_to_the_same_report_as_its_name() {
    let folder = Folder::new();
    for name in Catalogue::default().scenarios().iter().map(|scenario| scenario.name) {
        folder.write("shown.toml", &folder.run(&format!("show {name}")).stdout);
        let run = |source| folder.report(&format!("{source} --set event_budget=5000"));
        assert_eq!(run("shown.toml"), run(name));
    }
}

#[test]
fn the_exit_status_is_0_for_a_pass_and_1_for_any_other_outcome() {
    let cases = [
        ("pass", 0, "seed=1"),
        ("violation", 1, "disable=[wait-for-neighbours]"),
        ("stalled", 1, "deadline=2s"),
        ("lost", 1, "fault=[{do=crash,at=5s,role=everyone}]"),
    ];
    for (outcome, status, setting) in cases {
        let ran = Folder::new().run(&format!("run skirmish --set {setting}"));
        assert_eq!(ran.status, Some(status), "{}", ran.stderr);
        assert!(ran.stdout.starts_with(&format!("battle, seed 1: {outcome}\n")), "{}", ran.stdout);
    }
}

#[test]
fn toml_json_flags_and_the_order_of_keys_give_one_report() {
    let folder = Folder::new();
    let toml = "kind = 'lookup'\npeers = 5\nseed = 3\n\
                [network]\nloss = 0.1\njitter = '5ms'\n[lookup]\ncount = 9";
    let reversed = "lookup.count = 9\nnetwork = { jitter = '5ms', loss = 0.1 }\n\
                    seed = 3\npeers = 5\nkind = 'lookup'";
    let json = r#"{"network": {"jitter": "5ms", "loss": 0.1}, "seed": 3,
                   "kind": "lookup", "lookup": {"count": 9}, "peers": 5}"#;
    folder.write("a.toml", toml).write("b.toml", reversed).write("c.json", json);
    let flags = "lookup --seed 3 --set peers=5 --set lookup.count=9 \
                 --set network.loss=10% --set network.jitter=\"5ms\"";
    for source in ["b.toml", "c.json", flags] {
        assert_eq!(folder.report(source), folder.report("a.toml"), "{source}");
    }
}

#[test]
fn a_path_is_relative_to_the_scenario_and_warnings_go_to_standard_error() {
    let folder = Folder::new();
    folder.write("deep/a.toml", "kind = 'lookup'\npeers = 3\nnetwork.matrix.file = 'm.txt'");
    let ran = folder.write("deep/m.txt", MATRIX).run("run deep/a.toml");
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    assert!(ran.stderr.contains("warning: ") && !ran.stdout.contains("warning"));
}

#[test]
fn rust_log_prints_the_time_and_the_peer_to_standard_error_alone() {
    let folder = Folder::new();
    let mut command = folder.command("run skirmish --json");
    let logged = Ran::from(command.env("RUST_LOG", "sandtable::overlay=debug").output().unwrap());
    let quiet = folder.run("run skirmish --json");
    assert_eq!(logged.stdout, quiet.stdout);
    let line = logged.stderr.lines().find(|line| line.contains("peer=3}")).unwrap();
    assert!(line.starts_with("DEBUG turn{t=0."), "{line}");
    assert!(!logged.stderr.contains("sandtable::world") && !quiet.stderr.contains("DEBUG"));
}

#[test]
fn a_closed_pipe_is_harmless() {
    for arguments in ["list", "show battle", "run skirmish", "run skirmish --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let folder = Folder::new();
        let mut command = folder.command(arguments);
        command.env("RUST_LOG", "debug").stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(0), "{arguments}");
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let folder = Folder::new();
    let help = folder.run("--help").stdout;
    let lines = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let commands = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands = Vec::from_iter(commands.filter(|name| !["", "help"].contains(name)));
    assert!(commands.contains(&"run") && commands.contains(&"completions"), "{commands:?}");
    for command in &commands {
        let help = folder.run(&format!("{command} --help")).stdout;
        assert!(
            help.contains("Examples:") && help.contains(&format!("sandtable {command}")),
            "{help}"
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = folder.run(&format!("completions {shell}")).stdout;
        assert!(commands.iter().chain(&["fail-fast"]).all(|word| script.contains(word)), "{shell}");
    }
    assert_eq!(
        folder.run("--version").stdout.trim(),
        concat!("sandtable ", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn a_json_scenario_may_name_its_schema() {
    let folder = Folder::new();
    folder
        .write("s.json", r#"{"$schema": "./scenario.schema.json", "kind": "lookup", "peers": 2}"#);
    assert_eq!(folder.report("s.json")["outcome"], "pass");
}

#[test]
fn a_trace_that_keeps_many_peers_away_gives_a_warning() {
    let warning = |trace| {
        let command = "run lookup --set peers=2 --set lookup.count=1 --set churn.trace=t.csv";
        Folder::new().write("t.csv", trace).run(command).stderr.contains("only 1 of the 2 peers")
    };
    assert!(warning("0,0,900\n1,50,900\n") && !warning("0,0,900\n1,0,900\n"));
}

#[test]
fn a_trace_in_unix_time_gives_the_key_to_set() {
    let command = "run lookup --set peers=2 --set lookup.count=1 --set churn.trace=t.csv";
    let trace = "0,1200000000,1200000900\n1,1200000000,1200000900\n";
    let ran = Folder::new().write("t.csv", trace).run(command);
    assert!(ran.stderr.contains("set `churn.from` to \"1200000000s\""), "{}", ran.stderr);
}

#[test]
fn peers_that_share_a_host_give_a_warning() {
    let warning = |peers| {
        let keys =
            format!("--set peers={peers} --set lookup.count=1 --set network.matrix.file=m.txt");
        let ran = Folder::new().write("m.txt", MATRIX).run(&format!("run lookup {keys}"));
        ran.stderr.contains("its peers are 1ms apart")
    };
    assert!(warning(4) && !warning(3));
}

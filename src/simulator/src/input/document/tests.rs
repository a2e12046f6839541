use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::*;
use crate::input::{Share, Span};

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Scenario {
    seed: u64,
    peers: u16,
    regions: [u8; 2],
    network: Network,
    fault: Vec<Fault>,
    model: Option<Model>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Network {
    latency: Span,
    loss: Share,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
struct Fault {
    at: Span,
    r#do: Option<Verb>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Verb {
    Crash,
    Pause,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum Model {
    Normal { mean: f64 },
}

const TWO_FAULTS: &str =
    "peers = 4\n[network]\nloss = 0.5\n[[fault]]\nat = '1s'\n[[fault]]\nat = '2s'\n";

fn toml(text: &str) -> Document {
    Document::from_toml("s.toml", text).unwrap()
}

fn error_of(document: Result<Document, InputError>) -> String {
    document
        .and_then(|document| document.parse_except::<Scenario>(&["battle"]))
        .unwrap_err()
        .to_string()
}

fn located(document: &Document, key: &str) -> String {
    document.locate(InputError::at_key(key, "bad")).to_string()
}

#[test]
fn reads_tables_and_defaults() {
    let document = toml(
        "seed = 18446744073709551615\npeers = 1e3\n[battle]\nx = 1\n[[fault]]\nat = '5s'\ndo = 'Pause '",
    );
    let fault = vec![Fault { at: Span(Duration::from_secs(5)), r#do: Some(Verb::Pause) }];
    let expected = Scenario { seed: u64::MAX, peers: 1000, fault, ..Scenario::default() };
    assert_eq!(document.parse_except(&["battle"]), Ok(expected));
    assert_eq!(document.parse("network"), Ok(Network::default()));
    assert_eq!(document.parse("fault[0].do"), Ok(Verb::Pause));
    let error = document.parse::<Network>("peers.network").unwrap_err();
    assert_eq!(
        error.to_string(),
        "s.toml: line 2: peers: expected a table, found the number 1000.0"
    );
}

#[test]
fn values_that_do_not_fit_are_explained_in_plain_words() {
    for (text, message) in [
        (
            "peers = 'x'",
            r#"line 1: peers: expected a whole number from 0 to 65535, found the text "x""#,
        ),
        (
            "peers = -1",
            "line 1: peers: expected a whole number from 0 to 65535, found the number -1",
        ),
        (
            "peers = 1.5",
            "line 1: peers: expected a whole number from 0 to 65535, found the number 1.5",
        ),
        ("regions = [1]", "line 1: regions: expected a list of 2 items, found a list of 1 item"),
        (
            "regions = [1, 2, 3]",
            "line 1: regions: expected a list of 2 items, found a list of 3 items",
        ),
        (
            "regions = [1,\ntrue]",
            "line 2: regions[1]: expected a whole number from 0 to 255, found true",
        ),
        ("network = ['1s']", "line 1: network: expected a table, found a list"),
        ("[fault]", "line 1: fault: expected a list, found a table"),
        ("[batle]", "line 1: batle: unknown key; did you mean `battle`?"),
        ("[network]\nlos = 1", "line 2: network.los: unknown key; did you mean `loss`?"),
        (
            "[network]\nbatle = 1",
            "line 2: network.batle: unknown key; expected one of `latency`, `loss`",
        ),
        (
            "network.latency = 2",
            r#"line 1: network.latency: "2" is missing a unit; write one, as in "20ms" or "5s""#,
        ),
        ("[[fault]]\nat = '1s'\n[[fault]]", "line 3: fault[1]: the key `at` is missing"),
        (
            "[[fault]]\ndo = 'crsh'",
            r#"line 2: fault[0].do: unknown value "crsh"; did you mean `crash`?"#,
        ),
        (
            "[[fault]]\ndo = 1",
            "line 2: fault[0].do: expected one of `crash`, `pause`, found the number 1",
        ),
        (
            "[model]\nkind = 'normal'\nmeen = 1",
            "line 3: model.meen: unknown key; did you mean `mean`?",
        ),
        ("[model]\nkind = 0", "line 2: model.kind: expected a name, found the number 0"),
        ("model = 3", "line 1: model: expected a table, found the number 3"),
    ] {
        assert_eq!(error_of(Document::from_toml("s.toml", text)), format!("s.toml: {message}"));
    }
}

#[test]
fn the_first_bad_key_in_the_file_is_named() {
    for (text, key) in [
        ("seed = 'x'\npeers = 'x'", "seed"),
        ("peers = 'x'\nseed = 'x'", "peers"),
        ("network = { loss = 7, latency = 7 }", "network.loss"),
        ("[[fault]]\ndo = 7\nat = 7", "fault[0].do"),
        ("z = nan\na = nan", "z"),
    ] {
        let error = error_of(Document::from_toml("s.toml", text));
        assert!(error.contains(&format!(": {key}: ")), "{error}");
    }
    let error = error_of(Document::from_json("s.json", r#"{"seed": "x", "peers": "x"}"#));
    assert!(error.starts_with("s.json: line 1: seed: "), "{error}");
}

#[test]
fn an_error_inside_a_variant_has_the_variant_in_its_key() {
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(rename_all = "lowercase")]
    enum Step {
        Stop,
        Go(u8),
        Cut(u8, u8),
        Wait { time: Span },
    }
    let read = |text: &str| toml(&format!("a = {text}")).parse::<Step>("a");
    assert_eq!(read("'stop'"), Ok(Step::Stop));
    assert_eq!(read("{ go = 1 }"), Ok(Step::Go(1)));
    assert_eq!(read("{ cut = [1, 2] }"), Ok(Step::Cut(1, 2)));
    for (text, message) in [
        ("'go'", "a.go: expected a value, found a name alone"),
        ("{ stop = 1 }", "a.stop: expected no value, found the number 1"),
        ("{ cut = [1, true] }", "a.cut[1]: expected a whole number from 0 to 255, found true"),
        ("{ wait = ['1s'] }", "a.wait: expected a table, found a list"),
        ("{ wait = {} }", "a.wait: the key `time` is missing"),
        ("{ goo = 1 }", r#"a: unknown value "goo"; did you mean `go`?"#),
    ] {
        assert_eq!(read(text).unwrap_err().to_string(), format!("s.toml: line 1: {message}"));
    }
}

#[test]
fn floats_read_back_exactly() {
    let mut rng = crate::actor::Rng::keyed(0, "floats", []);
    let drawn = (0..2000).map(|_| f64::from_bits(rng.below(u64::MAX)));
    let edges = [f64::MAX, f64::MIN, f64::MIN_POSITIVE, 5e-324, -0.0, 0.1 + 0.2, 1e22];
    for number in drawn.chain(edges).filter(|number| number.is_finite()) {
        let value = json!({"1": number, "2": [number, number]});
        for text in [format!("{value}"), format!("{value:#}")] {
            let document = Document::from_json("s.json", &text).unwrap();
            for key in ["1", "2[0]", "2[1]"] {
                assert_eq!(document.parse(key).map(f64::to_bits), Ok(number.to_bits()), "{text}");
            }
        }
    }
}

#[test]
fn bad_toml_has_a_line_and_a_column() {
    for (text, message) in [
        ("a = 1\na = 2", r#"line 2, column 1: duplicate key "a""#),
        ("[a]\nb = [1, nan]", "line 2, column 9: a.b[1]: expected a finite number, found nan"),
        (
            "a = 0,5",
            "line 1, column 6: the value has a comma in its number; write a decimal point, and no thousands separator",
        ),
        (
            &" ".repeat((8 << 20) + 1),
            "the file is over the limit of 8 MB for TOML; name data files in it, or write JSON",
        ),
        ("a = 99999999999999999999", "line 1, column 1: a: the number does not fit in 64 bits"),
        (
            "a = 10:00:00",
            r#"line 1, column 1: a: dates and times of day are not used; write a duration such as "90s""#,
        ),
        (
            &format!("a = {}{}", "[".repeat(40), "]".repeat(40)),
            &format!("line 1, column 37: {}", too_deep()),
        ),
    ] {
        assert_eq!(error_of(Document::from_toml("s.toml", text)), format!("s.toml: {message}"));
    }
    let unquoted = error_of(Document::from_toml("s.toml", "\nat = 20ms"));
    assert!(unquoted.starts_with("s.toml: line 2, column "), "{unquoted}");
    assert!(
        unquoted.ends_with(r#"; text and values with units need quotes, as in "20ms""#),
        "{unquoted}"
    );
    assert!(Document::from_toml("s.toml", &format!("a = {}", "[".repeat(100_000))).is_err());
    for (text, cause) in
        [("a\u{a0}= 1", "no-break space"), ("a = “b”", "curly"), ("```toml", "fence")]
    {
        assert!(error_of(Document::from_toml("s.toml", text)).contains(cause), "{text}");
    }
}

#[test]
fn bad_json_has_a_line() {
    for (text, message) in [
        ("{\"a\": 1,\n \"a\": 2}", r#"line 2, column 5: duplicate key "a""#),
        ("{\"é\": 1,}", "line 1, column 9: trailing comma"),
        ("{\"a\": [1", "line 1, column 8: the file ends in the middle of a list"),
        ("{\"a\": NaN}", "line 1, column 7: JSON has no NaN and no infinity"),
        ("[1]", "expected a table of keys at the top level, found a list"),
        ("{\"fault\": [\n{\"at\": \"1s\"},\n{}\n]}", "line 3: fault[1]: the key `at` is missing"),
        ("\u{feff}{\r\n\"network\":\r\nnull}", "line 2: network: expected a table, found null"),
        (&"[".repeat(100_000), "line 1, column 34: tables and lists are nested more than 32 deep"),
    ] {
        assert_eq!(error_of(Document::from_json("s.json", text)), format!("s.json: {message}"));
    }
}

#[test]
fn set_takes_toml_with_optional_quotes() {
    for (assignment, expected) in [
        ("network.latency=20ms", json!({"network": {"latency": "20ms"}})),
        ("a = \"7\"", json!({"a": "7"})),
        ("a=0.5", json!({"a": 0.5})),
        ("a=1.5s..2s", json!({"a": "1.5s..2s"})),
        ("a=2020-01-01", json!({"a": "2020-01-01"})),
        ("a=5 ms", json!({"a": "5 ms"})),
        ("a=b=c.txt", json!({"a": "b=c.txt"})),
        (r#"a="C:\data""#, json!({"a": r"C:\data"})),
        ("a=[4,4]", json!({"a": [4, 4]})),
        (r#"a=[wait-for-all, "b\",c", 2]"#, json!({"a": ["wait-for-all", "b\",c", 2]})),
        (r#"a=[{at="5s",peers=[1]}]"#, json!({"a": [{"at": "5s", "peers": [1]}]})),
        (
            "a=[{at=5s,do=crash,peers=[1]}]",
            json!({"a": [{"at": "5s", "do": "crash", "peers": [1]}]}),
        ),
        ("a[0].at=5s", json!({"a": [{"at": "5s"}]})),
        ("a.0=true", json!({"a": [true]})),
    ] {
        let mut document = toml("");
        document.set(assignment).unwrap();
        assert_eq!(document.value(), &expected, "{assignment}");
    }
}

#[test]
fn a_bad_set_says_why_and_changes_nothing() {
    let mut document = toml(TWO_FAULTS);
    for (assignment, message) in [
        ("peers", r#"expected key=value, as in network.latency=20ms, found "peers""#),
        ("a..b=1", r#"expected key=value, as in network.latency=20ms, found "a..b=1""#),
        ("peers=", "peers: the value after `=` is missing"),
        ("a=[4,4", r#"a: "[4,4" is not a list such as [4,4] or a table such as {at=5s}"#),
        ("peers.x=1", "peers.x: `peers` is the number 4, so it has no keys or items"),
        ("fault.at=1s", "fault.at: `fault` is a list; name an item, as in `fault[0].at`"),
        ("fault[3].at=1s", "fault[3].at: `fault` has 2 items, so the next one is `fault[2]`"),
        ("a.b.1=1", "a.b.1: `a.b` has 0 items, so the next one is `a.b[0]`"),
    ] {
        assert_eq!(document.set(assignment).unwrap_err().to_string(), format!("--set: {message}"));
    }
    assert_eq!(document.set(&format!("{}a=1", "a.".repeat(40))).unwrap_err().cause(), too_deep());
    assert_eq!(document.value(), toml(TWO_FAULTS).value());
}

#[test]
fn errors_are_located_through_edits() {
    let mut document = toml(TWO_FAULTS);
    assert_eq!(located(&document, "fault[1].at"), "s.toml: line 7: fault[1].at: bad");
    assert_eq!(located(&document, "fault[1].peers"), "s.toml: line 6: fault[1].peers: bad");
    assert_eq!(located(&document, "seed"), "s.toml: seed: bad");
    let elsewhere = InputError::at_key("peers", "bad").in_file("m.txt");
    assert_eq!(document.locate(elsewhere.clone()), elsewhere);

    document.set("network.matrix.unit=ms").unwrap();
    assert_eq!(located(&document, "network.matrix"), "--set: network.matrix: bad");
    assert_eq!(located(&document, "network.loss"), "s.toml: line 3: network.loss: bad");

    document.set("fault=[{at=1s}]").unwrap();
    assert_eq!(located(&document, "fault[0].at"), "--set: fault[0].at: bad");
}

#[test]
fn paths_are_relative_to_where_they_were_written() {
    let folder = tempfile::tempdir().unwrap();
    let (file, relative) = (folder.path().join("s.TOML"), Path::new("m.txt"));
    std::fs::write(&file, "churn.trace = 'm.txt'").unwrap();
    let mut document = Document::load(&file).unwrap();
    assert_eq!(document.resolve("churn.trace", relative), folder.path().join("m.txt"));
    document.set("churn.trace=m.txt").unwrap();
    assert_eq!(document.resolve("churn.trace", relative), relative);
    assert_eq!(toml("a = 'm.txt'").resolve("a", relative), relative);
    assert_eq!(
        error_of(Document::load("s.yaml")),
        "s.yaml: expected a file whose name ends in .toml or .json"
    );
}

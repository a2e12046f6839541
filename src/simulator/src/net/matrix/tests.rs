use super::*;

const MS: Duration = Duration::from_millis(1);
const TOPOLOGY: &str = "topology E2EGraph 3\nloss_rate 0\n\nnode 1\nnode 2\nnode 3\n";

fn parse(text: &str, round_trip: Option<bool>) -> Matrix {
    Matrix::parse("m", text, MS, round_trip).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

pub(super) fn millis(matrix: &Matrix) -> Vec<Vec<f64>> {
    let hosts = || 0..matrix.hosts();
    hosts()
        .map(|from| hosts().map(|to| matrix.one_way_nanos(from, to) as f64 / 1e6).collect())
        .collect()
}

pub(super) fn assert_errors(cases: &[(&str, &str)]) {
    for (text, message) in cases {
        assert_eq!(
            Matrix::parse("m", text, MS, None).expect_err(text).to_string(),
            format!("m: {message}")
        );
    }
}

#[test]
fn grids_come_in_many_forms() {
    for text in [
        "0\t10.5\t20\n11\t0\t30\n21\t31\t0\n",
        "\u{feff}# note\r\n  0  10.5\t20\r\n\r\n 11 0 30 # note\r\n21 31 0",
        "0,10.5,20,\n11,0,30,\n,,,\n21,31,0,\n",
        "0;10,5;20\n11;0;30\n21;31;0",
        "0 10,5 20\n11 0 30\n21 31 0",
        "0,\"10,5\",20\n11,0,30\n21,31,0",
        ",10.5,20\n11,,30\n21,31,",
        "Latencies of 2020, in ms\n0 10.5 20\n11 0 30\n21 31 0",
        "0 ms;10,5 ms;20ms\n11000 us;0;0,03 s\n21;31 MS;0",
        "#N/A,10.5,20\n11,#N/A,30\n21,31,#N/A",
        "a,b,c\n0,10.5,20\n11,0,30\n21,31,0",
        "a,0,10.5,20\nb,11,0,30\nc,21,31,0",
        "a b c\na - 10.5 20\nb 11 - 30\nc 21 31 -",
        "Title,,,\n,,,\nfrom/to,C,A,B\na,20,0,10.5\nb,30,11,0\nc,0,21,31",
        ",,New York,b,c\n,New York,0,10.5,20\n,b,11,0,30\n,c,21,31,0",
        ",0,1,2\n0,0,10.5,20\n1,11,0,30\n2,21,31,0",
        "id,9,7,8\n7,20,0,10.5\n8,30,11,0\n9,0,21,31",
        "1 2 3\n1 0 10.5 20\n2 11 0 30\n3 21 31 0",
        "0,1,2\n0,10.5,20\n11,0,30\n21,31,0",
        "1,0,10.5,20\n2,11,0,30\n3,21,31,0",
        ",0,1,2\na,0,10.5,20\nb,11,0,30\nc,21,31,0",
        "host,city,a,b,c\na,Oslo,0,10.5,20\nb,,11,0,30\nc,Oslo,21,31,0",
        "city,host,c,a,b\nOslo,a,20,0,10.5\nLima,b,30,11,0\nPune,c,0,21,31",
        "id,city,9,7,8\n7,Oslo,20,0,10.5\n8,Lima,30,11,0\n9,Pune,0,21,31",
        "c,a,b,host,note\n20,0,10.5,a,new\n30,11,0,b,old\n0,21,31,c,",
        "host,city,a,b,c\n,,-,-,-\na,,0,10.5,20\nb,,11,0,30\nc,,21,31,0",
        "a Oslo 0 10.5 20\nb Lima 11 0 30\nc Pune 21 31 0",
        ",a,b,c\n7,0,10.5,20\n8,11,0,30\n9,21,31,0",
    ] {
        let matrix = parse(text, Some(false));
        assert_eq!(
            millis(&matrix),
            [[0.0, 10.5, 20.0], [11.0, 0.0, 30.0], [21.0, 31.0, 0.0]],
            "{text:?}"
        );
        assert!(matrix.warnings().is_empty());
    }
}

#[test]
fn values_that_look_like_labels_stay_values() {
    for text in [
        "0,5,6\n5,0,7\n6,7,0",
        ",5,6\n5,,7\n6,7,",
        "-,5,6\n5,-,7\n6,7,-",
        ",5,6\n,,7\n,,",
        ",,\n5,,\n6,7,",
        "a,,,\nb,5,,\nc,6,7,",
        ",a,b,c\na,,,\nb,5,,\nc,6,7,",
    ] {
        assert_eq!(
            millis(&parse(text, Some(false))),
            [[0.0, 5.0, 6.0], [5.0, 0.0, 7.0], [6.0, 7.0, 0.0]],
            "{text:?}"
        );
    }
    assert_eq!(parse("0 1 2\n1 0 1\n2 1 0", None).hosts(), 3);
    assert_eq!(millis(&parse("8", None)), [[4.0]]);
}

#[test]
fn each_format_has_its_own_convention() {
    let grid = parse("0 10\n30 0", None);
    assert_eq!(millis(&grid), [[0.0, 5.0], [15.0, 0.0]]);
    let assumed =
        "the values are taken as round trips and halved; set `round_trip` to say which they are";
    assert_eq!(grid.warnings(), [assumed]);

    let json = parse(
        r#"{"data": {"z": {"a": 10, "z": 2}, "a": {"z": 30, "a": null}}, "unit": "ms"}"#,
        None,
    );
    assert_eq!(millis(&json), [[1.0, 5.0], [15.0, 0.0]]);
    assert!(json.warnings().is_empty());

    let topology = format!("{TOPOLOGY}1,2 10\n1,3 20\n3,1 20\n2,3 30");
    assert_eq!(
        millis(&parse(&topology, None)),
        [[0.0, 10.0, 20.0], [10.0, 0.0, 30.0], [20.0, 30.0, 0.0]]
    );
    assert!(parse(&topology, None).warnings().is_empty());
    assert_eq!(parse(&topology, Some(true)).one_way_nanos(2, 1), 15_000_000);
}

#[test]
fn the_unit_scales_the_values() {
    let read = |unit| Matrix::parse("m", "0 35\n35 0", unit, Some(true));
    assert_eq!(read(Duration::from_micros(1)).unwrap().one_way_nanos(0, 1), 17_500);
    assert_eq!(
        read(Duration::from_secs(1)).unwrap().warnings(),
        ["the median latency is 17.5s one way; check the unit"]
    );
    assert_eq!(
        read(Duration::ZERO).unwrap_err().to_string(),
        "m: the unit of the latencies must be more than 0"
    );
}

#[test]
fn a_unit_that_the_file_states_is_followed() {
    let read = |text: &str| Matrix::parse("m", text, None, Some(false));
    for text in [
        "latency (s),a,b\na,0,2\nb,2,0",
        "latency (s) a b\na 0 2\nb 2 0",
        "rtt_sec,1,2\n1,0,2\n2,2,0",
        "host,b [s],a [s]\na,2,0\nb,0,2",
        "host,a_s,b_s\na,0,2\nb,2,0",
        "host,a,b\n,s,s\na,0,2\nb,2,0",
        "Pings in seconds\n0 2\n2 0",
        "# unit: s\n0 2\n2 0",
        r#"{"unit": "s", "data": {"a": {"b": 2}, "b": {}}}"#,
    ] {
        assert_eq!(millis(&read(text).expect(text)), [[0.0, 2000.0], [2000.0, 0.0]], "{text:?}");
    }
    for text in [
        "host(s),us,s\nus,0,2\ns,2,0",
        "RTT (min),east_us,Halifax (NS)\neast_us,0,2\nHalifax (NS),2,0",
        "# 60 pings, one every 10 s\n0 2\n2 0",
    ] {
        assert_eq!(millis(&read(text).expect(text)), [[0.0, 2.0], [2.0, 0.0]], "{text:?}");
    }
    for (text, cause) in [
        ("delay (ticks),a,b\na,0,2\nb,2,0", "\"ticks\" is no known unit"),
        (",a (s),b (ms)\na,0,2\nb,2,0", "the file gives two units"),
        (",a (s),b\na,0,2\nb,2,0", "\"b\" has no unit, but other columns do"),
        (r#"{"unit": 1, "data": {}}"#, "expected a unit"),
    ] {
        assert!(read(text).expect_err(text).cause().starts_with(cause), "{text:?}");
    }
    let contradicted = "line 1: the file's unit is \"s\", but `unit` is 1ms; leave `unit` out";
    assert_errors(&[("latency (s),a,b\na,0,2\nb,2,0", contradicted)]);
    let one_way = parse("one-way delay,a,b\na,0,2\nb,2,0", None);
    assert_eq!((one_way.one_way_nanos(0, 1), one_way.warnings()), (2_000_000, &[][..]));
}

#[test]
fn p2psim_topologies_are_read_as_p2psim_reads_them() {
    let asymmetric = parse("topology E2EAsymGraph 2\n\nnode 1\nnode 2\n1,2 30\n2,1 50", None);
    assert_eq!(millis(&asymmetric), [[0.0, 15.0], [25.0, 0.0]]);
    let text = "topology E2EGraph 2\nnoise 5\nloss_rate 0\n\nnode 1 Kelips\nnode 2 Kelips\n1,2 0";
    let close = parse(text, None);
    assert_eq!(millis(&close), [[0.0, 1.0], [1.0, 0.0]]);
    assert_eq!(
        close.warnings(),
        ["this run ignores the file's `noise`; set `network.jitter` instead"]
    );
    assert_errors(&[(
        "topology Euclidean\n\n1 20,30",
        "line 1, column 10: \"Euclidean\" is no table of latencies; expected `E2EGraph` or `E2EAsymGraph`",
    )]);
}

#[test]
fn peers_that_share_a_host_are_apart() {
    let matrix = parse("4 10\n10 0", Some(false));
    let between = |(from, to)| matrix.between(PeerId(from), PeerId(to)) / 1_000_000;
    assert_eq!([(0, 2), (1, 3), (1, 1), (2, 3)].map(between), [4, 1, 0, 10]);
    assert_eq!(matrix.crowding(3), None);
    assert!(matrix.crowding(4).unwrap().ends_with("its peers are 1ms apart"));
}

#[test]
fn gaps_take_the_reverse_direction_or_the_median() {
    let matrix = parse("2,10,0\n-1,NA,30\n,50,-1", Some(false));
    assert_eq!(millis(&matrix), [[2.0, 10.0, 30.0], [10.0, 0.0, 30.0], [30.0, 50.0, 0.0]]);
    let filled = "filled in 3 of 6 ordered pairs: 1 from the reverse direction, 2 with the median (30ms one way)";
    assert_eq!(matrix.warnings(), [filled]);
    assert_eq!(millis(&parse(&format!("{TOPOLOGY}1,2 7\n2,3 -1"), None))[2], [7.0, 7.0, 0.0]);
}

#[test]
fn bad_grids_name_the_place_and_the_cause() {
    let fix = "write decimal points and no thousands separators";
    assert_errors(&[
        ("", "the file has no rows of numbers"),
        ("0 -1\n0 5", "the matrix has no latencies: every pair is missing"),
        ("0 1 2\n1 0\n2 3 0", "line 2, column 4: this row has 2 values, but others have 3"),
        ("0 1 2\n1 0 3 4\n2 3 0", "line 2, column 7: this row has 4 values, but others have 3"),
        ("0 1 2\n1 0 3", "line 2, column 6: the matrix is not square: it has 2 rows of 3 values"),
        ("0 1\n1 0\n2 3", "line 3, column 4: the matrix is not square: it has 3 rows of 2 values"),
        ("0,a,1\n1,b,0", r#"line 1, column 3: expected a number, found "a""#),
        (
            "x,y,a,b\na,b,0,1\nb,a,1,0",
            "line 2: two columns could both be the labels of the rows; remove one",
        ),
        ("0;1,234.5\n1;0", r#"line 1, column 3: expected a number, found "1,234.5""#),
        ("0 x\n1 0", r#"line 1, column 3: expected a number, found "x""#),
        ("0 1\n1O 0", r#"line 2, column 1: expected a number, found "1O""#),
        (
            "0 NaN\n1 0",
            r#"line 1, column 3: "NaN" is not a finite number; write -1 for a missing pair"#,
        ),
        ("0 1e30\n1 0", r#"line 1, column 3: "1e30" is a latency of over a day; check the unit"#),
        (
            "0;1,234\n5;0",
            &format!(
                r#"line 1, column 3: "1,234" may have a decimal comma or a thousands separator; {fix}"#
            ),
        ),
        (
            "0;1,5\n1.234;0",
            &format!(r#"line 1, column 3: "1,5" has a comma but "1.234" has a point; {fix}"#),
        ),
        (",a,c\na,0,1\nb,1,0", r#"line 1, column 4: no row has this column's label, "c""#),
        (",a,a\na,0,1\nb,1,0", r#"line 1, column 4: two columns have the label "a""#),
        (
            "a,0,1\nb,1,0\nTotal,1,1",
            "line 3, column 1: this is a row of totals, not a host; remove it",
        ),
        ("a,0,1\na,1,0", r#"line 2, column 1: two rows have the label "a""#),
        (
            "from,to,ms\n0,1,5\n0,2,6\n1,2,7",
            "line 1: this is a list of pairs; expected a grid with a row and a column for each host",
        ),
        (&"1 ".repeat(20_000), "line 1: the matrix is over the limit of 5000 hosts"),
    ]);
}

#[test]
fn bad_topologies_name_the_place_and_the_cause() {
    let with = |pairs: &str| format!("{TOPOLOGY}{pairs}");
    assert_errors(&[
        (&with("1,4 5"), r#"line 7, column 1: no `node` line lists the node "4""#),
        (
            &with("1,2 5\n2,1 6"),
            "line 8, column 5: the pair 2,1 was given before with another value",
        ),
        (
            &with("1,2 5\n1,3 6"),
            "line 8, column 6: the file is cut short: its last pair, 2,3, is absent (write -1 if unknown)",
        ),
        (
            &with("1,2"),
            "line 7, column 4: expected a node such as `node 1`, or a pair and its latency such as `1,2 40`",
        ),
        (&with("node 3"), "line 7, column 6: node 3 is listed twice"),
        (
            "topology E2EGraph 999999999\nnode 1",
            "line 1, column 19: expected 999999999 nodes, but the file lists 1",
        ),
        (
            &(1..=5001).map(|id| format!("node {id}\n")).collect::<String>(),
            "line 5001, column 10: the matrix has 5001 hosts, over the limit of 5000",
        ),
    ]);
}

#[test]
fn bad_json_names_the_place_and_the_cause() {
    assert_errors(&[
        (
            r#"{"data": {"a": {"b": 1}}}"#,
            r#"line 1, column 17: the host "b" has no row of its own"#,
        ),
        (
            "{\"data\": {\"a\": {\n  \"a\": true}}}",
            r#"line 2, column 3: expected a number, found "true""#,
        ),
        ("// note\n{}", "line 1, column 1: JSON has no comments"),
        (r#"{"data": {}}"#, "the matrix has no latencies: every pair is missing"),
        (
            r#"{"data": [1]}"#,
            r#"line 1, column 2: expected a table of hosts, as in {"data": {"a": {"b": 20}, "b": {"a": 21}}}"#,
        ),
    ]);
}

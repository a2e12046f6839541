use crate::net::Matrix;
use crate::net::matrix::tests::{assert_errors, millis};

const NODES: &str = "node [ id 5 ] node [ id 3 ] node [ id 4 ]";

fn parse(text: &str) -> Matrix {
    Matrix::parse("m", text, None, None).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn graphml(direction: &str, body: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="l" for="edge" attr.name="latency"><default>7</default></key>
<key id="p" attr.name="packetloss"/><key id="d" for="graph" attr.name="preferdirectpaths"/>
<graph edgedefault="{direction}"><node id="a&amp;b"/><node id="c"/><node id="d"/>
{body}</graph></graphml>"#
    )
}

#[test]
fn gml_gives_the_quickest_paths_and_names_what_is_not_applied() {
    let matrix = parse(
        r#"# note
        Creator "a [tool]"
        graph [
          edge [ source 5 target 3 latency "10 ms" jitter "0 ms" packet_loss 0.0 ]
          node [ id 5 host_bandwidth_up "1 Gbit" host_bandwidth_down "1 Gbit" graphics [ x 1 ] ]
          node [ id 3 ] node [ id 4 ]
          edge [ source 3 target 4 latency "2500 microsecond" packet_loss 0.1 ]
          edge [ source 4 target 3 latency 9 ]
          edge [ source 5 target 4 latency "1" ]
          edge [ source 5 target 5 latency "50ms" ]
        ]"#,
    );
    assert_eq!(millis(&matrix), [[50.0, 10.0, 12.5], [10.0, 0.0, 2.5], [12.5, 2.5, 0.0]]);
    assert_eq!(
        matrix.warnings(),
        [
            "this run ignores the file's `host_bandwidth_up` and `host_bandwidth_down`; \
             set `network.bandwidth` instead",
            "this run ignores the file's `packet_loss`; set `network.loss` instead"
        ]
    );
    let lone = parse(r#"graph [ node [ id 0 ] edge [ source 0 target 0 latency "2" ] ]"#);
    assert_eq!(millis(&lone), [[2000.0]]);
}

#[test]
fn directed_edges_lead_one_way() {
    let edge = |(from, to)| format!("edge [ source {from} target {to} latency \"7 ms\" ]\n");
    let ring = [(5, 3), (3, 4), (4, 5)].map(edge).concat();
    let expected = [[0.0, 7.0, 14.0], [14.0, 0.0, 7.0], [7.0, 14.0, 0.0]];
    assert_eq!(millis(&parse(&format!("graph [ {NODES} {ring} directed 1 ]"))), expected);
    let ring = r#"<edge source="a&#38;b" target="c"/><edge source="c" target="d"/>
        <edge source="d" target="a&amp;b"/>"#;
    assert_eq!(millis(&parse(&graphml("directed", ring))), expected);
    let marked = ring.replace("<edge", r#"<edge directed="true""#);
    assert_eq!(millis(&parse(&graphml("undirected", &marked))), expected);
}

#[test]
fn graphml_may_prefer_direct_paths() {
    let edges = r#"<edge source="a&amp;b" target="c"/><edge source="c" target="d"/>
        <edge source="a&amp;b" target="d"><data key="l"> <!-- ms --> 20.5 </data>
        <data key="p">0.01</data></edge>"#;
    let matrix = parse(&graphml("undirected", edges));
    assert_eq!(millis(&matrix)[0], [0.0, 7.0, 14.0]);
    assert!(matrix.warnings()[0].contains("`packetloss`"));
    let direct = graphml("undirected", &format!(r#"<data key="d">True</data>{edges}"#));
    assert_eq!(millis(&parse(&direct))[0], [0.0, 7.0, 20.5]);
}

#[test]
fn bad_topologies_name_the_place_and_the_cause() {
    let gml = |body: &str| format!("graph [ {NODES}\n{body}\n]");
    let edge = |latency: &str| gml(&format!("edge [ source 5 target 3 {latency} ]"));
    assert_errors(&[
        (
            &edge("latency 1"),
            r#"line 1, column 37: from the node "5" to "4", there is no path; every node must reach every other"#,
        ),
        (&edge(""), "line 2, column 1: this edge has no `latency`"),
        (&edge("latency \"0 ms\""), r#"line 2, column 1: a latency must be above 0, not "0 ms""#),
        (&edge("latency 10 ms"), r#"line 2, column 37: the key "ms" has no value"#),
        (
            &gml("edge [ source 5 target 6 latency 1 ]"),
            r#"line 2, column 1: no node has the id "6", which this edge names"#,
        ),
        (&gml("node [ id 3 ]"), r#"line 2, column 1: two nodes have the id "3""#),
        (&gml(&"a [".repeat(99_999)), r#"line 2, column 1: the list "a" is never closed"#),
        (
            &gml(&String::from_iter((6..5004).map(|id| format!("node [ id {id} ]\n")))),
            "line 4999, column 1: the graph is over the limit of 5000 hosts",
        ),
        (
            &graphml("directed", r#"<edge source="c" target="d"><data key="x"/></edge>"#),
            r#"line 5, column 29: no <key> has the id "x""#,
        ),
        (
            "<graphml>\n<graph edgedefault='directed'>",
            "line 2, column 1: this <graph> is never closed",
        ),
        (
            "<shadow><topology/></shadow>",
            r#"line 1, column 1: expected <graphml>, found "shadow"; give the topology a file of its own"#,
        ),
    ]);
}

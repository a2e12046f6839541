use super::*;

/// Each node's sessions, in seconds.
fn read(name: &str, text: &str) -> Vec<Vec<(f64, f64)>> {
    let trace = Sessions::parse(name, text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let seconds = |&(start, end): &(Duration, Duration)| (start.as_secs_f64(), end.as_secs_f64());
    (0..trace.nodes()).map(|node| trace.of(node).iter().map(seconds).collect()).collect()
}

#[test]
fn avt_nodes_are_numbered_by_line() {
    let text = "# a trace\n9\t2\t 30 40 0 10.5\r\n\nidle 0\n3  1\t5\t6";
    for name in ["t.avt", "t.txt"] {
        assert_eq!(read(name, text), [vec![(0.0, 10.5), (30.0, 40.0)], vec![], vec![(5.0, 6.0)]]);
    }
    let trace = Sessions::parse("t.avt", text).unwrap();
    assert_eq!(trace.end(), Duration::from_secs(40));
    assert_eq!(trace.of(3), []);
}

#[test]
fn lists_come_in_many_forms() {
    for text in [
        "b,0,1.5\na,60,120\nb,3,4",
        "1,60,120\n0,3,4\n0,0,1.5\n",
        "1.0,60,120\n0.0,3,4\n0.0,0,1.5\n",
        "peer,start,end\nb,0s,1500ms\na,1m,2 min\nb,3,4",
        "Trace of 2020;;\n\nNode;Start;End\nb;0;1,5\n;;\na;60;120\nb;3;4",
        "My trace\nb 0 1.5\na\t60  120\nb 3 4",
        "end\tid\tpeer\tstart\n1.5\t7\tb\t0\n120\t8\ta\t60\n4\t9\tb\t3",
        "peer,startMs,end (ms)\nb,0,1500\na,6e4,120000\nb,3000,4s",
        "end_reason,node_name,node_id,start_time,stop_time\n7,x,0,0,1.5\n9,y,1,60,120\n7,x,0,3,4",
        "# end start peer\n1.5 0 b\n120 60 a\n4 3 b",
        "peer start (ms) end (ms)\nb 0 1500\na 60000 120000\nb 3000 4000",
        "# Times in ms\nb,0,1500\na,60000,120000\nb,3000,4000",
        "Sessions of 2020\npeer\tstart\tend\tnote\nb\t0\t1.5\tx\na\t60\t120\ty\nb\t3\t4\tz",
        "host b\t0\t1.5\nhost a\t60\t120\nhost b\t3\t4",
        "# id sessions start end\nb 2 0 1.5 3 4\na 1 60 120",
        "peer,start,end\n,ms,[s]\nb,0,1.5\na,60000,120\nb,3000,4",
        "# join and leave\nb 0 1.5\na 60 120\nb 3 4",
        "who,start,duration\nb,0,1.5\na,60,60\nb,3,1",
    ] {
        assert_eq!(
            read("t", text),
            [vec![(0.0, 1.5), (3.0, 4.0)], vec![(60.0, 120.0)]],
            "{text:?}"
        );
    }
    assert_eq!(read("t", "2,0,1"), [vec![], vec![], vec![(0.0, 1.0)]]);
}

#[test]
fn the_failure_trace_archive_has_rows_for_up_and_for_down() {
    let names = "event_id component_id node_id platform_id node_name event_type \
                 event_start_time event_stop_time event_end_reason";
    let rows = "0\t0\t 70000000\t1\t\"a b\"\t1\t0\t50\tNULL\n\
                1\t0\t 70000000\t1\t\"a b\"\t0\t50\t90\t7\n\
                0\t0\t 5\t2\tc\t0\t0\t80\tNULL\n\
                0\t0\t 5\t1\td\t1\t10\t30\tNULL\n\
                0\t1\t 5\t1\td\t1\t20\t40\tNULL\n";
    for header in [format!("# {names}"), names.replace(' ', "\t")] {
        let text = format!("{header}\n{rows}");
        assert_eq!(read("t", &text), [vec![(10.0, 40.0)], vec![(0.0, 50.0)], vec![]]);
        let trace = Sessions::parse("t", &text).unwrap();
        assert_eq!(trace.end(), Duration::from_secs(90));
        assert_eq!(trace.warnings(), ["joined 1 session to an earlier one that overlaps"]);
    }
}

#[test]
fn joins_and_leaves_make_sessions() {
    for text in [
        "1 7 JOIN\n2.5 9 JOIN\n4 7 LEAVE\n6 7 JOIN\n8 9 LEAVE\n",
        "# note\n8\t9\tleave\n1\t7\tjoin\n2.5\t9\tjoin\n4\t7\tleave\n6\t7\tjoin",
        "event,node,time_ms\nJOIN,a,1000\nJOIN,b,2500\nLEAVE,a,4000\nJOIN,a,6000\nLEAVE,b,8000",
    ] {
        assert_eq!(read("t", text), [vec![(1.0, 4.0), (6.0, 9.0)], vec![(2.5, 8.0)]], "{text:?}");
    }
    let busy = Sessions::parse("t", "1 1 JOIN\n2 1 PUT a b\n3 1 GET a\n4 1 GET b").unwrap();
    assert_eq!(
        busy.warnings(),
        [r#"only JOIN and LEAVE are applied; left out 3 lines of "GET", "PUT""#]
    );
}

#[test]
fn a_unit_that_is_not_certain_gets_a_warning() {
    let warnings = |text| Sessions::parse("t", text).unwrap().warnings().concat();
    assert_eq!(
        warnings("# times in hours\na 1 0 2"),
        r#"line 1: "hours" is taken as the unit of the values"#
    );
    assert!(warnings("peer,start_ms,end\na,0,2").ends_with("read in `ms` and `s`"));
}

#[test]
fn touching_sessions_merge_and_empty_ones_go() {
    assert_eq!(read("t", "a,5,9\na,0,5\na,7,7\na,20,20"), [[(0.0, 9.0)]]);
}

#[test]
fn bad_traces_name_the_place_and_the_cause() {
    for (name, text, message) in [
        ("t.avt", "# nothing\n", "the trace has no sessions"),
        ("t.avt", "a 0\nb 1 5 5", "the trace has no sessions"),
        (
            "t.avt",
            "a 2 0 5 6",
            "line 1, column 3: expected a start and an end for 2 sessions, found 3 times",
        ),
        ("t.avt", "a x 0 5", r#"line 1, column 3: expected the number of sessions, found "x""#),
        ("t.avt", "a", "line 1, column 2: expected the number of sessions after the node's id"),
        ("t.avt", "a 1 9 5", "line 1, column 5: the session from 9s to 5s ends before it starts"),
        ("t.csv", "peer,start,end", "the trace has no sessions"),
        (
            "t.csv",
            "a,0,9\na,5,20",
            "line 2, column 3: the session from 5s to 20s overlaps this node's time up from 0s to 9s",
        ),
        ("t.csv", "a,-1,9", r#"line 1, column 3: "-1s" is negative; a duration must be 0 or more"#),
        (
            "t.csv",
            "a,0,inf",
            r#"line 1, column 5: "inf" is not a duration; write one such as "20ms", "1.5s" or "1m30s""#,
        ),
        (
            "t.csv",
            "0,1,2\nTotal,1,2",
            "line 2, column 1: this is a row of totals, not a session; remove it",
        ),
        (
            "t.csv",
            "peer,start,end,stop\na,0,1,2",
            r#"line 1, column 16: "end" and "stop" could both be the end; rename one"#,
        ),
        (
            "t.csv",
            "peer,start,end_reason\na,0,1",
            "line 1, column 12: \"end_reason\" may not be the end; if it is, call it `end`, \
             with a unit such as `ms` or none",
        ),
        (
            "t.tab",
            "# node_id event_type start stop\n0 2 0 5",
            r#"line 2, column 3: expected 1 for up or 0 for down, found "2""#,
        ),
        ("t.tab", "0\t7\t1\t0\t5\t9", "line 1: expected a header that names peer, start and end"),
        ("t", "1 1 JOIN\n2 1 JOIN", "line 2, column 5: this node joins, but is up already"),
        ("t", "1 1 JOIN\n2 2 LEAVE", "line 2, column 5: this node leaves, but is not up"),
        (
            "t",
            "1 1 JOIN\n2 2",
            "line 2, column 4: expected a time, a node and a command, as in `2 1 JOIN`",
        ),
        (
            "t.csv",
            "a;20;9.000",
            "line 1, column 6: \"9.000\" may have a decimal point or a thousands separator; \
             write no thousands separators, or part the cells with commas",
        ),
        ("t.csv", "a,0,", "line 1, column 5: the end is missing"),
        (
            "t.csv",
            "a,0",
            "line 1, column 4: the end is missing; a row has a peer, a start and an end",
        ),
        ("t.csv", "a,0,1,5", r#"line 1, column 7: "5" is beyond the last column"#),
        ("t.csv", "0,0,1\n#REF!,2,3", r##"line 2, column 1: "#REF!" is no name"##),
        (
            "t.csv",
            "2,0,1\n0,0,1\n1O,0,1",
            "line 3: \"1O\" is a name, but most in its column are whole numbers from 0; \
             mend it, or give them all a letter",
        ),
        (
            "t.csv",
            "ann,0,1\nAnn,2,3",
            "line 2: \"Ann\" differs only in letter case from \"ann\" at line 1; \
             spell them alike, or further apart",
        ),
        ("t.csv", "x,y,z\na,0,1", "line 1: expected a header that names peer, start and end"),
        (
            "t.csv",
            "1000000,0,1",
            "line 1, column 1: peer \"1000000\" is over the limit of 1000000 nodes; \
             number the peers from 0, or give them names with a letter",
        ),
    ] {
        assert_eq!(
            Sessions::parse(name, text).unwrap_err().to_string(),
            format!("{name}: {message}")
        );
    }
}

#[test]
fn a_column_that_could_change_what_rows_mean_is_not_ignored() {
    let cause =
        |text: &str| Sessions::parse("t.csv", text).map(drop).map_err(|it| it.cause().to_owned());
    assert!(cause("peer,start,end,unit\n0,0,9,ms").unwrap_err().contains("`start_ms`"));
    for (column, value) in [("state", "Down"), ("type", "0")] {
        let text = format!("peer,start,end,{column}\n0,0,5,1\n0,5,9,{value}");
        assert!(cause(&text).unwrap_err().contains("was down"));
    }
    assert_eq!(cause("peer,start,end,type\n0,0,5,phone"), Ok(()));
}

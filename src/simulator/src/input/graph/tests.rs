use super::GraphFile;

/// The edges by their nodes' names.
fn edges(text: &str) -> String {
    let file = GraphFile::parse("g", text).unwrap_or_else(|error| panic!("{error} in {text}"));
    let name = |node: u32| &file.names()[node as usize];
    Vec::from_iter(file.edges().iter().map(|&(a, b)| format!("{}-{}", name(a), name(b)))).join(" ")
}

fn error(text: &str) -> String {
    GraphFile::parse("g", text).unwrap_err().to_string()
}

#[test]
fn every_form_gives_the_same_graph() {
    for text in [
        "# Nodes: 3\r\n# FromNodeId\tToNodeId\r\n10\t2\r\n2\t7\r\n",
        "\u{feff}2 10\n10 2\n\n  7   2 # back",
        "2 10 {}\n2 7 {'weight': 3, 'colour': 'red'}\n",
        "% sym\n2 10 0.5 1024\n2 7 1 1025\n",
        "2 10\n2 7 1.5\n",
        "2.0,10.0\n2.0,7.0\n",
        "sep=;\n2;10\n2;7\n;\n",
        "Id,Source,Target,Type\n0,2,10,Undirected\n1,2,7,Undirected\n",
        "2.000000e+00 1.000000e+01\n2 7\n",
        "My graph\n\n2 10\n2 7\n",
        "Crawl 2020 of a network\n2\t10\n2\t7\n",
        "Report,,\n,,\nValues,,\nweight,source,target\n1,2,10\n1,2,7\n",
        "My graph\nfrom to\n2 10\n2 7\n",
        "# weight source target\n1 2 10\n1 2 7\n",
        "left,right\n2,10\n2,7\n",
        "10 -- 2;\n7 -- 2;\n",
        "2;\n7;\n10--2\n7--2",
        "/* igraph */\ngraph {\n  2;\n  7;\n  10;\n\n  10 -- 2;\n  7 -- 2;\n}\n",
        "strict digraph \"a b\" { rankdir=LR; node [shape=box]\n10 -> \"2\":n -> 7 [label=\"]\\\"\"] }",
        "GRAPH g\n{\n2 [\n label=<<b>x</b>>\n];\n// note\nsubgraph s { 2 -- {7 10} }\n}",
    ] {
        assert_eq!(edges(text), "2-7 2-10", "{text}");
    }
}

#[test]
fn names_are_kept_and_lone_nodes_count() {
    assert_eq!(edges("zoe al {'a': 1, 'b': 2}\nal bo {'a': 1, 'b': 2}"), "zoe-al al-bo");
    assert_eq!(edges("New York,Oslo\nOslo,Zürich"), "New York-Oslo Oslo-Zürich");
    assert_eq!(edges("Friends,\nsource,target\nzoe,al"), "zoe-al");
    assert_eq!(edges("go from\nfrom to\nto be"), "go-from from-to to-be");
    assert_eq!(edges("graph { a -- A }"), "a-A");
    let file = GraphFile::parse("g", "graph { 5; 3 -- 1; 1 -- 1 }").unwrap();
    assert_eq!(
        (file.names(), file.edges()),
        (&["1", "3", "5"].map(String::from)[..], &[(0, 1)][..])
    );
    assert_eq!(file.warnings(), ["left out 1 edge from a node to itself"]);
    let stray = GraphFile::parse("g", "1 2\n2 3\n3 x\n").unwrap();
    assert_eq!(
        stray.warnings(),
        ["line 3: \"x\" is taken as a node, though most nodes are numbers"]
    );
}

#[test]
fn dot_is_read_as_graphviz_reads_it() {
    for (body, expected) in [
        ("a, b -- c", "a-c b-c"),
        ("a -- b, c:p:n -- d", "a-b a-c b-d c-d"),
        ("node [shape=box]; a b; a -- b c -- a", "a-b a-c"),
        ("a -- { b -- c } -- d", "a-b a-c b-c b-d c-d"),
        ("subgraph s { a { b } } c -- subgraph s { d }", "a-c b-c c-d"),
        ("subgraph s { a } { c -- subgraph s { d } }", "c-d"),
        ("subgraph s { a } -- b -- subgraph s { c }", "a-b b-c"),
        ("\"a\" + /* and */ \"b\" -- <c> ab -- \"d\\\ne\"", "ab-c ab-de"),
        ("\"a\\\"\" -- \"b\\\\\" -- \"node\"", "a\"-b\\\\ b\\\\-node"),
        ("\"x\" + \"y\" = 1; -1.5--.5 [a=b; c=d,][] # note\n", "-1.5-.5"),
        ("2.000 -- 2", "2.000-2"),
    ] {
        assert_eq!(edges(&format!("strict graph \"g\" + \"h\" {{ {body} }}")), expected, "{body}");
    }
    let split = GraphFile::parse("g", "graph { 10.0.0.1 -- b }").unwrap();
    assert!(split.warnings()[0].starts_with("line 1: \"10.0.0.1\" is taken as one node"));
}

#[test]
fn a_line_of_counts_is_no_edge() {
    for (text, names, warning) in [
        ("5 3\n0 1\n1 2\n2 4", "0 1 2 3 4", "line 1 is taken as the counts of 5 nodes and 3 edges"),
        ("3 2\n1 2\n2 1\n1 3\n3 1", "1 2 3", "line 1 is taken as the counts of 3 nodes"),
        ("%%MatrixMarket matrix\n4 4 2\n2 1\n3 2", "1 2 3 4", ""),
        ("3 9\n0 1\n1 2", "0 1 2 3 9", "line 1 is taken as an edge; if it counts"),
        ("3 2\n0 1\n1 3", "0 1 2 3", ""),
        ("source target\n3 2\n0 1\n1 2", "0 1 2 3", ""),
        ("who,knows\nal,bo", "who knows al bo", "line 1 is taken as an edge, though no other"),
        ("node1 node2\nnode2 node3", "node1 node2 node3", ""),
    ] {
        let file = GraphFile::parse("g", text).unwrap();
        assert_eq!(file.names().join(" "), names, "{text}");
        let said = file.warnings().concat();
        assert!(
            said.starts_with(warning) && said.is_empty() == warning.is_empty(),
            "{text}: {said}"
        );
    }
}

#[test]
fn a_line_that_is_no_edge_is_named() {
    for (text, expected) in [
        ("1 2\n# c\n3\n", "line 3, column 2: this is no edge: expected two nodes"),
        ("2.000 0.000\n", "line 1: \"2.000\" may have decimals or a thousands separator"),
        ("1 2\nnot an edge\n", "line 2, column 8: this is no edge: \"edge\" follows"),
        ("1 2\n2 3 4 5\n", "line 2, column 7: this is no edge: \"5\" follows"),
        ("0 1 0 1 1\n1 0 1 0 0\n", "line 1, column 9: this is no edge"),
        ("1 2\n2 3\n3 -- 4\n", "line 3, column 3: this is no edge: \"--\" is no node"),
        ("1,2\n2,\n", "line 2, column 3: this is no edge: expected two nodes"),
        ("1,2\n#N/A,3\n", "line 2, column 1: this is no edge: \"#N/A\" is no node"),
        ("al bo\nBo cy\n", "line 2: \"Bo\" differs only in letter case from \"bo\" at line 1"),
        ("1 -- 2;\nbanana\n2 -- 3;", "line 2: this is no edge"),
        ("1 -- 2;\n2 --\n3 -- 4;", "line 2: this edge has no second node"),
        ("graph {\n1 -- node\n}", "line 2: \"node\" is a keyword"),
        ("graph {\n1 -- 2,\n}", "line 3: expected a node"),
        ("graph {\na-b -- c\n}", "line 2: expected a node, found \"-\""),
        ("graph { \"a\" + b -- c }", "line 1: expected a name in quotes after `+`"),
        ("from,source,to\n1,2,3", "line 1, column 6: \"from\" and \"source\" could both be"),
        ("weight,left,right\n1,2,3", "line 1: expected a header that names `source` and"),
        ("source,target\nal,bo\nsource,target\nbo,cy", "line 3: the header is repeated"),
        ("c note\np edge 3 2\ne 1 2\ne 2 3", "line 2: this is DIMACS"),
        ("graph [\nnode [ id 0 ]\n]", "line 1: this is GML"),
        ("%%MatrixMarket matrix\n3 3 2\n1 2", "line 2: the entries below do not agree"),
        ("graph {\n1 -- ;\n}", "line 2: expected a node, found \";\""),
        ("graph {\n1 -- 2 [a=b\n2 -- 3\n}", "line 3: expected `]`"),
        ("graph {\n1 -- 2;\n", "line 2: expected `}`, found the end of the file"),
        ("graph {\n1 -- 2\n\"x }", "line 3: this name is never closed"),
        ("graph { 1 -- 2 }\ngraph { 3 -- 4 }", "line 2: a second graph starts here"),
        ("# nothing\n", "the graph has no edge between two nodes"),
        (&format!("graph {}", "{".repeat(9999)), "line 1: expected at most 32 levels"),
    ] {
        assert!(error(text).starts_with(&format!("g: {expected}")), "{text}: {}", error(text));
    }
}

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
        ("graph {\n1 -- 2;\n3 4\n}", "line 3: this is no edge"),
        ("graph {\n1 -- ;\n}", "line 2: expected a node, found \";\""),
        ("graph {\n1 -- 2 [a=b\n2 -- 3\n}", "line 3: expected `]`"),
        ("graph {\n1 -- 2;\n", "line 2: expected `}`, found the end of the file"),
        ("graph {\n1 -- 2\n\"x }", "line 3: this name is never closed"),
        ("graph { 1 -- 2 }\ngraph { 3 -- 4 }", "line 2: expected no more"),
        ("# nothing\n", "the graph has no edge between two nodes"),
        (&format!("graph {}", "{".repeat(9999)), "line 1: expected at most 32 levels"),
    ] {
        assert!(error(text).starts_with(&format!("g: {expected}")), "{text}: {}", error(text));
    }
}

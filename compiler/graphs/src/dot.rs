//! Graphviz text: one `digraph`, with a cluster for each graph.

use crate::{COLOURS, EdgeKind, Graph};

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub fn dot(graphs: &[Graph]) -> String {
    let mut out = String::from("digraph {\n  node [shape=box, fontname=monospace, fontsize=10];\n");
    for (number, graph) in graphs.iter().enumerate() {
        out += &format!("  subgraph cluster{number} {{\n    label=\"{}\";\n", escaped(&graph.title));
        for (index, node) in graph.nodes.iter().enumerate() {
            let label: String = node.rows.iter().map(|row| escaped(&row.text) + "\\l").collect();
            let fill = node
                .tile
                .map(|tile| format!(", style=filled, fillcolor=\"{}\"", COLOURS[tile % COLOURS.len()]));
            out += &format!("    n{number}_{index} [label=\"{label}\"{}];\n", fill.unwrap_or_default());
        }
        for edge in &graph.edges {
            let style = match edge.kind {
                EdgeKind::Plain => "",
                EdgeKind::Taken => " [label=yes]",
                EdgeKind::NotTaken => " [label=no]",
                EdgeKind::Mention => " [style=dashed]",
                EdgeKind::Operand if graph.is_within_tile(edge).is_some() => " [arrowhead=none, penwidth=4]",
                EdgeKind::Operand => " [arrowhead=none]",
            };
            out += &format!("    n{number}_{} -> n{number}_{}{style};\n", edge.from, edge.to);
        }
        out += "  }\n";
    }
    out + "}\n"
}

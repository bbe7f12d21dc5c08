//! Draws graphs, one below the other. Text is of fixed width, so that it can be measured without a font.

use crate::layout::{Area, Layout, lay_out};
use crate::{COLOURS, EdgeKind, Graph, Node};
use html_escape::encode_text;
use std::fmt::Write;

/// A page that holds a drawing has this among its own style sheets, and may set its variables.
pub const STYLE: &str = include_str!("graph.css");

const LETTER: f32 = 7.25;
const ROW: f32 = 17.0;
const PADDING: f32 = 8.0;
const MARGIN: f32 = 10.0;
/// How far an edge that goes back swings out below and above its ends.
const SWING: f32 = 26.0;

/// A document of its own has the titles and the style sheet.
pub fn svg(graphs: &[Graph], is_document: bool) -> String {
    let (mut body, mut width, mut top) = (String::new(), 0.0f32, MARGIN);
    for graph in graphs {
        if is_document {
            let _ = writeln!(
                body,
                r#"<text class="title" x="{MARGIN}" y="{}">{}</text>"#,
                top + ROW,
                encode_text(&graph.title)
            );
            (top, width) = (top + 2.0 * ROW, width.max(text_width(&graph.title)));
        }
        let is_tree = graph.edges.iter().all(|edge| edge.kind == EdgeKind::Operand);
        let layout = lay_out(graph, graph.nodes.iter().map(size), if is_tree { 20.0 } else { 46.0 });
        let swing = if graph.edges.iter().any(|edge| edge.from >= edge.to) { SWING } else { 0.0 };
        let _ = writeln!(body, r#"<g transform="translate({MARGIN} {})">"#, top + swing);
        draw_edges(&mut body, graph, &layout);
        graph.nodes.iter().zip(&layout.areas).for_each(|(node, area)| draw_node(&mut body, node, area));
        body += "</g>\n";
        (top, width) = (top + layout.height + 2.0 * swing + MARGIN, width.max(layout.width));
    }
    let (width, height) = ((width + 2.0 * MARGIN).ceil(), top.ceil());
    let head = if is_document {
        format!(r#"<style>{STYLE}</style><rect class="paper" width="100%" height="100%"/>"#)
    } else {
        String::new()
    };
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="{width}" height="{height}" viewBox="0 0 {width} {height}">{head}
{body}</svg>
"#
    )
}

fn text_width(text: &str) -> f32 {
    text.chars().count() as f32 * LETTER
}

fn size(node: &Node) -> (f32, f32) {
    let widest = node.rows.iter().map(|row| text_width(&row.text)).fold(0.0, f32::max);
    (widest + 2.0 * PADDING, node.rows.len() as f32 * ROW + PADDING)
}

fn tile_attributes(class: &str, tile: Option<usize>) -> String {
    tile.map_or(format!(r#"class="{class}""#), |tile| {
        format!(r#"class="{class} tile c{}" data-tile="{tile}""#, tile % COLOURS.len())
    })
}

fn draw_node(out: &mut String, node: &Node, &Area { centre, top, width, height }: &Area) {
    let (left, attributes) = (centre - width / 2.0, tile_attributes("node", node.tile));
    let _ = write!(
        out,
        r#"<g {attributes} transform="translate({left:.1} {top})"><rect width="{width}" height="{height}" rx="7"/>"#
    );
    for (index, row) in node.rows.iter().enumerate() {
        let (y, (file, line)) = (PADDING / 2.0 + index as f32 * ROW, row.source);
        if line != 0 {
            let _ = write!(
                out,
                r#"<rect class="source" data-file="{file}" data-line="{line}" x="1" y="{y}" width="{}" height="{ROW}"/>"#,
                width - 2.0
            );
        }
        let class = match index {
            0 if node.rows.len() > 1 => r#" class="name""#,
            _ if row.is_remark => r#" class="remark""#,
            _ => "",
        };
        let _ = write!(
            out,
            r#"<text{class} x="{PADDING}" y="{}">{}</text>"#,
            y + ROW - 4.5,
            encode_text(&row.text)
        );
    }
    *out += "</g>\n";
}

/// Where each edge meets the bottom of its first node, or the top of its last: side by side, in the order of where
/// they lead.
fn ports(graph: &Graph, layout: &Layout, at_start: bool) -> Vec<f32> {
    let mut ends: Vec<(usize, f32, usize)> = Vec::new();
    for (number, (edge, lanes)) in graph.edges.iter().zip(&layout.lanes).enumerate() {
        let (own, other) = if at_start { (edge.from, edge.to) } else { (edge.to, edge.from) };
        let lane =
            if at_start == (edge.from < edge.to) { lanes.clone().next() } else { lanes.clone().next_back() };
        ends.push((own, layout.areas[lane.unwrap_or(other)].centre, number));
    }
    ends.sort_by(|x, y| x.0.cmp(&y.0).then(x.1.total_cmp(&y.1)));
    let mut ports = vec![0.0; ends.len()];
    for side in ends.chunk_by(|x, y| x.0 == y.0) {
        let area = layout.areas[side[0].0];
        let step = (area.width / side.len() as f32).min(26.0);
        for (index, end) in side.iter().enumerate() {
            ports[end.2] = area.centre + step * (index as f32 - (side.len() - 1) as f32 / 2.0);
        }
    }
    ports
}

fn draw_edges(out: &mut String, graph: &Graph, layout: &Layout) {
    let (starts, ends) = (ports(graph, layout, true), ports(graph, layout, false));
    // Where the layer of each area ends, so that no edge bends across a taller neighbour.
    let mut bottoms = std::collections::HashMap::<u32, f32>::new();
    for area in &layout.areas {
        let bottom = bottoms.entry(area.top as u32).or_default();
        *bottom = bottom.max(area.top + area.height);
    }
    for (number, edge) in graph.edges.iter().enumerate() {
        let (from, to) = (layout.areas[edge.from], layout.areas[edge.to]);
        if edge.kind == EdgeKind::Operand {
            let attributes = tile_attributes("edge", graph.is_within_tile(edge));
            let (y, end) = (from.top + from.height - ROW / 2.0, to.top + ROW / 2.0);
            let _ =
                writeln!(out, r#"<path {attributes} d="M{:.1} {y}L{:.1} {end}"/>"#, from.centre, to.centre);
            continue;
        }
        let mut at = (starts[number], bottoms[&(from.top as u32)]);
        let mut path = format!("M{:.1} {}V{}", at.0, from.top + from.height, at.1);
        // A bend that leaves downwards or upwards, arrives likewise, and goes straight on to a height.
        let mut bend = |(x, y): (f32, f32), leaves: f32, arrives: f32, on_to: f32| {
            let pull = if leaves == arrives { (y - at.1).abs() / 2.0 } else { SWING };
            let _ = write!(
                path,
                "C{:.1} {} {x:.1} {} {x:.1} {y}V{on_to}",
                at.0,
                at.1 + leaves * pull,
                y - arrives * pull
            );
            at = (x, on_to);
        };
        let (lanes, mut direction) = (&layout.areas[layout.lanes[number].clone()], 1.0);
        if edge.from < edge.to {
            lanes.iter().for_each(|lane| bend((lane.centre, lane.top), 1.0, 1.0, lane.top + lane.height));
        } else {
            for lane in lanes.iter().rev() {
                bend(
                    (lane.centre, lane.top + lane.height),
                    std::mem::replace(&mut direction, -1.0),
                    -1.0,
                    lane.top,
                );
            }
        }
        let (x, y) = (ends[number], to.top - 7.0);
        bend((x, y), direction, 1.0, y);
        let class = match edge.kind {
            EdgeKind::Taken => " taken",
            EdgeKind::NotTaken => " not-taken",
            EdgeKind::Mention => " mention",
            _ => "",
        };
        let _ = writeln!(
            out,
            r#"<path class="edge{class}" d="{path}"/><path class="arrow{class}" d="M{:.1} {y}h8l-4 7z"/>"#,
            x - 4.0
        );
    }
}

//! Places a graph in layers, from the top down.
//!
//! A node lies one layer below the lowest that leads to it. An edge has a lane in each layer that it passes, and one
//! that goes back also has lanes beside both its ends. A layer is ordered once, by what lies above it. Then, a few
//! times over, everything moves as near to its neighbours as the widths allow. Each round takes linear time.

use crate::Graph;

const GAP: f32 = 18.0;
const ROUNDS: usize = 12;

#[derive(Clone, Copy, Default)]
pub struct Area {
    pub centre: f32,
    pub top: f32,
    pub width: f32,
    pub height: f32,
}

pub struct Layout {
    /// The nodes, and then the lanes, which are as tall as their layers.
    pub areas: Vec<Area>,
    /// For each edge, its lanes from the top down.
    pub lanes: Vec<std::ops::Range<usize>>,
    pub width: f32,
    pub height: f32,
}

pub fn lay_out(graph: &Graph, sizes: impl Iterator<Item = (f32, f32)>, between_layers: f32) -> Layout {
    let mut areas: Vec<Area> =
        sizes.map(|(width, height)| Area { width, height, ..Area::default() }).collect();
    let mut ranks = vec![0; areas.len()];
    for edge in graph.edges.iter().filter(|edge| edge.from < edge.to) {
        ranks[edge.to] = ranks[edge.to].max(ranks[edge.from] + 1);
    }
    // For each area, those that it hangs from.
    let (mut above, mut lanes) = (vec![Vec::new(); areas.len()], Vec::new());
    for (number, edge) in graph.edges.iter().enumerate() {
        let (first, is_forward) = (areas.len(), edge.from < edge.to);
        let (high, low) = (ranks[edge.from].min(ranks[edge.to]), ranks[edge.from].max(ranks[edge.to]));
        let mut last = if ranks[edge.to] < ranks[edge.from] { edge.to } else { edge.from };
        for rank in if is_forward { high + 1..low } else { high..low + 1 } {
            above.push(vec![(std::mem::replace(&mut last, areas.len()), number)]);
            areas.push(Area::default());
            ranks.push(rank);
        }
        above[edge.to].extend(is_forward.then_some((last, number)));
        lanes.push(first..areas.len());
    }
    let mut layers = vec![Vec::new(); ranks.iter().max().map_or(0, |last| last + 1)];
    ranks.iter().enumerate().for_each(|(index, &rank)| layers[rank].push(index));

    let mut wishes = vec![(0.0, 0); areas.len()];
    for layer in &mut layers {
        for &index in layer.iter() {
            wishes[index] = match above[index][..] {
                [(end, _)] if ranks[end] == ranks[index] => wishes[end],
                // A lane that goes back keeps to the right of what it goes around.
                [(lane, number)] if graph.edges[number].from >= graph.edges[number].to => {
                    (areas[lane].centre, usize::MAX)
                }
                ref ends => (
                    mean(ends.iter().map(|end| areas[end.0].centre)).unwrap_or(0.0),
                    ends.first().map_or(0, |end| end.1),
                ),
            };
        }
        layer.sort_by(|&x, &y| wishes[x].0.total_cmp(&wishes[y].0).then(wishes[x].1.cmp(&wishes[y].1)));
        settle(layer, &mut areas, |index, _| wishes[index].0);
    }
    let (mut upper, mut lower) = (vec![Vec::new(); areas.len()], vec![Vec::new(); areas.len()]);
    for (index, ends) in above.iter().enumerate() {
        for &(end, _) in ends.iter().filter(|end| ranks[end.0] < ranks[index]) {
            upper[index].push(end);
            lower[end].push(index);
        }
    }
    for round in 0..2 * ROUNDS {
        let (is_upward, count) = (round % 2 == 1, layers.len());
        let (first, second) = if is_upward { (&lower, &upper) } else { (&upper, &lower) };
        for layer in (0..count).map(|index| &layers[if is_upward { count - 1 - index } else { index }]) {
            settle(layer, &mut areas, |index, areas| {
                let near = |others: &[usize]| mean(others.iter().map(|&other| areas[other].centre));
                near(&first[index])
                    .or(near(&second[index]).filter(|_| !is_upward))
                    .unwrap_or(areas[index].centre)
            });
        }
    }

    let mut top = 0.0;
    for layer in &layers {
        let height = layer.iter().map(|&index| areas[index].height).fold(0.0, f32::max);
        for &index in layer {
            let area = &mut areas[index];
            (area.top, area.height) = (top, if index < graph.nodes.len() { area.height } else { height });
        }
        top += height + between_layers;
    }
    let left = areas.iter().map(|area| area.centre - area.width / 2.0).fold(f32::MAX, f32::min);
    areas.iter_mut().for_each(|area| area.centre -= left);
    let width = areas.iter().map(|area| area.centre + area.width / 2.0).fold(0.0, f32::max);
    Layout { areas, lanes, width, height: (top - between_layers).max(0.0) }
}

fn mean(numbers: impl ExactSizeIterator<Item = f32>) -> Option<f32> {
    let count = numbers.len();
    (count > 0).then(|| numbers.sum::<f32>() / count as f32)
}

/// Neighbours that would overlap move as one run, to the mean of their wishes.
fn settle(layer: &[usize], areas: &mut [Area], wish: impl Fn(usize, &[Area]) -> f32) {
    // Each run has the sum of its members' wishes for the layer's left end, and their number.
    let (mut runs, mut offsets, mut end) = (Vec::<(f32, f32)>::new(), Vec::new(), 0.0);
    for &index in layer {
        let offset = end + areas[index].width / 2.0;
        end += areas[index].width + GAP;
        offsets.push(offset);
        let mut run = (wish(index, areas) - offset, 1.0);
        while let Some(last) = runs.pop_if(|last| last.0 / last.1 > run.0 / run.1) {
            run = (last.0 + run.0, last.1 + run.1);
        }
        runs.push(run);
    }
    let lefts = runs.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count, count as usize));
    for ((&index, offset), left) in layer.iter().zip(offsets).zip(lefts) {
        areas[index].centre = left + offset;
    }
}

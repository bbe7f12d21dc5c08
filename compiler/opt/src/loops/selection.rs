//! Chooses the set of induction variables that serves a loop's needs at the least cost.

/// The most candidates, so that every subset can be tried.
pub const MOST_CANDIDATES: usize = 8;

/// One way to compute something: its cost, and the set of candidates that it reads.
#[derive(Clone, Copy)]
pub struct Way {
    pub cost: f32,
    pub needs: u32,
}

/// The index of the cheapest way that a set of candidates allows. The first wins a tie.
pub fn cheapest(ways: &[Way], set: u32) -> Option<usize> {
    let allowed = ways.iter().enumerate().filter(|(_, way)| way.needs & !set == 0);
    allowed.min_by(|one, other| one.1.cost.total_cmp(&other.1.cost)).map(|entry| entry.0)
}

/// `upkeep` is what each candidate costs to maintain. The set of the earliest candidates wins a tie.
pub fn choose(upkeep: &[f32], needs: &[Vec<Way>]) -> Option<u32> {
    let total = |set: u32| {
        let kept: f32 =
            upkeep.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1).map(|entry| entry.1).sum();
        needs.iter().try_fold(kept, |sum, ways| Some(sum + ways[cheapest(ways, set)?].cost))
    };
    let totals = (0..1 << upkeep.len()).filter_map(|set| Some((set, total(set)?)));
    totals.min_by(|one, other| one.1.total_cmp(&other.1)).map(|entry| entry.0)
}

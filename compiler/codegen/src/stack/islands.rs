//! Islands for branches that do not reach.
//!
//! The long form of a conditional jump skips over a far jump, which costs even when it is not taken. So the
//! far jump goes into a gap nearby, after a block that does not fall through, and the branch stays short.
//! Addresses here are estimates; a wrong one costs time, and the assembler keeps the code right.

use crate::code::Emitter;
use crate::target::Result;
use rustc_hash::FxHashMap;
use tilecc_machine::grammar::Goal;
use tilecc_syntax::{Instruction, Item, SymbolId, Value};

/// A block in its final place.
pub struct Stretch {
    pub items: Vec<Item>,
    /// The index of its conditional jump, if that is worth an island.
    pub branch: Option<usize>,
    pub falls_through: bool,
}

const BASE: i64 = 1 << 32;
/// For the islands that will come to lie between a branch and its own.
const MARGIN: i64 = 24;

pub fn add(stretches: &mut [Stretch], emitter: &mut Emitter) -> Result<()> {
    let isa = &emitter.target.machine.isa;
    let mut labels = FxHashMap::<SymbolId, i64>::default();
    let size = |instruction: &Instruction,
                here: i64,
                labels: &FxHashMap<SymbolId, i64>,
                is_ours: &dyn Fn(SymbolId) -> bool| {
        let value = |value: &Value| {
            value.addend
                + value.plus.map_or(0, |symbol| {
                    labels.get(&symbol).copied().unwrap_or(if is_ours(symbol) {
                        here + 16
                    } else {
                        BASE + 60_000
                    })
                })
        };
        match isa.operation(instruction.operation).forms {
            [only] => only.size.into(),
            _ => {
                let operands: smallvec::SmallVec<[i64; 2]> = instruction.operands.iter().map(value).collect();
                isa.select(instruction.operation, &operands, here as u64)
                    .map_or(16, |form| i64::from(form.size))
            }
        }
    };
    let first_label = emitter.names.first_label();
    let (mut branches, mut ends) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        let mut here = BASE;
        (branches, ends) = (Vec::new(), Vec::new());
        for (index, stretch) in stretches.iter().enumerate() {
            for (at, item) in stretch.items.iter().enumerate() {
                match item {
                    Item::Label(label) => drop(labels.insert(*label, here)),
                    Item::Instruction(instruction) => {
                        branches.extend((stretch.branch == Some(at)).then_some((index, at, here)));
                        here += size(instruction, here, &labels, &|symbol| symbol.0 >= first_label);
                    }
                    _ => {}
                }
            }
            ends.extend((!stretch.falls_through).then_some((here, index)));
        }
        if here - BASE < 200 {
            return Ok(());
        }
    }

    let mut islands = FxHashMap::<Value, (i64, Value)>::default();
    emitter.selector.goal = Goal::Speed;
    for (index, at, here) in branches {
        let Item::Instruction(branch) = &stretches[index].items[at] else { continue };
        let (&[target], short) = (&branch.operands[..], isa.operation(branch.operation).forms[0].size) else {
            continue;
        };
        let reaches = |address: i64, margin: i64| {
            let address = address + if address < here { -margin } else { margin };
            isa.select(branch.operation, &[address], here as u64).is_some_and(|form| form.size == short)
        };
        if target.plus.and_then(|label| labels.get(&label)).is_none_or(|&address| reaches(address, 0)) {
            continue;
        }
        let next = ends.partition_point(|end| end.0 <= here);
        let gap = ends[next.saturating_sub(1)..]
            .iter()
            .take(2)
            .filter(|end| reaches(end.0, MARGIN))
            .min_by_key(|end| end.0.abs_diff(here));
        let island = match (islands.get(&target).filter(|island| reaches(island.0, MARGIN)), gap) {
            (Some(island), _) => island.1,
            (None, Some(&(address, gap))) => {
                let label = emitter.labels.fresh();
                stretches[gap].items.extend(label.plus.map(Item::Label));
                super::jump(emitter, target, &mut stretches[gap].items)?;
                islands.insert(target, (address, label));
                label
            }
            (None, None) => continue,
        };
        if let Item::Instruction(branch) = &mut stretches[index].items[at] {
            branch.operands[0] = island;
        }
    }
    Ok(())
}

//! Facts about one function. Each is a snapshot.

mod alias;
mod interval;
mod ranges;
mod summary;
mod uses;

pub use alias::{Aliases, Object, Place};
pub use interval::{ANY_ORDER, Range, common_run, decide, is_tracked, orders};
pub use ranges::{Point, Ranges, edge_condition};
pub use summary::Summary;
pub use uses::{Homes, Users, as_offset, homes};

use tilecc_ir::Function;
use tilecc_ir::analysis::{Cfg, Dominators, Loops};

/// The control-flow analyses, together.
pub struct Shape {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Shape {
    pub fn new(function: &Function) -> Shape {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Shape { cfg, dominators, loops }
    }
}

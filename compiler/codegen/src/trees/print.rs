//! The `trees` dump.

use super::{Action, Area, Body, Callee, Exit, NodeKind, Tree};
use std::fmt::Write;
use tilecc_machine::grammar::Operator;

impl Body {
    pub fn print(&self, name: &dyn Fn(tilecc_syntax::Value) -> String) -> String {
        let list =
            |trees: &[Tree]| trees.iter().map(|&tree| self.spell(tree, name)).collect::<Vec<_>>().join(", ");
        let mut text = String::new();
        for block in self.order() {
            let data = &self.blocks[block];
            let _ = writeln!(text, "{block}: runs {:.2} times, compiled for {:?}", data.frequency, data.goal);
            for statement in &data.statements {
                let assigned: Vec<_> =
                    statement.action.assigned().iter().map(|variable| format!("{variable} = ")).collect();
                let operands = list(&statement.action.trees());
                let value = match &statement.action {
                    Action::Assign(..) | Action::Effect { .. } => operands,
                    Action::Forget(_) => "undefined".into(),
                    Action::Receive(..) => "parameter".into(),
                    Action::Call(call) if matches!(call.callee, Callee::Text(_)) => {
                        format!("ASM({operands})")
                    }
                    Action::Call(_) => format!("CALL({operands})"),
                };
                let _ = writeln!(text, "    {}{value}", assigned.concat());
            }
            let operands = list(&data.exit.trees());
            let exit = match data.exit {
                Exit::Branch { condition, x, .. } => {
                    format!("{}({operands})", Operator::Branch(condition).spell(self.nodes[x].size))
                }
                Exit::Return(_) => format!("RET({operands})"),
                Exit::Jump(_) => "JUMP".into(),
                Exit::Table { .. } => operands,
                Exit::Unreachable => "unreachable".into(),
            };
            let targets: String = data.successors.iter().map(|edge| format!(" {}", edge.0)).collect();
            let _ = writeln!(text, "    {exit}{targets}");
        }
        text
    }

    pub fn spell(&self, tree: Tree, name: &dyn Fn(tilecc_syntax::Value) -> String) -> String {
        let children =
            || self.children(tree).map(|child| self.spell(child, name)).collect::<Vec<_>>().join(", ");
        match self.nodes[tree].kind {
            NodeKind::Constant(number) => number.to_string(),
            NodeKind::Global(address) => format!("ADDRG[{}]", name(address)),
            NodeKind::Local(Area::Slot(slot), offset) => format!("ADDRL[{slot}{offset:+}]"),
            NodeKind::Local(area, offset) => {
                format!("ADDRL[{area:?}{offset:+}]").replace('I', "i").replace('O', "o")
            }
            NodeKind::Variable(variable) => variable.to_string(),
            NodeKind::Binary(Operator::Both, ..) => children(),
            NodeKind::Unary(operator, _) | NodeKind::Binary(operator, ..) => {
                format!("{}({})", operator.spell(self.nodes[tree].size), children())
            }
        }
    }
}

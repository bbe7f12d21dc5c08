//! Where a machine keeps its stack pointer and its return addresses, as its rules reveal.

use tilecc_emulator::Emulator;
use tilecc_machine::Machine;
use tilecc_machine::convention::Role;
use tilecc_machine::facts::Known;
use tilecc_machine::grammar::{Expr, Operator, Step, Template};
use tilecc_machine::isa::RegisterId;

#[derive(Clone, Copy)]
pub enum StackPointer {
    Register(RegisterId),
    /// Cells of memory, on a machine whose own stack is too small for frames.
    Memory(u64),
    Unknown,
}

#[derive(Clone)]
pub struct StackModel {
    pub pointer: StackPointer,
    /// The register that a call leaves the return address in. Without one, that is on top of the stack.
    pub link: Option<RegisterId>,
    pub callee_saved: Vec<RegisterId>,
    /// The size of an address.
    pub word: u8,
}

impl StackModel {
    pub fn new(machine: &Machine) -> StackModel {
        let convention = &machine.convention;
        let named = |index: usize| machine.isa.register_named(convention.bank[index].name);
        let saved =
            (0..convention.bank.len()).filter(|&index| convention.bank[index].role == Role::CalleeSaved);
        StackModel {
            pointer: machine
                .isa
                .stack_pointer
                .map_or_else(|| moved_by_enter(machine), StackPointer::Register),
            link: convention.link.and_then(|link| named(link.into())),
            callee_saved: saved.filter_map(named).collect(),
            word: machine.layout.pointer.size,
        }
    }

    pub fn register(&self) -> Option<RegisterId> {
        if let StackPointer::Register(register) = self.pointer { Some(register) } else { None }
    }

    pub fn top(&self, emulator: &mut Emulator) -> Option<u64> {
        match self.pointer {
            StackPointer::Register(register) => Some(emulator.register(register)),
            StackPointer::Memory(address) => emulator.peek_number(address, self.word),
            StackPointer::Unknown => None,
        }
    }

    /// How far a return moves the stack pointer past its value on entry.
    pub fn popped(&self) -> u64 {
        if self.link.is_some() { 0 } else { self.word.into() }
    }
}

/// The register of an address's width that every `ENTER` rule writes, or else the lowest address that one stores to.
fn moved_by_enter(machine: &Machine) -> StackPointer {
    let (grammar, isa) = (&machine.grammar, &machine.isa);
    let templates = |rule: u16| -> Vec<&Template> {
        let steps = grammar.rules[usize::from(rule)].steps.iter();
        steps
            .filter_map(|step| if let Step::Instruction(template) = step { Some(template) } else { None })
            .collect()
    };
    let productions = &grammar.productions[grammar.productions_of(Operator::Enter)];
    let rules: Vec<_> = productions.iter().filter_map(|production| production.rule).map(templates).collect();
    let writes =
        |rule: &[&Template], id| rule.iter().any(|template| template.fixed_writes(isa).contains(&id));
    let is_it = |&id: &RegisterId| {
        isa.register(id).bits >= 8 * machine.layout.pointer.size
            && !grammar.accumulators.contains(&id)
            && !rules.is_empty()
            && rules.iter().all(|rule| writes(rule, id))
    };
    let stored = |template: &&Template| match *template.operands {
        [Expr::Number(address)] => {
            isa.facts(template.operation, &[Known::Value(address)])?.stores.then_some(address as u64)
        }
        _ => None,
    };
    let register = (0..isa.registers.len() as u16).map(RegisterId).find(is_it).map(StackPointer::Register);
    register
        .or_else(|| rules.iter().flatten().filter_map(stored).min().map(StackPointer::Memory))
        .unwrap_or(StackPointer::Unknown)
}

//! GNU inline assembly: constraints, and the holes in the template.

use super::Checker;
use crate::names::Name;
use crate::source::Position;
use crate::tree::{Asm, AsmOperand, ExprId, StatementKind};
use tilecc_ir::{AsmOperandKind, AsmPiece};

#[derive(Default)]
pub struct AsmSyntax {
    pub template: Vec<u8>,
    /// Whether it has a colon, without which `%` is a plain character.
    pub extended: bool,
    pub outputs: Vec<OperandSyntax>,
    pub inputs: Vec<OperandSyntax>,
    pub clobbers: Vec<String>,
    pub labels: Vec<(Name, Position)>,
}

pub struct OperandSyntax {
    pub name: Name,
    pub constraint: String,
    pub value: ExprId,
}

impl OperandSyntax {
    fn letters(&self) -> String {
        self.constraint.replace(['=', '+', '&', '%'], "")
    }

    fn allows_memory(&self) -> bool {
        self.constraint.contains(['m', 'o', 'V', 'g', 'X'])
    }

    fn allows_only_memory(&self) -> bool {
        self.letters().chars().all(|letter| "moV<>,".contains(letter))
    }
}

impl Checker<'_> {
    pub fn asm_statement(&mut self, mut syntax: AsmSyntax, position: Position) {
        // An empty statement only hides values from the optimizer, also those that no register holds.
        if syntax.template.trim_ascii().is_empty() {
            let types = &self.unit.types;
            let is_wide = |ty| types.ir(ty).is_some_and(|scalar| scalar.size() > types.ir_pointer.size());
            for operand in syntax
                .outputs
                .iter_mut()
                .chain(&mut syntax.inputs)
                .filter(|operand| is_wide(self.ty(operand.value)))
            {
                operand.constraint = operand.constraint.replace(['r', 'g'], "m");
            }
        }
        let mut asm = Asm::default();
        // For each operand as the template numbers them, the one that the IR has.
        let mut indexes: Vec<usize> = (0..syntax.outputs.len()).collect();
        asm.operands.extend(syntax.outputs.iter().map(|output| self.asm_output(output)));
        for input in &syntax.inputs {
            let letters = input.letters();
            let named =
                |name: &str| syntax.outputs.iter().position(|output| self.names.text(output.name) == name);
            let matched =
                letters.parse().ok().or_else(|| named(letters.strip_prefix('[')?.strip_suffix(']')?));
            indexes.push(matched.unwrap_or(asm.operands.len()));
            match matched.map(|index| syntax.outputs.get(index).zip(asm.operands.get_mut(index))) {
                None => asm.operands.push(self.asm_input(input)),
                Some(None) => {
                    _ = self.report.error(self.position(input.value), "the constraint names no output")
                }
                Some(Some((output, operand))) => {
                    operand.initial = Some(self.cast(input.value, self.ty(output.value), position));
                    if let AsmOperandKind::Output(ty) = operand.kind {
                        operand.kind = AsmOperandKind::InOut(ty);
                    }
                }
            }
        }
        for &(name, position) in &syntax.labels {
            let label = self.use_label(name, position);
            if self.unit.labels[label].owner != self.body.function {
                self.report.error(position, "`asm goto` cannot leave its function");
            }
            asm.labels.push(label);
        }
        match self.asm_template(&syntax, &indexes) {
            Some(template) => asm.template = template,
            None => _ = self.report.error(position, "a `%` in the assembly names no operand or label"),
        }
        asm.clobbers = syntax.clobbers.into_iter().filter(|name| name != "memory" && name != "cc").collect();
        if let Some(id) = self.body.function.filter(|_| !syntax.template.trim_ascii().is_empty()) {
            self.unit.functions[id].asm_statements += 1;
        }
        self.emit(StatementKind::Asm(Box::new(asm)), position);
    }

    fn asm_output(&mut self, output: &OperandSyntax) -> AsmOperand {
        let (place, position) = (output.value, self.position(output.value));
        if !output.constraint.contains(['=', '+']) {
            self.report.error(position, "an output's constraint needs `=` or `+`");
        }
        if !self.ty(place).is_error() && (!self.is_lvalue(place) || self.bit_width(place).is_some()) {
            self.report.error(position, "an output must be an lvalue, and not a bit-field");
        }
        let kind = match self.unit.types.ir(self.ty(place)).filter(|_| !output.allows_only_memory()) {
            Some(ty) if output.constraint.contains('+') => AsmOperandKind::InOut(ty),
            Some(ty) => AsmOperandKind::Output(ty),
            None => AsmOperandKind::Memory,
        };
        AsmOperand {
            kind,
            value: self.make_address(place, self.ty(place)),
            constraint: output.letters(),
            initial: None,
        }
    }

    fn asm_input(&mut self, input: &OperandSyntax) -> AsmOperand {
        let (ty, position, constraint) = (self.ty(input.value), self.position(input.value), input.letters());
        let operand = |kind, value| AsmOperand { kind, value, constraint: constraint.clone(), initial: None };
        let has_address = self.is_lvalue(input.value) && self.bit_width(input.value).is_none();
        let is_pointer_like = self.unit.types.is_array(ty) || self.unit.types.is_function(ty);
        if has_address && (input.allows_only_memory() || input.allows_memory() && !is_pointer_like) {
            return operand(AsmOperandKind::Memory, self.make_address(input.value, ty));
        }
        let value = self.value(input.value);
        let is_immediate_letter = |letter: char| "insEFIJKLMNOP".contains(letter);
        if constraint.contains(|letter| is_immediate_letter(letter) || "gX".contains(letter))
            && self.evaluator(true).value(value).is_some()
        {
            let folded = self.evaluator(true).number(value).map(|bits| self.constant_like(bits, value));
            return operand(AsmOperandKind::Immediate, folded.unwrap_or(value));
        }
        if self.unit.types.is_void(self.ty(value))
            || constraint.chars().all(is_immediate_letter) && !ty.is_error()
        {
            self.report.error(position, format!("the operand does not meet the constraint \"{constraint}\""));
        }
        if self.unit.types.ir(self.ty(value)).is_some() && !input.allows_only_memory() {
            return operand(AsmOperandKind::Input, value);
        }
        let copy = self.temporary(self.ty(value), position);
        let (store, place) = (self.store_local(copy, value), self.local_place(copy, position));
        let address = self.make_address(place, ty);
        operand(AsmOperandKind::Memory, self.make_comma(store, address))
    }

    fn asm_template(&self, syntax: &AsmSyntax, indexes: &[usize]) -> Option<Vec<AsmPiece>> {
        let (mut pieces, mut rest) = (Vec::new(), &syntax.template[..]);
        let operands = syntax.outputs.iter().chain(&syntax.inputs).map(|operand| operand.name);
        let names: Vec<Name> = operands.chain(syntax.labels.iter().map(|label| label.0)).collect();
        while let Some(at) = memchr::memchr(b'%', rest).filter(|_| syntax.extended) {
            pieces.push(AsmPiece::Text(rest[..at].into()));
            let (piece, after) = match &rest[at + 1..] {
                [plain @ (b'%' | b'{' | b'|' | b'}'), after @ ..] => (AsmPiece::Text(vec![*plain]), after),
                [b'=', after @ ..] => (AsmPiece::Unique, after),
                // A letter may say how to print the operand; there is only one way.
                [b'a'..=b'z' | b'A'..=b'Z', hole @ ..] | hole => {
                    let (number, length) = match hole.strip_prefix(b"[") {
                        Some(inside) => {
                            let name = &inside[..memchr::memchr(b']', inside)?];
                            (names.iter().position(|&known| self.names.bytes(known) == name)?, name.len() + 2)
                        }
                        None => {
                            let digits = hole.iter().take_while(|byte| byte.is_ascii_digit()).count();
                            (
                                str::from_utf8(&hole[..digits])
                                    .ok()?
                                    .parse()
                                    .ok()
                                    .filter(|&number| number < names.len())?,
                                digits,
                            )
                        }
                    };
                    let operand = indexes.get(number).map(|&index| AsmPiece::Operand(index as u32));
                    (
                        operand.unwrap_or_else(|| AsmPiece::Label((number - indexes.len()) as u32)),
                        &hole[length..],
                    )
                }
            };
            pieces.push(piece);
            rest = after;
        }
        pieces.push(AsmPiece::Text(rest.into()));
        Some(pieces)
    }
}

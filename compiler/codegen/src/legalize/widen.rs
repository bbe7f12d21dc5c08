//! Turns values of types that the machine does not hold into words, in the `forms` chosen for them.
//!
//! Each narrow value gets a word that stands for it. An operand that lacks the form that its user needs
//! is extended there and then. Wrapping promises are dropped, as they were made for the narrow type.

use super::forms::{BOTH, Choices, Chooser, Forms, SIGNS, ZEROS};
use super::{Query, Rewriter, Shape};
use rustc_hash::FxHashMap;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::analysis::Cfg;
use tilecc_ir::*;
use tilecc_machine::grammar::Operator;

const ANY: Forms = 0;

struct Widener<'a, 'b> {
    out: &'a mut Rewriter<'b>,
    choices: Choices,
    /// The forms that each operation yields by itself.
    free: SecondaryMap<Value, Forms>,
    words: SecondaryMap<Value, Option<Value>>,
    /// The extensions made in the current block.
    extended: FxHashMap<(Value, Forms), Value>,
    compares_signed: bool,
}

/// Returns whether there was a narrow value.
pub fn widen(out: &mut Rewriter) -> bool {
    let target = out.target;
    let is_narrow = |ty: Type| target.widens(ty);
    let narrow_passing = |passing: &Passing| matches!(*passing, Passing::Scalar { ty, .. } if is_narrow(ty));
    if !out.values.values().any(|data| data.ty.is_some_and(is_narrow))
        && !out.signature.result.iter().any(narrow_passing)
    {
        return false;
    }
    let cfg = Cfg::new(out);
    let compares_signed = out.oracle.can_branch(Condition::SLt, target.word, None);
    let loads_signed = Type::INTEGERS.into_iter().filter(|&ty| {
        let load = [Shape::Node(Operator::Load, ty, &[Shape::Variable(target.pointer)])];
        is_narrow(ty)
            && out
                .oracle
                .price(Shape::Node(Operator::Convert(SignExtend, ty.size()), target.word, &load))
                .is_some()
    });
    let loads_signed = loads_signed.map(Type::size).sum();
    let chooser = Chooser { function: out, is_narrow: &is_narrow, compares_signed, loads_signed };
    let choices = chooser.choose(&cfg);
    let mut free = SecondaryMap::with_capacity(out.values.len());
    for value in out.values.keys().filter(|&value| out.values[value].ty.is_some_and(is_narrow)) {
        free[value] = chooser.free_forms(value, &choices);
    }
    let mut widener = Widener {
        out,
        choices,
        free,
        words: SecondaryMap::new(),
        extended: FxHashMap::default(),
        compares_signed,
    };
    widener.run(&cfg);
    true
}

impl Widener<'_, '_> {
    fn run(&mut self, cfg: &Cfg) {
        let word = self.out.target.word;
        let mut signature = self.out.signature.clone();
        self.widen_signature(&mut signature);
        self.out.signature = signature;
        let mut phis = Vec::new();
        for &block in &cfg.order {
            self.enter(block);
            let insts = std::mem::take(&mut self.out.function[block].insts);
            if block == Block::ENTRY {
                for value in self.out.values.keys() {
                    if let (&Inst::Param(index), true) = (&self.out.function[value], self.is_narrow(value)) {
                        let param = self.out.param(index);
                        self.define(value, param, ANY);
                    }
                }
            }
            for index in 0..self.out.function[block].phis.len() {
                let phi = self.out.function[block].phis[index];
                if self.is_narrow(phi) {
                    let location = self.out.values[phi].location;
                    let wide = self.out.add_value(Inst::Undefined, Some(word), location);
                    self.out.function[wide] = Inst::Phi(Vec::new());
                    self.out.function[block].phis[index] = wide;
                    self.words[phi] = Some(wide);
                    phis.push((phi, wide));
                }
            }
            for value in insts {
                self.out.location = self.out.values[value].location;
                self.instruction(value);
            }
            if let Some(operand) =
                self.out.function[block].terminator.operand().filter(|&operand| self.is_narrow(operand))
            {
                let wide = self.operand(operand, ANY);
                self.out.function[block]
                    .terminator
                    .operand_mut()
                    .into_iter()
                    .for_each(|operand| *operand = wide);
            }
        }
        for (phi, wide) in phis {
            let mut entries = self.out.phi_entries(phi).to_vec();
            entries.retain(|entry| cfg.is_reachable(entry.0));
            for (from, input) in &mut entries {
                self.enter(*from);
                *input = self.operand(*input, self.one_form(phi));
            }
            self.out.function[wide] = Inst::Phi(entries);
        }
        self.out.rebind(|bound| match bound {
            Bound::Value(value) => Some(Bound::Value(self.words[value].unwrap_or(value))),
            other => Some(other),
        });
        self.out.compact();
    }

    fn enter(&mut self, block: Block) {
        self.out.block = block;
        self.extended.clear();
    }

    fn is_narrow(&self, value: Value) -> bool {
        self.out.values[value].ty.is_some_and(|ty| self.out.target.widens(ty))
    }

    fn widen_signature(&self, signature: &mut Signature) {
        for passing in signature.params.iter_mut().chain(&mut signature.result) {
            if matches!(*passing, Passing::Scalar { ty, .. } if self.out.target.widens(ty)) {
                *passing = Passing::unsigned(self.out.target.word);
            }
        }
    }

    /// A form that gives the value all those chosen for it.
    fn one_form(&self, value: Value) -> Forms {
        if self.choices[value].has == BOTH { ZEROS } else { self.choices[value].has }
    }

    fn has(&self, value: Value, form: Forms) -> bool {
        self.choices[value].has & form == form || self.extended.contains_key(&(value, form))
    }

    /// Records the word for a value, extending it if it should have a form that it lacks.
    fn define(&mut self, value: Value, wide: Value, has: Forms) {
        let form = self.one_form(value);
        let lacks = has & self.choices[value].has == 0 && form != ANY;
        self.words[value] = Some(if lacks { self.extend(wide, self.out.ty(value), has, form) } else { wide });
    }

    /// The word for an operand, which need not be narrow.
    fn operand(&mut self, value: Value, form: Forms) -> Value {
        let (ty, word) = (self.out.ty(value), self.out.target.word);
        if !self.is_narrow(value) {
            let value = self.out.resolve(value);
            return self.out.resize(value, word, form == SIGNS);
        }
        match (&self.out.function[value], self.words[value]) {
            // A small negative number is cheaper than its low bits alone.
            (&Inst::Const(bits), _) if form == SIGNS || (form == ANY && ty.signed(bits) > -2048) => {
                self.out.constant(word, ty.signed(bits) as u128)
            }
            (&Inst::Const(bits), _) => self.out.constant(word, bits),
            (_, None) => self.out.constant(word, 0),
            (_, Some(wide)) if self.choices[value].has & form == form => wide,
            (_, Some(wide)) => {
                let form = if self.choices[value].non_negative { ZEROS } else { form };
                if let Some(&known) = self.extended.get(&(value, form)) {
                    return known;
                }
                let extended = self.extend(wide, ty, self.choices[value].has, form);
                self.extended.insert((value, form), extended);
                extended
            }
        }
    }

    fn extend(&mut self, wide: Value, ty: Type, has: Forms, form: Forms) -> Value {
        let word = self.out.target.word;
        let unused = word.bits() - ty.bits();
        if form == SIGNS
            && self.out.oracle.direct(Query::new(Operator::Binary(AShr), word, Some(unused.into()))).is_some()
        {
            let at_top = self.out.shift(Shl, wide, unused);
            return self.out.shift(AShr, at_top, unused);
        }
        let zeros = if has & ZEROS != 0 { wide } else { self.out.binary_constant(And, wide, ty.mask()) };
        if form == ZEROS {
            return zeros;
        }
        let biased = self.out.binary_constant(Xor, zeros, ty.sign_bit());
        self.out.binary_constant(Add, biased, ty.sign_bit().wrapping_neg())
    }

    fn instruction(&mut self, value: Value) {
        let mut involved = self.is_narrow(value);
        self.out.function[value].for_each_operand(|operand| involved |= self.is_narrow(operand));
        let block = self.out.block;
        if !involved {
            return self.out.function[block].insts.push(value);
        }
        let word = self.out.target.word;
        let (wide, has) = match self.out.function[value] {
            Inst::Unary(op, x) => {
                let x = self.operand(x, self.free[value]);
                (self.out.unary(op, x), self.free[value])
            }
            Inst::Binary(op, x, y, _) if self.is_narrow(value) => self.binary(value, op, x, y),
            Inst::Compare(condition, x, y) => {
                let (condition, x, y) =
                    if self.is_narrow(x) { self.comparison(condition, x, y) } else { (condition, x, y) };
                (self.out.compare(condition, x, y, word), ZEROS)
            }
            Inst::Convert(Truncate, x) => (self.operand(x, ANY), self.free[value]),
            Inst::Convert(conversion, x) => {
                (self.operand(x, if conversion == SignExtend { SIGNS } else { ZEROS }), self.free[value])
            }
            Inst::Load(address, access) => {
                let access = Access { signed: self.free[value] == SIGNS, ..access };
                (self.out.append(Inst::Load(address, access), Some(word)), self.free[value])
            }
            _ => {
                let mut inst = self.out.function[value].clone();
                let form = if matches!(inst, Inst::Binary(..) | Inst::Asm(_)) { ZEROS } else { ANY };
                inst.for_each_operand_mut(|operand| {
                    if self.is_narrow(*operand) {
                        *operand = self.operand(*operand, form);
                    }
                });
                if let Inst::Call(call) = &mut inst {
                    self.widen_signature(&mut call.signature);
                }
                if !self.is_narrow(value) {
                    self.out.function[value] = inst;
                    return self.out.function[block].insts.push(value);
                }
                (self.out.append(inst, Some(word)), ANY)
            }
        };
        if self.is_narrow(value) {
            self.define(value, wide, has);
        } else {
            let ty = self.out.ty(value);
            let result = self.out.resize(wide, ty, false);
            self.out.replace(value, result);
        }
    }

    fn binary(&mut self, value: Value, op: BinaryOp, x: Value, y: Value) -> (Value, Forms) {
        let (ty, word, free) = (self.out.ty(value), self.out.target.word, self.free[value]);
        let non_negative = |value: Value| self.choices[value].non_negative;
        let op = match op {
            AShr if non_negative(x) => LShr,
            SDiv if non_negative(x) && non_negative(y) => UDiv,
            SRem if non_negative(x) && non_negative(y) => URem,
            op => op,
        };
        let count_form = if self.has(y, SIGNS) { SIGNS } else { ZEROS };
        let kept = if free == BOTH { self.one_form(value).max(ZEROS) } else { free };
        let (x_form, y_form, has) = match op {
            UDiv | URem => (ZEROS, ZEROS, ZEROS),
            SDiv | SRem => (SIGNS, SIGNS, SIGNS),
            LShr => (ZEROS, count_form, ZEROS),
            Shl => (kept, count_form, kept),
            // One side with zeros above is enough.
            And if kept == ZEROS && self.has(y, ZEROS) => (ANY, ZEROS, ZEROS),
            And if kept == ZEROS => (ZEROS, ANY, ZEROS),
            AShr if !self.out.oracle.has(AShr, word) => {
                let count = self.operand(y, count_form);
                if self.has(x, SIGNS) && self.choices[value].has == ANY && 2 * ty.bits() <= word.bits() {
                    let x = self.operand(x, SIGNS);
                    return (self.out.binary(LShr, x, count), ANY);
                }
                let (biased, bias) = (self.biased(x), self.out.constant(word, ty.sign_bit()));
                let (shifted, bias) =
                    (self.out.binary(LShr, biased, count), self.out.binary(LShr, bias, count));
                return (self.out.binary(Sub, shifted, bias), SIGNS);
            }
            AShr => (SIGNS, count_form, SIGNS),
            _ => (kept, kept, kept),
        };
        let (x, y) = (self.operand(x, x_form), self.operand(y, y_form));
        (self.out.binary(op, x, y), has)
    }

    /// The signed value plus half its range, which is never negative.
    fn biased(&mut self, value: Value) -> Value {
        let sign = self.out.ty(value).sign_bit();
        let (form, op) = if self.has(value, SIGNS) { (SIGNS, Add) } else { (ZEROS, Xor) };
        let wide = self.operand(value, form);
        self.out.binary_constant(op, wide, sign)
    }

    fn comparison(&mut self, condition: Condition, x: Value, y: Value) -> (Condition, Value, Value) {
        use Condition::*;
        let (ty, word) = (self.out.ty(x), self.out.target.word);
        let condition = if self.choices[x].non_negative && self.choices[y].non_negative {
            condition.unsigned()
        } else {
            condition
        };
        if condition.is_signed() && !self.compares_signed {
            let negative = match (condition, self.out.as_constant(y).map(|bits| ty.signed(bits))) {
                (SLt, Some(0)) | (SLe, Some(-1)) => true,
                (SGe, Some(0)) | (SGt, Some(-1)) => false,
                _ => return (condition.unsigned(), self.biased(x), self.biased(y)),
            };
            let (wide, sign) = (self.operand(x, ANY), self.out.constant(word, ty.sign_bit()));
            return match self.choices[x].has {
                ANY => (
                    if negative { Ne } else { Eq },
                    self.out.binary(And, wide, sign),
                    self.out.constant(word, 0),
                ),
                _ => (if negative { UGe } else { ULt }, wide, sign),
            };
        }
        let missing = |form| [x, y].iter().filter(|&&value| !self.has(value, form)).count();
        let form =
            if condition.is_signed() || missing(SIGNS) == 0 && missing(ZEROS) > 0 { SIGNS } else { ZEROS };
        (condition, self.operand(x, form), self.operand(y, form))
    }
}

//! Calls to the runtime's arithmetic, which has libgcc's names.

use super::Rewriter;
use super::strategies::Operation;
use tilecc_ir::BinaryOp::*;
use tilecc_ir::Conversion::*;
use tilecc_ir::UnaryOp::*;
use tilecc_ir::*;
use tilecc_machine::grammar::Goal;
use tilecc_machine::grammar::Operator::{self, Binary, Convert, Set, Unary};

/// Every routine that legalization may call.
pub fn helper_names() -> Vec<String> {
    let mut operators: Vec<Operator> = BinaryOp::ALL.iter().map(|&op| Binary(op)).collect();
    operators.extend(UnaryOp::ALL.iter().map(|&op| Unary(op)));
    operators.extend(Condition::ALL.iter().map(|&condition| Set(condition)));
    let mut names = vec!["memcpy".into(), "memset".into()];
    for ty in [Type::I16, Type::I32, Type::I64, Type::I128] {
        names.extend(operators.iter().filter_map(|&operator| name(operator, ty, ty)));
        for (&conversion, to) in
            Conversion::ALL.iter().flat_map(|conversion| Type::INTEGERS.map(|to| (conversion, to)))
        {
            names.extend(name(Convert(conversion, 0), ty, to));
        }
    }
    names
}

fn name(operator: Operator, from: Type, to: Type) -> Option<String> {
    let integer = |ty: Type| [None, Some("hi"), Some("si"), Some("di"), Some("ti")][ty as usize];
    let wide = |ty: Type| integer(ty).filter(|_| ty >= Type::I32);
    let float = |ty: Type| [None, None, Some("sf"), Some("df"), None][ty as usize];
    let count = |name: &str| Some(format!("__{name}{}2", integer(from).filter(|_| from < Type::I128)?));
    Some(match operator {
        Binary(op @ (FAdd | FSub | FMul | FDiv)) => format!("__{}{}3", &op.name()[1..], float(from)?),
        Binary(op) => {
            let names = [
                (Mul, "mul"),
                (SDiv, "div"),
                (UDiv, "udiv"),
                (SRem, "mod"),
                (URem, "umod"),
                (Shl, "ashl"),
                (LShr, "lshr"),
                (AShr, "ashr"),
            ];
            format!("__{}{}3", names.iter().find(|entry| entry.0 == op)?.1, integer(from)?)
        }
        Unary(op @ (LeadingZeros | TrailingZeros | CountOnes)) => count(op.name())?,
        Set(Condition::FUnordered) => format!("__unord{}2", float(from)?),
        Set(condition) if condition.is_float() => format!("__{}{}2", &condition.name()[1..], float(from)?),
        Convert(FloatToSigned, _) => format!("__fix{}{}", float(from)?, wide(to)?),
        Convert(FloatToUnsigned, _) => format!("__fixuns{}{}", float(from)?, wide(to)?),
        Convert(SignedToFloat, _) => format!("__float{}{}", wide(from)?, float(to)?),
        Convert(UnsignedToFloat, _) => format!("__floatun{}{}", wide(from)?, float(to)?),
        Convert(FloatResize, _) if (from, to) == (Type::I32, Type::I64) => "__extendsfdf2".into(),
        Convert(FloatResize, _) if (from, to) == (Type::I64, Type::I32) => "__truncdfsf2".into(),
        _ => return None,
    })
}

impl Rewriter<'_> {
    pub fn call_helper(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let symbol = self.program.map_or(SymbolId::new(0), |program| program.helpers[name]);
        let params = arguments.iter().map(|&argument| Passing::unsigned(self.ty(argument))).collect();
        let signature = Signature { params, result: Some(Passing::unsigned(result)), variadic: None };
        let callee = self.global(symbol, 0);
        self.append(
            Inst::Call(Box::new(Call { callee, signature, arguments: arguments.into() })),
            Some(result),
        )
    }

    /// A comparison of floats as one of integers.
    pub fn compare_floats(
        &mut self,
        condition: Condition,
        x: Value,
        y: Value,
    ) -> Option<(Condition, Value, Value)> {
        use Condition::*;
        let (ty, int) = (self.ty(x), self.target.int());
        let order = self.call_helper(&name(Set(condition), ty, ty)?, &[x, y], int);
        let tests = [(FEq, Eq), (FLt, SLt), (FLe, SLe), (FGt, SGt), (FGe, SGe)];
        let test = tests.iter().find(|entry| entry.0 == condition).map_or(Ne, |entry| entry.1);
        Some((test, order, self.constant(int, 0)))
    }
}

pub fn call_routine(out: &mut Rewriter, Operation { query, x, y }: Operation) -> Option<Value> {
    let (ty, result, int, word) = (query.ty, query.result, out.target.int(), out.target.word);
    // The steps of the routine, for each word of its operands.
    let steps = match query.operator {
        Binary(op) if op.is_shift() => ty.bits(),
        Binary(Mul | UMulWide) => 3 * ty.bits(),
        _ => 6 * ty.bits(),
    };
    let words = u32::from(ty.size().div_ceil(word.size()));
    let for_speed = out.oracle.selector.goal == Goal::Speed;
    let steps = if for_speed { 10 + steps } else { 3 };
    out.routine_cost += steps * words * out.oracle.unit();
    if out.oracle.direct(query).is_some() {
        return None;
    }
    let name = name(query.operator, ty, result);
    Some(match query.operator {
        Binary(op) if op.is_shift() && query.constant.is_some() && ty > word && for_speed => return None,
        Binary(op) if op.is_shift() => {
            let count = out.resize(y, int.max(word), false);
            out.call_helper(&name?, &[x, count], ty)
        }
        Binary(UMulWide) => {
            let name = self::name(Binary(Mul), result, result)?;
            let operands = [x, y].map(|half| out.convert(ZeroExtend, half, result));
            out.call_helper(&name, &operands, result)
        }
        Binary(_) => out.call_helper(&name?, &[x, y], ty),
        Unary(op @ (LeadingZeros | TrailingZeros | CountOnes)) if ty == Type::I8 => {
            let wider = out.convert(ZeroExtend, x, Type::I16);
            let count = out.unary(op, wider);
            let count = out.convert(Truncate, count, ty);
            out.binary_constant(Sub, count, if op == LeadingZeros { 8 } else { 0 })
        }
        Unary(_) => {
            let count = out.call_helper(&name?, &[x], int);
            out.resize(count, ty, false)
        }
        Set(condition) if condition.is_float() && !out.oracle.can_branch(condition, ty, None) => {
            let (condition, order, zero) = out.compare_floats(condition, x, y)?;
            out.compare(condition, order, zero, ty)
        }
        Convert(conversion @ (SignedToFloat | UnsignedToFloat), _) if ty < Type::I32 => {
            let wider = out.resize(x, Type::I32, conversion == SignedToFloat);
            out.convert(SignedToFloat, wider, result)
        }
        Convert(FloatToSigned | FloatToUnsigned, _) if result < Type::I32 => {
            let wider = out.convert(FloatToSigned, x, Type::I32);
            out.convert(Truncate, wider, result)
        }
        Convert(..) => out.call_helper(&name?, &[x], result),
        _ => return None,
    })
}

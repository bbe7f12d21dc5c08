//! The description's peephole rules. After each instruction is appended, the rules are tried on the end
//! of the code so far. A label, inline assembly or a macro's expansion ends what they can see.

use crate::select::Holes;
use tilecc_machine::grammar::{Expr, Peephole};
use tilecc_syntax::{Item, Value};

pub fn rewrite(items: impl Iterator<Item = Item>, rules: &[Peephole], explains: bool) -> Vec<Item> {
    if rules.is_empty() {
        return items.collect();
    }
    let mut output = Vec::new();
    // The indexes of the instructions since the last barrier.
    let mut window: Vec<usize> = Vec::new();
    let mut in_macro = 0;
    for item in items {
        match item {
            _ if in_macro > 0 => in_macro -= 1,
            Item::Instruction(_) => window.push(output.len()),
            Item::Line { .. } | Item::Comment(_) => {}
            Item::Macro { items, .. } => (in_macro, window) = (items, Vec::new()),
            _ => window.clear(),
        }
        output.push(item);
        while let Some((rule, bound)) =
            rules.iter().find_map(|rule| Some((rule, bind(rule, &window, &output)?)))
        {
            for index in window.drain(window.len() - rule.from.len()..).rev() {
                output.remove(index);
            }
            let holes = Holes {
                operands: &bound,
                result: Value::default(),
                target: Value::default(),
                labels: 0,
                symbols: 0,
            };
            output.extend(explains.then(|| crate::cover::peephole_remark(rule.line)));
            for template in rule.to {
                window.push(output.len());
                output.push(Item::Instruction(holes.instruction(template)));
            }
        }
    }
    output
}

fn bind(rule: &Peephole, window: &[usize], output: &[Item]) -> Option<[Value; 10]> {
    let run = &window[window.len().checked_sub(rule.from.len())?..];
    let pairs = || run.iter().zip(rule.from).rev();
    let same_operation = |(&index, template): (&usize, &tilecc_machine::grammar::Template)| matches!(&output[index], Item::Instruction(instruction) if instruction.operation == template.operation);
    if !pairs().all(same_operation) {
        return None;
    }
    let mut bound: [Option<Value>; 10] = [None; 10];
    for (&index, template) in pairs() {
        let Item::Instruction(instruction) = &output[index] else { return None };
        for (&operand, pattern) in instruction.operands.iter().zip(template.operands) {
            let expected = match *pattern {
                Expr::Operand(hole) => *bound[usize::from(hole)].get_or_insert(operand),
                Expr::Number(number) => Value::number(number),
                _ => return None,
            };
            (operand == expected).then_some(())?;
        }
    }
    // Arithmetic on the right works on numbers alone.
    let computes = rule
        .to
        .iter()
        .flat_map(|template| template.operands)
        .any(|operand| matches!(operand, Expr::Binary(..)));
    let bound = bound.map(Option::unwrap_or_default);
    Some(bound).filter(|_| !computes || bound.iter().all(|value| value.plus.is_none()))
}

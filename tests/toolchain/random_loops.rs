//! Random counted loops, which Csmith seldom writes: counters of every type near the ends of their
//! ranges, strides, early exits, pointers, fills and copies. Each level must print what `-O0` does.
//! `LOOP_SEEDS=FIRST..END` chooses the programs.

use crate::{suite, tilecc};
use rayon::prelude::*;
use std::fmt::Write;

const PRELUDE: &str = "#include <limits.h>
#include <stdio.h>
static unsigned char bytes[600]; static short shorts[600]; static unsigned words[600];
static unsigned total; static int level = 3;
static volatile int hidden[] = {0, 1, 3, 4, 7, 8, 13, 21};
";
const ARRAYS: [(&str, &str); 3] = [("bytes", "unsigned char"), ("shorts", "short"), ("words", "unsigned")];
/// Each type of counter, with where its values may lie. They stay within 30 of that.
const COUNTERS: [(&str, &[&str]); 7] = [
    ("int", &["0", "0", "0", "(-12)", "(INT_MAX - 30)", "(INT_MIN + 5)"]),
    ("unsigned", &["5", "5", "(INT_MAX - 9u)", "(UINT_MAX - 30)"]),
    ("long", &["0", "(-9L)", "(LONG_MAX - 30)", "32760L"]),
    ("unsigned long", &["5", "65530UL", "(ULONG_MAX - 30)"]),
    ("unsigned char", &["5", "120", "225"]),
    ("signed char", &["0", "(-123)", "97"]),
    ("unsigned short", &["5", "32760u"]),
];
const KERNELS: usize = 8;

struct Writer {
    random: fastrand::Rng,
    text: String,
    /// Expressions between -5 and 30 that are in scope.
    indexes: Vec<String>,
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.random.usize(..count)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A number from 0 to 21.
    fn bound(&mut self) -> String {
        match self.below(5) {
            0 | 1 => self.pick(&["0", "0", "1", "4", "12", "16", "20"]).into(),
            _ => self.pick(&["m", "n", "level"]).into(),
        }
    }

    fn index(&mut self) -> String {
        let latest = self.indexes.len() - 1;
        let which = if self.below(3) > 0 { latest } else { self.below(latest + 1) };
        self.indexes[which].clone()
    }

    fn element(&mut self) -> String {
        let (array, one, other) =
            (self.pick(&["bytes", "shorts", "words", "p", "q"]), self.index(), self.index());
        let (factor, offset) = (self.pick(&[1, 1, 1, -1, 2, 3, -4]), 200 + self.below(4));
        match self.below(5) {
            0 => format!("{array}[{one} * {factor} + {other} + {offset}]"),
            1 => format!("{array}[{one} * level + {offset}]"),
            _ => format!("{array}[{one} * {factor} + {offset}]"),
        }
    }

    fn value(&mut self, depth: u32) -> String {
        match self.below(if depth == 0 { 4 } else { 9 }) {
            0 => format!("(unsigned){}", self.index()),
            1 => self.pick(&["x", "y", "total", "7u", "0u"]).into(),
            2 | 3 => format!("(unsigned){}", self.element()),
            4 => format!(
                "(unsigned)({} {} {})",
                self.index(),
                self.pick(&["/", "%", ">>", "<", "&"]),
                1 + self.below(8)
            ),
            5 => format!("({} ? {} : {})", self.condition(), self.value(0), self.value(0)),
            _ => format!(
                "({} {} {})",
                self.value(depth - 1),
                self.pick(&["+", "-", "*", "^", "|"]),
                self.value(depth - 1)
            ),
        }
    }

    fn condition(&mut self) -> String {
        let (index, relation) = (self.index(), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
        match self.below(4) {
            0 => format!("{} & {}", self.value(0), 1 << self.below(4)),
            1 => format!(
                "{index} {relation} {} {} {index} < {}",
                self.below(9),
                self.pick(&["&&", "||", "&"]),
                self.below(20)
            ),
            _ => format!("{index} {relation} {}", self.bound()),
        }
    }

    fn statement(&mut self, depth: u32) {
        let text = match self.below(13) {
            0 | 1 if depth < 2 => return self.counted_loop(depth + 1),
            2 => format!(
                "if ({}) {};",
                self.condition(),
                self.pick(&["break", "continue", "x++", "y ^= 9", "total += x"])
            ),
            3 => format!("{} = {};", self.element(), self.pick(&["0", "-1", "5"])),
            4 => format!("{} = {};", self.element(), self.element()),
            5 => "{ unsigned old = x; x = y; y += old; }".into(),
            6 => format!("total += {};", self.value(1)),
            7 => format!("words[n] += {};", self.value(1)),
            8 | 9 => format!("{} = {};", self.element(), self.value(2)),
            _ => format!("{} += {};", self.pick(&["x", "y"]), self.value(2)),
        };
        self.text += &text;
    }

    fn counted_loop(&mut self, depth: u32) {
        let (name, (ty, biases)) = (format!("i{depth}"), self.pick(&COUNTERS));
        let (bias, from, to, step) =
            (self.pick(biases), self.bound(), self.bound(), self.pick(&[1, 1, 1, 2, 3, 4]));
        let (ty, bias) = if self.below(5) == 0 { ("short *", "(shorts + 9)") } else { (ty, bias) };
        let (start, end) = (format!("{bias} + {from}"), format!("({ty})({bias} + {to})"));
        let declaration = format!("{{ {ty} {name} = {start};");
        let (head, tail) = match self.below(8) {
            0 => (format!("for (; {name} <= {end}; {name} += {step})"), String::new()),
            1 => (format!("for (; {name} >= {end}; {name} -= {step})"), String::new()),
            2 => (format!("for (; {name} > {end}; {name} -= {step})"), String::new()),
            3 => (format!("if ({from} <= {to}) for (; {name} != {end}; {name}++)"), String::new()),
            4 => (format!("while ({name}-- > {end})"), String::new()),
            5 => ("do".into(), format!("while (++{name} < {end});")),
            _ => (format!("for (; {name} < {end}; {name} += {step})"), String::new()),
        };
        let index = if bias == "0" { name.clone() } else { format!("(int)({name} - {bias})") };
        _ = writeln!(self.text, "{declaration} {head} {{");
        self.indexes.push(index.clone());
        (0..self.pick(&[1, 1, 1, 2, 3])).for_each(|_| self.statement(depth));
        self.indexes.pop();
        let after = if self.below(2) == 0 { format!("y += (unsigned){index};") } else { String::new() };
        _ = writeln!(self.text, "}} {tail} {after} }}");
    }
}

fn program(seed: u64) -> String {
    let mut writer =
        Writer { random: fastrand::Rng::with_seed(seed), text: PRELUDE.into(), indexes: Vec::new() };
    let mut calls = String::new();
    for kernel in 0..KERNELS {
        let (p, q, inlining) =
            (writer.pick(&ARRAYS), writer.pick(&ARRAYS), writer.pick(&["", "__attribute__((noinline))"]));
        let linkage = writer.pick(&["static", "__attribute__((used))"]);
        _ = writeln!(
            writer.text,
            "{linkage} {inlining} unsigned f{kernel}({} *p, {} *q, int m, int n) {{ unsigned x = m, y = 1;",
            p.1, q.1
        );
        (0..2).for_each(|_| writer.counted_loop(1));
        writer.text += "return x * 3 + y; }\n";
        _ = writeln!(
            calls,
            "sum = sum * 31 + f{kernel}({} + m, {} + 1, hidden[m] & 31, hidden[n]);",
            p.0, q.0
        );
    }
    writer.text
        + "int main(void) { unsigned sum = 0;
           for (int i = 0; i < 600; i++) bytes[i] = shorts[i] = words[i] = i * 2477u;
           for (int m = 0; m < 8; m++) for (int n = 0; n < 8; n++) { level = hidden[(m + n) % 4];\n"
        + &calls
        + "} for (int i = 0; i < 600; i++) sum = sum * 3 + bytes[i] + shorts[i] + words[i];
           printf(\"%x %x\\n\", sum, total); }\n"
}

#[test]
fn random_loops_agree_at_every_level() {
    let seeds = std::env::var("LOOP_SEEDS").unwrap_or("0..4".into());
    let (first, end): (u64, u64) =
        seeds.split_once("..").map(|(first, end)| (first.parse().unwrap(), end.parse().unwrap())).unwrap();
    let check = |seed: u64| {
        let source = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("loops{seed}.c"));
        std::fs::write(&source, program(seed)).unwrap();
        let mut failures = String::new();
        for machine in tilecc_targets::MACHINES {
            let target = format!("--target={}", machine.name);
            let run = |level| {
                suite::build_and_run(&tilecc, &source, &[&target, level])
                    .map_err(|failure| failure.to_string())
            };
            let expected = run("-O0");
            for level in ["-O2", ["-O3", "-Os"][seed as usize % 2]] {
                let printed = run(level);
                if printed.is_err() || printed != expected {
                    _ = writeln!(failures, "{} {target} {level}: {:?}", source.display(), printed.err());
                }
            }
        }
        failures
    };
    let failures: String = (first..end).into_par_iter().map(check).collect();
    assert!(failures.is_empty(), "{failures}");
}

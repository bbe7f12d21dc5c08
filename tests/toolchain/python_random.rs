//! Random Mini-Python programs, compared with CPython. `PYTHON_SEEDS=FIRST..END` chooses them.
//!
//! They keep to where the languages agree: numbers stay small, what is divided is not negative, and
//! indexes are in range. Only `print` is replaced, as CPython puts quotes on strings in lists.

use crate::{suite, tilecc};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

const ORACLE: &str = r#"
import sys
def show(v): return "[" + ", ".join(map(show, v)) + "]" if type(v) is list else str(v)
exec(open(sys.argv[1]).read(), {"print": lambda v: print(show(v))})
"#;

const PRELUDE: &str = "def mod(a, b): return (a % b + b) % b
def same(x): return x
def litter(x):
    for i in list(range(3)): junk = list(range(150)) + [i]
    return x
def repeat(n, v):
    r = list(range(n))
    for i in r: r[i] = v
    return r
";

/// The forms of each type of expression, with leaves first. A capital stands for an expression: `I` an
/// integer, `B` a Boolean, `S` a string, `L` a list of integers, `M` a list of those, `A` anything, `X` a
/// list of anything. `$i` and the like are variables, whose lists are never empty, and `#` is a digit.
#[rustfmt::skip]
const FORMS: [(char, usize, &[&str]); 7] = [
    ('I', 5, &["$i", "$i", "#", "-#", "7##01", "(I + I)", "(I - I)", "(-I)", "mod(I * I, 100003)", "len(S)", "len(L)",
        "len(X)", "(mod(I, 9973) // (mod(I, 9) + 1))", "(mod(I, 9973) % 1#)", "$l[mod(I, len($l))]", "$m[0][0]",
        "(I and I)", "(I or I)", "(B and 1# or I)"]),
    ('B', 3, &["$b", "True", "False", "(I < I)", "(I >= I)", "(I == I)", "(B <= I)", "(B > B)", "(S < S)", "(S >= S)",
        "(L <= L)", "(M > M)", "(L < [])", "(A == A)", "(A != A)", "(X == X)", "(A == [])", "(A != \"\")",
        "(A == None)", "(not A)", "(B and B)", "(B or B)", "([None, S, I] < [None, S, B])"]),
    ('S', 4, &["$s", "\"\"", "\"a#\"", "\"\\\"\\n\"", "(S + S)", "(S or S)", "(S and S)"]),
    ('L', 4, &["$l", "$l", "[]", "[#, -#, 3, 4, 5, 6, 7#]", "[I]", "[I, I]", "[I, 1, 2, I, 4, 5, 6]", "(L + L)",
        "list(range(mod(I, 7) - 1))", "list(range(mod(I, 5), #))", "list(range(#, -#, mod(I, 3) - 4))",
        "repeat(#, I)", "$m[mod(I, len($m))]", "(L or L)"]),
    ('M', 1, &["$m", "[(L or [#])]", "[$l, (L or [#])]", "(M + [$l])", "repeat(2, $l)"]),
    ('A', 3, &["$a", "$a", "None", "I", "B", "S", "L", "M", "[I, S, [L, B]]", "(A and A)", "(A or A)",
        "$x[mod(I, len($x))]"]),
    ('X', 1, &["$x", "[A]", "[A, A]", "[None, 1, True, A, \"s\", A, -#]", "($x + [A])", "repeat(2, A)", "[B, B]",
        "[S, S]", "[None]"]),
];

/// `@` is a block, and `?` an index that is made of variables alone, so that its turn does not matter.
#[rustfmt::skip]
const STATEMENTS: [&str; 36] = [
    "print(I)", "print(B)", "print(S)", "print(L)", "print(A)", "print(X)",
    "$i = mod(I, 20011) - 9000", "$i = mod(I, 7)", "$b = B", "$a = A", "$a = I < I or S",
    "t = S\nif len(t) < 30: $s = t", "t = L\nif t and len(t) < 12: $l = t", "t = M\nif len(t) < 5: $m = t",
    "t = X\nif len(t) < 9: $x = t", "$l[?len($l))] = mod(I, 999)", "$x[?len($x))] = A", "$m[?len($m))] = $l",
    "$m[0][0] = mod(I, 99)",
    "for k in list(range(#)):\n    if len($s) < 30: $s = $s + \"x\" + same(\"#\")\n    if k == #: $a = $s",
    "for k in list(range(#)):\n    if len($l) < 12: $l = $l + [mod(I, 50)]\n    if k == #: $m[0] = $l",
    "for k in $l:\n    if len($l) < 12: $l = $l + [k]\n    $l[0] = mod($l[0] + k, 77)",
    "n = mod(I, 4) + 1\nt = list(range(n))\nfor k in list(range(n)): t[k] = A\n$x = t",
    "t = list(range(3))\nfor k in t:\n    t[k] = L + [k]\n    t[k][0] = #\nprint(t)",
    "t = list(range(4))\nfor k in t:\n    if B: t[k] = S\nprint(t)",
    "t = list(range(4))\nfor k in t: t[k] = t[mod(k + #, 4)] and B\nprint(t)",
    "t = I\nif B: t = S\nprint(t + t)", "t = L\nif B: t = I\nprint(t + t < t)",
    "if B:@", "if A:@", "if B:@\nelse:@", "if not A or B and A:@\nelse:@",
    "for $i in list(range(mod(I, 4))):@", "for $i in list(range(#, mod(I, 5), -3)):@",
    "for $i in list(range(-1, #, mod(I, 3) + 3)):@", "for $a in [A, A]:@",
];
const SIMPLE_STATEMENTS: usize = 28;
const FIRST_VALUES: &str = "i0 = #\ni1 = -#\nb0 = True\nb1 = False\ns0 = \"\"\ns1 = \"b\"\nl0 = [#]\nl1 = [1, #]\n\
    m0 = [l0]\nm1 = [[#], l1]\na0 = None\na1 = #\nx0 = [#]\nx1 = [\"c\", None]";

struct Writer {
    seed: u64,
    /// Each function's type, and a call of it.
    functions: Vec<(char, String)>,
    calls_left: usize,
}

impl Writer {
    fn below(&mut self, count: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % count
    }

    fn expression(&mut self, ty: char, depth: usize) -> String {
        let (_, leaves, forms) = FORMS.into_iter().find(|row| row.0 == ty).unwrap();
        let form = match self.below(16) {
            _ if depth == 0 => forms[self.below(leaves)].into(),
            0 => format!("same({ty})"),
            1 => format!("litter({ty})"),
            2 => format!("[A, {ty}][1]"),
            3..6 if self.calls_left > 0 && self.functions.iter().any(|function| function.0 == ty) => {
                self.calls_left -= 1;
                self.functions.iter().rfind(|function| function.0 == ty).unwrap().1.clone()
            }
            _ => forms[self.below(forms.len())].into(),
        };
        self.expand(&form, depth.saturating_sub(1), 0)
    }

    /// All the variables of one type in a form are the same one.
    fn expand(&mut self, form: &str, depth: usize, nesting: usize) -> String {
        let (mut text, mut letters, choice) = (String::new(), form.chars(), self.below(1 << 26));
        let variable = |letter: char| format!("{letter}{}", choice >> (letter as u8 - b'a') & 1);
        while let Some(letter) = letters.next() {
            text += &match letter {
                '$' => variable(letters.next().unwrap()),
                '#' => self.below(10).to_string(),
                '?' => format!("mod({}, ", variable('i')),
                '@' => indented(&self.block(2, nesting - 1)),
                'I' | 'B' | 'S' | 'L' | 'M' | 'A' | 'X' => self.expression(letter, depth),
                _ => letter.into(),
            };
        }
        text
    }

    fn block(&mut self, length: usize, nesting: usize) -> String {
        let statement = |_| {
            let form = STATEMENTS[self.below(if nesting > 0 { STATEMENTS.len() } else { SIMPLE_STATEMENTS })];
            self.expand(form, 2, nesting)
        };
        (0..length).map(statement).collect::<Vec<_>>().join("\n")
    }

    fn function(&mut self) -> String {
        let (name, ty) = (format!("f{}", self.functions.len()), FORMS[self.below(FORMS.len())].0);
        let result = if ty == 'I' { "mod(I, 30011)".into() } else { ty.to_string() };
        let call = format!("{name}(depth - 1, A, $l, $s, $x)");
        let recursion = [format!("return {call}"), format!("print({call})"), "depth = 0".into()];
        let recursion = &recursion[self.below(recursion.len())];
        self.calls_left = 1;
        let body = [
            self.expand(&format!("{FIRST_VALUES}\na0 = a\nl0 = l\ns0 = s\nx0 = x"), 0, 0),
            self.block(4, 1),
            self.expand(&format!("if depth > 0: {recursion}\nif B: return {result}\nreturn {result}"), 1, 0),
        ];
        self.functions.push((ty, format!("{name}(mod(#, 3), A, $l, S, $x)")));
        format!("def {name}(depth, a, l, s, x):{}\n", indented(&body.join("\n")))
    }
}

fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["\n    ", line]).collect()
}

fn program(seed: u64) -> String {
    let mut writer = Writer { seed, functions: Vec::new(), calls_left: 0 };
    let functions: String = (0..2).map(|_| writer.function()).collect();
    let calls: String = writer.functions.iter().map(|function| format!("print({})\n", function.1)).collect();
    writer.calls_left = 2;
    let (first, body) = (writer.expand(FIRST_VALUES, 0, 0), writer.block(8, 2));
    let last = writer.expand(&calls, 1, 0);
    format!(
        "{PRELUDE}{functions}{first}\n{body}\n{last}print([i0, i1, s0, s1, l0, l1, m0, m1, a0, a1, x0, x1])\n"
    )
}

fn compare(seed: u64) -> Result<(), String> {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.py"));
    std::fs::write(&source, program(seed)).unwrap();
    let oracle =
        Command::new("python3").args(["-c", ORACLE]).arg(&source).output().expect("python3 is installed");
    assert!(oracle.status.success(), "{}: {}", source.display(), String::from_utf8_lossy(&oracle.stderr));
    for (index, machine) in tilecc_targets::MACHINES.iter().enumerate() {
        let level = ["-O2", "-O0", "-O2", "-Os"][(seed as usize + index) % 4];
        let problem =
            match suite::build_and_run(&tilecc, &source, &[&format!("--target={}", machine.name), level]) {
                Ok(printed) if printed == oracle.stdout => continue,
                Err(suite::Failure::Refused(reason)) if level == "-O0" && reason.contains("too big") => {
                    continue;
                }
                Ok(_) => "the output differs".into(),
                Err(failure) => failure.to_string(),
            };
        return Err(format!("{} on {} {level}: {problem}\n", source.display(), machine.name));
    }
    std::fs::remove_file(source).map_err(|error| error.to_string())
}

#[test]
fn random_programs_agree_with_cpython() {
    let seeds = std::env::var("PYTHON_SEEDS").unwrap_or("0..6".into());
    let [first, end] =
        <[&str; 2]>::from(seeds.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let failures: String = (first..end).into_par_iter().filter_map(|seed| compare(seed).err()).collect();
    assert!(failures.is_empty(), "{failures}");
}

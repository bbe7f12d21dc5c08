//! Mini-Python, through the commands.

use crate::tilecc;
use rayon::prelude::*;
use std::fs;
use tilecc_targets::MACHINES;

/// The exit status, and the text on both streams, of a command on `p.py`.
fn command(words: &[&str], source: impl AsRef<[u8]>) -> (i32, String) {
    commands(&[words], source)
}

/// Stops at the first that fails, and gives the last one's results.
fn commands(lines: &[&[&str]], source: impl AsRef<[u8]>) -> (i32, String) {
    let (folder, mut result) = (tempfile::tempdir().unwrap(), (0, String::new()));
    fs::write(folder.path().join("p.py"), source).unwrap();
    for words in lines {
        if result.0 == 0 {
            let output = tilecc().args(*words).current_dir(&folder).output().unwrap();
            let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
            result = (output.status.code().unwrap_or(-1), text);
        }
    }
    result
}

/// In `tests/python`, what follows `# ` is the output, and `## ` starts a real comment.
#[test]
fn programs_print_what_their_comments_say() {
    let paths: Vec<_> = fs::read_dir("tests/python").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    paths.par_iter().for_each(|path| {
        let source = fs::read_to_string(path).unwrap();
        let comments =
            source.lines().filter(|line| !line.starts_with("##")).filter_map(|line| line.split_once("# "));
        let expected: String = comments.flat_map(|(_, output)| [output, "\n"]).collect();
        for (machine, level) in
            MACHINES.iter().flat_map(|machine| ["-O0", "-O2"].map(|level| (machine, level)))
        {
            let build = ["cc", "--target", machine.name, level, "p.py"];
            let result = commands(&[&build, &["run", "a.out"]], &source);
            assert_eq!(result, (0, expected.clone()), "{} on {} {level}", path.display(), machine.name);
        }
    });
}

#[test]
fn run_time_errors_name_their_line() {
    let cases = [
        ("print(1)\nprint(1 + \"a\")", "1\nerror: p.py:2: `+` needs"),
        ("print(True * 2)", "error: p.py:1: `*` needs integers"),
        ("l = [1]\n\nl[1] = 2", "error: p.py:3: index out of range"),
        ("print([1][-1])", "error: p.py:1: index out of range"),
        ("print([1][4294967296])", "error: p.py:1: index out of range"),
        ("print(\"ab\"[0])", "error: p.py:1: only a list"),
        ("x = [0, None]\nprint(1 % x[0])", "error: p.py:2: division by zero"),
        ("if 0: x = 1\nprint(x)", "error: p.py:2: `x` has no value"),
        (
            "def f(n):\n  if n: x = 1\n  if n: return f(0)\n  return x\nf(1)",
            "error: p.py:4: `x` has no value",
        ),
        ("for c in \"ab\": print(c)", "error: p.py:1: `for` needs a list"),
        ("for i in list(range(1, 2, 0)): print(i)", "error: p.py:1: the step"),
        ("print(None < None)", "error: p.py:1: only two numbers"),
        ("print([1] < [\"a\"])", "error: p.py:1: the lists differ"),
        ("x = list(range(4611686018427387904))", "error: p.py:1: out of memory"),
        ("s = \"ab\"\nfor i in list(range(70)):\n  s = s + s", "error: p.py:3: out of memory"),
        ("l = None\nfor i in list(range(9999999)):\n  l = [l, i]", "error: p.py:3: out of memory"),
        ("def f(n):\n  return 1 + f(n + 1)\nprint(f(0))", "error: p.py:2: out of stack"),
        ("def f(n):\n  return f(n + 1)\nprint(f(0))", "error: p.py:2: out of stack"),
        ("def f(l):\n  return [f([l, l])]\nprint(f(0))", "error: p.py:2: out of "),
        ("a = [0]\nb = [0]\na[0] = a\nb[0] = b\nprint(a == b)", "error: p.py:5: out of stack"),
    ];
    cases.par_iter().for_each(|(source, start)| {
        for machine in MACHINES {
            let memory = if machine.layout.pointer.size > 2 { "--memory=2M" } else { "--memory=64K" };
            let (status, text) = command(&["run", "--target", machine.name, memory, "p.py"], source);
            assert!(status == 1 && text.starts_with(start), "{source}\non {}: {status} {text}", machine.name);
        }
    });
}

#[track_caller]
fn refused(option: &str, source: &str, place: &str, message: &str) {
    let (status, text) = command(&["minipython", option, "p.py"], source);
    let lines: Vec<&str> = text.lines().collect();
    assert!(
        status == 1 && lines[0] == format!("p.py:{place}:") && lines[1].contains(message),
        "{source}\n{text}"
    );
}

#[test]
fn static_errors_show_their_place() {
    for (source, place, message) in [
        ("", "1:1", "expected a statement"),
        ("def f(): 1\n", "1:11", "expected a statement"),
        ("x = (1 2)", "1:8", "expected `)`"),
        ("if 1:\n    x = 1\n  x = 2", "3:3", "matches no outer level"),
        ("x = 1\n  y = 2", "2:3", "indented"),
        ("x = 9223372036854775808", "1:5", "the largest"),
        ("x = 007", "1:5", "start with 0"),
        ("x = \"a\n\nb", "1:5", "never closed"),
        ("x = \"a\nb\" ? 1", "2:4", "this character"),
        ("f(1) = 2", "1:1", "can be assigned"),
    ] {
        refused("--parse-only", source, place, message);
    }
    for (source, place, message) in [
        ("print(y)", "1:7", "no variable `y`"),
        ("def f(a, a): 1\nf(1, 2)", "1:10", "already a parameter"),
        ("def f(): 1\ndef f(): 2\nf()", "2:5", "already a function"),
        ("def len(x): 1\n1", "1:5", "built in"),
        ("def f(a): 1\nf()", "2:1", "takes 1 argument, not 0"),
        ("list(range(1, 2, 3, 4))", "1:1", "1 to 3 arguments"),
        ("return 1", "1:1", "inside a function"),
    ] {
        assert_eq!(command(&["minipython", "--parse-only", "p.py"], source), (0, String::new()));
        refused("--type-only", source, place, message);
    }
    assert!(command(&["cc", "p.py"], "x = 1\nprint(x + y)\n").1.contains("2 | print(x + y)"));
}

#[test]
fn real_python_is_said_to_be_outside() {
    for (source, place, what) in [
        ("x = 1\nwhile x < 3:\n  x = 3", "2:1", "`while`"),
        ("if 1: 2\nelif (3): 4", "2:1", "`elif`"),
        ("import sys", "1:1", "`import`"),
        ("if 1: pass", "1:7", "`pass`"),
        ("print('a')", "1:7", "a string in single quotes"),
        ("x = 1\nx += 1", "2:3", "augmented assignment"),
        ("print(1.5)", "1:7", "a floating-point number"),
        ("l = []\nl.append(1)", "2:2", "an attribute or a method"),
        ("print(1 < 2 < 3)", "1:13", "a chain of comparisons"),
        ("print(1, 2)", "1:8", "`print` with other than one argument"),
        ("a, b = 1, 2", "1:2", "a tuple"),
        ("[1][0:1]", "1:6", "a slice"),
        ("[x for x in []]", "1:4", "a comprehension"),
        ("x = [1,\n 2]", "1:8", "a line break inside brackets"),
        ("for i in range(3): i", "1:10", "`range(...)` without `list(...)` around it"),
        ("print(abs(1))", "1:7", "`abs`"),
        ("def f(): return x\nx = 1", "1:17", "reading the top-level variable `x` in a function"),
        ("def f(): g()\ndef g(): 1\nf()", "1:10", "calling `g` ahead of its definition"),
    ] {
        refused("--type-only", source, place, &format!("{what} is Python, but outside"));
    }
}

#[test]
fn a_file_as_people_save_it_gives_the_same_result() {
    let saved = b"\xef\xbb\xbfdef f(x):\r\n\t# caf\xe9\r\n\r\n\tif x:\r\n\t\treturn \"a\r\nb\"\r\n        return 2\r\nprint(f(1))\r\nprint(f(0)) # \xe9";
    assert_eq!(command(&["run", "p.py"], saved), (0, "a\nb\n2\n".into()));
}

#[test]
fn nesting_is_limited_and_length_is_not() {
    let blocks = |depth: usize| -> String {
        (0..=depth)
            .map(|level| " ".repeat(level) + if level < depth { "if 1:\n" } else { "print(1)\n" })
            .collect()
    };
    let brackets = |depth: usize| format!("print({}1{})", "(".repeat(depth), ")".repeat(depth));
    for source in [blocks(200), brackets(1000), format!("print(1{})", " + 0".repeat(50_000))] {
        assert_eq!(command(&["run", "p.py"], source), (0, "1\n".into()));
    }
    refused("--parse-only", &blocks(201), "202:202", "at most 200 deep");
    refused("--parse-only", &brackets(100_000), "1:1008", "at most 1000 deep");
    refused("--parse-only", &"-".repeat(100_000), "1:1002", "at most 1000 deep");
    // Each function calls the one before twice, so there are 2^60 chains of calls.
    let layers: String =
        (0..60).map(|n| format!("def f{}(x): return x and [f{n}(x), f{n}([x])]\n", n + 1)).collect();
    assert_eq!(command(&["run", "p.py"], format!("def f0(x): 1\n{layers}print(f60(0))")), (0, "0\n".into()));
}

#[test]
fn types_cross_functions_and_enter_lists() {
    let source = "def make(n, v):\n  r = list(range(n))\n  for i in r: r[i] = v\n  return r\n\
        print(make(2, make(2, True)))\nx = 1\nx = make(1, \"a\")\nprint(x[0])\n";
    let (_, tree) = command(&["cc", "-fsyntax-only", "--dump=ast", "p.py"], source);
    for line in ["v: bool) -> list[bool]", "v: list[bool]) -> list[list]", "(index x:list[str] 0):str"] {
        assert!(tree.contains(line), "{line} in\n{tree}");
    }
}

#[test]
fn every_driver_takes_python() {
    let (source, printed) = ("print([\"a\"] + [1])\n", (0, "[a, 1]\n".to_string()));
    let run: &[&str] = &["run", "a.out"];
    assert_eq!(commands(&[&["minipython", "p.py"], run], source), printed);
    assert_eq!(
        commands(&[&["cc", "-g", "-c", "--target=rv32", "p.py"], &["cc", "p.o"], run], source),
        printed
    );
    assert_eq!(commands(&[&["cc", "-S", "p.py"], &["cc", "p.s"], run], source), printed);
    let rom = ["cc", "--bare", "--target=m1", "-o", "p.hex", "p.py"];
    assert_eq!(commands(&[&rom, &["run", "--target=m1", "p.hex"]], source), printed);
    assert!(command(&["cc", "-S", "--dump=ir", "p.py"], source).1.contains("function @main"));
    assert_eq!(command(&["minipython"], source).0, 2);
}

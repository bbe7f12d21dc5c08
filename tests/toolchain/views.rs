//! The views of the compiler's work.

use crate::project::{Project, assert_in_order};
use rayon::prelude::*;
use tilecc_targets::MACHINES;

const SUM: &str = "int table[16];
int sum(int n)
{
    int total = 0;
    for (int i = 0; i < n; i++)
        if (table[i] > 0)
            total += table[i] * 2;
    return total;
}
int twice(int n) { return sum(n) + sum(n + 1) + 2 * 3; }
";

#[test]
fn blocks_show_their_edges_lines_and_live_sets() {
    let project = Project::new(&[("sum.c", SUM)]);
    let text = project.run("tilecc cc -S -O0 --dump=ir --dump-function=sum sum.c", 0);
    let test = "b1: ; predecessors b0 b5; successors b2 b6; loop depth 1; lines sum.c:5\n    ; IN s0 s1 s2; OUT s0 s1 s2; DEF v";
    assert_in_order(
        &text,
        &["s1: size 4", "; total\n", "; IN p0; OUT s0 s1 s2; DEF s0 s1 s2; USE p0\n", test, "; USE s0 s2\n"],
    );
    assert!(!text.contains("twice"));
    let text = project.run("tilecc cc -S -O0 --dump=ir sum.c > sum.ir; tilecc opt --passes=promote,rmloads,dce --dump=promote --time-passes sum.ir", 0);
    assert_in_order(&text, &["; after promote", "pointer i64", "phi", "%  in all"]);
}

#[test]
fn every_stage_can_be_shown_for_one_function() {
    let project =
        Project::new(&[("sum.c", SUM), ("sum.py", "def sum(n):\n    return n + 1\nprint(sum(2))\n")]);
    for machine in MACHINES {
        let command = format!(
            "tilecc cc --target={} -S -fno-inline --dump=all --dump-function=sum sum.c",
            machine.name
        );
        let text = project.run(&command, 0);
        assert_in_order(
            &text,
            &[
                "function @sum",
                "; after promote",
                "; legal",
                "; trees of sum",
                "; alloc of sum",
                "total",
                "; cover of sum",
                "sum:",
            ],
        );
        assert!(!text.contains("twice"), "{text}");
    }
    assert_in_order(
        &project.run("tilecc cc -S -O0 --dump=cover sum.py", 0),
        &["; cover of sum", "sum.py:2  "],
    );
    assert_in_order(&project.run("tilecc cc -S --dump=tailrec sum.c", 0), &["; tailrec changed nothing"]);
    assert_in_order(
        &project.run("tilecc cc -S --dump=cover --dump-function=summ sum.c", 0),
        &["no function `summ`"],
    );
    let times = project.run("tilecc cc -c --time-passes sum.c", 0);
    ["preprocess", "parse", "lower", "simplify", "legal", "alloc", "assemble"]
        .iter()
        .for_each(|pass| assert_in_order(&times, &[&format!("%  {pass}\n")]));
}

#[test]
fn the_cover_names_each_rule_and_what_it_beat() {
    let project = Project::new(&[("sum.c", SUM)]);
    for machine in MACHINES {
        let text = project.run(&format!("tilecc cc --target={} -S --dump=cover sum.c", machine.name), 0);
        let (file, description) = machine.files[0];
        let (mut chosen, mut rivals) = (0, 0);
        for (rule, place) in text
            .lines()
            .filter(|line| line.ends_with(" in all"))
            .filter_map(|line| line.split_once(&format!("{file}:")))
        {
            let numbers: Vec<usize> = place.split([',', ' ']).filter_map(|word| word.parse().ok()).collect();
            let written = description.lines().nth(numbers[0] - 1).unwrap();
            assert!(written.contains(':') && written.contains('"'), "{rule} is not at {place}");
            match rule.trim().starts_with("beat ") {
                true => rivals += usize::from(numbers[1] >= chosen || panic!("{rule} was cheaper")),
                false => chosen = numbers[2],
            }
        }
        assert!(rivals > 0, "{text}");
        assert_in_order(&text, &["sum.c:7  "]);
    }
}

#[test]
fn neither_debugging_nor_looking_changes_the_code() {
    let sources = ["a_avltree", "a_lexer", "a_stackvm"]
        .map(|name| std::path::absolute(format!("benches/workloads/{name}.c")).unwrap());
    let cases: Vec<_> = MACHINES
        .iter()
        .flat_map(|machine| sources.iter().zip(["-O0", "-O2", "-Os"]).map(move |case| (machine.name, case)))
        .collect();
    cases.par_iter().for_each(|(target, (source, level))| {
        let build = format!("tilecc cc --target={target} {level} -s {}", source.display());
        let script = format!("{build} -o plain; {build} -g -o g; {build} --dump=all --dot=cover -o shown >/dev/null; cmp plain g; cmp plain shown");
        Project::new(&[]).run(&script, 0);
    });
}

#[test]
fn calls_to_the_builder_are_traced() {
    let marked = "int a(int x) { return x; }\n#pragma on(dump_cg)\nint b(int x) { return x * 1 + 2; }\n#pragma off(dump_cg)\nint c(void) { return 1; }\n";
    let project =
        Project::new(&[("sum.c", SUM), ("marked.c", marked), ("main.c", "int main(void) { return 0; }")]);
    let text = project.run("tilecc cc -c -lc sum.c", 0);
    assert_in_order(
        &text,
        &[
            "builder for sum",
            "sum.c:4\n    b0.store(",
            "sum.c:7",
            ".binary(add.nsw",
            "builder for twice",
            "b0.call(",
        ],
    );
    let text = project.run("tilecc cc -c marked.c", 0);
    assert_in_order(&text, &["builder for b", "marked.c:3", "binary(mul", "(folded)", "b0.terminate(return"]);
    assert_eq!(text.matches("builder for").count(), 1);
    assert_eq!(project.run("tilecc cc main.c -lc", 0), "");
}

#[test]
fn a_program_counts_its_loads() {
    let source = "#include <stdlib.h>\nvolatile int seed = 3; int cells[2];
        __attribute__((noinline)) int square(int *p) { return *p = *p + 1, *p * 3; }
        int main(void) { int sum = 0; for (int i = 0; i < 100; i++) cells[i & 1] = seed, sum += square(&cells[i & 1]); exit(sum != 1200); }";
    let project = Project::new(&[("loads.c", source)]);
    for machine in MACHINES {
        let count = |options: &str| {
            project.run(&format!("tilecc cc --target={} -fcount-loads {options} -c loads.c; tilecc cc {options} loads.o; ./a.out", machine.name), 0)
        };
        assert_eq!((count(""), count("-fno-rmloads")), ("IR loads: 200\n".into(), "IR loads: 300\n".into()));
        assert_eq!(count("-O0"), "IR loads: 1102\n");
    }
}

#[test]
fn graphs_are_dot_or_svg() {
    let project = Project::new(&[("a<\"&.c", SUM)]);
    for (graph, part) in [("cfg", "loop depth 1"), ("calls", "twice"), ("cover", "m1.md:")] {
        let draw = |form: &str| format!("clcc -S -fno-inline --{form}={graph} a*.c -o /dev/null");
        assert_in_order(&project.run(&format!("{} | dot -Tsvg", draw("dot")), 0), &["<svg", part, "</svg>"]);
        assert_in_order(&project.run(&format!("{} | xmllint -", draw("svg")), 0), &["<svg", part, "</svg>"]);
    }
    assert_in_order(&project.run("clcc -S --dot=flow a*.c", 2), &["cfg, calls and cover"]);
}

#[test]
fn an_internal_error_says_where_it_struck_and_how_to_repeat_it() {
    let project = Project::new(&[("sum.h", SUM), ("main.c", "#include \"sum.h\"\n")]);
    for pass in ["gvn", "alloc"] {
        let report = project
            .run(&format!("RUST_BACKTRACE=0 tilecc cc -c --crash-in={pass} --dump-function=sum main.c"), 70);
        let heading = format!("internal error in the pass `{pass}`, on the function `sum`");
        assert_in_order(&report, &[&heading, "sum.h:2", "int sum(int n)", "repeats the error", "main.i"]);
        let command = report.lines().last().unwrap();
        let again = project.shell(&format!("mkdir {pass}; cd {pass}; {command}"));
        assert_in_order(&String::from_utf8_lossy(&again.stderr), &[&heading, "sum.h:2"]);
    }
    project.run("test ! -e main.o", 0);
}

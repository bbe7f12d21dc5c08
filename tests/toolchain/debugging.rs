//! Backtraces, profiles, DWARF and the debugger.

use crate::project::{Project, assert_in_order};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use tilecc::commands::run::{RunOptions, start};
use tilecc_debug::{Event, Motion, Program, Session};
use tilecc_emulator::World;
use tilecc_linker::Image;
use tilecc_machine::Machine;
use tilecc_targets::MACHINES;

const LIST: &str = include_str!("../../examples/list.c");

const SHAPES: &str = r#"#include <stdio.h>
enum colour { RED, GREEN = 5 };
struct shape { short sides; enum colour colour; unsigned flag : 3; int small : 5; union { float area; char tag; }; };
struct shape shapes[2] = { { 3, GREEN, 5, -3, { 1.5 } } };
long long total;

int factorial(int n)
{
    if (n < 2)
        return 1;
    return n * factorial(n - 1);
}

int sides(struct shape shape, const char *name)
{
    return shape.sides + name[0];
}

int main(void)
{
    static int calls = 7;
    int x = 2, row[x + 1];
    for (int i = 0; i < 3; i++) {
        int x = factorial(i + 2);
        total += x;
    }
    row[1] = sides(shapes[0], "abc") + getchar();
    printf("%lld %d\n", total, calls);
    return x + row[1];
}
"#;

/// The built-in machines, and a port that has neither a link register nor a stack pointer for its frames.
fn targets() -> Vec<String> {
    let port = std::path::absolute("examples/ports/mos6502.md").unwrap();
    MACHINES
        .iter()
        .map(|machine| format!("--target={}", machine.name))
        .chain([format!("--md={}", port.display())])
        .collect()
}

#[test]
fn a_null_dereference_is_traced_to_its_line() {
    let project = Project::new(&[("list.c", LIST)]);
    for (target, level) in [("ivm64", "-O0"), ("ivm64", "-O2"), ("rv32", "-O0"), ("rv32", "-O2")] {
        let text = project.run(
            &format!("tilecc cc --target={target} {level} -g -c list.c; tilecc cc list.o; ./a.out"),
            139,
        );
        assert_in_order(
            &text,
            &[
                "read of 0x0",
                "while (list->value >= 0)",
                "#0  first_negative at list.c:9",
                "#1  main at list.c:20",
            ],
        );
    }
    for machine in MACHINES {
        let text =
            project.run(&format!("tilecc debug --target={} --batch -e run -e bt list.c", machine.name), 0);
        assert_in_order(
            &text,
            &["read of 0x0", "#0  first_negative (list=0x0) at list.c:9\n#1  main () at list.c:20\n"],
        );
    }
}

#[test]
fn aborts_wild_calls_and_overflows_have_backtraces() {
    let source =
        "#include <assert.h>\n#include <string.h>\nvoid (*volatile nothing)(void); char *volatile null;
        __attribute__((noinline)) int deep(int n, int how) {
            if (n > 0 || how == 4) return deep(n - 1, how) ^ deep(n - 2, how);
            assert(how != 1);
            if (how == 2) nothing();
            return strlen(null); }
        int main(int argc, char **argv) { return deep(3, argc); }";
    let project = Project::new(&[("bad.c", source)]);
    for (machine, level) in MACHINES.iter().flat_map(|machine| [(machine.name, "-O0"), (machine.name, "-O2")])
    {
        let calls = ["deep at bad.c:5, 3 times\n", "main at bad.c:9\n"];
        let text = project.run(&format!("tilecc cc --target={machine} {level} -g bad.c; ./a.out"), 134);
        assert_in_order(
            &text,
            &[&["aborted", "assert(how != 1)", "#0  abort", "deep at bad.c:6\n"][..], &calls].concat(),
        );
        if machine != "m1" {
            assert_in_order(
                &project.run("./a.out 2", 139),
                &[&["#0  ??", "deep at bad.c:7\n"][..], &calls].concat(),
            );
            assert_in_order(
                &project.run("./a.out 2 3", 139),
                &[&["#0  strlen", "deep at bad.c:8\n"][..], &calls].concat(),
            );
        }
    }
    assert_in_order(
        &project.run("tilecc cc bad.c; ./a.out", 134),
        &["#0  abort\n", "deep, 4 times\n", "main\n"],
    );
    assert_in_order(
        &project.run("tilecc run --memory=1M bad.c 2 3 4", 139),
        &["stack overflow", "deep at bad.c:5, ", "main at bad.c:9"],
    );
}

fn build(machine: &'static Machine, level: &str, source: &str) -> Image {
    let (project, source) = (Project::new(&[]), std::path::absolute(source).unwrap());
    let output = project.shell(&format!(
        "tilecc cc --target={} {level} -g {}; cat a.out",
        machine.name,
        source.display()
    ));
    Image::read(machine, "a.out", &output.stdout).unwrap()
}

fn session<'a>(program: &'a Program) -> Session<'a> {
    let world = World::new(std::io::empty(), std::io::sink(), std::io::sink());
    Session::new(
        program,
        start(program.machine, program.image, &RunOptions::default(), &["test".into()], world).unwrap(),
    )
}

/// The two ways to a call stack share no reasoning.
#[test]
fn the_frames_that_are_worked_out_are_those_that_are_followed() {
    let cases = [("-O0", "a_lexer"), ("-O2", "a_stackvm"), ("-Os", "a_avltree"), ("-O2", "a_quicksort")];
    let cases: Vec<_> = MACHINES.iter().flat_map(|&machine| cases.map(|case| (machine, case))).collect();
    cases.par_iter().for_each(|&(machine, (level, name))| {
        let image = build(machine, level, &format!("benches/workloads/{name}.c"));
        let (program, mut seen) = (Program::new(machine, &image), BTreeSet::new());
        let mut session = session(&program);
        while let Event::Arrived =
            session.resume(Motion::Instruction { over_calls: false }, &AtomicBool::new(false))
            && session.emulator.counts.instructions < 60_000
        {
            let pc = session.emulator.pc();
            if pc.is_multiple_of(5)
                && seen.insert(pc)
                && session.frames().any(|frame| frame.site.function == "main")
            {
                let followed: Vec<_> = session.frames().map(|frame| frame.site).collect();
                assert_eq!(
                    tilecc_debug::backtrace(&program, &mut session.emulator, pc),
                    followed,
                    "{} {name} {pc:#x}",
                    machine.name
                );
            }
        }
        assert!(seen.len() > 10);
    });
}

/// The values that each variable of each function is shown to have, at any line.
fn values_seen(machine: &'static Machine, level: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (image, mut seen) =
        (build(machine, level, "tests/programs/basics/variables.c"), BTreeMap::<_, BTreeSet<_>>::new());
    let program = Program::new(machine, &image);
    let mut session = session(&program);
    while let Event::Arrived = session.resume(Motion::Line { over_calls: false }, &AtomicBool::new(false)) {
        for frame in session.frames().collect::<Vec<_>>() {
            for (name, value) in
                [true, false].map(|parameters| session.variables(&frame, parameters)).concat()
            {
                let text = session.format(&value, None);
                seen.entry(format!("{} in {}", name, frame.site.function))
                    .or_default()
                    .extend((text != "<optimized out>").then_some(text));
            }
        }
    }
    seen
}

#[test]
fn optimized_variables_have_only_values_that_the_source_gives_them() {
    for &machine in MACHINES {
        let (plain, optimized) = (values_seen(machine, "-O0"), values_seen(machine, "-O2"));
        for (name, values) in &optimized {
            assert!(
                values.is_subset(&plain[name]),
                "{} {name}: {:?}",
                machine.name,
                values.difference(&plain[name])
            );
        }
        assert!(
            2 * optimized.values().filter(|values| !values.is_empty()).count() > plain.len(),
            "{} {optimized:?}",
            machine.name
        );
    }
}

#[test]
fn the_debugger_stops_steps_and_shows() {
    let script = "break factorial if n == 1\nrun < input\nbt\nup\nprint n * 10\nfinish\ndelete 1\ntbreak 25\nc\ninfo locals\n\
        watch total\nc\ndelete\nbreak shapes.c:27\nc\np x\np calls\nstep\ninfo args\nnext\nnext\np row[1]\nset var calls = calls + GREEN\n\
        p/x shapes[0].sides - 4\np shapes\nptype struct shape\nx/d &calls\nx/2i $pc\nstepi\ninfo registers\nlist factorial\ndisassemble sides\nc\n";
    targets().par_iter().for_each(|target| {
        let project = Project::new(&[("shapes.c", SHAPES), ("script", script), ("input", "\u{1}")]);
        let text = project.run(&format!("tilecc debug {target} --batch -x script shapes.c"), 0);
        #[rustfmt::skip]
        assert_in_order(&text, &[
            "Breakpoint 1, factorial (n=1) at shapes.c:9\n9\t    if (n < 2)\n",
            "#1  factorial (n=2) at shapes.c:11\n#2  main () at", "n * 10 = 20\n", "It returned 2\n",
            "calls = 7\nx = 2\nrow = 0x", "i = 0\nx = 2\n", "total was 0, and is 2", "shapes.c:25", "x = 2\ncalls = 7\n",
            "shape = {sides = 3, colour = GREEN, flag = 5, small = -3, {area = 1.5, tag = ", "name = 0x", " \"abc\"\n",
            "28\t    printf", "row[1] = 101\n", "ffff\n", "}}, {sides = 0, colour = RED", "    int small : 5;\n", "12\n", "=> 0x",
            "pc  ", "7\tint factorial(int n)\n", "16\t    return shape.sides", "32 12\n", "exited with status 103",
        ]);
    });
}

#[test]
fn the_debugger_survives_wrong_commands_and_inlined_calls() {
    let project = Project::new(&[
        ("list.c", LIST),
        ("add.py", "def add(a, b):\n    c = a + b\n    return c\nx = add(1, 2)\nprint(x)\n"),
    ]);
    let wrong = "bt\nfly\nbreak nowhere\nbreak 900\nstart\np 1 / 0\np *(int *)0\np nodes.x\np ((((\nx/3q 0\nup 9\nwatch 1\ndelete 7\n";
    let output = project
        .shell(&format!("printf '{wrong}rwatch nodes[2].next\\nc\\nnext\\n\\n' | tilecc debug list.c"));
    assert!(output.status.success());
    assert_eq!(String::from_utf8_lossy(&output.stderr).matches("error: ").count(), 11, "{output:?}");
    assert_in_order(
        &String::from_utf8_lossy(&output.stdout),
        &["<there is no memory at 0x0>", "nodes[2].next is 0x0", "Fault: read of 0x0", "list=0x0"],
    );
    let text = project.run("tilecc debug -O2 --batch -e 'break first_negative' -e run -e bt list.c", 0);
    assert_in_order(&text, &["#0  first_negative (list=", "(inlined)\n#1  main () at list.c:20"]);
    let text = project.run(
        "tilecc debug --batch -e 'break 3' -e run -e bt -e 'print c' -e next -e next -e 'info locals' add.py",
        0,
    );
    assert_in_order(
        &text,
        &["#0  add (a=1, b=2) at add.py:3\n#1  main () at add.py:4", "c = 3\n", "x = 3\n"],
    );
}

#[test]
fn a_terminal_edits_lines_and_interrupts() {
    let source = "#include <stdio.h>\nint main(void) { puts(\"begun\"), fflush(stdout); for (;;) {} }";
    let typist = r"
        press() { # Once the screen has so many lines with this.
            for _ in $(seq 600); do [ $(grep -c $2 screen) -ge $1 ] && break; sleep 0.05; done
            printf $3
        }
        press 1 tilecc. 'run\r'; press 1 begun '\003'
        press 2 tilecc. 'p/d\0406*8\1777\r'; press 3 tilecc. '\033[A\033[D1\r'; press 4 tilecc. '\004'";
    let project = Project::new(&[("spin.c", source), ("typist", typist)]);
    let text = project.run(": >screen; sh typist | TERM=xterm timeout 60 script -qec 'exec tilecc debug spin.c' /dev/null >screen; cat screen", 0);
    assert_in_order(&text, &["begun", "main () at spin.c:2", "= 42", "= 102"]);
}

#[test]
fn the_profile_is_exact() {
    let project =
        Project::new(&[("shapes.c", SHAPES), ("primes.c", include_str!("../../examples/primes.c"))]);
    for target in targets() {
        let text = project.run(&format!("tilecc run {target} --profile --stats --folded=stacks primes.c"), 0);
        let number = |word: Option<&str>| word.and_then(|word| word.parse::<u64>().ok());
        let total = text.lines().find_map(|line| number(line.strip_prefix("cycles: "))).unwrap();
        let functions = text.lines().skip(2).map_while(|line| number(line.split_whitespace().next()));
        let stacks = project.run("cat stacks", 0);
        assert_eq!(
            (functions.sum(), stacks.lines().filter_map(|line| number(line.rsplit(' ').next())).sum()),
            (total, total),
            "{text}"
        );
        assert_in_order(&text, &["  count_primes\n", "  primes.c:14\n"]);
        assert_in_order(&stacks, &[";main;count_primes ", ";main;printf;"]);
        project.run(&format!("tilecc cc {target} -O0 shapes.c; tilecc run --folded=stacks a.out </dev/null >/dev/null || grep -c 'main;factorial;factorial;factorial;factorial ' stacks"), 0);
    }
    assert_in_order(
        &project.run("tilecc run --target=rv32 --trace --max-steps=40 primes.c", 124),
        &[" main ", " primes.c:"],
    );
}

#[test]
fn other_tools_read_the_dwarf() {
    let project = Project::new(&[("shapes.c", SHAPES), ("list.c", LIST)]);
    for machine in MACHINES {
        let build =
            |source: &str| format!("tilecc cc --target={} -g -Wl--oformat=elf {source}", machine.name);
        let text = project.run(
            &format!(
                "{}; readelf --debug-dump=info,decodedline,loc,Ranges,frames a.out",
                build("-O0 shapes.c")
            ),
            0,
        );
        assert!(!text.contains("Warning") && !text.contains("Error"), "{text}");
        assert_in_order(
            &text,
            &[
                "DW_TAG_structure_type",
                "DW_AT_bit_size",
                "factorial",
                "DW_TAG_formal_parameter",
                "DW_OP_fbreg",
            ],
        );
        ["DW_TAG_lexical_block", "DW_CFA_def_cfa_offset", "shapes.c"]
            .iter()
            .for_each(|part| assert_in_order(&text, &[part]));
        let inlined =
            "readelf --debug-dump=decodedline a.out | awk '$1 == \"list.c\" && $2 == 10 { print $3; exit }'";
        let text = project
            .run(&format!("{}; test -x a.out; addr2line -fis -e a.out $({inlined})", build("list.c")), 0);
        assert_eq!(text, "first_negative\nlist.c:10\nmain\nlist.c:20\n");
    }
}

#[test]
fn a_wrong_rule_is_traced_to_its_line() {
    let right = tilecc_targets::find("rv32").unwrap().files[0].1;
    let (line, rule) = right
        .lines()
        .zip(1..)
        .find(|line| line.0.starts_with("reg: SUB("))
        .map(|(rule, line)| (line, rule))
        .unwrap();
    let source = "int main(int argc, char **argv)\n{\n    int ten = argc * 10;\n    int nine = ten - argc;\n    return nine;\n}\n";
    let project = Project::new(&[
        ("port.md", &right.replace(rule, &rule.replace("\"sub ", "\"add "))),
        ("nine.c", source),
    ]);
    let text =
        project.run("tilecc debug --md=port.md --batch -e 'break 5' -e run -e 'info locals' nine.c", 0);
    assert_in_order(&text, &["ten = 10\nnine = 11\n"]);
    let cover = project.run("tilecc cc --md=port.md -O0 -S --dump=cover nine.c", 0);
    assert_in_order(&cover, &["nine.c:4  ", "SUB4(", &format!("port.md:{line},"), "  add "]);
}

//! The driver's commands, as users type them.

use crate::project::Project;

const HELLO: &str = "#include <stdio.h>\nint main(int argc, char **argv) { printf(\"hello %s\\n\", argv[argc - 1]); return argc; }\n";

#[test]
fn programs_get_arguments_and_give_a_status() {
    let project = Project::new(&[("hello.c", HELLO)]);
    assert_eq!(project.run("clcc -Wl-m -o hello hello.c; ./hello big world", 3), "hello world\n");
    project.run("grep -q main hello.map", 0);
    assert_eq!(
        project.run("tilecc cc hello.c -Xlinker -mbin; test -s a.out.b -a -s a.out.sym; ./a.out x", 2),
        "hello x\n"
    );
    assert_eq!(project.run("tilecc run hello.c there", 2), "hello there\n");
}

#[test]
fn the_printed_stages_give_the_same_bytes() {
    for command in ["clcc", "clcc -O0 -g", "lcc -Os", "tilecc cc -g", "tilecc cc -O0"] {
        let project = Project::new(&[("it's here.c", HELLO)]);
        let command = format!("{command} -o hello \"it's here.c\"");
        let stages = project.run(&format!("{command} -v -v"), 0);
        let names: Vec<_> = stages.lines().map(|line| line.split(' ').nth(1).unwrap()).collect();
        assert_eq!((names, project.count_files()), (vec!["cpp", "rcc", "as", "ld"], 1));
        project.run(&format!("{stages} mv hello by_hand; {command}; cmp hello by_hand"), 0);
    }
}

#[test]
fn objects_and_archives_link_at_any_mix_of_levels() {
    let project = Project::new(&[
        (
            "main.c",
            "#include <stdlib.h>\nint twice(int), base = 20; int main(void) { free(malloc(1)); return twice(1); }",
        ),
        ("twice.c", "extern int base; int twice(int x) { return 2 * (x + base); }"),
        ("spare.c", "int missing(void); int spare(void) { return missing(); }"),
    ]);
    for (first, second) in [("-O0", "-O2"), ("-O2", "-O0"), ("-O2", "-O2")] {
        let archive =
            format!("clcc {second} -c twice.c spare.c; rm -f libm1.a; ar rc libm1.a twice.o spare.o");
        project.run(&format!("{archive}; clcc {first} -c main.c; clcc main.o -L. -lm1 -lm; ./a.out"), 42);
    }
    project.run("clcc -S twice.c; clcc main.c twice.s; ./a.out", 42);
    project
        .run("echo 'int start(void) { return 7; }' | tilecc cc -e start -x c - main.c twice.c; ./a.out", 7);
}

#[test]
fn faults_are_named_and_leave_no_output() {
    let project = Project::new(&[
        ("a.c", "int f(void);\nint main(void) { return f(); }"),
        ("bad.c", "int x = ;"),
        ("b.cpp", ""),
    ]);
    let cases = [
        ("tilecc cc a.c", 1, "undefined symbol `f`"),
        ("tilecc cc a.c a.c", 1, "`main`"),
        ("tilecc cc a.c -lnone", 1, "-lnone"),
        ("tilecc cc a.c bad.c", 1, "bad.c:1:9"),
        ("tilecc cc absent.c", 1, "absent.c"),
        ("tilecc cc b.cpp", 1, "C++"),
        ("tilecc cc -c a.c -o ./a.c", 2, "overwrite"),
        ("tilecc cc -c a.c bad.c -o both.o", 2, "-o"),
        ("tilecc cc --frobnicate a.c", 2, "--frobnicate"),
        ("tilecc cc", 2, "no input"),
    ];
    for (command, status, text) in cases {
        assert!(project.run(command, status).contains(text), "{command}");
        assert_eq!(project.count_files(), 3, "{command}");
    }
}

#[test]
fn the_preprocessor_lists_text_and_dependencies() {
    let project = Project::new(&[
        ("a.c", "#include <limits.h>\n#include \"my own.h\"\nVALUE"),
        ("my own.h", ""),
        ("flags", "'-DVALUE=int x;'"),
    ]);
    assert_eq!(project.run("clcc -E -P -DVALUE=CHAR_BIT a.c", 0).trim(), "8");
    assert_eq!(project.run("tilecc cc -M a.c", 0), "a.o: a.c \\\n my\\ own.h\n");
    assert_eq!(
        project.run("tilecc cc @flags -MMD -MP -c a.c -o b.o; cat b.d", 0),
        "b.o: a.c \\\n my\\ own.h\nmy\\ own.h:\n"
    );
}

#[test]
fn faults_keep_their_lines_through_the_stages() {
    let project = Project::new(&[
        ("a.c", "int *volatile nowhere;\nint main(void)\n{\n    return *nowhere;\n}\n"),
        ("b.S", "#define WORD nonsense\n/* A\n   comment */\n\tWORD\n"),
    ]);
    assert!(project.run("tilecc cc -g -c a.c; tilecc cc a.o; ./a.out", 139).contains("a.c:4"));
    assert!(project.run("clcc -c b.S", 1).contains("b.S:4"));
}

#[test]
fn the_compiler_shows_its_work() {
    let project = Project::new(&[("a.c", "int next(int x)\n{\n    return x + 1;\n}\n")]);
    assert!(project.run("clcc -S '-Wf-g,;' -o - a.c", 0).contains("return x + 1;"));
    let dumps = project.run("clcc -c --dump=tokens,ast,ir a.c", 0);
    assert!(
        ["a.c:3\tkeyword\treturn", "function next: int (int)", "@next"]
            .iter()
            .all(|part| dumps.contains(part)),
        "{dumps}"
    );
}

//! The tools that read and gather objects.

use crate::project::{Project, assert_has};
use crate::tilecc;

const BUSY: &str = r#"
#include <stdio.h>
static int table[4] = {1, 2, 3, 4}; int *pointer = table + 1; char room[40];
__attribute__((weak)) int spare(void) { return 1; }
int main(int argc, char **argv) {
    for (int i = 0; i < 9; i++) switch (i * argc) {
        case 0: printf("%ld ", 100000L * *pointer); break;
        case 1: printf("%.2f ", 1.5 * i); break;
        case 2: room[i] = 'x'; case 3: puts(room + 2); case 4: case 5: table[i & 3] += spare();
    }
    return table[1];
}"#;

#[test]
fn an_archive_is_made_listed_measured_and_linked() {
    for machine in tilecc_targets::MACHINES {
        let folder = tempfile::tempdir().unwrap();
        let run = |line: &str| {
            let done = tilecc().args(line.split(' ')).current_dir(&folder).output().unwrap();
            assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
            String::from_utf8(done.stdout).unwrap()
        };
        for (name, text) in [
            ("twice.c", "char room[100]; int half(int); int twice(int x) { return 4 * half(x) + room[3]; }"),
            ("half.c", "int half(int x) { return x / 2; }"),
            ("main.c", "int twice(int); int main(void) { return twice(6) - 12; }"),
        ] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let (target, prefix) = (machine.name, machine.assembly.symbol_prefix);
        run(&format!("cc --target={target} -c twice.c half.c main.c"));
        for line in [
            "ar rcs libx.a twice.o main.o",
            "ar r libx.a half.o twice.o",
            "ar d libx.a main.o",
            "ranlib libx.a",
        ] {
            run(line);
        }
        assert_eq!(run("ar t libx.a"), "twice.o\nhalf.o\n");
        let symbols = run("nm -g twice.o");
        assert!(
            ["T {}twice", "U {}half", "B {}room"]
                .iter()
                .all(|row| symbols.contains(&row.replace("{}", prefix))),
            "{symbols}"
        );
        let sizes = run("size libx.a");
        let row: Vec<&str> = sizes.lines().nth(1).unwrap().split_whitespace().collect();
        assert!(row[0] != "0" && row[2] == "100" && row[5] == "libx.a(twice.o)", "{sizes}");
        run(&format!("cc --target={target} main.o -L. -lx"));
        run("run a.out");
        assert!(run("size").contains("a.out") && run("nm").contains("main"));
    }
}

#[test]
fn disassembly_assembles_to_the_same_bytes() {
    let project = Project::new(&[("a.c", BUSY)]);
    for (target, kind) in [("m1", "--bare"), ("rv32", "--bare"), ("ivm64", "")] {
        let cc = format!("tilecc cc --target={target} {kind} -Wl--oformat=bin");
        let again = format!("{cc} -o b.bin b.s; cmp a.bin b.bin");
        project.run(&format!("{cc} -o a.bin a.c; tilecc dis --target={target} a.bin >b.s; {again}"), 0);
        project.run(
            &format!(
                "{cc} -Wl--oformat=elf -o a.elf a.c; tilecc dis a.elf -o b.s; grep -q main: b.s; {again}"
            ),
            0,
        );
        project.run(&format!("{cc} -O0 -c a.c; {cc} -o a.bin a.o; tilecc dis a.o >b.s; {again}"), 0);
        // Any bytes at all have long forms that need not be long, and branches into instructions.
        let mut state = 0x2545_F491_4F6C_DD1Du64;
        let noise = (0..12_000).map(|_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            [(state >> 56) as u8, 0, 0xFF, 0x83]
                [(state >> 40) as usize % 16 / 13 * (1 + (state >> 32) as usize % 3)]
        });
        project.write("a.bin", noise.collect::<Vec<u8>>());
        project.run(&format!("tilecc dis --target={target} a.bin >b.s; {again}"), 0);
    }
}

#[test]
fn stripped_files_still_work() {
    let project = Project::new(&[("a.c", BUSY)]);
    for target in ["m1", "ivm64", "rv32"] {
        let built = project.run(&format!("tilecc cc --target={target} -g -c a.c; tilecc cc a.o; ./a.out"), 3);
        assert_has(&project.run("tilecc nm a.o", 0), &[" d ", " W ", " B ", " U "]);
        assert_has(
            &project.run("tilecc header a.o a.out", 0),
            &[target, "object", "executable, hosted", "entry"],
        );
        assert_has(&project.run("tilecc strip -g -o b.out a.out; tilecc nm b.out", 0), &["main"]);
        assert_eq!(project.run("tilecc strip a.out; tilecc nm a.out; ./a.out", 3), built);
        let names = project.run("rm -f x.a; tilecc ar q x.a a.o; tilecc strip x.a; tilecc nm x.a", 0);
        assert!(names.contains("main") && !names.contains("table"), "{names}");
        assert_eq!(project.run("tilecc cc x.a; ./a.out", 3), built);
    }
    assert_has(&project.run("tilecc strip a.c", 1), &["a.c is not an object"]);
}

#[test]
fn members_are_ordered_and_moved() {
    let project = Project::new(&[
        ("a.c", "int b(void), c(void); int a(void) { return b() + c(); }"),
        ("b.c", "int c(void); int b(void) { return c(); }"),
        ("c.c", "int c(void) { return 1; }"),
        ("list", "c.o b.o"),
    ]);
    assert_eq!(project.run("clcc -c a.c b.c c.c; m1_lorder c.o a.o b.o | tsort", 0), "a.o\nb.o\nc.o\n");
    let script = "m1_ar -r -c x.a @list; m1_ar rvb b.o x.a a.o; m1_ar m x.a c.o; m1_ranlib x.a; m1_ar t x.a";
    assert_eq!(project.run(script, 0), "a - a.o\na.o\nb.o\nc.o\n");
    assert_has(
        &project.run("m1_nm -A -u x.a; m1_size -t x.a; m1_dis x.a", 0),
        &["x.a(b.o):", "(TOTALS)", "_b:"],
    );
}

#[test]
fn links_replace_only_links() {
    let project = Project::new(&[("m1_nm", "precious")]);
    assert_eq!(project.run("tilecc links bin; tilecc links bin; ls bin | wc -l", 0).trim(), "19");
    assert_has(&project.run("tilecc links .", 1), &["m1_nm exists"]);
    assert_eq!((project.read("m1_nm"), project.count_files()), (b"precious".into(), 2));
}

#[test]
fn a_link_may_be_partial_or_take_whole_archives() {
    let project = Project::new(&[
        ("a.c", "static int n = 3; int b(void); int a(void) { return n + b(); }"),
        ("b.c", "static volatile int n = 4; extern int total; int b(void) { return n + total; }"),
        ("c.c", "extern int total; __attribute__((constructor)) static void add(void) { total += 10; }"),
        (
            "main.c",
            "int a(void), total; extern char base[]; int main(void) { return a() + (int)(long)base; }",
        ),
    ]);
    for (target, level) in [("m1", "-O0"), ("ivm64", "-O2")] {
        let cc = format!("tilecc cc --target={target} {level}");
        project.run(
            &format!("{cc} -r a.c b.c c.c -o all.o; {cc} main.c all.o -Wl,--defsym=base=100; ./a.out"),
            117,
        );
        let link = format!("{cc} --defsym=base=0 main.c a.c b.c");
        project.run(&format!("{cc} -c c.c; tilecc ar r x.a c.o; {link} x.a; ./a.out"), 7);
        project.run(&format!("{link} -Wl,--whole-archive x.a -Wl,--no-whole-archive; ./a.out"), 17);
        project.run("rm x.a", 0);
    }
}

#[test]
fn m4_takes_its_options_in_order_and_marks_and_traces() {
    let project = Project::new(&[("a", "x\n"), ("b", "define(`two', `1\n2')traceon(`two')dnl\ntwo\nend\n")]);
    assert_eq!(project.run("tilecc m4 -Dx=1 a -Dx=2 a -Ux a", 0), "1\n2\nx\n");
    assert_eq!(project.run("tilecc m4 -s b", 0), "#line 3 \"b\"\n1\n#line 3\n2\nend\nm4trace: -1- two\n");
    assert_eq!(project.run("mkdir d; printf __file__ >d/f; printf 'include(f)' | tilecc m4 -Id", 0), "d/f");
}

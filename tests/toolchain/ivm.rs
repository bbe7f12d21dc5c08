//! The commands and files of the iVM's tools.

use crate::project::{Project, assert_has};

const MAIN: &str = r#"
#include <stdio.h>
#include <stdlib.h>
int twice(int); static const char *words[] = {"zero", "one"}; static int n = 1;
__attribute__((constructor)) static void early(void) { n = 2; }
int main(int argc, char **argv) { free(malloc(9)); printf("%s %s\n", words[argc > 1], argv[argc - 1]); return twice(n); }"#;
const TWICE: &str = "static volatile int n = 2; int twice(int x) { return n * x; }";

/// As ivm64-gcc writes an object.
const GCC_OBJECT: &str = "##:ivm64:obj-id: 1.g.c
# GCC Cross Compiler for ivm64, version 3.4.1
#:ivm64:#FUNCTION_START
set.s.1.g.c:
\tstore4!! 10 n.s.1.g.c
\treturn
#:ivm64:#FUNCTION_END
#:ivm64:#CTOR set.s.1.g.c 00200 e13483e7
\t.stab_s \"g.c\",100
#:ivm64:#FUNCTION_START
\tEXPORT\ttheirs
theirs:
\tload4! n.s.1.g.c
\tcall! twice
\tstore4! &2
\treturn
#:ivm64:#FUNCTION_END
#:ivm64:#FUNCTION_START
\tEXPORT\ttwice
twice:
\tcall! absent
#:ivm64:#FUNCTION_END
n.s.1.g.c:
\tdata4 [0]*1
";

fn end_stack(project: &Project, command: &str) -> Vec<i64> {
    let report = project.run(&format!("ivm64-as --bin a.b {command}; ivm64-emu a.b || true"), 0);
    let slots =
        report.lines().skip_while(|line| *line != "End stack:").filter(|line| line.starts_with("0x.."));
    slots.map(|line| line.split_whitespace().nth(1).unwrap().parse().unwrap()).collect()
}

#[test]
fn the_assembler_takes_the_reference_language() {
    let project = Project::new(&[
        ("a.s", "IMPORT lib/one/value"),
        ("entry.s", "exit\nmain: store8!! (+ $2 7) &3 return"),
        ("loose.s", "push! (load1 shared) exit"),
        ("other.s", "EXPORT shared shared: data1 [9]"),
    ]);
    assert_has(&project.run("ivm64-as a.s", 1), &["imports `lib/one/value`", "lib/one.s"]);
    project.run("mkdir lib", 0);
    project.write("lib/one.s", "EXPORT value EXPORT get value = 11 get: exit");
    project.write("lib/two.s", "EXPORT value EXPORT get value = 22 get: store8!! value &1 return");
    project.write(
        "a.s",
        "\u{feff}IMPORT lib/one/value # a comment\r\nIMPORT lib/two/get
        first: push!! value 0 call! get
        push! (load4 scaled) push! (+ after -copy) push! (+ (load8 second) -(load8 block))
        push! (<u (load8 second) (load8 (+ first -8))) push! (load8 (load8 (+ first -16))) push! (load8 (load8 pointer))
        exit
        scaled: data4 [(* 3 (+ stop -start))]
        copy: data1 [7] * (/u (+ stop -start) 2) after:
        block: space (+ stop -start) second: space 1
        start: data2 [1 2 3] * 2 stop: pointer: data8 [(+ last (* 0 (+ stop -start)))] last: data8 [-5]",
    );
    assert_eq!(end_stack(&project, "a.s"), [-5, 0, -1, 12, 6, 36, 22, 11]);
    assert_eq!(end_stack(&project, "-e main -noopt -p entry.s"), [7]);
    assert_eq!(end_stack(&project, "loose.s other.s"), [9]);
    assert_has(&project.run("cat a.sym", 0), &["--Labels--", "z/shared\t"]);
    project.run("tilecc run a.s", 251);
    project.run("printf abc >words; ivm64-as -e main entry.s; ivm64-emu -m 100000 -a words entry.b", 10);
    project.run("ivm64-emu -o absent entry.b", 7);
    project.write("bad.s", "a: exit b: data1 [0] * (+ b -a)");
    assert_has(&project.run("ivm64-as bad.s", 1), &["bad.s:1", "only data between"]);
}

#[test]
fn a_program_is_written_as_assembly() {
    let project = Project::new(&[("main.c", MAIN), ("twice.c", TWICE)]);
    for cc in ["ivm64-gcc", "ivm64-gcc -O0 -g -Xlinker -mtrace", "clcc"] {
        assert_eq!(
            project.run(&format!("{cc} -c twice.c; {cc} main.c twice.o -o out.s; ./out.s 'a b'"), 4),
            "one a b\n"
        );
        assert_eq!(project.run(&format!("{cc} out.s; ./a.out x"), 4), "one x\n");
        project.run(&format!("{cc} main.c twice.c -o lib.S; grep -q twice: lib.S"), 0);
        assert_eq!(project.run(&format!("{cc} -Dtwice=+ lib.S; ./a.out x"), 4), "one x\n");
    }
    project.run("ivm64-gcc twice.c -o lib.S; ivm64-gcc main.c lib.S -o out.s; printf 'me\\0' >words", 0);
    assert_has(
        &project.run("ivm64-as out.s; ivm64-emu -a words out.b", 4),
        &["zero me", "End stack:\n0x..000004        4\n"],
    );
    assert_has(
        &project.run("ivm64-gcc main.c twice.c; ivm64-as a.out; test -s a.sym; ivm64-emu -a words a.b", 4),
        &["zero me"],
    );
}

#[test]
fn start_up_code_is_optional() {
    let source = "static int seven(void) { return 7; } int (*volatile pointer)(void) = seven; int main(void) { return pointer(); }";
    let project =
        Project::new(&[("a.c", source), ("a.s", "push! (load1 (load8 p)) exit p: data8 [q] q: data1 [7]")]);
    for options in [
        "a.c -nostdlib -e main",
        "a.c -O0 -nostdlib -e main -Xlinker -mno-dce",
        "a.c -nostdlib -Xlinker -mcrt0",
        "a.c -nostartfiles -Xlinker -mcrt0 -Xlinker -mdce",
        "a.c -Xlinker -mno-crt0",
        "a.s -nostdlib",
    ] {
        project.run(&format!("ivm64-gcc {options}; ./a.out"), 7);
        project.run(&format!("ivm64-gcc {options} -o out.s; ./out.s"), 7);
    }
    assert_has(&project.run("ivm64-gcc -Xlinker --verbose a.c", 0), &["crt0.o"]);
    assert_has(&project.run("ivm64-gcc -c a.s; tilecc ld a.o", 1), &["no start-up code"]);
}

#[test]
fn the_linker_takes_gccs_text() {
    let main = "int theirs(void); int main(void) { return theirs(); }";
    let project = Project::new(&[("main.c", main), ("twice.c", TWICE), ("g.o", GCC_OBJECT)]);
    project.write("g.s", GCC_OBJECT.split_once('\n').unwrap().1);
    project.write(
        "both.S",
        format!("# This is an ivm64 assembly container generated by ld\n{GCC_OBJECT}{GCC_OBJECT}"),
    );
    project.run("ivm64-ar cr libg.a g.o; ivm64-gcc -c g.s -o own.o", 0);
    for input in ["g.o", "g.s", "both.S", "-L. -lg", "own.o", "-O0 g.o g.o"] {
        project.run(&format!("ivm64-gcc main.c {input} twice.c; ./a.out"), 20);
    }
    assert_has(&project.run("ivm64-nm libg.a", 0), &["W theirs", "U absent"]);
    assert_has(&project.run("clcc main.c g.o --target=m1", 1), &["g.o is for ivm64"]);
}

#[test]
fn executables_honour_the_variables() {
    let source = r#"#include <ivm64.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            printf("%s %d\n", argv[1], malloc(1 << 21) != NULL);
            ivm64_put_byte(ivm64_read_char()); ivm64_put_char(0xE9);
            ivm64_new_frame(0, 0, 8000); ivm64_add_sample(-2, 3);
            return 3;
        }"#;
    let project = Project::new(&[("a.c", source), ("as.sh", "touch assembled; exec ivm64-as \"$@\"")]);
    project.write("emu.sh", "touch emulated; exec ivm64-emu \"$@\"");
    project.run("ivm64-gcc a.c; ivm64-gcc a.c -o out.s", 0);
    for program in ["./a.out", "./out.s"] {
        for (variables, files) in [
            ("IVM_EMU=ivm64-emu IVM_AS='ivm64-as --noopt'", ""),
            ("IVM_EMU=absent", ""),
            ("IVM_EMU='sh emu.sh'", "emulated"),
            ("IVM_AS='sh as.sh'", "assembled"),
            ("IVM_AS='sh as.sh' IVM_EMU='sh emu.sh'", "assembled emulated"),
        ] {
            let run =
                format!("echo Q | IVM_MAXMEM=1000000 IVM_OUTDIR=out {variables} {program} word 2>/dev/null");
            assert_eq!(project.run(&format!("mkdir out; {run}"), 3), "word 0\n\u{e9}", "{variables}");
            assert_eq!(
                (project.read("out/00000000.bytes"), &project.read("out/00000001.wav")[44..]),
                (b"Q".into(), &[0xFE, 0xFF, 3, 0][..])
            );
            project.run(&format!("rm -r out {files}; test ! -e assembled -a ! -e emulated"), 0);
        }
        assert_eq!(project.run(&format!("{program} word </dev/null"), 3), "word 1\n\u{e9}");
    }
}

#[test]
fn the_example_decodes_an_image() {
    // One program draws the scan, and another the picture that it stands for.
    let scan = "#include <ivm64.h>
        static const unsigned char bytes[] = {3, 2, 4, 255, 0, 0, 2, 10, 20, 200};
        int main(void) {
            ivm64_new_frame(40, 8, 0);
            for (int y = 0; y < 8; y++) for (int x = 0; x < 40; x++) {
                int bit = y / 2 * 20 + x / 2, grey = bytes[bit / 8] << bit % 8 & 0x80 ? 30 : 220;
                ivm64_set_pixel(x, y, grey, grey, grey);
            }
            ivm64_new_frame(3, 2, 0);
            for (int at = 0; at < 6; at++) ivm64_set_pixel(at % 3, at / 3, at < 4 ? 255 : 10, at < 4 ? 0 : 20, at < 4 ? 0 : 200);
        }";
    let project = Project::new(&[("scan.c", scan)]);
    project.run("mkdir in out; tilecc run --output-frames=in scan.c; mv in/00000002.png expected.png", 0);
    for level in ["-O0", "-O2"] {
        let script =
            format!("ivm64-gcc {level} $EXAMPLES/decode_image.c; IVM_INDIR=in IVM_OUTDIR=out ./a.out");
        assert_eq!(project.run(&script, 0), "scan 0: 3 by 2\n");
        assert_eq!(project.read("out/00000001.png"), project.read("expected.png"));
    }
}

#[test]
fn files_are_embedded() {
    let source = r#"#include <stdio.h>
        int main(int argc, char **argv) {
            FILE *file = fopen(argv[1], "rb");
            unsigned sum = getchar();
            for (int byte; (byte = getc(file)) != EOF;) sum = sum * 31 + byte;
            printf("%u", sum);
        }"#;
    let project = Project::new(&[("a.c", source), ("stdin", "A")]);
    let (name, bytes) = ("data/deep/it's \"??-\\.bin", Vec::from_iter((0..=255).chain(*b"??/\x001*/")));
    project.run("mkdir -p data/deep", 0);
    project.write(name, &bytes);
    let sum = bytes.iter().fold(65u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    for build in [
        "ivm64-fsgen stdin data data/deep/* >fs.c; ivm64-gcc -std=c11 fs.c a.c",
        "ivm64-fsgen -o fs.o stdin data/deep/*; ivm64-fsgen >empty.c; ivm64-gcc fs.o empty.c a.c",
        "ivm64-gcc --embed=data --embed stdin a.c",
        "ivm64-gcc --embed=data --embed stdin a.c -v -v 2>&1 | sh -e",
    ] {
        assert_eq!(
            project.run(&format!("rm -f a.out; {build}; ./a.out data/deep/*"), 0),
            sum.to_string(),
            "{build}"
        );
    }
    assert_has(&project.run("ivm64-fsgen absent", 1), &["absent"]);
    assert_has(&project.run("clcc --embed=stdin a.c", 1), &["host's files"]);
}

#[test]
fn the_options_and_folders_of_other_toolchains_do_no_harm() {
    let project = Project::new(&[("a.c", "int main(void) { return 3; }"), ("crt0.o", "not ours")]);
    project.run("ivm64-gcc -march=native -mtune=generic -L. a.c; ./a.out", 3);
}

#[test]
fn autoconf_gets_its_measurements() {
    let probe = r#"#include <stdio.h>
        int main(void) { FILE *f = fopen ("conftest.val", "w"); fprintf (f, "%zu", sizeof (long)); return ferror (f) || fclose (f) != 0; }"#;
    let project = Project::new(&[("conftest.c", probe)]);
    assert_eq!(project.run("ivm64-gcc -o conftest conftest.c; ./conftest", 0), "");
    assert_eq!(project.read("conftest.val"), b"8");
}

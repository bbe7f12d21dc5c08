//! Magic-1's assembler and macros, and the options of lcc's driver.

use crate::project::{Project, assert_has};

const HARNESS: &str = r#"
#include <stdio.h>
#include <string.h>
union cell { long i4; unsigned long u4; float f4; double f8; int i2; } d, s;
static const long wholes[] = {0, 1, -1, 7, -300, 31, 65535, 65536, 123456789, -2147483647};
static const double reals[] = {0.5, 1, -1, 2.75, -1000.25, 30000, 1e-3, 3, 3, -7};
static int failures;
#define CHECK(name, d_type, s_type, set_d, set_s, type, value) \
    for (int i = 0; i < 10; i++) for (int j = 0; j < 10; j++) { \
        extern int name(void); \
        __typeof__(d.d_type) x = d.d_type = set_d[i]; __typeof__(s.s_type) y = s.s_type = set_s[j]; \
        int taken = name(); (void)x; \
        if (type != (value) || s.s_type != y) failures++, printf(#name " %d %d\n", i, j); \
    }
"#;

#[test]
fn every_macro_agrees_with_c() {
    // The call, the members of `d` and `s`, where the result is, and its value.
    let mut cases: Vec<(String, [&str; 2], String, String)> = Vec::new();
    let mut case = |call: &str, members, result: &str, value: &str| {
        cases.push((
            call.replace("D,", "_d(dp),").replace(",S", ",_s(dp)"),
            members,
            result.into(),
            value.into(),
        ))
    };
    for (name, sign) in
        [("ADD", '+'), ("SUB", '-'), ("AND", '&'), ("OR", '|'), ("XOR", '^'), ("MULU", '*'), ("MULI", '*')]
    {
        case(&format!("{name}32(D,S)"), ["u4"; 2], "d.u4", &format!("x {sign} y"));
    }
    for (kind, member) in [("I", "i4"), ("U", "u4")] {
        case(&format!("DIV{kind}32(D,S)"), [member; 2], &format!("d.{member}"), "y ? x / y : 0");
        case(
            &format!("MOD{kind}32(D,S)"),
            [member; 2],
            &format!("d.{member}"),
            &format!("y ? x % y : d.{member}"),
        );
    }
    for (name, member, sign) in [
        ("EQ", "i4", "=="),
        ("NE", "i4", "!="),
        ("LT", "i4", "<"),
        ("LE", "i4", "<="),
        ("LTU", "u4", "<"),
        ("LEU", "u4", "<="),
    ] {
        case(&format!("CMPB{name}32(D,S,1f)"), [member; 2], "taken", &format!("x {sign} y"));
    }
    for (call, value) in [
        ("BCOM32(_d(dp))", "~x"),
        ("NEGI32(D,S)", "-y"),
        ("ld.16 a,_s\nCOPY32(D,0(A))", "y"),
        ("ld.16 b,_d\nCOPY32(0(B),S)", "y"),
        ("ld.16 b,_d\nld.16 a,_s\nCOPY32(0(B),0(a))", "y"),
        ("ld.16 c,13\nCOPY32(D,S)\nLSH32(_d(dp))", "y << 13"),
        ("ld.16 b,17\nCOPY32(D,S)\ncopy c,b\nRSH32(_d(dp))", "y >> 17"),
        ("ld.16 a,_s+2(dp)\nCVTUU4(D,a)", "(unsigned)y"),
        ("ld.16 b,_s+2(dp)\nCVTII4(D,b)", "(int)y"),
    ] {
        case(call, ["u4"; 2], "d.u4", value);
    }
    for (bits, member, other) in [(32, "f4", "f8"), (64, "f8", "f4")] {
        let (result, upper) = (&format!("d.{member}"), member.to_uppercase());
        for (name, sign) in [("ADD", '+'), ("SUB", '-'), ("MUL", '*'), ("DIV", '/')] {
            case(&format!("F{name}{bits}(D,S)"), [member; 2], result, &format!("x {sign} y"));
        }
        for (name, sign) in [("EQ", "=="), ("NE", "!="), ("LT", "<"), ("LE", "<=")] {
            case(&format!("CMPB{name}F{bits}(D,S,1f)"), [member; 2], "taken", &format!("x {sign} y"));
        }
        case(&format!("FNEG{bits}(D,S)"), [member; 2], result, "-y");
        case(&format!("COPY{bits}(D,S)"), [member; 2], result, "y");
        case(
            &format!("CVT{}{upper}(D,S)", other.to_uppercase()),
            [member, other],
            result,
            "(__typeof__(x))y",
        );
        case(&format!("CVTI4{upper}(D,S)"), [member, "i4"], result, "(__typeof__(x))y");
        case(&format!("ld.16 a,_s(dp)\nCVTI2{upper}(D,a)"), [member, "i2"], result, "(__typeof__(x))y");
        case(&format!("CVT{upper}I4(D,S)"), ["i4", member], "d.i4", "(long)y");
        case(&format!("CVT{upper}I2(a,S)\nst.16 _d(dp),a"), ["i2", member], "d.i2", "(int)y");
    }
    let (mut assembly, mut c) = (String::new(), format!("{HARNESS}int main(void) {{\n"));
    for (index, (call, [d, s], result, value)) in cases.iter().enumerate() {
        assembly +=
            &format!(".global _case{index}\n_case{index}:\n{call}\nld.16 a,0\nret\n1: ld.16 a,1\nret\n");
        let [set_d, set_s] = [d, s].map(|member| if member.starts_with('f') { "reals" } else { "wholes" });
        c += &format!("CHECK(case{index}, {d}, {s}, {set_d}, {set_s}, {result}, {value})\n");
    }
    assembly += ".dseg\n.extern __fp_hook\n.defw __fp_hook\n.end\n";
    let project = Project::new(&[("cases.s", &assembly), ("main.c", &(c + "return failures != 0; }"))]);
    assert_eq!(
        project
            .run("m1_as cases.s; clcc -O0 -c main.c; m1_ld crt0.o main.o cases.o -lc -le crtn.o; ./a.out", 0),
        ""
    );
}

#[test]
fn the_assembler_lists_relaxes_and_takes_other_macros() {
    let project = Project::new(&[
        (
            "a.s",
            "include(`more.m4')\nstart:\tSEVEN\n\tbr far\n\t.defs 200\nfar:\tld.8 a,far >> 8 ^ far & 0x7F\n\thalt\n\tFAULT\n",
        ),
        ("more.m4", "define(`SEVEN', `ld.16 a,7')\n\n\n"),
        ("good.m4", "define(`FAULT', `nop')"),
        ("bad.m4", "define(`FAULT', `nop\nfrobnicate')"),
    ]);
    assert_has(
        &project.run("m1_as -m good.m4 -v -l a.lst a.s", 0),
        &["pass 1", "1 instructions grow", "pass 2"],
    );
    assert_has(
        &project.run("cat a.lst", 0),
        &["2  0000  7a 07", "3  0002  83 00 c8", "\tbr far", "00cd  .text"],
    );
    project.run("clcc -nostdlib a.o; ./a.out", 0xCD & 0x7F);
    assert_has(&project.run("m1_as --macros=bad.m4 a.s", 1), &["frobnicate", "a.s:7"]);
    for tool in ["m1_as", "m1_ld", "m1_nm"] {
        assert_has(&project.run(&format!("{tool} -usage"), 0), &[&format!("Usage: {tool}"), "--target"]);
    }
    assert_has(&project.run("m1_ld -s a.o", 0), &["text", "a.o"]);
    assert_has(
        &project.run("echo 'int f(void) { return 7; }' >f.c; clcc -c -Wa-l f.c; cat f.lst", 0),
        &["7a 07", "_f:"],
    );
}

#[test]
fn null_pointers_are_reported() {
    let source = "#include <stddef.h>
        struct pair { int first, second[4]; } *volatile none; void (*volatile call)(void);
        int main(int argc, char **argv) {
            if (&*none || (size_t)&((struct pair *)0)->second != sizeof(int)) return 1;
            if (argc == 2) return none->second[argc];
            if (argc == 3) ((char *)none)[argc] = 1;
            if (argc == 4) call();
            return 0;
        }";
    let project = Project::new(&[("a.c", source)]);
    for cc in ["clcc", "tilecc cc -O0"] {
        project.run(&format!("{cc} -n a.c; ./a.out"), 0);
        for (words, line) in [("x", 5), ("x x", 6), ("x x x", 7)] {
            let message = format!("null pointer dereferenced @a.c:{line}\n");
            assert_has(&project.run(&format!("./a.out {words}"), 134), &[&message]);
        }
    }
}

#[test]
fn calls_are_traced() {
    let source = "struct point { int x; unsigned y : 3; char z[2]; };
        struct point moved(struct point p, long by) { p.x += by; return p; }
        int fact(int n) { return n < 2 ? 1 : n * fact(n - 1); }
        void show(const char *text, float size) {}
        int main(void) { show(0, 1.5f); return moved((struct point){-1, 5, {8, 9}}, fact(2)).x; }";
    let expected = "main#1() called\nshow#1(text=0x0 \"(null)\",size=1.5) called\nshow#1 returned\nfact#1(n=2) called\n\
        fact#2(n=1) called\nfact#2 returned 1\nfact#1 returned 2\nmoved#1(p={x=-1,y=5,z={8,9}},by=2) called\n\
        moved#1 returned {x=1,y=5,z={8,9}}\nmain#1 returned 1\n";
    let own = "#include <stdio.h>\nint note(const char *format, ...) { return putchar(*format); }";
    let project = Project::new(&[("a.c", source), ("note.c", own)]);
    for cc in ["clcc", "tilecc cc -O0", "tilecc cc --target=rv32"] {
        assert_eq!(project.run(&format!("{cc} -t a.c; ./a.out"), 1), expected);
    }
    assert_eq!(project.run("clcc -tnote a.c note.c; ./a.out", 1), "mssffffmmm");
}

#[test]
fn expressions_are_counted() {
    let source = "int odd(int n) { return n % 2 ? 1 : 0; }
int main(void) {
    int total = 0;
    for (int i = 0; i < 5; i++)
        if (i > 0 && odd(i))
            total += i;
    return total - 4;
}
";
    let project = Project::new(&[("a.c", source)]);
    let once = [
        "int <4>odd(int n) { <4>return n % 2 ? <2>1 : <2>0; }",
        "<6>i < 5; <5>i++",
        "if (<5>i > 0 && <4>odd(i))",
        "<2>total +=",
    ];
    assert_has(&project.run("clcc -b a.c; ./a.out; tilecc bprint", 0), &once);
    assert_has(
        &project.run("./a.out; tilecc bprint -c; tilecc bprint -n", 0),
        &["6\t            <4>total +="],
    );
    assert_eq!(project.run("tilecc bprint -f", 0), "8 odd\n\t8 from main\tin a.c\n2 main\n");
    assert_has(&project.run("tilecc cc -b a.c; ./a.out >prof.out; tilecc bprint a.c", 0), &once);
}

#[test]
fn the_driver_takes_lccs_other_options() {
    let source = "static char *names[3]; int (*pick(which))() { return 0; }\nint main() { static int n; return (char)200 > n; }";
    let project = Project::new(&[("a.c", source), ("b.c", "#include <stdio.h>")]);
    assert_eq!(
        project.run("clcc -w -P -c a.c", 0),
        "static char *names[3];\nextern int (*pick(int))();\nextern int main(void);\n"
    );
    let [once, twice] =
        ["-A", "-A -A"].map(|options| project.run(&format!("clcc -std=c89 -c {options} a.c"), 0));
    assert!(
        once.contains("no prototype")
            && !once.contains("unused-variable")
            && twice.contains("unused-variable"),
        "{twice}"
    );
    assert_has(&project.run("clcc -N -c b.c", 1), &["stdio.h"]);
    project.run(
        "tilecc cc -w -Wf-target=m1/magic1 -Wf-unsigned_char=1 -target x -d0.5 -Bstatic a.c; ./a.out",
        1,
    );
    assert_has(&project.run("tilecc header", 0), &["m1"]);
    assert_has(&project.run("clcc -v -v -tempdir=/scratch a.c", 0), &["-o /scratch/tilecc"]);
    project.run("mkdir far; mv a.o far; LCCINPUTS=.:far clcc a.o a.o; ./a.out", 0);
    project.run("echo 'int start(void) { return 42; }' >c.c; clcc -nostdlib -e start c.c; ./a.out", 42);
}

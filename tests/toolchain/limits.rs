//! Input past a limit is refused with a message that names it, and input just within one is taken.

use crate::project::{Project, assert_has};

const DEEP: usize = 100_000;

#[track_caller]
fn refuses(command: &str, name: &str, text: &str, message: &str) {
    let project = Project::new(&[(name, text)]);
    assert_has(&project.run(&format!("tilecc {command} {name} >/dev/null"), 1), &[message]);
    assert_eq!(project.count_files(), 1, "{command} left a file");
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    open.repeat(DEEP) + inside + &close.repeat(DEEP)
}

fn levels(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..count).map(|level| line(level, level - 1)).collect()
}

#[test]
fn deep_nesting_is_refused() {
    let one = nested("(", "1", ")");
    refuses("cc -c", "x.c", &format!("int x = {one};"), "limit of 10000");
    refuses("cc -c", "x.c", &format!("#if {one}\n#endif"), "limit of 10000");
    refuses("cc -c", "x.c", &format!("void f(void) {}", nested("{", "", "}")), "limit of 10000");
    refuses("cc -c", "x.py", &format!("print({one})"), "1000 deep");
    refuses("as", "x.s", &format!("push! {}", nested("(+ 1 ", "1", ")")), "200 deep");
    refuses("as --target=rv32", "x.s", &format!(".word {one}"), "deep");
    refuses("m4", "x.m4", &nested("len(", "", ")"), "limit of 65536");
    refuses("m4", "x.m4", &format!("eval({one})"), "deep");
}

#[test]
fn a_file_that_includes_itself_is_refused() {
    refuses("cc -c", "x.c", "#include \"x.c\"\n#include \"x.c\"\n", "limit of 200");
    refuses("m4", "x.m4", "include(`x.m4')more", "limit of 1000");
}

#[test]
fn macros_that_never_end_are_refused() {
    let doubling = levels(60, |new, old| format!("#define a{new} a{old} a{old}\n"));
    refuses("cc -c", "x.c", &(doubling + "a59"), "limit of 10000000 tokens");
    let doubling = levels(60, |new, old| format!("define(`a{new}', `a{old} a{old}')"));
    refuses("m4", "x.m4", &(doubling + "a59"), "limit of 10000000");
    refuses("m4", "x.m4", "define(`a', `m4wrap(`a')')a", "limit of 10000000");
    let row = "x".repeat(1000);
    refuses(
        "as --target=m1",
        "x.s",
        &format!("define(`a', `a({})')a({row})", "$1".repeat(1000)),
        "limit of 128 MiB",
    );
}

#[test]
fn huge_data_is_refused() {
    refuses("cc -c", "x.c", "char a[2u << 30] = {1};", "limit of 1073741823");
    refuses("cc -c", "x.c", "char a[1000000000] = {[999999999] = 1};", "limit of 512 MiB");
    refuses("cc -c", "x.c", "char a[1000000000] = {1};", "limit of 512 MiB");
    refuses("as --target=rv32", "x.s", ".space 2000000000", "limit of 512 MiB");
    refuses("as --target=rv32", "x.s", ".space 2000000000, 1", "limit of 512 MiB");
    refuses("as --target=rv32 -l x.lst", "x.s", &"nop\n.balign 1 << 30\n".repeat(4), "limit of 512 MiB");
    refuses("as", "x.s", "x: data8 [x] * 100000000", "limit of 512 MiB");
    assert_has(&Project::new(&[]).run("tilecc as -o x.o /dev/zero", 1), &["limit of 256 MiB"]);
}

#[test]
fn repeated_data_has_every_copy() {
    let project = Project::new(&[("x.s", "data1 [9]\ndata2 [1 2] * 3\ndata1 [7] * 0\ndata1 [8]\n")]);
    project.run("ivm64-as x.s", 0);
    assert!(project.read("x.b").windows(14).any(|bytes| bytes == [9, 1, 0, 2, 0, 1, 0, 2, 0, 1, 0, 2, 0, 8]));
}

#[test]
fn long_chains_of_calls_are_compiled() {
    let chain =
        levels(300, |new, old| format!("static int f{new}(int x) {{ return f{old}(x + v) ^ {new}; }}\n"));
    let forced = levels(24, |new, old| format!("INLINE void g{new}(void) {{ g{old}(); g{old}(); }}\n"));
    let expected = (1..300).fold(299, |sum, level| sum ^ level);
    let project = Project::new(&[
        (
            "chain.c",
            &format!(
                "volatile int v = 1; static int f0(int x) {{ return x; }}\n{chain}\
                int main(void) {{ return f299(0) != {expected}; }}"
            ),
        ),
        (
            "forced.c",
            &format!(
                "#define INLINE static inline __attribute__((always_inline))\n\
                volatile long n; INLINE void g0(void) {{ n++; }}\n{forced}\
                int main(void) {{ g23(); return n != 1L << 23; }}"
            ),
        ),
    ]);
    project.run("tilecc run chain.c && tilecc cc -O0 -S forced.c", 0);
}

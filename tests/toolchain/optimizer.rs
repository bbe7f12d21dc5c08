//! The optimizer through its commands: passes on IR as text, and what whole programs come to.

use crate::tilecc;
use std::fs;

/// Runs a command on a file with this name and text. The result is what it prints, on either stream.
fn run(arguments: &[&str], name: &str, text: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let output = tilecc().args(arguments).arg(name).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(printed) }
}

fn to_ir(source: &str) -> String {
    run(&["cc", "-w", "-S", "-O0", "--dump=ir"], "unit.c", source).unwrap()
}

/// What is left of a C file that is a whole program, once it is optimized.
fn optimized(source: &str) -> String {
    run(&["opt", "--roots=f"], "unit.ir", &to_ir(source)).unwrap()
}

#[test]
fn named_passes_run_on_text() {
    let text = "function @f(i64) -> i32 {
                b0:
                    v1:i32 = add 2:i32, 3:i32   ; a comment
                    store.i32 p0, v1
                    v2:i32 = load.i32 p0
                    v3:i32 = mul v2, v2
                    return v2
                }";
    let result = run(&["opt", "--passes=constprop,dce,rmloads"], "f.ir", text).unwrap();
    assert!(result.contains("store.i32 p0, 5:i32\n    return 5:i32"), "{result}");
    assert!(run(&["opt", "--passes=dce"], "f.ir", text).unwrap().contains("load.i32"));
    assert!(run(&["opt", "--passes=fold"], "f.ir", text).unwrap_err().contains("constprop"));
}

#[test]
fn bad_text_is_refused_with_its_line() {
    for (body, message) in [
        ("v1:i32 = frob 1:i32", "f.ir:3"),
        ("v1:i32 = add v2, 1:i32\nreturn", "`v2` is not defined"),
        ("v1:i32 = add 1:i64, 1:i32\nreturn", "wrong type"),
        ("store.i8 p3, 1:i8", "no parameter `p3`"),
        ("jump b7", "`b7` is not defined"),
    ] {
        let error = run(&["opt"], "f.ir", &format!("function @f() {{\nb0:\n{body}\n}}\n")).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn the_text_form_reads_back() {
    let mut sources: Vec<String> = ["b_json", "b_spectrum"]
        .map(|name| fs::read_to_string(format!("benches/workloads/{name}.c")).unwrap())
        .into();
    sources.push(r#"extern int w __attribute__((weak)); __attribute__((constructor, cold)) void c(void) { asm("; \"%0" : "+r"(w) : "i"(4)); }"#.into());
    let headers = format!("-I{}/benches/workloads", env!("CARGO_MANIFEST_DIR"));
    for source in sources {
        let text = run(&["cc", "-S", "-O0", "--dump=ir", &headers], "unit.c", &source).unwrap();
        let again = run(&["opt", "--passes=effects"], "unit.ir", &text).unwrap();
        let without_numbers = |text: &str| {
            let mut lines: Vec<String> =
                text.lines().map(|line| line.replace(|c: char| c.is_ascii_digit(), "")).collect();
            lines.sort();
            lines
        };
        assert_eq!(
            without_numbers(&again),
            without_numbers(&run(&["opt", "--passes=effects"], "unit.ir", &again).unwrap())
        );
        assert_eq!(again.matches(" function @").count(), text.matches(" function @").count());
    }
}

#[test]
fn each_kind_of_waste_goes() {
    for (source, absent) in [
        ("struct p { int x, y; }; int f(int a) { struct p s = {a, 2}, t = s; return t.x + t.y; }", "store"),
        ("static int n = 4; static int g(int k) { return k * n; } int f(void) { return g(2); }", "load"),
        ("static int unread; void f(int a) { unread = a; }", "store"),
        ("int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += i / 3; return s; }", "sdiv"),
        ("int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += 3; return s; }", "phi b2"),
        ("void f(long *p, int n) { for (int i = 0; i < n; i++) p[i] = 0; }", "store"),
        ("unsigned f(unsigned n) { return n ? n * f(n - 1) : 1; }", "call"),
        ("float f(float a, float b) { return (double)a * b; }", "f64"),
        ("int f(int c) { return c >= '0' && c <= '9'; }", "branch"),
        (
            "int f(int i) { static void *const to[] = {&&a, &&b}; goto *to[i]; a: return 1; b: return 7; }",
            "load",
        ),
    ] {
        let result = optimized(source);
        assert!(result.contains("function @f") && !result.contains(absent), "{source}\n{result}");
    }
}

#[test]
fn what_can_be_observed_stays() {
    for (source, present) in [
        ("static volatile int v; void f(void) { v; }", "load.i32.volatile"),
        ("static void spin(void) { for (;;); } void f(void) { spin(); }", "jump"),
        ("int f(int *p, char *q) { *p = 1; *q = 2; return *p; }", "load"),
        ("__attribute__((weak)) const int k = 1; int g(const int *); int f(void) { return g(&k); }", "@k"),
        ("static int seen; int f(void) { asm(\"push! seen\"); return seen; }", "load"),
    ] {
        assert!(optimized(source).contains(present), "{source}");
    }
}

#[test]
fn printf_carries_only_the_conversions_in_use() {
    let size = |format: &str| {
        let folder = tempfile::tempdir().unwrap();
        let source = format!(
            "#include <stdio.h>\nchar *volatile v = \"%d\";\nint main(void) {{ printf({format}, 42); }}"
        );
        fs::write(folder.path().join("a.c"), source).unwrap();
        assert!(
            tilecc()
                .args(["cc", "-o", "a", "-Xlinker", "-mbin", "a.c"])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(tilecc().args(["run", "a"]).current_dir(&folder).output().unwrap().stdout, b"42");
        fs::metadata(folder.path().join("a.b")).unwrap().len()
    };
    assert!(size("\"%d\"") <= 3000 && size("v") > 3000);
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let assembly = |threads| {
        let arguments = ["cc", "-S", "-o", "-", "benches/workloads/b_json.c"];
        tilecc().args(arguments).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    assert!(!assembly("1").is_empty() && assembly("1") == assembly("5"));
}

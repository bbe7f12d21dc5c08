//! The built-in descriptions, and faults in a description.

use std::process::Command;

fn tilecc(arguments: &[&str]) -> String {
    let done = Command::new(env!("CARGO_BIN_EXE_tilecc")).args(arguments).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
fn magic_1_matches_every_vector() {
    let report = tilecc(&[
        "md",
        "test",
        "md/m1.md",
        "tests/vectors/vectors.jsonl.gz",
        "tests/vectors/vectors-system.jsonl.gz",
    ]);
    assert!(report.contains("15360 of 15360") && report.contains("6120 of 6120"), "{report}");
}

#[test]
fn every_description_passes_its_check() {
    for machine in tilecc_targets::MACHINES {
        assert!(tilecc(&["md", "check", &format!("md/{}.md", machine.name)]).contains("no faults"));
    }
}

#[test]
fn a_fault_is_reported_at_its_line() {
    let original = std::fs::read_to_string("md/ivm64.md").unwrap();
    for (sound, faulty, message) in [
        ("| 0x2A |", "| 0x2C |", "the same bytes could be"),
        ("push(~pop())", "push(~pip())", "no function `pip`"),
        ("push(1 << pop())", "push(1 << )", "expected a value"),
        ("| 0x03 t |", "| 0x03 |", "bit 0 of `t` is not in the encoding"),
        ("neg => not;", "neg => knot;", "no instruction `knot`"),
        ("fn push(x) { sp", "fn push(x) { push(x); sp", "cannot recurse"),
        ("2 16 1, 4 32 2,", "2 16, 4 32 2,", "should have 3 words"),
        ("format 1", "format 2", "format 1"),
    ] {
        let line = original[..original.find(sound).unwrap()].matches('\n').count() as u32 + 1;
        let text = original.replacen(sound, faulty, 1);
        let read = |name: &str| std::fs::read(format!("md/{name}"));
        let error = tilecc_mdgen::build("faulty.md", text.as_bytes(), &read).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        let mut places = std::iter::once(&error).chain(&error.notes).filter_map(|part| part.place.as_ref());
        assert!(places.any(|place| place.line == line), "{error}");
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let text = format!("\u{feff}{}", std::fs::read_to_string("md/m1.md").unwrap().replace('\n', "\r\n"));
    let machine =
        tilecc_mdgen::build("m1.md", text.as_bytes(), &|name| std::fs::read(format!("md/{name}"))).unwrap();
    assert_eq!(machine.digest, tilecc_targets::find("m1").unwrap().digest);
}

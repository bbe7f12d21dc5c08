//! Damaged input: each input once made a reader panic or hang.

use crate::project::{Project, assert_has};

#[track_caller]
fn check(command: &str, name: &str, text: &str, status: i32, message: &str) {
    assert_has(&Project::new(&[(name, text)]).run(&format!("tilecc {command} {name}"), status), &[message]);
}

#[test]
fn descriptions() {
    check("md check", "x.md", "```machine\nfor :\n```\n", 1, "expected `for NAMES in ROWS:`");
}

#[test]
fn assembly() {
    // Each quote was once followed to the end of the line.
    check("as --target=m1", "x.s", &format!(".ascii {}", "\"\\".repeat(500_000)), 1, "x.s:1");
}

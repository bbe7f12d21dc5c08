//! What the fuzzers found: each input once made a reader panic or hang.

use crate::project::{Project, assert_has};

#[track_caller]
fn check(command: &str, name: &str, text: &str, status: i32, message: &str) {
    assert_has(&Project::new(&[(name, text)]).run(&format!("tilecc {command} {name}"), status), &[message]);
}

#[test]
fn descriptions() {
    check("md check", "x.md", "```machine\nfor :\n```\n", 1, "expected `for NAMES in ROWS:`");
}

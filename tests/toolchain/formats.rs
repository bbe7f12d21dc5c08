//! What earlier releases wrote still opens. `tests/formats/README.md` says how the samples were made.

use crate::project::{Project, assert_has};
use tilecc_assembler::elf::FORMAT;

#[test]
fn stored_files_of_every_format_still_work() {
    for format in 1..=FORMAT {
        let project = Project::new(&[]);
        project.run(
            &format!("cp \"$EXAMPLES\"/../tests/formats/{format}/* \"$EXAMPLES\"/../tests/formats/*.c ."),
            0,
        );
        let works =
            |script: &str| assert_eq!(project.run(script, 9), "kept\nwhole\n", "format {format}: {script}");
        for name in ["ivm64", "m1", "rv32", "toy"] {
            works(&format!("tilecc run {name}.run"));
            works(&format!("tilecc cc {name}.o {name}.a; ./a.out"));
            works(&format!("tilecc cc main.c {name}.a; ./a.out"));
            assert_has(&project.run(&format!("tilecc run --profile {name}.run"), 9), &["weigh", "part.c:5"]);
        }
        works("tilecc cc --md=toy.md main.c part.c; ./a.out");
    }
}

#[test]
fn a_later_format_asks_for_a_later_release() {
    let project = Project::new(&[("x.c", "int main(void) {}")]);
    project.run(
        "tilecc cc -c x.c; tilecc cc -o x x.o; tilecc md new toy; sed 's/^format .*/format 99/' toy.md >x.md",
        0,
    );
    for name in ["x.o", "x"] {
        let mut bytes = project.read(name);
        let at =
            bytes.windows(7).position(|own| own == [&[FORMAT as u8, 5], &b"ivm64"[..]].concat()).unwrap();
        bytes[at] = 99;
        project.write(name, bytes);
    }
    for command in ["cc x.o", "run x", "nm x.o", "dis x", "size x.o", "md check x.md"] {
        assert_has(&project.run(&format!("tilecc {command}"), 1), &["format", "later"]);
    }
}

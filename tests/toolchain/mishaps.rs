//! What goes wrong around a build: disks, pipes, homes, caches, odd paths and files as editors save them.

use crate::project::{Project, assert_has};

const HELLO: (&str, &str) = ("hello.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 42); }\n");

#[test]
fn a_failed_or_killed_write_leaves_the_old_output() {
    let project = Project::new(&[("big.c", "char big[100000] = {1};"), ("big.o", "old")]);
    project.run("ln -s big.o link.o", 0);
    for output in ["big.o", "link.o", "new.o"] {
        let build = format!("ulimit -f 8; ulimit -c 0; tilecc cc -c -o {output} big.c");
        assert_has(&project.run(&format!("trap '' XFSZ; {build}"), 1), &["cannot write", output]);
        // Past the limit on a file's size, the kernel kills the writer.
        assert!(!project.shell(&build).status.success());
        assert_eq!(project.read("big.o"), b"old");
        assert!(project.count_files() == 3 || cfg!(not(target_os = "linux")));
    }
    project.run("tilecc cc -c -o link.o big.c && test -L link.o && tilecc nm big.o", 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let project = Project::new(&[HELLO]);
    project.run("tilecc cc hello.c", 0);
    for command in ["cc -E hello.c", "cc -o /dev/full hello.c", "dis a.out", "nm a.out", "run a.out"] {
        assert_has(&project.run(&format!("tilecc {command} >/dev/full"), 1), &["No space left"]);
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let project =
        Project::new(&[HELLO, ("yes.c", "#include <stdio.h>\nint main(void) { for (;;) puts(\"y\"); }")]);
    project.run("tilecc cc -O0 hello.c && tilecc cc -o yes yes.c && mkfifo pipe", 0);
    // Descriptor 4 is a pipe with no reader.
    let closed = "exec 3<>pipe 4>pipe 3<&-";
    for command in ["cc -E hello.c", "dis a.out", "nm a.out", "size a.out", "--help", "run yes"] {
        assert_eq!(project.run(&format!("{closed}; tilecc {command} >&4 || test $? = 141"), 0), "");
    }
    for command in ["run --stats --profile a.out", "cc -v --time-passes hello.c"] {
        project.run(&format!("{closed}; tilecc {command} 2>&4"), 0);
    }
}

#[test]
fn no_output_overwrites_an_input() {
    let project = Project::new(&[
        ("x.c", "#include \"x.h\"\nint main(void) { return X; }"),
        ("x.h", "#define X 0\n"),
        ("x.m4", "dnl\n"),
        ("x.ir", "function @f() {\nb0:\n    return\n}\n"),
        ("words", "x.c"),
    ]);
    project.run(
        "tilecc cc -S x.c; tilecc cc -c x.c; tilecc cc -o x x.o; tilecc ar rc libx.a x.o; lcc -o x.hex x.c
        tilecc md new toy; cp x.c x.map; ln -s x.c link; cksum * >.before",
        0,
    );
    for command in [
        "tilecc cc -o x.c x.c",
        "tilecc cc -o link x.c",
        "tilecc cc -c -o ./x.h x.c",
        "tilecc cc -E -o x.c x.c",
        "tilecc cc -E -o x.c - <x.c",
        "tilecc cc -M -MF x.h x.c",
        "tilecc cc -o libx.a -L. -lx",
        "tilecc cc -o words @words",
        "tilecc cc -o x.h --embed=x.h x.o",
        "tilecc cc -o /dev/null -Wl,-Map=x.c x.c",
        "tilecc cc --md=toy.md -o toy.md x.c",
        "tilecc cpp x.c x.c",
        "tilecc rcc x.c x.h",
        "tilecc ld -r -o x.o x.o",
        "tilecc as -o x.s x.s",
        "tilecc as -l x.s x.s",
        "tilecc as --target=m1 -m x.m4 -o x.m4 /dev/null",
        "tilecc opt -o x.ir x.ir",
        "tilecc dis -o x x",
        "tilecc strip -o x x",
        "tilecc fsgen -o x.c x.c",
        "tilecc fsgen -o x.o x.o",
        "tilecc run --folded=x.c x.c",
        "tilecc run --target=m1 --serial-out=x.hex x.hex",
        "ivm64-as --sym ./x x",
    ] {
        let said = project.run(&format!("if {command}; then exit 9; fi; cksum * | diff .before -"), 0);
        assert_has(&said, &["would overwrite the input"]);
    }
}

#[test]
fn the_cache_never_changes_a_result() {
    let project = Project::new(&[HELLO]);
    project.run(
        "build() { tilecc cc -o \"$1\" hello.c && cmp \"$1\" good; }
        tilecc cc -o good hello.c
        unset TILECC_CACHE XDG_CACHE_HOME
        (unset HOME; build homeless)
        # No one can make a folder inside a file, not even root.
        HOME=$PWD/hello.c build unwritable

        export TILECC_CACHE=$PWD/cache
        for job in $(seq 16); do build at-once$job & jobs=\"$jobs $!\"; done
        for job in $jobs; do wait $job; done

        set -- cache/*/*
        for entry; do test $entry = $1 || cp $1 $entry; done; build swapped
        for entry; do printf 1234 | dd of=$entry bs=1 seek=20 conv=notrunc 2>/dev/null; done; build damaged
        for entry; do : >$entry; done; build emptied
        for entry; do rm $entry; mkdir $entry; done; build blocked",
        0,
    );
}

#[test]
fn builds_repeat_in_any_folder_on_any_number_of_cores() {
    let project = Project::new(&[]);
    project.run(
        "build() {
            mkdir -p $1; cd $1
            cp \"$EXAMPLES\"/../tests/programs/basics/[34]*.c .
            touch -t $2 *.c
            for target in ivm64 m1; do
                tilecc cc --target=$target -w -g -c -o $target.o 3_calls.c
                tilecc ar rc $target.a $target.o
                tilecc cc -g -Wl-m -o $target $target.o
            done
            lcc -o rom.hex 4_wide.c
            tilecc cc --embed=3_calls.c -O0 -g -Wl-m -o embeds 4_wide.c
        }
        (export RAYON_NUM_THREADS=1 TZ=UTC; build one 200101010000)
        (export RAYON_NUM_THREADS=7 TZ=Asia/Tokyo; build another/two 202002020000)
        diff -r one another/two",
        0,
    );
}

#[test]
fn paths_may_hold_anything() {
    let project = Project::new(&[]);
    let script = r#"
        name='a "b" '\''c'\'' $d #é 漢'
        mkdir "$name"
        echo '#define STATUS 0' >"$name/h é\$#.h"
        printf '#include "h é$#.h"\nint puts(const char *);\nint main(void) { puts(__FILE__); return STATUS; }\n' >"$name/$name.c"
        for target in ivm64 m1; do
            tilecc cc --target=$target -g -o "$name/$name" "$name/$name.c"
            test "$("$name/$name")" = "$name/$name.c"
            tilecc cc --target=$target -g -v -v -o "$name/by hand" "$name/$name.c" 2>stages
            sh -e stages
            cmp "$name/$name" "$name/by hand"
        done
        tilecc cc -c -MD -MP -o x.o "$name/$name.c"
        printf 'x.o:\n\t@echo stale\ninclude x.d\n' >Makefile
        make -q x.o
        touch -t 203701010000 "$name"/*.h
        make x.o 2>/dev/null"#;
    assert_eq!(project.run(script, 0), "stale\n");
}

/// A file of each kind, its comment, and a command that makes `out` of it.
const KINDS: [(&str, &str, &str); 7] = [
    ("x.c", "//", "tilecc cc -o out x.c"),
    ("x.py", "#", "tilecc cc -o out x.py"),
    ("m1.s", ";", "tilecc as --target=m1 -o out m1.s"),
    ("rv32.s", "#", "tilecc as --target=rv32 -o out rv32.s"),
    ("ivm64.s", "#", "tilecc as -o out ivm64.s"),
    ("toy.md", "", "lcc --md=toy.md -o out plain.c"),
    ("x.hex", "//", "tilecc dis --target=m1 -o out x.hex"),
];

#[test]
fn files_as_editors_save_them_give_the_same_bytes() {
    let source = "#define TWICE(x) \\\n    ((x) * 2)\nchar text[] = \"a b\";\nint main(void) {\n    return TWICE(text[0]);\n}\n";
    let project = Project::new(&[("x.c", source), ("plain.c", source), ("x.py", "if True:\n    print(1)\n")]);
    project.run(
        "for target in m1 rv32 ivm64; do tilecc cc --target=$target -S -o $target.s x.c; done
        tilecc md new toy; lcc -o x.hex x.c",
        0,
    );
    for (name, comment, command) in KINDS {
        let clean = String::from_utf8(project.read(name)).unwrap();
        project.run(command, 0);
        let expected = project.read("out");
        let saved: [Vec<u8>; 5] = [
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
            clean.trim_end().into(),
            clean.replace("\n    ", "\n\t").into(),
            [clean.as_bytes(), comment.as_bytes(), b" caf\xe9\n"].concat(),
        ];
        for (index, bytes) in saved.iter().enumerate() {
            project.write(name, bytes);
            project.run(command, 0);
            assert!(project.read("out") == expected, "{name}, form {index}");
        }
        let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        project.write(name, wide);
        let said = project.run(command, 1);
        assert_has(&said, &["NUL bytes", "UTF-16", name]);
        assert_eq!(said.matches("error").count(), 1, "{said}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_long_run_shows_progress_on_a_terminal_alone() {
    // The program waits until the line has been seen.
    let waits = "#include <stdio.h>\nint main(void) { puts(\"start\"); while (!fopen(\"seen\", \"r\")); puts(\"end\"); }";
    let script = "clcc -o waits waits.c; unset MAKELEVEL; : >shown
        TERM=xterm timeout 60 script -qfec ./waits /dev/null >shown </dev/null &
        until grep -q running shown || ! kill -0 $!; do sleep 0.1; done; touch seen; wait; cat shown; ./waits";
    let shown = Project::new(&[("waits.c", waits)]).run(script, 0);
    assert_has(&shown, &["start\r\n\r\x1b[K[", " s] running ./waits\r", "\x1b[Kend\r\nstart\nend\n"]);
}

#[test]
fn the_extension_of_a_rom_may_be_in_capitals() {
    let script = "lcc -o ROM.HEX hello.c; head -c 1 ROM.HEX; tilecc run --target=m1 ROM.HEX";
    assert_has(&Project::new(&[HELLO]).run(script, 0), &[":42"]);
}

//! The tools that read and gather objects.

use crate::tilecc;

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

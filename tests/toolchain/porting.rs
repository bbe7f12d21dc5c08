//! What a porter does: start a description, check it, verify it and run programs on it.

use crate::{suite, tilecc};
use rayon::prelude::*;
use std::path::Path;
use std::process::Output;

const MOS6502: &str = "examples/ports/mos6502.md";

fn md(command: &str, description: &Path) -> Output {
    tilecc().args(["md", command]).arg(description).output().unwrap()
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

fn skeleton(folder: &Path) -> String {
    assert!(tilecc().args(["md", "new", "toy"]).current_dir(folder).output().unwrap().status.success());
    std::fs::read_to_string(folder.join("toy.md")).unwrap()
}

/// The skeleton with one change, and the line of the change.
fn changed(folder: &Path, sound: &str, faulty: &str) -> (std::path::PathBuf, usize) {
    let (original, path) =
        (std::fs::read_to_string(folder.join("toy.md")).unwrap(), folder.join("changed.md"));
    std::fs::write(&path, original.replacen(sound, faulty, 1)).unwrap();
    (path, original[..original.find(sound).unwrap()].matches('\n').count() + 1)
}

#[test]
fn every_description_verifies_and_has_no_idle_rule() {
    let built_in = tilecc_targets::MACHINES.iter().map(|machine| format!("md/{}.md", machine.name));
    for description in built_in.chain([MOS6502.into()]) {
        for command in ["check", "verify"] {
            let output = md(command, description.as_ref());
            assert!(output.status.success() && !text(&output).contains("warning"), "{}", text(&output));
        }
    }
}

#[test]
fn every_instruction_survives_disassembling_and_assembling() {
    use tilecc_syntax::template::{Expr, parse};
    fn number(operand: &Expr) -> i64 {
        match operand {
            Expr::Number(number) => *number,
            Expr::Binary(operator, left, right) => {
                operator.apply(number(left) as u64, number(right) as u64) as i64
            }
            _ => panic!("an operand is not a number"),
        }
    }
    let (here, mut noise) = (0x4000, 1u128);
    for machine in
        tilecc_targets::MACHINES.iter().copied().chain([tilecc_mdgen::load(MOS6502.as_ref()).unwrap()])
    {
        let (isa, decoder) = (&machine.isa, tilecc_assembler::decode::Decoder::new(&machine.isa));
        for instruction in isa.instructions.iter().flat_map(|instruction| [instruction; 8]) {
            noise = noise.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
            let bits = instruction.bits | noise.rotate_left(64) & !instruction.mask;
            let bytes = &bits.to_le_bytes()[..instruction.size.into()];
            let text = decoder.text(&decoder.decode_slice(here, bytes).unwrap(), |_| None);
            let matched = parse(isa, &text, &|_| None).unwrap();
            let operands: Vec<i64> = matched.operands.iter().map(number).collect();
            let fitting =
                isa.operation(matched.operation).forms.iter().filter(|form| isa.fits(form, &operands, here));
            let mut encodings = fitting.map(|form| {
                let mut again = Vec::new();
                isa.encode(form, &operands, here, &mut again);
                again
            });
            assert!(encodings.any(|again| again == bytes), "{}: {text}", machine.name);
        }
    }
}

#[test]
fn the_6502_runs_the_basic_programs_and_a_workload() {
    for source in suite::sources("tests/programs/basics".as_ref())
        .into_iter()
        .chain(["benches/workloads/a_avltree.c".into()])
    {
        for level in ["-O0", "-O2", "-Os"] {
            let outcome = suite::check(&tilecc, &source, &[&format!("--md={MOS6502}"), level]);
            assert!(outcome.is_ok(), "{} {level}: {}", source.display(), outcome.err().unwrap());
        }
    }
}

/// The steps of `docs/porting.md`: each `sh` block is run, each `diff` applied, and each `c` block saved.
#[test]
fn the_tutorial_works() {
    let (folder, page) = (tempfile::tempdir().unwrap(), std::fs::read_to_string("docs/porting.md").unwrap());
    let programs = Path::new(env!("CARGO_BIN_EXE_tilecc")).parent().unwrap();
    let (description, mut printed) = (folder.path().join("toy.md"), String::new());
    for (kind, body) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        let marked = |mark| {
            body.lines()
                .filter_map(|line| line.strip_prefix(mark))
                .map(|line| format!("{line}\n"))
                .collect::<String>()
        };
        match kind {
            "c" => std::fs::write(folder.path().join("demo.c"), body).unwrap(),
            "diff" => {
                let (before, old) =
                    (std::fs::read_to_string(&description).unwrap(), marked(" ") + &marked("-"));
                assert!(before.contains(&old), "{old}");
                std::fs::write(&description, before.replacen(&old, &(marked(" ") + &marked("+")), 1))
                    .unwrap();
            }
            "sh" => {
                let mut shell = std::process::Command::new("sh");
                shell
                    .args(["-ec", body])
                    .current_dir(&folder)
                    .env("TILECC_CACHE", env!("CARGO_TARGET_TMPDIR"));
                printed = text(
                    &shell
                        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
                        .output()
                        .unwrap(),
                );
            }
            "text" => assert!(
                body.lines().all(|line| printed.contains(line.trim())),
                "expected\n{body}\nin\n{printed}"
            ),
            _ => {}
        }
    }
}

#[test]
fn check_explains_faulty_rules() {
    let folder = tempfile::tempdir().unwrap();
    skeleton(folder.path());
    for (sound, faulty, message, at_line) in [
        ("\"ldw %c,%0\"", "\"ldx %c,%0\"", "no instruction `ldx`", true),
        ("\"stb %1,%0\"", "\"stb %0,%1\"", "does not take these operands", true),
        ("\"ldw %c,%0\"", "\"ldw %c,%0; mov r2,#0\"", "overwrites `r2`", true),
        ("INDIR2(mem) ", "INDRI2(mem) ", "no operator, nonterminal or mode", true),
        ("stmt: RET ", "reg: RET ", "has no value", true),
        (
            "stmt: RET           \"ret\"",
            "stmt: RET \"ret\"\nstmt: RET \"mov sp,sp; ret\"",
            "can never win",
            false,
        ),
        ("ADD add, ", "", "no rule for ADD2", false),
        ("stmt: ASGN1(mem, reg)", "// ", "this C needs it: char x, y", false),
    ] {
        let (path, line) = changed(folder.path(), sound, faulty);
        let report = text(&md("check", &path));
        assert!(
            report.contains(message) && (!at_line || report.contains(&format!("changed.md:{line}:"))),
            "{faulty}: {report}"
        );
    }
}

/// Single faults in the rules: a wrong mnemonic, swapped operands, a wrong number, or a deleted line.
fn mutants(original: &str) -> Vec<String> {
    let start = original.find("```rules").unwrap();
    let words = [
        ("add", "sub"),
        ("and", "or"),
        ("lbu", "lb"),
        ("lh ", "lhu "),
        ("sra", "srl"),
        ("slt ", "sltu "),
        ("sltiu", "slti"),
        ("divu", "div"),
        ("mulhu", "mulh"),
        ("seqz", "snez"),
        ("ltu", "lt"),
        ("sh ", "sb "),
        ("lda", "ldx"),
        ("bcc", "bcs"),
        ("bne", "beq"),
        ("bmi", "bpl"),
        ("clc", "sec"),
        ("rol", "asl"),
        ("iny", "dey"),
        ("sta", "stx"),
    ];
    let operands = [
        ("%0,%1", "%1,%0"),
        ("%c,%0", "%0,%c"),
        ("%0+1", "%0"),
        ("%c+1", "%c"),
        ("2047", "4095"),
        ("0..31", "0..63"),
        ("[0]", "[1]"),
        ("[1]", "[2]"),
        ("255", "256"),
        ("-%0", "%0"),
    ];
    let replaced = words.iter().chain(&operands).flat_map(|&(sound, faulty)| {
        original[start..].match_indices(sound).map(move |(at, _)| {
            [&original[..start + at], faulty, &original[start + at + sound.len()..]].concat()
        })
    });
    let rules =
        original[start..].lines().filter(|line| line.starts_with(['a', 'r', 's', 'z']) && line.contains('"'));
    replaced.chain(rules.map(|line| original.replacen(&format!("\n{line}\n"), "\n", 1))).collect()
}

#[test]
fn a_planted_fault_is_reported_or_harmless() {
    let all: Vec<String> = ["md/rv32.md", MOS6502]
        .iter()
        .flat_map(|path| mutants(&std::fs::read_to_string(path).unwrap()))
        .collect();
    let count = std::env::var("TILECC_MUTANTS").map_or(40, |count| count.parse().unwrap());
    let unreported = (0..count).into_par_iter().filter(|index| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mutant.md");
        std::fs::write(&path, &all[index * all.len() / count]).unwrap();
        let outcomes = ["check", "verify"].map(|command| md(command, &path));
        assert!(
            outcomes.iter().all(|output| matches!(output.status.code(), Some(0 | 1))),
            "{}",
            text(&outcomes[0]) + &text(&outcomes[1])
        );
        let is_unreported = outcomes.iter().all(|output| output.status.success());
        for source in ["tests/programs/basics/3_calls.c", "tests/programs/language/integers.c"]
            .into_iter()
            .filter(|_| is_unreported)
        {
            let outcome = suite::check(&tilecc, source.as_ref(), &[&format!("--md={}", path.display())]);
            assert!(
                outcome.is_ok(),
                "{} goes unreported: {}",
                folder.keep().display(),
                outcome.err().unwrap()
            );
        }
        is_unreported
    });
    let unreported = unreported.count();
    println!("{} of {count} faults are reported, and the others change nothing", count - unreported);
    assert!(unreported < count / 3);
}

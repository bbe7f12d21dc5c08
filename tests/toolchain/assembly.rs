//! Assembles, links and runs programs written in assembly, with the descriptions' own start-up code.

use tilecc::commands::run::{RunOptions, start};
use tilecc_assembler::{Object, assemble};
use tilecc_emulator::{Pace, Stop, Tier, World};
use tilecc_linker::{Format, Image, Input, Options, archive, link, read_rom};
use tilecc_machine::Environment::{self, Bare, Hosted};
use tilecc_machine::Machine;
use tilecc_syntax::{parse, print};

const PACE: Pace = Pace { tier: Tier::Compile, limit: Some(10_000_000), counts: false };

fn machine(name: &str) -> &'static Machine {
    tilecc_targets::find(name).unwrap()
}

/// Also checks that the unit survives printing, and the object its file.
fn object(machine: &Machine, name: &str, text: &str) -> Object {
    let parsed = |text: &[u8]| parse(machine, name, 1, text).unwrap_or_else(|errors| panic!("{}", errors[0]));
    let unit = parsed(text.as_bytes());
    let [object, again] =
        [&unit, &parsed(&print(machine, &unit))].map(|unit| assemble(machine, name, unit).unwrap());
    let shape = |object: &Object| {
        object.chunks.iter().map(|chunk| (chunk.bytes.clone(), chunk.fragments.len())).collect::<Vec<_>>()
    };
    assert_eq!(shape(&object), shape(&again));
    Object::read(machine, name, &again.write(machine)).unwrap()
}

fn try_link(machine: &Machine, environment: Environment, inputs: Vec<Input>) -> Result<Image, String> {
    let assembly = machine
        .members_for(environment)
        .filter(|member| member.name.ends_with(".s") && member.name != "nostart.s");
    let (first, mut library): (Vec<_>, Vec<_>) = assembly
        .map(|member| object(machine, member.name, member.source))
        .partition(|object| object.name == "crt0.s");
    let inputs = first.into_iter().map(Input::Object).chain(inputs).collect();
    let linked = link(machine, inputs, &Options::new(environment), &mut |names| {
        Ok(library.extract_if(.., |object| object.exports().any(|name| names.contains(&name))).collect())
    });
    linked.map_err(|errors| errors[0].to_string())
}

fn build(machine: &Machine, environment: Environment, text: &str) -> Image {
    let image = try_link(machine, environment, vec![Input::Object(object(machine, "test.s", text))])
        .unwrap_or_else(|error| panic!("{error}"));
    Image::read(machine, "a.out", &image.write(machine, Format::Executable).unwrap()).unwrap()
}

fn run(machine: &'static Machine, image: &Image, input: &str) -> (Stop, String) {
    let mut output = Vec::new();
    let world = World::new(input.as_bytes(), &mut output, std::io::sink());
    let mut emulator =
        start(machine, image, &RunOptions::default(), &["test".into(), "word".into()], world).unwrap();
    let stop = emulator.run(PACE);
    drop(emulator);
    (stop, String::from_utf8(output).unwrap())
}

/// The whole operand stack that these statements leave, top first.
fn stack_after(text: &str) -> Vec<i64> {
    let machine = machine("ivm64");
    let image =
        build(machine, Hosted, &format!("EXPORT __start_blocks __start_blocks: set_sp! &2 {text} exit"));
    let world = World::new(std::io::empty(), std::io::sink(), std::io::sink());
    let mut emulator = start(machine, &image, &RunOptions::default(), &[], world).unwrap();
    assert!(matches!(emulator.run(PACE), Stop::Exit(_)), "{text}");
    emulator.operand_stack(100).into_iter().map(|slot| slot as i64).collect()
}

#[test]
fn stack_operations_agree_with_the_folding_of_constants() {
    let values = [0, 1, 7, -1, -7, 63, 64, 200, i64::MIN, i64::MAX];
    for operator in "+ * & | ^ = <u <s <=u <=s >u >s >=u >=s << >>u >>s /u /s %u %s".split(' ') {
        for x in values {
            let pushes =
                values.map(|y| format!("push!! {x} {y} push!! ({operator} $1 $0) ({operator} {x} {y})"));
            for slots in stack_after(&pushes.join("\n")).chunks(4) {
                assert_eq!(slots[0], slots[1], "({operator} {x} {})", slots[2]);
            }
        }
    }
    assert_eq!(
        stack_after("push! 0x1FF80 push!!! (sigx1 $0) (sigx2 $0) (sigx4 $0) sub!! 3 5"),
        [-2, 0x1FF80, -128, -128, 0x1FF80]
    );
}

#[test]
fn stack_jumps_reach_any_distance() {
    for gap in [0, 240, 250, 251, 252, 253, 254, 255, 256, 257, 70_000] {
        for [jump, zero, not_zero, call] in [
            [""; 4],
            ["#: as jump_fast", "#: as jump_zero_fast", "#: as jump_not_zero_fast", "#: as call_fast"],
        ] {
            let text = format!(
                "jump! a {jump}\n b: push! 2 jump_zero!! 1 a {zero}\n jump_not_zero!! 1 c {not_zero}\n f: store8!! 3 &1 return data1 [0] * {gap}
                 a: push! 1 jump_not_zero!! 0 c {not_zero}\n jump_zero!! 0 b {zero}\n c: push! 0 call! f {call}\n
                 push!! 0 d jump_not_zero push!! 0 d jump_zero push! 9 d: push!! 0 f call push! (= (load8 p) b) jump! e p: data8 [b] e:"
            );
            assert_eq!(stack_after(&text), [-1, 3, 3, 2, 1], "{gap} {jump}");
        }
    }
}

#[test]
fn start_up_moves_the_arguments_past_the_zeroed_data() {
    for size in [0, 3, 8, 100_000] {
        let text = format!(
            "EXPORT __start_blocks __start_blocks: put_char! (load1 (+ $1 13)) push! (+ (load8 $1) (load1 zeros)) exit
             #: chunk zeroed\n zeros: data1 [0] * {}",
            size + 1
        );
        let machine = machine("ivm64");
        assert_eq!(run(machine, &build(machine, Hosted, &text), ""), (Stop::Exit(10), "w".into()));
    }
}

#[test]
fn a_rom_copies_its_data_and_uses_the_console() {
    let text = "
        .global ___start_bare
        ___start_bare:
            enter 2
        again:
            call ___console_get
            cmpb.lt.16 a,0,done     ; `done' is too far for one instruction
            add.16 a,step(dp)
            st.16 2(sp),a
            call ___console_put
            ADD32(count(dp),one(dp))
            br again
            .defs 300
        done: ld.16 A,count+2(dp)
            st.16 2(sp),a
            call ___halt
        .dseg
        step: .defw 01H
        one: defw 0, 1
        .bss
        count: .defs 4";
    let machine = machine("m1");
    let image = build(machine, Bare, text);
    assert_eq!(run(machine, &image, "HAL"), (Stop::Exit(3), "IBM".into()));
    let raw = image.write(machine, Format::Binary).unwrap();
    for format in [Format::IntelHex, Format::SRecord, Format::Verilog, Format::Logisim] {
        assert_eq!(read_rom("rom", format, 0, &image.write(machine, format).unwrap()).unwrap(), raw);
    }
    assert_eq!(run(machine, &Image::raw(Bare, 0, raw), "a"), (Stop::Exit(1), "b".into()));
}

#[test]
fn a_hosted_program_has_arguments_and_system_calls() {
    let text = "
        .global ___start_hosted
        ___start_hosted:
            enter 12
            ld.16 b,20(sp)
            ld.16 a,2(b)
            st.16 6(sp),a
            ld.16 a,64
            st.16 2(sp),a
            ld.16 a,1
            st.16 4(sp),a
            ld.16 a,4
            st.16 8(sp),a
            call ___host_call
            reti";
    let machine = machine("m1");
    let image = build(machine, Hosted, text);
    let (Stop::Fault { address, cause }, output) = run(machine, &image, "") else { panic!("no fault") };
    assert_eq!((&cause[..], &output[..]), ("privileged instruction", "word"));
    assert_eq!(image.function_at(address).unwrap().name, "___start_hosted");
}

#[test]
fn the_linker_resolves_and_drops() {
    let machine = machine("m1");
    let file = |name: &str, text: &str| object(machine, name, text);
    let main = || {
        Input::Object(file(
            "main.s",
            ".global ___start_hosted\n.weak f, absent\n___start_hosted: call f\nadd.16 a,absent\nhalt\n.chunk\nf: call g\nret",
        ))
    };
    let status = |inputs| try_link(machine, Hosted, inputs).map(|image| run(machine, &image, "").0);
    let strong = || Input::Object(file("f.s", ".global f\nf: ld.16 a,5\nret\n.chunk\nunused: call nowhere"));
    assert_eq!(status(vec![main(), strong()]), Ok(Stop::Exit(5)));

    let members = [("g.o", ".global g\ng: ld.16 a,7\nret"), ("absent.o", ".global absent\nabsent = 1")];
    let members = members.map(|(name, text)| (name.to_string(), file(name, text).write(machine)));
    let library =
        archive::write(&members.each_ref().map(|(name, bytes)| (name.clone(), &bytes[..]))).unwrap();
    assert_eq!(
        status(vec![Input::Archive(archive::read(machine, "lib.a", &library).unwrap()), main()]),
        Ok(Stop::Exit(7))
    );

    let huge = Input::Object(file("g.s", ".global g\ng: ld.16 a,table\n.bss\ntable: .defs 70000"));
    for (inputs, message) in [
        (vec![main()], "undefined symbol `g`, in `f` in main.s"),
        (vec![main(), strong(), strong()], "`f` is defined in both"),
        (vec![main(), huge], "4466 bytes too big for the data space"),
    ] {
        let error = status(inputs).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert!(
        try_link(machine, Hosted, vec![main(), strong()])
            .unwrap()
            .load_map(machine)
            .contains("___start_hosted")
    );
}

#[test]
fn faulty_assembly_is_reported_at_its_line() {
    for (target, text, message) in [
        ("m1", "COPY32(2(sp),6(sp))\nld.8 a,300", "out of range"),
        ("m1", "nop\nCOPY32(2(sp),6(c))\nnop", "does not take these operands"),
        ("m1", "x:\nx:", "already defined"),
        ("ivm64", "push! 1\npush! (+ 1", "expected a value"),
        ("ivm64", "exit\na = (+ a 1) push! a", "circular"),
    ] {
        let error = parse(machine(target), "bad.s", 1, text.as_bytes()).unwrap_err().remove(0);
        assert!(error.message.contains(message) && error.place.as_ref().unwrap().line == 2, "{error}");
    }
}

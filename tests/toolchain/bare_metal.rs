//! ROM images, and the devices that they run with.

use crate::project::{Project, assert_has};

const SMALL: &str = r#"
#include <stdio.h>
const char greeting[] = "hello"; volatile int count = 3; char room[500];
int main(void) { puts(greeting); room[count] = 1; return count + room[3] + room[4]; }"#;

/// Runs a ROM on every tier.
#[track_caller]
fn run_rom(source: &str, before: &str, options: &str, status: i32) -> (String, Project) {
    let project = Project::new(&[("a.c", &format!("#include <magic1.h>\n#include <stdio.h>\n{source}"))]);
    project.run("lcc -Wall -Werror -o a.elf a.c", 0);
    let run = |tier| {
        project.run(&format!("{before} tilecc run --max-steps=90000000 {tier} {options} a.elf"), status)
    };
    let output = run("");
    assert_eq!(output, run("--interpret"));
    (output, project)
}

#[test]
fn the_boot_rom_loads_a_program_and_runs_it_in_user_mode() {
    let project = Project::new(&[
        (
            "echo.c",
            "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%d\\n\", 2 * n); return 7; }",
        ),
        ("rogue.c", "#include <magic1.h>\nint main(void) { m1_set_msw(0); }"),
        ("idle.c", "int main(void) { for (;;) {} }"),
    ]);
    project.run("lcc -Wall -Werror -o boot.bin $EXAMPLES/boot/boot.c", 0);
    assert!(
        !project
            .run("lcc -Wl-m $EXAMPLES/boot/boot.c; grep -F '  $start' a.out.map", 0)
            .contains("unbounded")
    );
    let boot = |program: &str, edit: &str, status| {
        project.run(&format!("lcc --rom=none --ram=0..0xFFFF -o a.hex {program} $EXAMPLES/boot/calls.s"), 0);
        project.run(
            &format!("(sed '{edit}' a.hex; echo 21) | tilecc run --target=m1 --show-post boot.bin"),
            status,
        )
    };
    assert_eq!(
        boot("echo.c", "", 7),
        "boot: send Intel HEX\nboot: running\n42\nPOST 01\nPOST 02\nPOST 03\nPOST 00\n"
    );
    assert_has(&boot("rogue.c", "", 1), &["privileged instruction", "POST EE"]);
    assert_has(&boot("idle.c", "", 1), &["out of time"]);
    assert_has(&boot("idle.c", "2s/:100010/:100011/", 1), &["bad checksum"]);
}

#[test]
fn a_rom_goes_where_the_options_say() {
    let project = Project::new(&[("a.c", SMALL)]);
    for (target, rom, ram) in [("m1", "0x1000..0x1FFF", "0x6000+1K"), ("rv32", "0x1000+8K", "0x206000")] {
        let lcc = format!("lcc --target={target} -O0 --rom={rom} -Wl,--ram={ram} a.c");
        assert_eq!(project.run(&format!("{lcc} -o a.elf; tilecc run a.elf"), 4), "hello\n");
        assert_has(
            &project.run("tilecc header a.elf; tilecc nm a.elf", 0),
            &["at 0x1000", "6000, copied from 0x1", " R "],
        );
        assert!(project.run(&format!("{lcc} -o a.hex; cat a.hex"), 0).starts_with(":10100000"));
    }
    assert_has(
        &project.run("lcc --ram=0x4000+400 a.c", 1),
        &["bytes too big for RAM, which has 400", "`_room` (500)"],
    );
    assert_has(&project.run("lcc --rom=0..15 a.c", 1), &["too big for ROM"]);
    assert_has(&project.run("lcc --rom=0..0x4FFF a.c", 1), &["overlaps RAM"]);
    assert_has(&project.run("lcc --rom=9..3 a.c", 2), &["empty"]);
}

#[test]
fn a_table_of_vectors_goes_to_its_own_address() {
    let source = r#"static int seven(void) { return 7; }
        __attribute__((section(".vectors"))) int (*const vectors[])(void) = {seven, seven};
        int main(void) { return (*(int (*volatile const *)(void))0x3FFE)(); }"#;
    let project = Project::new(&[("a.c", source)]);
    for output in ["a.elf", "a.hex", "a.bin"] {
        project.run(
            &format!("lcc --section-start=.vectors=0x3FFC -o {output} a.c; tilecc run --target=m1 {output}"),
            7,
        );
    }
    assert_eq!((project.read("a.bin").len(), project.read("a.bin")[0x3000]), (0x4000, 0xFF));
    assert_has(&project.run("lcc --section-start=.vectors=4 a.c", 1), &["overlaps `.text`"]);
    assert_has(&project.run("lcc --section-start=.vectors=0x3FFE a.c", 1), &["within ROM"]);
    let port = "tilecc md new toy; printf '```machine\\nsection vectors at 0x3FFC\\n```\\n' >>toy.md";
    project.run(&format!("{port}; lcc --md=toy.md -o toy.elf a.c; tilecc run toy.elf"), 7);
}

#[test]
fn a_rom_is_padded_summed_and_split() {
    let project = Project::new(&[("a.c", SMALL), ("digits.s", ".ascii \"123456789\"")]);
    let rom = |options: &str| {
        project.run(&format!("lcc -o a.bin {options}"), 0);
        project.read("a.bin")
    };
    let plain = rom("a.c");
    assert_eq!(rom("a.c --pad"), [&plain[..], &vec![0xFF; 0x4000 - plain.len()]].concat());
    let summed = rom("a.c --pad=2K --fill=0xA5 --checksum=sum8 --split=2 --chip-size=512");
    assert_eq!(
        (summed.len(), summed[2000], summed.iter().map(|&byte| u32::from(byte)).sum::<u32>() % 256),
        (2048, 0xA5, 0)
    );
    let chips = [0, 1, 2, 3].map(|number| project.read(&format!("a.{number}.bin")));
    assert!((0..2048).all(|at| chips[at / 1024 * 2 + at % 2][at % 1024 / 2] == summed[at]));
    assert_eq!(project.run("tilecc run --target=m1 a.bin", 4), "hello\n");
    // The catalogued check values.
    for (kind, sum) in
        [("sum16", &[0x01, 0xDD][..]), ("crc16", &[0x29, 0xB1]), ("crc32", &[0xCB, 0xF4, 0x39, 0x26])]
    {
        assert_eq!(&rom(&format!("-nostdlib digits.s --checksum={kind}"))[9..], sum);
    }
    assert_has(&project.run("lcc a.c --pad=16", 1), &["too big"]);
    assert_has(&project.run("lcc a.c --checksum=sum8@4", 1), &["overwrite"]);
    assert_has(&project.run("lcc a.c --pad -o a.elf", 1), &["only a ROM image"]);
}

#[test]
fn the_map_bounds_the_stack() {
    let source = r#"
        #include <stdio.h>
        #define KEEP __attribute__((noinline, used))
        volatile int choice = 6; volatile long wide = 100000; int leaf(int), (*volatile pointer)(int) = leaf;
        KEEP int leaf(int n) { volatile char room[100]; for (int i = 0; i < 100; i++) room[i] = n; return room[n]; }
        KEEP int work(void) {
            switch (choice) {
            case 0: return 1; case 1: return wide / choice; case 2: return 9; case 3: return choice << (choice & 7);
            case 4: return 12; case 5: return wide; case 6: return leaf(choice) + leaf(1); case 7: return 3;
            }
            return 0;
        }
        KEEP int recursive(int n) { return n < 2 ? n : recursive(n - 1) * recursive(n - 2) - n; }
        KEEP int indirect(void) { return pointer(1) + 1; }
        KEEP int handing_on(void) { return pointer(choice); }
        int main(void) {
            volatile char top, *at, *low = (volatile char *)((size_t)&top - 1200);
            for (at = low; at < low + 1000 + (sizeof at == 2 ? 180 : 100); at++) *at = 0x5A;
            work();
            for (at = low; *at == 0x5A;) at++;
            printf("%d", (int)(low + 1200 - at));
        }"#;
    let project = Project::new(&[("a.c", source)]);
    for options in ["--target=m1", "--target=m1 -O0", "--target=rv32", "--target=ivm64", "--target=ivm64 -Os"]
    {
        let seen: u64 = project.run(&format!("tilecc cc {options} -Wl-m a.c; ./a.out"), 0).parse().unwrap();
        let map = project.run("sed -n '/stack use/,$p' a.out.map | tr -d _", 0);
        let bound = |name: &str| -> u64 {
            let line = map.lines().find(|line| line.ends_with(&format!("  {name}")));
            line.unwrap_or_else(|| panic!("{map}")).split_whitespace().next().unwrap().parse().unwrap()
        };
        assert!((100..200).contains(&bound("leaf")) && bound("work") >= bound("leaf"), "{options}\n{map}");
        assert!(seen.abs_diff(bound("work")) < 100, "{options}: {seen}\n{map}");
        assert_has(&map, &["unbounded  recursive: recursive is recursive"]);
        assert!(bound("handingon") >= bound("leaf"), "{options}\n{map}");
        assert!(!map.contains("jumps through"), "{options}\n{map}");
        assert!(bound("indirect") > bound("leaf") && bound("main") > bound("work"), "{options}\n{map}");
    }
    assert_has(
        &project.run("echo '__attribute__((used, retain)) void *other = recursive;' >>a.c; lcc -O0 -Wl-m -o b a.c; cat b.map", 0),
        &["unbounded  _indirect: _indirect calls through a pointer, perhaps _recursive"],
    );
}

#[test]
fn the_clock_counts_and_interrupts() {
    let source = "static volatile int seconds;
        void __vector_clock(struct trap_frame *frame) { RTC->control_d = 0; seconds++; }
        static void show(void) {
            RTC->control_d = RTC_HOLD;
            for (int i = 12; i >= 0; i--) putchar('0' + ((volatile unsigned char *)RTC)[i] % 16);
            RTC->control_d = 0;
            putchar(' ');
        }
        int main(void) {
            long sum = 0;
            show();
            RTC->control_e = RTC_LATCH | RTC_SECONDS;
            m1_enable_interrupts();
            for (long i = 1; seconds < 2; i++) if ((sum += i) != (i % 2 ? (i + 1) / 2 * i : i / 2 * (i + 1))) return 1;
            show();
            return SWITCHES;
        }";
    // From the last second of 29 February 2024, a Thursday.
    let (output, _) = run_rom(source, "", "--time=1709251199 --switches=0x5A", 0x5A);
    assert_eq!(output, "4240229235959 5240301000001 ");
}

#[test]
fn both_uarts_interrupt() {
    let source = "static volatile int ended;
        static void relay(volatile struct uart *from, volatile struct uart *to) {
            unsigned char status = from->line_status;
            if (status & UART_RECEIVED) to->data = from->data ^ 0x20;
            else if (status & UART_BREAK) ended++;
        }
        void __vector_uart0(struct trap_frame *frame) { relay(UART0, UART1); }
        void __vector_uart1(struct trap_frame *frame) { relay(UART1, UART0); }
        int main(void) {
            UART1->modem_control = 0x10;
            UART1->data = 'L';
            putchar(UART1->data);
            UART1->modem_control = 0;
            UART0->interrupt_enable = UART1->interrupt_enable = UART_ON_RECEIVED | UART_ON_STATUS;
            m1_enable_interrupts();
            while (ended < 2) {}
        }";
    let (output, project) =
        run_rom(source, "printf second >in; printf first |", "--serial-in=in --serial-out=out", 0);
    assert_eq!((&output[..], &project.read("out")[..]), ("LSECOND", &b"FIRST"[..]));
}

#[test]
fn the_disk_reads_and_writes_its_image() {
    let source = r#"static volatile int interrupts; static unsigned char sector[1024];
        static unsigned get(int number) {
            IDE->mode = IDE_DATA_IN; IDE->lines = IDE_CS0 | number; IDE->lines = IDE_CS0 | IDE_READ | number;
            unsigned word = (unsigned)IDE->high << 8 | IDE->low;
            IDE->lines = 0;
            return word;
        }
        static void put(int number, unsigned word) {
            IDE->mode = IDE_DATA_OUT; IDE->high = word >> 8; IDE->low = word;
            IDE->lines = IDE_CS0 | IDE_WRITE | number; IDE->lines = IDE_CS0 | number;
        }
        static void start(int command, int drive, int first, int count) {
            put(2, count); put(3, first); put(4, 0); put(5, 0); put(6, drive); put(7, command);
        }
        void __vector_disk(struct trap_frame *frame) { interrupts++; }
        static void take(int bytes) {
            for (int i = 0; i < bytes; i += 2) {
                if (i % 512 == 0 && get(7) != 0x58) puts("not ready");
                unsigned word = get(0); sector[i] = word; sector[i + 1] = word >> 8;
            }
        }
        int main(void) {
            m1_enable_interrupts();
            start(0xEC, 0xE0, 0, 1); take(512);
            printf("%d sectors, ", sector[120]);
            start(0x20, 0xE0, 1, 2); take(1024);
            printf("%.4s %.4s, ", sector, sector + 512);
            start(0x30, 0xA0, 4, 1);
            for (int i = 0; i < 256; i++) put(0, 'o' | 'k' << 8);
            printf("%x ", get(7));
            start(0x20, 0xE0, 4, 1);
            printf("%x ", get(7));
            printf("%x, %d", get(1), interrupts);
        }"#;
    let (output, project) = run_rom(source, "printf '%-512s' zero one two three >disk;", "--disk=disk", 0);
    assert_eq!(output, "4 sectors, one  two , 50 51 10, 5");
    assert_eq!(&project.read("disk")[1534..1540], b"  okok");
}

#[test]
fn a_trap_with_no_handler_halts() {
    let source = r#"void __vector_breakpoint(struct trap_frame *frame) { frame->pc++; putchar('b'); }
        int main(void) { __asm__ volatile("bkpt"); putchar('c'); __asm__ volatile("syscall 1"); }"#;
    assert_eq!(run_rom(source, "", "", 139).0, "bc");
}

#[test]
fn a_handler_leaves_every_register_alone() {
    let source = r#"#include <stdio.h>
        #define UART ((volatile unsigned char *)0x10000000)
        static volatile int count, cause;
        __attribute__((interrupt)) static void received(void) {
            volatile char room[ROOM];
            __asm__ volatile("csrr %0,mcause" : "=r"(cause));
            room[count++] = UART[0];
            printf("%c", room[count - 1] ^ 0x20);
        }
        #define EACH(text) text(ra) text(t0) text(t1) text(t2) text(t5) text(t6) text(a0) text(a3) text(a7)
        #define SET(r) "li " #r ",1\n"
        #define ADD(r) "add %0,%0," #r "\n"
        #define NAME(r) , #r
        int main(void) {
            int sum;
            __asm__ volatile("csrw mtvec,%0; csrs mie,%1" : : "r"(received), "r"(1 << 11));
            UART[1] = 1;
            do __asm__ volatile(EACH(SET) "csrsi mstatus,8; wfi; csrci mstatus,8; li %0,0\n" EACH(ADD)
                : "=&r"(sum) : : "memory" EACH(NAME));
            while (sum == 9 && count < 3);
            return sum + (cause & 31);
        }"#;
    let project = Project::new(&[("a.c", source)]);
    for (options, tier) in [("-DROOM=8", ""), ("-DROOM=8 -O0", "--interpret"), ("-DROOM=5000", "")] {
        project.run(&format!("lcc --target=rv32 {options} -o a.elf a.c"), 0);
        assert_eq!(
            project.run(&format!("printf abc | tilecc run --max-steps=9000000 {tier} a.elf"), 20),
            "ABC"
        );
    }
}

//! A run that is single-stepped, for `--trace`, `--profile` and `--folded`.

use super::RunOptions;
use std::io::{BufWriter, Write};
use tilecc_debug::{Profile, Program};
use tilecc_emulator::{Emulator, Stop};

pub fn watch<'a>(program: &'a Program, emulator: &mut Emulator, options: &RunOptions) -> (Stop, Profile<'a>) {
    let (base, isa) = (emulator.image_base(), &program.machine.isa);
    let label = |address: u64| program.label(address.wrapping_sub(base));
    let (mut profile, mut out, mut shown) =
        (Profile::new(program, emulator), BufWriter::new(std::io::stderr()), None);
    while emulator.counts.instructions < options.max_steps.unwrap_or(u64::MAX) {
        let address = emulator.pc();
        let traced = options
            .trace
            .then(|| (emulator.next_text(label).unwrap_or_default(), emulator.registers().to_vec()));
        let outcome = profile.step(emulator);
        if let Some((text, old)) = traced {
            let mut line = format!(
                "{address:04x} {:24} {:28}",
                label(address).unwrap_or_default(),
                text.replace('\t', " ")
            );
            for (index, (new, old)) in emulator.registers().iter().zip(old).enumerate() {
                line.extend(
                    (*new != old && index != isa.pc.0 as usize)
                        .then(|| format!(" {}={new:#x}", isa.registers[index].name)),
                );
            }
            line.extend(emulator.operand_stack(1).first().map(|top| format!(" top={top:#x}")));
            let source = program.image.line_at(address.wrapping_sub(base));
            if let Some((file, number)) = source.filter(|_| std::mem::replace(&mut shown, source) != source) {
                line = format!("{line:80}  {file}:{number}");
            }
            if writeln!(out, "{}", line.trim_end()).is_err() {
                return (Stop::Exit(141), profile);
            }
        }
        if let Err(stop) = outcome {
            return (stop, profile);
        }
    }
    (Stop::StepLimit, profile)
}

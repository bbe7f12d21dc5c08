//! The options of a link: what goes in, where it goes in memory, and what is written.

use super::{Input, Outcome, Reader};
use crate::commands::run::byte_count;
use crate::failure::Failure;
use std::ffi::OsString;
use tilecc_linker::{Bounds, Checksum};

/// These ask for what is always so, or concern only dynamic linking.
const IGNORED: &str = "-( -) --start-group --end-group --as-needed --no-as-needed -Bstatic -Bdynamic -static \
    --no-undefined --warn-common --fatal-warnings -E --export-dynamic -O1 -O2 --build-id --sort-common --relax --no-relax";
const IGNORED_WITH_VALUE: [&str; 5] = ["-z", "-rpath-link", "-rpath", "--build-id", "--hash-style"];
const MOST_LANES: u64 = 16;

fn number(option: &str, text: &str, most: u64) -> Outcome<u64> {
    let value = tilecc_syntax::template::number(text).map(|value| value as u64).or(byte_count(text).ok());
    let expected = || Failure::Usage(format!("`{option}` needs a number from 0 to {most:#x}, not `{text}`"));
    value.filter(|&value| value <= most).ok_or_else(expected)
}

fn address(option: &str, text: &str) -> Outcome<u64> {
    number(option, text, u32::MAX.into())
}

fn size(option: &str, text: &str, most: u64) -> Outcome<u64> {
    let size = number(option, text, most)?;
    if size == 0 { Err(Failure::Usage(format!("`{option}` needs a number above 0"))) } else { Ok(size) }
}

/// `FIRST..LAST`, `FIRST+SIZE`, or `FIRST`.
fn bounds(option: &str, text: &str) -> Outcome<Bounds> {
    let (start, end) = match (text.split_once(".."), text.split_once('+')) {
        (Some((first, last)), _) => (address(option, first)?, Some(address(option, last)? + 1)),
        (_, Some((first, bytes))) => {
            (address(option, first)?, Some(address(option, first)? + address(option, bytes)?))
        }
        _ => (address(option, text)?, None),
    };
    if end.is_some_and(|end| end <= start) {
        return Err(Failure::Usage(format!("`{option}`: the range `{text}` is empty")));
    }
    Ok(Bounds { start: Some(start), end })
}

fn named_address(option: &str, text: &str) -> Outcome<(String, u64)> {
    let (name, value) =
        text.split_once('=').ok_or(Failure::Usage(format!("`{option}` needs NAME=ADDRESS")))?;
    Ok((name.into(), address(option, value)?))
}

impl Reader<'_> {
    /// Most words wait until all have come. These two keep their place among the inputs.
    pub(super) fn pass_to_linker(&mut self, word: OsString) {
        match word == "--whole-archive" || word == "--no-whole-archive" {
            true => self.settings.inputs.push(Input::WholeArchives(word == "--whole-archive")),
            false => self.linker_words.push(word),
        }
    }

    /// The driver's options that matter when it links, which is also where it optimizes.
    pub(super) fn link_option(&mut self, option: &str) -> Outcome<bool> {
        if let Some(folder) = self.path(option, "-L")? {
            self.settings.linking.folders.push(folder);
        } else if let Some(name) = self.text(option, "-e")?.or(self.text(option, "--entry")?) {
            self.settings.linking.entry = Some(name);
        } else if let Some(name) =
            if option.starts_with("-unsigned_char") { None } else { self.text(option, "-u")? }
        {
            self.settings.linking.undefined.push(name);
        } else if option == "-s" {
            (self.settings.linking.strip, self.taken) = (true, vec!["--strip-all".into()]);
        } else if self.inspection_option(option)? {
            self.settings.words.rcc.extend(self.taken.clone());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// What only the linker knows. As in lcc, the driver hands it the options that are no one else's.
    pub(super) fn linker_option(&mut self, option: &str) -> Outcome<bool> {
        let linking = &mut self.settings.linking;
        match option {
            "-m" => linking.map = Some(None),
            "--sizes" => linking.print_sizes = true,
            "-s" | "-S" | "--strip-all" | "--strip-debug" => linking.strip = true,
            "-r" => linking.is_partial = true,
            "--verbose" => linking.is_verbose = true,
            "-mbin" => linking.raw_copy = true,
            "--no-gc-sections" | "-mno-dce" => linking.keep_unused = true,
            "--gc-sections" | "-mdce" => linking.keep_unused = false,
            "-mcrt0" | "-mno-crt0" => linking.forces_start_up = option == "-mcrt0",
            "-mtrace" | "--ivm64-trace" => linking.labels_instructions = true,
            "--pad" => linking.finish.pad = Some(None),
            "--whole-archive" | "--no-whole-archive" => {
                self.taken.clear();
                self.pass_to_linker(option.into());
            }
            _ if IGNORED.split_whitespace().any(|ignored| ignored == option) => {}
            _ => return self.linker_option_with_value(option),
        }
        Ok(true)
    }

    fn linker_option_with_value(&mut self, option: &str) -> Outcome<bool> {
        if let Some(name) = IGNORED_WITH_VALUE.iter().find(|&name| option.starts_with(name)) {
            return Ok(self.value(option, name)?.is_some());
        }
        let name = option.split('=').next().unwrap_or(option);
        let names = "-Map --oformat --defsym --rom --ram -Ttext -Tdata --section-start --pad --fill --gap-fill --checksum --split --chip-size";
        let Some(text) =
            (if names.split(' ').any(|known| known == name) { self.text(option, name)? } else { None })
        else {
            return Ok(false);
        };
        let linking = &mut self.settings.linking;
        let (placement, finish) = (&mut linking.placement, &mut linking.finish);
        match name {
            "-Map" => linking.map = Some(Some(text.into())),
            "--oformat" => linking.format = Some(text),
            "--defsym" => linking.symbols.push(named_address(name, &text)?),
            "--rom" if text == "none" => placement.without_rom = true,
            "--rom" | "-Ttext" => placement.rom = bounds(name, &text)?,
            "--ram" | "-Tdata" => placement.ram = bounds(name, &text)?,
            "--section-start" => placement.sections.push(named_address(name, &text)?),
            "--pad" => finish.pad = Some(Some(size(name, &text, u32::MAX.into())?)),
            "--fill" | "--gap-fill" => finish.fill = Some(number(name, &text, 0xFF)? as u8),
            "--split" => finish.lanes = Some(size(name, &text, MOST_LANES)? as usize),
            "--chip-size" => finish.chip_size = Some(size(name, &text, u32::MAX.into())? as usize),
            _ => {
                let (kind, place) =
                    text.split_once('@').map_or((&text[..], None), |(kind, place)| (kind, Some(place)));
                let Some(&(_, kind)) = Checksum::NAMES.iter().find(|known| known.0 == kind) else {
                    let kinds = Checksum::NAMES.map(|known| known.0).join(", ");
                    return Err(Failure::Usage(format!("there is no checksum `{kind}`; there are {kinds}")));
                };
                finish.checksum = Some((kind, place.map(|place| address(name, place)).transpose()?));
            }
        }
        Ok(true)
    }
}

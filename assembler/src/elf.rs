//! The ELF container of objects and executables.
//!
//! Code, data and symbols are in the usual sections, for other tools to see. What ELF has no words for is
//! in `.tilecc`: the format's version, the target, and then a body, each encoded with `postcard`.

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Writer};
use object::{Endianness, Object as _, ObjectSection, elf};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;
use tilecc_syntax::{Binding, Section};

/// Any change to what is stored needs a new number, and a reader for the old one.
pub const FORMAT: u32 = 1;

/// What an executable starts with, so that the shell can run it. Its length keeps the rest aligned.
pub const SCRIPT: &[u8; 64] = b"#!/bin/sh\nexec \"${TILECC:-tilecc}\" run -- \"$0\" \"$@\"\nexit 127\n#\n\n";

pub const SECTIONS: [(Section, &str); 4] = [
    (Section::Code, ".text"),
    (Section::Constants, ".rodata"),
    (Section::Data, ".data"),
    (Section::Zeroed, ".bss"),
];

/// Operating systems map a segment only if its offset and address agree within a page.
pub const PAGE: usize = 4096;

/// The machine that a file is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    /// `Machine::files`, unless the machine is built in.
    pub files: Vec<(String, String)>,
}

/// One of `SECTIONS`.
#[derive(Clone, Copy, Default)]
pub struct Contents<'a> {
    pub address: u64,
    /// Where a loader puts the bytes.
    pub load_address: u64,
    pub size: u64,
    pub bytes: &'a [u8],
}

pub struct Name<'a> {
    pub name: &'a str,
    pub binding: Binding,
    /// `None` if it is undefined or a plain number, which has a value.
    pub section: Option<Section>,
    pub value: Option<u64>,
    pub size: u64,
}

pub struct Parts<'a> {
    /// Present in an executable.
    pub entry: Option<u64>,
    pub sections: [Contents<'a>; 4],
    /// Further sections that are loaded, with their names.
    pub fixed: Vec<(&'a str, Contents<'a>)>,
    pub names: Vec<Name<'a>>,
    /// Further sections, which are not loaded.
    pub extras: Vec<(&'static str, &'a [u8])>,
}

pub fn write(machine: &Machine, mut parts: Parts, body: &impl Serialize) -> Vec<u8> {
    let files =
        machine.files.iter().filter(|_| !machine.built_in).map(|&(name, text)| (name.into(), text.into()));
    let target = Target { name: machine.name.into(), files: files.collect() };
    let facts = postcard::to_allocvec(&(FORMAT, target, body)).expect("plain data can be encoded");
    let extras: Vec<(&'static str, &[u8])> =
        [(".tilecc", &facts[..])].into_iter().chain(parts.extras.iter().copied()).collect();
    parts.names.sort_by_key(|name| name.binding != Binding::Local);
    let paged = parts.entry.is_some() && machine.assembly.elf_machine != 0;

    let (titles, loaded): (Vec<&str>, Vec<Contents>) =
        SECTIONS.iter().map(|kind| kind.1).zip(parts.sections).chain(parts.fixed).unzip();
    let segments = if parts.entry.is_some() { segments(&loaded) } else { Vec::new() };

    let mut bytes = Vec::new();
    let endianness = if machine.layout.big_endian { Endianness::Big } else { Endianness::Little };
    let mut writer = Writer::new(endianness, machine.isa.word_bits > 32, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32);
    writer.reserve_null_section_index();
    let mut reserve = |name, length: usize, address: u64| {
        if paged && length > 0 {
            writer.reserve((address as usize).wrapping_sub(writer.reserved_len()) % PAGE, 1);
        }
        (
            writer.add_section_name(str::as_bytes(name)),
            writer.reserve_section_index(),
            writer.reserve(length, 1),
        )
    };
    let usual: Vec<_> = titles
        .iter()
        .zip(&loaded)
        .map(|(&title, part)| reserve(title, part.bytes.len(), part.address))
        .collect();
    let own: Vec<_> = extras.iter().map(|&(name, bytes)| reserve(name, bytes.len(), 0)).collect();
    writer.reserve_null_symbol_index();
    let index_of = |name: &Name| name.section.map(|section| usual[section as usize].1);
    let strings: Vec<_> = (parts.names.iter())
        .map(|name| {
            writer.reserve_symbol_index(index_of(name));
            writer.add_string(name.name.split('\0').next().unwrap_or_default().as_bytes())
        })
        .collect();
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let e_type = if parts.entry.is_some() { elf::ET_EXEC } else { elf::ET_REL };
    let (e_machine, e_entry) = (machine.assembly.elf_machine, parts.entry.unwrap_or(0));
    let header = FileHeader { os_abi: 0, abi_version: 0, e_type, e_machine, e_entry, e_flags: 0 };
    writer.write_file_header(&header).expect("the space is reserved");
    writer.write_align_program_headers();
    for (first, header) in segments {
        let p_offset =
            if header.p_filesz == 0 && paged { header.p_vaddr % PAGE as u64 } else { usual[first].2 as u64 };
        writer.write_program_header(&ProgramHeader {
            p_offset,
            p_align: if paged { PAGE as u64 } else { 1 },
            ..header
        });
    }
    let all_bytes = loaded.iter().map(|part| part.bytes).chain(extras.iter().map(|extra| extra.1));
    for (bytes, &(_, _, offset)) in all_bytes.zip(usual.iter().chain(&own)) {
        writer.pad_until(offset);
        writer.write(bytes);
    }
    writer.write_null_symbol();
    for (name, string) in parts.names.iter().zip(strings) {
        let binding = match name.binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak | Binding::Common => elf::STB_WEAK,
        };
        let kind = name.section.map_or(elf::STT_NOTYPE, |section| {
            if section == Section::Code { elf::STT_FUNC } else { elf::STT_OBJECT }
        });
        writer.write_symbol(&Sym {
            name: Some(string),
            section: index_of(name),
            st_info: binding << 4 | kind,
            st_other: 0,
            st_shndx: if name.value.is_some() { elf::SHN_ABS } else { elf::SHN_UNDEF },
            st_value: name.value.unwrap_or(0),
            st_size: name.size,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    let flags = [elf::SHF_EXECINSTR, 0, elf::SHF_WRITE, elf::SHF_WRITE].map(|flags| flags | elf::SHF_ALLOC);
    let flags = flags.into_iter().chain(std::iter::repeat(elf::SHF_ALLOC));
    let described = loaded.iter().zip(flags).map(|(part, flags)| (part.address, part.size, flags));
    let described = described.chain(extras.iter().map(|extra| (0, extra.1.len() as u64, 0)));
    for (index, ((sh_addr, sh_size, flags), &(name, _, offset))) in
        described.zip(usual.iter().chain(&own)).enumerate()
    {
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: if index == Section::Zeroed as usize { elf::SHT_NOBITS } else { elf::SHT_PROGBITS },
            sh_flags: flags as u64,
            sh_addr,
            sh_offset: offset as u64,
            sh_size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: 1,
            sh_entsize: 0,
        });
    }
    writer.write_symtab_section_header(
        1 + parts.names.iter().filter(|name| name.binding == Binding::Local).count() as u32,
    );
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    bytes
}

/// Sections that adjoin are one segment, as a loader would clear a page that two share. Each comes with the
/// index of its first section.
fn segments(sections: &[Contents]) -> Vec<(usize, ProgramHeader)> {
    let mut segments: Vec<(usize, ProgramHeader)> = Vec::new();
    for (index, part) in sections.iter().enumerate().filter(|(_, part)| part.size > 0) {
        let (p_vaddr, p_paddr, p_filesz, p_memsz) =
            (part.address, part.load_address, part.bytes.len() as u64, part.size);
        match segments.last_mut() {
            Some((_, last))
                if (last.p_vaddr + last.p_memsz, last.p_paddr + last.p_filesz) == (p_vaddr, p_paddr) =>
            {
                last.p_filesz += p_filesz;
                last.p_memsz += p_memsz;
            }
            _ => {
                let (p_type, p_flags) = (elf::PT_LOAD, elf::PF_R | elf::PF_W | elf::PF_X);
                segments.push((
                    index,
                    ProgramHeader {
                        p_type,
                        p_flags,
                        p_offset: 0,
                        p_vaddr,
                        p_paddr,
                        p_filesz,
                        p_memsz,
                        p_align: 1,
                    },
                ));
            }
        }
    }
    segments
}

/// An object or executable of ours.
pub struct File<'a> {
    pub target: Target,
    pub elf: object::File<'a>,
    body: &'a [u8],
}

impl<'a> File<'a> {
    pub fn open(name: &str, bytes: &'a [u8]) -> Result<File<'a>, Diagnostic> {
        let foreign = || Diagnostic::error(format!("{name} is not an object or executable of tilecc's"));
        let elf = object::File::parse(bytes.strip_prefix(SCRIPT).unwrap_or(bytes)).map_err(|_| foreign())?;
        let facts =
            elf.section_by_name(".tilecc").and_then(|section| section.data().ok()).ok_or_else(foreign)?;
        let (format, rest): (u32, _) = postcard::take_from_bytes(facts).map_err(|_| damaged(name))?;
        if format != FORMAT {
            return Err(Diagnostic::error(format!("{name} has format {format}, and needs a later tilecc")));
        }
        let (target, body) = postcard::take_from_bytes(rest).map_err(|_| damaged(name))?;
        Ok(File { target, elf, body })
    }

    pub fn is_executable(&self) -> bool {
        self.elf.kind() == object::ObjectKind::Executable
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.elf.section_by_name(name)?.data().ok()
    }

    /// The body, if the file is for this machine.
    pub fn body<T: DeserializeOwned>(&self, machine: &Machine, name: &str) -> Result<T, Diagnostic> {
        if self.target.name != machine.name {
            return Err(Diagnostic::error(format!(
                "{name} is for {}, not {}",
                self.target.name, machine.name
            )));
        }
        postcard::from_bytes(self.body).map_err(|_| damaged(name))
    }
}

pub fn damaged(name: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} is damaged"))
}

/// The machine that an object or an executable is for.
pub fn target_of(bytes: &[u8]) -> Option<Target> {
    File::open("", bytes).ok().map(|file| file.target)
}

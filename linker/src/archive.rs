//! Standard `ar` archives. Reading needs no index; writing makes one, for other tools.

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;
use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::Machine;

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&object::archive::MAGIC)
}

/// Each member's name and bytes.
pub fn members<'a>(name: &str, bytes: &'a [u8]) -> Result<Vec<(String, &'a [u8])>, Diagnostic> {
    let read = || -> object::Result<_> {
        let members = ArchiveFile::parse(bytes)?.members();
        members
            .map(|member| {
                member.and_then(|member| {
                    Ok((String::from_utf8_lossy(member.name()).into(), member.data(bytes)?))
                })
            })
            .collect()
    };
    read().map_err(|error| Diagnostic::error(format!("{name} is not a sound archive: {error}")))
}

/// The members as objects, named like `libz.a(crc32.o)`.
pub fn read(machine: &Machine, name: &str, bytes: &[u8]) -> Result<Vec<Object>, Diagnostic> {
    members(name, bytes)?
        .iter()
        .map(|(member, bytes)| Object::read(machine, &format!("{name}({member})"), bytes))
        .collect()
}

pub fn write(members: &[(String, &[u8])]) -> std::io::Result<Vec<u8>> {
    let members: Vec<_> = members
        .iter()
        .map(|(name, bytes)| NewArchiveMember::new(*bytes, &DEFAULT_OBJECT_READER, name.clone()))
        .collect();
    let mut out = std::io::Cursor::new(Vec::new());
    write_archive_to_stream(&mut out, &members, ArchiveKind::Gnu, false, None)?;
    Ok(out.into_inner())
}

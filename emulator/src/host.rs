//! The host services of a hosted program, as `tilecc/host.h` lists them: a subset of Linux's system calls.
//!
//! A guest has its own table of descriptors, so it can use only what it has opened and the three streams.

use crate::memory::put_number;
use crate::step::Abort;
use crate::{Emulator, Stop};
use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStringExt;
use tilecc_machine::meaning::Binary;

const MOST_HANDLES: usize = 1024;
const LONGEST_PATH: u64 = 4096;
/// The services that take no path: `dup`, `ioctl`, `close`, `lseek`, `read`, `write`, `brk` and the clock.
const STREAM_SERVICES: [u64; 9] = [23, 24, 29, 57, 62, 63, 64, 214, 403];
const WORKING_DIRECTORY: i64 = -100;

pub enum Handle {
    Stream(usize),
    /// With the records of a directory that have yet to be read, last first.
    File(File, Option<Vec<Vec<u8>>>),
}

fn failure<T>(errno: Errno) -> io::Result<T> {
    Err(errno.into())
}

impl Emulator<'_> {
    pub(crate) fn host_call(&mut self, [service, arguments @ ..]: [u64; 6]) -> Result<u64, Abort> {
        if matches!(service, 93 | 94) {
            return Err(Stop::Exit(arguments[0] as u8).into());
        }
        match self.service(service, arguments) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(error.into()),
            Err(error) => Ok(-error.raw_os_error().unwrap_or(Errno::IO.raw_os_error()) as u64),
            Ok(result) => Ok(result),
        }
    }

    fn service(&mut self, service: u64, [a, b, c, d, e]: [u64; 5]) -> io::Result<u64> {
        let mode = |bits: u64| Mode::from_bits_truncate(bits as _);
        match service {
            _ if !self.world.has_files && !STREAM_SERVICES.contains(&service) => {
                return failure(Errno::ACCESS);
            }
            17 => {
                let path = [std::env::current_dir()?.into_os_string().into_vec(), vec![0]].concat();
                return if path.len() as u64 > b { failure(Errno::RANGE) } else { self.put(a, &path) };
            }
            23 => return self.duplicate(a, None),
            24 => return self.duplicate(a, Some(b)),
            29 => match *self.handle(a)? {
                Handle::Stream(stream) => self.world.terminals[stream].then_some(()).ok_or(Errno::NOTTY)?,
                Handle::File(..) => return failure(Errno::NOTTY),
            },
            34 => self.at(a, b, |folder, path| fs::mkdirat(folder, path, mode(c)))?,
            35 => self.at(a, b, |folder, path| {
                fs::unlinkat(folder, path, if c == 0 { AtFlags::empty() } else { AtFlags::REMOVEDIR })
            })?,
            46 => {
                let length = self.wide(c, b);
                fs::ftruncate(self.file(a)?, length as u64)?;
            }
            48 => self.at(a, b, |folder, path| {
                fs::accessat(folder, path, fs::Access::from_bits_truncate(c as _), AtFlags::empty())
            })?,
            49 => std::env::set_current_dir(std::ffi::OsString::from_vec(self.path(a)?.into_bytes()))?,
            56 => {
                let known = [
                    (1, OFlags::WRONLY),
                    (2, OFlags::RDWR),
                    (0o100, OFlags::CREATE),
                    (0o200, OFlags::EXCL),
                    (0o1000, OFlags::TRUNC),
                    (0o2000, OFlags::APPEND),
                ];
                let flags = known
                    .iter()
                    .filter(|flag| c & flag.0 != 0)
                    .fold(OFlags::CLOEXEC, |all, flag| all | flag.1);
                let file = self.at(a, b, |folder, path| fs::openat(folder, path, flags, mode(d)))?;
                return self.install(Handle::File(file.into(), None), None);
            }
            57 => self.handle(a).map(drop).map(|()| self.world.handles[a as usize] = None)?,
            61 => return self.read_directory(a, b, c),
            62 => {
                let offset = self.wide(b, c);
                let from = [SeekFrom::Start(offset as u64), SeekFrom::Current(offset), SeekFrom::End(offset)];
                let from = *from.get(e as usize).ok_or(Errno::INVAL)?;
                let Handle::File(file, records) = self.handle(a)? else { return failure(Errno::SPIPE) };
                *records = None;
                let position = file.seek(from)?;
                self.put(d, &self.record(8, &[(0, 8, position)]))?;
            }
            63 | 64 => return self.transfer(service == 64, a, b, c),
            214 => {
                let is_free = self.memory.slice(false, a, 1).is_some();
                self.program_break = if is_free { a } else { self.program_break };
                return Ok(self.program_break);
            }
            276 => {
                let (old, new) = (self.path(b)?, self.path(d)?);
                fs::renameat(self.folder(a)?, old, self.folder(c)?, new)?;
            }
            291 => self.status(a, b, c, e)?,
            403 => {
                // Processor time is the guest's own, so that a benchmark measures the machine.
                let hertz = self.machine.system.hertz();
                let own = (self.counts.cycles as u128 * 1_000_000_000 / hertz as u128) as u64;
                let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
                let time = if a == 2 { std::time::Duration::from_nanos(own) } else { now };
                self.put(b, &self.record(16, &[(0, 8, time.as_secs()), (8, 8, time.subsec_nanos() as u64)]))?;
            }
            _ => return failure(Errno::NOSYS),
        }
        Ok(0)
    }

    fn signed(&self, word: u64) -> i64 {
        Binary::SignExtend.apply(word, 8 * self.machine.layout.pointer.size as u64) as i64
    }

    /// One signed number from two of the guest's words.
    fn wide(&self, high: u64, low: u64) -> i64 {
        self.signed(high).checked_shl(8 * self.machine.layout.pointer.size as u32).unwrap_or(0) | low as i64
    }

    /// A structure in the guest's byte order, from its fields' offsets, sizes and values.
    fn record(&self, size: usize, fields: &[(usize, usize, u64)]) -> Vec<u8> {
        let mut bytes = vec![0; size];
        for &(offset, size, value) in fields {
            put_number(&mut bytes[offset..][..size], value, self.machine.layout.big_endian);
        }
        bytes
    }

    fn put(&mut self, address: u64, bytes: &[u8]) -> io::Result<u64> {
        self.memory.slice(false, address, bytes.len() as u64).ok_or(Errno::FAULT)?.copy_from_slice(bytes);
        Ok(bytes.len() as u64)
    }

    fn path(&mut self, address: u64) -> io::Result<CString> {
        let mut bytes = Vec::new();
        for offset in 0..LONGEST_PATH {
            match self.memory.slice(false, address.wrapping_add(offset), 1).ok_or(Errno::FAULT)?[0] {
                0 => return Ok(CString::new(bytes)?),
                byte => bytes.push(byte),
            }
        }
        failure(Errno::NAMETOOLONG)
    }

    fn handle(&mut self, descriptor: u64) -> io::Result<&mut Handle> {
        Ok(self.world.handles.get_mut(descriptor as usize).and_then(Option::as_mut).ok_or(Errno::BADF)?)
    }

    fn file(&self, descriptor: u64) -> io::Result<&File> {
        match self.world.handles.get(descriptor as usize) {
            Some(Some(Handle::File(file, _))) => Ok(file),
            _ => failure(Errno::BADF),
        }
    }

    fn folder(&self, descriptor: u64) -> io::Result<BorrowedFd<'_>> {
        if self.signed(descriptor) == WORKING_DIRECTORY {
            Ok(fs::CWD)
        } else {
            Ok(self.file(descriptor)?.as_fd())
        }
    }

    fn at<T>(
        &mut self,
        folder: u64,
        path: u64,
        call: impl FnOnce(BorrowedFd, CString) -> rustix::io::Result<T>,
    ) -> io::Result<T> {
        let path = self.path(path)?;
        Ok(call(self.folder(folder)?, path)?)
    }

    fn install(&mut self, handle: Handle, wanted: Option<u64>) -> io::Result<u64> {
        let handles = &mut self.world.handles;
        let free = handles.iter().position(Option::is_none).unwrap_or(handles.len());
        let index = wanted.map_or(free, |wanted| wanted as usize);
        if index >= MOST_HANDLES {
            return failure(if wanted.is_some() { Errno::BADF } else { Errno::MFILE });
        }
        handles.resize_with(handles.len().max(index + 1), || None);
        handles[index] = Some(handle);
        Ok(index as u64)
    }

    fn duplicate(&mut self, descriptor: u64, wanted: Option<u64>) -> io::Result<u64> {
        let copy = match self.handle(descriptor)? {
            Handle::Stream(stream) => Handle::Stream(*stream),
            Handle::File(file, _) => Handle::File(file.try_clone()?, None),
        };
        self.install(copy, wanted)
    }

    fn transfer(&mut self, writes: bool, descriptor: u64, address: u64, count: u64) -> io::Result<u64> {
        let bytes = self.memory.slice(false, address, count).ok_or(Errno::FAULT)?;
        let world = &mut self.world;
        let done = match (world.handles.get_mut(descriptor as usize).and_then(Option::as_mut), writes) {
            (Some(Handle::File(file, _)), true) => file.write(bytes)?,
            (Some(Handle::File(file, _)), false) => file.read(bytes)?,
            (Some(Handle::Stream(0)), false) => world.read(bytes)?,
            // The guest has buffers of its own, and may be waiting for an answer.
            (Some(Handle::Stream(1)), true) => {
                world.output.write_all(bytes).and_then(|()| world.flush()).map(|()| bytes.len())?
            }
            (Some(Handle::Stream(2)), true) => world.errors.write(bytes)?,
            _ => return failure(Errno::BADF),
        };
        Ok(done as u64)
    }

    fn read_directory(&mut self, descriptor: u64, address: u64, room: u64) -> io::Result<u64> {
        let Handle::File(file, unread) = self.handle(descriptor)? else { return failure(Errno::NOTDIR) };
        let mut records = match unread.take() {
            Some(records) => records,
            None => {
                let entries = fs::Dir::read_from(file)?.collect::<Result<Vec<_>, _>>()?;
                let record = |entry: &fs::DirEntry| {
                    let name = entry.file_name().to_bytes();
                    let length = (20 + name.len()).next_multiple_of(8);
                    let kind = if entry.file_type() == FileType::Unknown {
                        0
                    } else {
                        entry.file_type().as_raw_mode() as u64 >> 12
                    };
                    let mut record =
                        self.record(length, &[(0, 8, entry.ino()), (16, 2, length as u64), (18, 1, kind)]);
                    record[19..][..name.len()].copy_from_slice(name);
                    record
                };
                entries.iter().rev().map(record).collect()
            }
        };
        let mut bytes = Vec::new();
        while let Some(record) = records.pop_if(|record| (bytes.len() + record.len()) as u64 <= room) {
            bytes.extend(record);
        }
        let is_too_small = bytes.is_empty() && !records.is_empty();
        if let Handle::File(_, unread) = self.handle(descriptor)? {
            *unread = Some(records);
        }
        if is_too_small { failure(Errno::INVAL) } else { self.put(address, &bytes) }
    }

    // The types of these fields differ between hosts.
    #[allow(clippy::unnecessary_cast)]
    fn status(&mut self, folder: u64, path: u64, flags: u64, address: u64) -> io::Result<()> {
        let is_itself = flags & 0x1000 != 0 && self.path(path)?.is_empty();
        if is_itself && let &mut Handle::Stream(stream) = self.handle(folder)? {
            let mode = if self.world.terminals[stream] { 0o020_600 } else { 0o010_600 };
            return self
                .put(address, &self.record(256, &[(0, 4, 0x7FF), (4, 4, 4096), (16, 4, 1), (28, 2, mode)]))
                .map(drop);
        }
        let follow = if flags & 0x100 != 0 { AtFlags::SYMLINK_NOFOLLOW } else { AtFlags::empty() };
        let status = self.at(folder, path, |folder, path| {
            if is_itself { fs::fstat(folder) } else { fs::statat(folder, path, follow) }
        })?;
        #[rustfmt::skip]
        let fields = [
            (0, 4, 0x7FF), (4, 4, status.st_blksize as u64), (16, 4, status.st_nlink as u64), (20, 4, status.st_uid as u64),
            (24, 4, status.st_gid as u64), (28, 2, status.st_mode as u64), (32, 8, status.st_ino as u64),
            (40, 8, status.st_size as u64), (48, 8, status.st_blocks as u64),
            (64, 8, status.st_atime as u64), (72, 4, status.st_atime_nsec as u64),
            (96, 8, status.st_ctime as u64), (104, 4, status.st_ctime_nsec as u64),
            (112, 8, status.st_mtime as u64), (120, 4, status.st_mtime_nsec as u64),
            (136, 4, fs::major(status.st_dev) as u64), (140, 4, fs::minor(status.st_dev) as u64),
        ];
        self.put(address, &self.record(256, &fields)).map(drop)
    }
}

//! Zeroed pages from the operating system, which cost nothing until they are touched.

// Mapping memory is a system call on raw pointers.
#![allow(unsafe_code)]

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

pub struct Mapping {
    start: *mut u8,
    length: usize,
}

impl Mapping {
    /// Lies at `hint` if that is free.
    pub fn new(length: usize, hint: u64, executable: bool) -> std::io::Result<Mapping> {
        let access = ProtFlags::READ
            | ProtFlags::WRITE
            | if executable { ProtFlags::EXEC } else { ProtFlags::empty() };
        // SAFETY: without `FIXED`, the kernel picks an address that nothing uses.
        let start = unsafe {
            mmap_anonymous(hint as usize as _, length, access, MapFlags::PRIVATE | MapFlags::NORESERVE)
        }?;
        Ok(Mapping { start: start.cast(), length })
    }

    pub fn address(&self) -> u64 {
        self.start.expose_provenance() as u64
    }
}

impl std::ops::Deref for Mapping {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the pages are ours until the drop, and were zeroed.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

impl std::ops::DerefMut for Mapping {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `deref`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: no slice of the pages outlives `self`.
        let _ = unsafe { munmap(self.start.cast(), self.length) };
    }
}

//! What lies outside the machine: the console, open files, and folders of frames.

use crate::host::Handle;
use crate::media::Media;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};
use std::path::PathBuf;

/// What `read_char` gives when there is no character.
const END_OF_TEXT: u64 = 4;

pub struct World<'w> {
    input: BufReader<Box<dyn Read + 'w>>,
    pub(crate) output: BufWriter<Box<dyn Write + 'w>>,
    pub(crate) errors: Box<dyn Write + 'w>,
    /// Whether each of the three streams is a terminal.
    pub(crate) terminals: [bool; 3],
    pub(crate) handles: Vec<Option<Handle>>,
    pub(crate) media: Media,
    pub board: crate::Board,
    pub(crate) has_files: bool,
}

impl<'w> World<'w> {
    pub fn new(input: impl Read + 'w, output: impl Write + 'w, errors: impl Write + 'w) -> World<'w> {
        World {
            input: BufReader::new(Box::new(input)),
            output: BufWriter::with_capacity(1 << 16, Box::new(output)),
            errors: Box::new(errors),
            terminals: [false; 3],
            handles: (0..3).map(|stream| Some(Handle::Stream(stream))).collect(),
            media: Media::default(),
            board: crate::Board::default(),
            has_files: true,
        }
    }

    /// With this process's own streams.
    pub fn standard() -> World<'w> {
        World::over_standard(io::stdin(), io::stdout(), io::stderr())
    }

    /// With streams that lead to this process's own.
    pub fn over_standard(
        input: impl Read + 'w,
        output: impl Write + 'w,
        errors: impl Write + 'w,
    ) -> World<'w> {
        let terminals = [io::stdin().is_terminal(), io::stdout().is_terminal(), io::stderr().is_terminal()];
        World { terminals, ..World::new(input, output, errors) }
    }

    /// With another stream for the program's text.
    pub fn with_output(mut self, output: impl Write + IsTerminal + 'w) -> World<'w> {
        self.terminals[1] = output.is_terminal();
        self.output = BufWriter::with_capacity(self.output.capacity(), Box::new(output));
        self
    }

    /// Where input images come from, and where each frame's text, bytes, image and sound go.
    pub fn with_frames(mut self, input: Option<PathBuf>, output: Option<PathBuf>) -> World<'w> {
        (self.media.input_folder, self.media.output_folder) = (input, output);
        self
    }

    /// The guest then has its three streams, and nothing else of the host's.
    pub fn without_files(self) -> World<'w> {
        World { has_files: false, ..self }
    }

    /// Writes out all that is held back.
    pub fn finish(&mut self) -> io::Result<()> {
        self.media.new_frame(0, 0, 0)?;
        self.output.flush()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.write_all(bytes)?;
        if self.terminals[1] { self.output.flush() } else { Ok(()) }
    }

    /// A prompt is shown before the wait for its answer.
    pub(crate) fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.input.buffer().is_empty() {
            self.output.flush()?;
        }
        self.input.read(bytes)
    }

    pub(crate) fn read_byte(&mut self) -> io::Result<Option<u8>> {
        let mut byte = [0];
        Ok((self.read(&mut byte)? == 1).then_some(byte[0]))
    }

    /// Input that is not typed always counts as ready, so that such runs repeat exactly.
    pub(crate) fn is_input_ready(&mut self) -> bool {
        let keyboard = io::stdin();
        let is_typed =
            || poll(&mut [PollFd::new(&keyboard, PollFlags::IN)], Some(&Timespec::default())) != Ok(0);
        !self.terminals[0] || !self.input.buffer().is_empty() || is_typed()
    }

    pub(crate) fn put_char(&mut self, code: u32) -> io::Result<()> {
        let mut buffer = [0; 4];
        let text = char::from_u32(code).unwrap_or('?').encode_utf8(&mut buffer);
        self.media.put_text(text);
        self.write(text.as_bytes())
    }

    pub(crate) fn read_char(&mut self) -> io::Result<u64> {
        let Some(first) = self.read_byte()? else { return Ok(END_OF_TEXT) };
        let mut bytes = vec![first];
        while bytes.len() < first.leading_ones() as usize
            && self.input.fill_buf()?.first().is_some_and(|byte| byte >> 6 == 2)
        {
            bytes.extend(self.read_byte()?);
        }
        Ok(std::str::from_utf8(&bytes)
            .ok()
            .and_then(|text| text.chars().next())
            .map_or(END_OF_TEXT, u64::from))
    }
}

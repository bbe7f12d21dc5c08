//! What `tilecc run` plugs into a machine's devices, and the terminal as a serial console.

use crate::failure::Failure;
use rustix::termios::{self, OptionalActions, Termios};
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use tilecc_emulator::Board;

/// Control-].
const ESCAPE: u8 = 0x1D;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Devices of a ROM image")]
pub struct BoardOptions {
    /// The disk's image, which the program can change
    #[arg(long, value_name = "FILE")]
    pub disk: Option<PathBuf>,
    /// The setting of the data switches
    #[arg(long, value_name = "BYTE", value_parser = byte)]
    pub switches: Option<u8>,
    /// Print each code that goes to the POST display on the standard error
    #[arg(long)]
    pub show_post: bool,
    /// What the second UART receives: a file, a named pipe or a terminal
    #[arg(long, value_name = "FILE")]
    pub serial_in: Option<PathBuf>,
    /// Where the second UART sends
    #[arg(long, value_name = "FILE")]
    pub serial_out: Option<PathBuf>,
    /// What the clock shows at reset, in seconds since 1970 [default: now]
    #[arg(long, value_name = "SECONDS")]
    pub time: Option<u32>,
    /// Leave the terminal's echo and line editing on
    #[arg(long)]
    pub line_input: bool,
}

fn byte(text: &str) -> Result<u8, &'static str> {
    tilecc_syntax::template::number(text)
        .and_then(|number| number.try_into().ok())
        .ok_or("expected a number from 0 to 0xFF")
}

impl BoardOptions {
    pub fn board(&self) -> Result<Board, Failure> {
        let open = |path: &Option<PathBuf>, options: &OpenOptions| {
            let failure =
                |path: &PathBuf, error| Failure::input(format!("cannot open {}: {error}", path.display()));
            path.as_ref().map(|path| options.open(path).map_err(|error| failure(path, error))).transpose()
        };
        self.disk.iter().chain(&self.serial_in).for_each(|path| crate::files::protect(path));
        self.serial_out.iter().try_for_each(|path| crate::files::check_output(path))?;
        let now = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Ok(Board {
            switches: self.switches.unwrap_or(0),
            shows_display: self.show_post,
            // A disk that cannot be written to fails the guest's writes.
            disk: open(&self.disk, File::options().read(true).write(true))
                .or_else(|_| open(&self.disk, File::options().read(true)))?,
            serial_input: open(&self.serial_in, File::options().read(true))?,
            serial_output: open(&self.serial_out, File::options().write(true).create(true).truncate(true))?,
            time: self.time.map_or_else(now, u64::from),
        })
    }
}

/// While it lives, each key goes to the guest as it is typed, and only the escape key ends the run.
pub struct RawConsole {
    terminal: File,
    before: Termios,
}

impl RawConsole {
    /// `None` if the standard input is no terminal. Otherwise a pipe takes its place, which a thread fills, so
    /// that the escape key is seen even by a guest that never reads.
    pub fn start() -> Option<RawConsole> {
        let before = termios::tcgetattr(io::stdin()).ok()?;
        let terminal = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
        let (mut raw, (reader, mut writer)) = (before.clone(), io::pipe().ok()?);
        raw.make_raw();
        raw.output_modes = before.output_modes;
        let mut keyboard = RawConsole { terminal: terminal.try_clone().ok()?, before: before.clone() };
        termios::tcsetattr(&terminal, OptionalActions::Now, &raw).ok()?;
        rustix::stdio::dup2_stdin(reader).ok()?;
        crate::files::remark("[Control-] ends the run]\n");
        std::thread::spawn(move || {
            let mut key = [0];
            while keyboard.terminal.read_exact(&mut key).is_ok() {
                if key == [ESCAPE] {
                    drop(keyboard);
                    std::process::exit(130);
                } else if writer.write_all(&key).is_err() {
                    return;
                }
            }
        });
        Some(RawConsole { terminal, before })
    }
}

impl Drop for RawConsole {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.before);
    }
}

//! A line on the terminal that says what a long, silent command is doing.
//!
//! A thread draws it once the terminal has been quiet for a while. All else that goes to or comes from the
//! terminal passes through [`Beside`], which wipes the line first, so it never mixes with a program's text.

use rustix::fs::FileType;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(500);
const WIPE: &str = "\r\x1b[K";

/// The line may be shown for as long as this lives. Within another task, it only renames that one.
pub struct Task {
    outer: Option<String>,
}

/// A standard stream that may share the terminal with the line.
pub struct Beside<S>(pub S);

struct Line {
    text: String,
    started: Instant,
    quiet_since: Instant,
    is_drawn: bool,
    /// The cursor is after a prompt, or someone is typing.
    is_in_the_way: bool,
}

static LINE: Mutex<Option<Line>> = Mutex::new(None);

pub fn start(text: impl Into<String>) -> Task {
    static THREAD: Once = Once::new();
    let mut line = line();
    if let Some(line) = &mut *line {
        return Task { outer: Some(std::mem::replace(&mut line.text, text.into())) };
    }
    if is_wanted() {
        let now = Instant::now();
        *line = Some(Line {
            text: text.into(),
            started: now,
            quiet_since: now,
            is_drawn: false,
            is_in_the_way: false,
        });
        THREAD.call_once(|| drop(std::thread::Builder::new().spawn(tick)));
    }
    Task { outer: None }
}

/// Changes what the line says.
pub fn update(text: impl Fn() -> String) {
    line().iter_mut().for_each(|line| line.text = text());
}

impl Drop for Task {
    fn drop(&mut self) {
        match self.outer.take() {
            Some(text) => update(|| text.clone()),
            None => line().take().iter_mut().for_each(Line::wipe),
        }
    }
}

impl<S: Write + AsFd> Write for Beside<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(line) = line().as_mut().filter(|_| !bytes.is_empty() && self.0.as_fd().is_terminal()) {
            line.give_way(!bytes.ends_with(b"\n"));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<S: Read + IsTerminal> Read for Beside<S> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let is_typed = self.0.is_terminal();
        line().iter_mut().filter(|_| is_typed).for_each(|line| line.give_way(true));
        let length = self.0.read(bytes)?;
        line()
            .iter_mut()
            .filter(|_| is_typed)
            .for_each(|line| line.give_way(!bytes[..length].ends_with(b"\n")));
        Ok(length)
    }
}

impl Line {
    fn give_way(&mut self, is_in_the_way: bool) {
        self.wipe();
        (self.quiet_since, self.is_in_the_way) = (Instant::now(), is_in_the_way);
    }

    fn wipe(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = io::stderr().write_all(WIPE.as_bytes());
        }
    }

    fn draw(&mut self) {
        let is_foreground = rustix::termios::tcgetpgrp(io::stderr()) == Ok(rustix::process::getpgrp());
        if is_foreground && !self.is_in_the_way && self.quiet_since.elapsed() >= PATIENCE {
            let columns = rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| size.ws_col.into());
            let text = format!("[{} s] {}", self.started.elapsed().as_secs(), self.text);
            let letters = text.chars().filter(|letter| !letter.is_control());
            let text: String = letters.take(if columns == 0 { 79 } else { columns - 1 }).collect();
            self.is_drawn = io::stderr().write_all(format!("{WIPE}{text}\r").as_bytes()).is_ok();
        }
    }
}

fn line() -> MutexGuard<'static, Option<Line>> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The other end of a pipe, and the other jobs of `make`, write to the terminal without wiping the line.
fn is_wanted() -> bool {
    let is_piped = || {
        rustix::fs::fstat(io::stdout())
            .is_ok_and(|file| FileType::from_raw_mode(file.st_mode) == FileType::Fifo)
    };
    io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb")
        && std::env::var_os("MAKELEVEL").is_none()
        && !is_piped()
}

fn tick() {
    loop {
        std::thread::sleep(TICK);
        line().iter_mut().for_each(Line::draw);
    }
}

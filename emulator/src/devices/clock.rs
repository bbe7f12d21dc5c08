//! The 72421 real-time clock: thirteen decimal digits and three control registers, of four bits each.
//!
//! It counts the guest's time in ticks of 1/128 second, which is the length of its pulse. It is never busy.

use super::{Bus, Chip};
use std::io;

const TICKS_IN_SECOND: u64 = 128;

/// Each of these is the register for the ones, and the tens follow it.
const SECOND: usize = 0;
const MINUTE: usize = 2;
const HOUR: usize = 4;
const DAY: usize = 6;
const MONTH: usize = 8;
const YEAR: usize = 10;
const WEEKDAY: usize = 12;
const CONTROL_D: usize = 13;
const CONTROL_E: usize = 14;
const CONTROL_F: usize = 15;

/// The bits that each register has.
const BITS: [u8; 16] = [15, 7, 15, 7, 15, 7, 15, 3, 15, 1, 15, 15, 7, 1, 15, 15];
const AFTERNOON: u8 = 4;
const HOLD: u8 = 1;
const FLAG: u8 = 4;
const ADJUST: u8 = 8;
const MASK: u8 = 1;
const LATCHES: u8 = 2;
const RESET: u8 = 1;
const STOP: u8 = 2;
const HOURS_24: u8 = 4;

pub struct Clock {
    hertz: u64,
    registers: [u8; 16],
    /// How many ticks of the guest's time have been dealt with.
    ticks: u64,
    /// The ticks since the last second.
    phase: u64,
    flag: bool,
    /// A second ended while the count was held.
    owes_second: bool,
}

impl Clock {
    pub fn new(hertz: u64, time: u64) -> Clock {
        let mut clock =
            Clock { hertz, registers: [0; 16], ticks: 0, phase: 0, flag: false, owes_second: false };
        for (place, value) in [(SECOND, time % 60), (MINUTE, time / 60 % 60), (HOUR, time / 3600 % 24)] {
            clock.set(place, value as u8);
        }
        [(DAY, 1), (MONTH, 1), (YEAR, 70)].into_iter().for_each(|(place, value)| clock.set(place, value));
        (clock.registers[WEEKDAY], clock.registers[CONTROL_E], clock.registers[CONTROL_F]) =
            (4, MASK, HOURS_24);
        (0..time / 86_400).for_each(|_| clock.next_day());
        clock
    }

    fn get(&self, place: usize) -> u8 {
        self.registers[place] + 10 * self.registers[place + 1]
    }

    fn set(&mut self, place: usize, value: u8) {
        (self.registers[place], self.registers[place + 1]) = (value % 10, value / 10);
    }

    /// Returns whether it has gone back to its first value.
    fn count(&mut self, place: usize, first: u8, last: u8) -> bool {
        let wraps = self.get(place) >= last;
        self.set(place, if wraps { first } else { self.get(place) + 1 });
        wraps
    }

    fn next_day(&mut self) {
        self.registers[WEEKDAY] = (self.registers[WEEKDAY] + 1) % 7;
        let days = match self.get(MONTH) {
            2 => 28 + u8::from(self.get(YEAR).is_multiple_of(4)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if self.count(DAY, 1, days) && self.count(MONTH, 1, 12) {
            self.count(YEAR, 0, 99);
        }
    }

    fn next_hour(&mut self) {
        let mut half = self.registers[HOUR + 1] & AFTERNOON;
        self.registers[HOUR + 1] &= !AFTERNOON;
        let is_midnight = if self.registers[CONTROL_F] & HOURS_24 != 0 {
            self.count(HOUR, 0, 23)
        } else {
            self.count(HOUR, 1, 12);
            half ^= if self.get(HOUR) == 12 { AFTERNOON } else { 0 };
            let is_midnight = self.get(HOUR) == 12 && half == 0;
            self.registers[HOUR + 1] |= half;
            is_midnight
        };
        if is_midnight {
            self.next_day();
        }
    }

    /// Returns the longest period that has ended: 1 for a second, 2 for a minute and 3 for an hour.
    fn next_second(&mut self) -> u8 {
        if !self.count(SECOND, 0, 59) {
            return 1;
        } else if !self.count(MINUTE, 0, 59) {
            return 2;
        }
        self.next_hour();
        3
    }

    fn is_running(&self) -> bool {
        self.registers[CONTROL_F] & (RESET | STOP) == 0
    }

    fn end_period(&mut self, ended: u8) {
        self.flag |= self.registers[CONTROL_E] & MASK == 0 && ended >= self.registers[CONTROL_E] >> 2;
    }

    fn catch_up(&mut self, bus: &mut Bus) {
        let now = (u128::from(bus.cycles) * u128::from(TICKS_IN_SECOND) / u128::from(self.hertz)) as u64;
        let passed = now.saturating_sub(std::mem::replace(&mut self.ticks, now));
        for _ in 0..if self.is_running() { passed } else { 0 } {
            self.flag &= self.registers[CONTROL_E] & LATCHES != 0;
            self.phase = (self.phase + 1) % TICKS_IN_SECOND;
            if self.phase == 0 && self.registers[CONTROL_D] & HOLD == 0 {
                let ended = self.next_second();
                self.end_period(ended);
            } else if self.phase.is_multiple_of(2) {
                self.owes_second |= self.phase == 0;
                self.end_period(0);
            }
            bus.request.set(self.flag);
        }
    }
}

impl Chip for Clock {
    fn read(&mut self, offset: u64, bus: &mut Bus) -> io::Result<u8> {
        self.catch_up(bus);
        let register = offset as usize % 16;
        Ok(self.registers[register] | if register == CONTROL_D && self.flag { FLAG } else { 0 })
    }

    fn write(&mut self, offset: u64, byte: u8, bus: &mut Bus) -> io::Result<()> {
        self.catch_up(bus);
        let register = offset as usize % 16;
        self.registers[register] = byte & BITS[register];
        match register {
            CONTROL_D => {
                self.flag &= byte & FLAG != 0;
                if byte & HOLD == 0 && std::mem::take(&mut self.owes_second) {
                    let ended = self.next_second();
                    self.end_period(ended);
                }
                // To the nearest minute.
                if byte & ADJUST != 0 {
                    self.set(SECOND, if self.get(SECOND) < 30 { 0 } else { 59 });
                    (self.get(SECOND) == 59).then(|| self.next_second());
                    self.phase = 0;
                }
            }
            CONTROL_E => self.flag &= byte & MASK == 0,
            CONTROL_F if byte & RESET != 0 => self.phase = 0,
            _ => {}
        }
        bus.request.set(self.flag);
        Ok(())
    }

    fn advance(&mut self, bus: &mut Bus) -> io::Result<u64> {
        if self.registers[CONTROL_E] & MASK != 0 || !self.is_running() {
            return Ok(u64::MAX);
        }
        self.catch_up(bus);
        Ok((u128::from(self.ticks + 1) * u128::from(self.hertz)).div_ceil(TICKS_IN_SECOND.into()) as u64)
    }
}

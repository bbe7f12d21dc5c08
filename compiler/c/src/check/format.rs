//! Checks the arguments of `printf`, `scanf` and their kin against a literal format.
//!
//! Only mismatches that would misbehave on the target are reported: `%d` with a `long` passes where
//! the two have one size.

use super::Checker;
use crate::attribute::Format;
use crate::tree::ExprId;
use crate::types::{Rank, Type};
use crate::warning::Warning;

/// A conversion as written, and the type that it takes.
type Demand = (String, Type);

impl Checker<'_> {
    pub(super) fn check_format(&mut self, format: Format, arguments: &[ExprId]) {
        let string = arguments.get(usize::from(format.string).wrapping_sub(1));
        let Some(&string) =
            string.filter(|_| format.first_value != 0 && self.report.warnings.is_enabled(Warning::Format))
        else {
            return;
        };
        let Some(text) = self.string_bytes(string).map(|text| String::from_utf8_lossy(text).into_owned())
        else {
            return;
        };
        let position = self.position(string);
        let demands = match self.demands(&text, format.scans) {
            Ok(demands) => demands,
            Err(conversion) if conversion.ends_with('$') => return,
            Err(conversion) => {
                return self.report.warn(
                    Warning::Format,
                    position,
                    format_args!("`{}` is not a conversion", conversion.escape_debug()),
                );
            }
        };
        let values = arguments.get(usize::from(format.first_value) - 1..).unwrap_or_default();
        for ((conversion, wanted), &value) in demands.iter().zip(values) {
            if !self.satisfies(self.ty(value), *wanted) {
                let message = format!(
                    "`{conversion}` takes `{}`, but this has type `{}`",
                    self.spell(*wanted),
                    self.spell(self.ty(value))
                );
                self.report.warn(Warning::Format, self.position(value), message);
            }
        }
        if let Some((conversion, _)) = demands.get(values.len()) {
            self.report.warn(
                Warning::Format,
                position,
                format_args!("there is no argument for `{conversion}`"),
            );
        } else if let Some(&extra) = values.get(demands.len()) {
            self.report.warn(
                Warning::Format,
                self.position(extra),
                "the format has no conversion for this argument",
            );
        }
    }

    fn satisfies(&self, given: Type, wanted: Type) -> bool {
        let types = &self.unit.types;
        match (types.pointee(given), types.pointee(wanted)) {
            (Some(given), Some(wanted)) => {
                types.is_void(wanted) || types.is_void(given) || self.satisfies(given, wanted)
            }
            (None, None) => given.is_error() || types.ir(given) == types.ir(wanted),
            _ => given.is_error(),
        }
    }

    /// What the format takes, or the first conversion that makes no sense.
    fn demands(&mut self, mut text: &str, scans: bool) -> Result<Vec<Demand>, String> {
        let mut demands = Vec::new();
        while let Some(start) = text.find('%') {
            let whole = &text[start..];
            let after_flags = whole[1..]
                .trim_start_matches(|letter: char| letter.is_ascii_digit() || "-+ #'.*".contains(letter));
            let after_length = after_flags.trim_start_matches(['h', 'l', 'j', 'z', 't', 'L']);
            let length = &after_flags[..after_flags.len() - after_length.len()];
            let mut letters = after_length.chars();
            let letter = letters.next().unwrap_or_default();
            text = letters.as_str();
            let conversion = &whole[..whole.len() - text.len()];
            if letter == '[' {
                let set = text.strip_prefix('^').unwrap_or(text);
                text = set.strip_prefix(']').unwrap_or(set).split_once(']').ok_or(conversion)?.1;
            }
            if letter == '%' || scans && conversion.contains('*') {
                continue;
            }
            demands.extend(conversion.matches('*').map(|_| (conversion.to_string(), Type::INT)));
            demands.push((conversion.into(), self.demanded_type(letter, length, scans).ok_or(conversion)?));
        }
        Ok(demands)
    }

    fn demanded_type(&mut self, letter: char, length: &str, scans: bool) -> Option<Type> {
        let types = &mut self.unit.types;
        let signed = matches!(letter, 'd' | 'i' | 'n');
        let ty = match (letter, length) {
            ('d' | 'i' | 'o' | 'u' | 'x' | 'X' | 'b' | 'n', _) => match length {
                "hh" => Type::integer(Rank::Char, signed),
                "h" => Type::integer(Rank::Short, signed),
                "" => Type::integer(Rank::Int, signed),
                "l" => Type::integer(Rank::Long, signed),
                "ll" | "j" | "L" => Type::integer(Rank::LongLong, signed),
                "z" | "t" => types.size_t,
                _ => return None,
            },
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', "") => Type::FLOAT,
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', "l") => Type::DOUBLE,
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', "L") => Type::LONG_DOUBLE,
            ('c' | 's' | '[', "") => Type::CHAR,
            ('c' | 's' | '[', "l") => types.integer_of_size(4, true),
            ('p', "") => types.void_pointer,
            _ => return None,
        };
        Some(if scans || matches!(letter, 's' | 'n') {
            types.pointer_to(ty)
        } else {
            types.promoted_argument(ty)
        })
    }
}

//! Types as C writes them, for messages and dumps.

use super::{ATOMIC, CONST, Kind, Length, RESTRICT, Type, Types, VOLATILE};
use crate::names::{Name, Names};

/// A spelling stops growing here; typedefs can make the whole one exponentially long.
const LONGEST: usize = 400;

impl Types {
    pub fn spell(&self, ty: Type, names: &Names) -> String {
        self.spell_around(ty, String::new(), names, LONGEST)
    }

    pub fn spell_declaration(&self, ty: Type, declarator: String, names: &Names) -> String {
        let room = declarator.len() + LONGEST;
        self.spell_around(ty, declarator, names, room)
    }

    fn spell_around(&self, ty: Type, inner: String, names: &Names, room: usize) -> String {
        let words =
            [(CONST, "const "), (VOLATILE, "volatile "), (RESTRICT, "restrict "), (ATOMIC, "_Atomic ")];
        let qualifiers: String =
            words.iter().filter(|word| ty.qualifiers() & word.0 != 0).map(|word| word.1).collect();
        let tagged = |keyword: &str, tag: Name| {
            format!("{keyword} {}", if tag == Name::EMPTY { "<anonymous>".into() } else { names.text(tag) })
        };
        let bound = || if inner.starts_with('*') { format!("({inner})") } else { inner.clone() };
        let base = match self.kind(ty) {
            _ if inner.len() >= room => return "...".into(),
            Kind::Error => "<error>".into(),
            Kind::Void => "void".into(),
            Kind::Integer(integer) if integer.unused_bits() > 0 => {
                format!("{}:{}", integer.name(), integer.bits)
            }
            Kind::Integer(integer) => integer.name().into(),
            Kind::Float(precision) => ["float", "double", "long double"][precision as usize].into(),
            Kind::Complex(part) => format!("_Complex {}", self.spell(part, names)),
            Kind::Vector(part, count) => format!("__vector({count}) {}", self.spell(part, names)),
            Kind::Record(id) => {
                tagged(if self.records[id].is_union { "union" } else { "struct" }, self.records[id].tag)
            }
            Kind::Enum(id) => tagged("enum", self.enums[id].tag),
            Kind::Pointer(target) => {
                return self.spell_around(
                    target,
                    format!("*{qualifiers}{inner}").trim_end().into(),
                    names,
                    room,
                );
            }
            Kind::Array(element, length) => {
                let length = match length {
                    Length::Known(length) => length.to_string(),
                    Length::Unknown => String::new(),
                    Length::Variable(_) => "*".into(),
                };
                return self.spell_around(element, format!("{}[{length}]", bound()), names, room);
            }
            Kind::Function(id) => {
                let prototype = &self.prototypes[id];
                let mut list: Vec<String> = prototype
                    .parameters
                    .iter()
                    .take(20)
                    .map(|&ty| self.spell_around(ty, String::new(), names, room / 4))
                    .collect();
                list.extend(
                    (prototype.variadic || list.len() < prototype.parameters.len()).then(|| "...".into()),
                );
                let list =
                    if list.is_empty() && !prototype.old_style { "void".into() } else { list.join(", ") };
                return self.spell_around(
                    prototype.result,
                    format!("{}({list})", bound()),
                    names,
                    usize::MAX,
                );
            }
        };
        format!("{qualifiers}{base} {inner}").trim_end().into()
    }
}

//! The directives that come before every source: GCC's predefined macros, worked out from the data
//! layout, then the target's and the user's.

use crate::options::{Language, MacroOption, Options};
use crate::types::{Integer, Rank};
use std::fmt::{Display, Write};
use tilecc_machine::DataLayout;

const CONSTANT: &str = r#"#define __STDC__ 1
#define __STDC_UTF_16__ 1
#define __STDC_UTF_32__ 1
#define __STDC_NO_THREADS__ 1
#define __STDC_EMBED_NOT_FOUND__ 0
#define __STDC_EMBED_FOUND__ 1
#define __STDC_EMBED_EMPTY__ 2
#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __tilecc__ 1
#define __CHAR_BIT__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __FLOAT_WORD_ORDER__ __BYTE_ORDER__
#define __FLT_RADIX__ 2
#define __FLT_EVAL_METHOD__ 0
#define __FINITE_MATH_ONLY__ 0
#define __DECIMAL_DIG__ __LDBL_DECIMAL_DIG__
#define __ATOMIC_RELAXED 0
#define __ATOMIC_CONSUME 1
#define __ATOMIC_ACQUIRE 2
#define __ATOMIC_RELEASE 3
#define __ATOMIC_ACQ_REL 4
#define __ATOMIC_SEQ_CST 5
#define __USER_LABEL_PREFIX__
#define __REGISTER_PREFIX__
"#;

const FLOAT_COUNTS: [(&str, [&str; 2]); 10] = [
    ("MANT_DIG", ["24", "53"]),
    ("DIG", ["6", "15"]),
    ("MIN_EXP", ["(-125)", "(-1021)"]),
    ("MIN_10_EXP", ["(-37)", "(-307)"]),
    ("MAX_EXP", ["128", "1024"]),
    ("MAX_10_EXP", ["38", "308"]),
    ("DECIMAL_DIG", ["9", "17"]),
    ("HAS_DENORM", ["1", "1"]),
    ("HAS_INFINITY", ["1", "1"]),
    ("HAS_QUIET_NAN", ["1", "1"]),
];

const FLOAT_VALUES: [(&str, [&str; 2]); 5] = [
    ("MAX", ["3.40282346638528859812e+38", "1.79769313486231570815e+308"]),
    ("NORM_MAX", ["3.40282346638528859812e+38", "1.79769313486231570815e+308"]),
    ("MIN", ["1.17549435082228750797e-38", "2.22507385850720138309e-308"]),
    ("EPSILON", ["1.1920928955078125e-7", "2.22044604925031308085e-16"]),
    ("DENORM_MIN", ["1.40129846432481707092e-45", "4.94065645841246544177e-324"]),
];

struct Writer<'a> {
    text: String,
    layout: &'a DataLayout,
}

pub fn text(layout: &DataLayout, options: &Options) -> String {
    let mut writer = Writer { text: String::with_capacity(12_000) + CONSTANT, layout };
    writer.dialect(options);
    writer.integers();
    writer.floats();
    let mut text = writer.text;
    for (name, value) in layout.macros {
        text += &format!("#undef {name}\n#define {name} {value}\n");
    }
    for option in &options.macros {
        let line = match option {
            MacroOption::Define(definition) => {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {value}")
            }
            MacroOption::Undefine(name) => format!("#undef {name}"),
        };
        // The blank line keeps a final backslash from joining the next definition.
        text.extend([line.lines().next().unwrap_or_default(), "\n\n"]);
    }
    for path in &options.forced_includes {
        text += &format!("#include \"{}\"\n", path.display());
    }
    text
}

impl Writer<'_> {
    /// Defines the macro whose name is `parts` between double underscores.
    fn define(&mut self, parts: &[&str], value: impl Display) {
        self.text.push_str("#define __");
        self.text.extend(parts.iter().copied());
        let _ = writeln!(self.text, "__ {value}");
    }

    fn dialect(&mut self, options: &Options) {
        let version = match options.standard.year {
            1989 => None,
            1994 => Some("199409L"),
            1999 => Some("199901L"),
            2011 => Some("201112L"),
            2017 => Some("201710L"),
            _ => Some("202311L"),
        };
        if let Some(version) = version {
            self.define(&["STDC_VERSION"], version);
        }
        self.define(&["STDC_HOSTED"], u8::from(options.hosted));
        self.define(&["VERSION"], concat!("\"tilecc ", env!("CARGO_PKG_VERSION"), "\""));
        let layout = self.layout;
        self.define(
            &["BYTE_ORDER"],
            if layout.big_endian { "__ORDER_BIG_ENDIAN__" } else { "__ORDER_LITTLE_ENDIAN__" },
        );
        let is_lp64 = (layout.int.size, layout.long.size, layout.pointer.size) == (4, 8, 8);
        let flags = [
            ("STRICT_ANSI", !options.standard.gnu),
            ("GNUC_GNU_INLINE", options.gnu89_inline),
            ("GNUC_STDC_INLINE", !options.gnu89_inline),
            ("OPTIMIZE", options.optimize),
            ("OPTIMIZE_SIZE", options.optimize_size),
            ("NO_INLINE", !options.optimize),
            ("ASSEMBLER", options.language == Language::Assembly),
            ("CHAR_UNSIGNED", !layout.char_is_signed),
            ("LP64", is_lp64),
        ];
        for (name, _) in flags.iter().filter(|flag| flag.1) {
            self.define(&[name], 1);
        }
        if is_lp64 {
            self.text.push_str("#define _LP64 1\n");
        }
        self.define(&["BIGGEST_ALIGNMENT"], crate::types::biggest_alignment(layout));
    }

    /// What a constant of this type, once promoted, ends in.
    fn suffix(&self, integer: Integer) -> &'static str {
        match (integer.rank, integer.signed || integer.bits < self.layout.int.size * 8) {
            (Rank::LongLong, true) => "LL",
            (Rank::LongLong, false) => "ULL",
            (Rank::Long, true) => "L",
            (Rank::Long, false) => "UL",
            (_, true) => "",
            (_, false) => "U",
        }
    }

    fn limits(&mut self, name: &[&str; 3], integer: Integer) {
        let suffix = self.suffix(integer);
        self.define(&[name[0], name[1], name[2], "_MAX"], format_args!("{:#x}{suffix}", integer.max()));
        if name[0].is_empty() {
            self.define(&[name[1], name[2], "_WIDTH"], integer.bits);
        }
    }

    fn typedef(&mut self, name: &[&str; 3], integer: Integer) {
        self.define(&[name[0], name[1], name[2], "_TYPE"], integer.name());
        self.limits(name, integer);
    }

    /// A signed and an unsigned typedef, with their macros for constants if they have any.
    fn pair(&mut self, family: &str, width: &str, integer: Integer, constants: bool) {
        for (prefix, signed) in [("", true), ("U", false)] {
            let integer = Integer { signed, ..integer };
            self.typedef(&[prefix, family, width], integer);
            if constants {
                let suffix = self.suffix(integer);
                let paste = if suffix.is_empty() { "" } else { " ## " };
                let _ = writeln!(self.text, "#define __{prefix}{family}{width}_C(c) c{paste}{suffix}");
            }
        }
    }

    fn integers(&mut self) {
        let layout = self.layout;
        let of_rank = |rank| Integer::new(rank, true, layout);
        let basic = [
            ("SCHAR", "", Rank::Char),
            ("SHRT", "SHORT", Rank::Short),
            ("INT", "INT", Rank::Int),
            ("LONG", "LONG", Rank::Long),
            ("LONG_LONG", "LONG_LONG", Rank::LongLong),
        ];
        for (limit_name, size_name, rank) in basic {
            self.limits(&["", limit_name, ""], of_rank(rank));
            if !size_name.is_empty() {
                self.define(&["SIZEOF_", size_name], of_rank(rank).bits / 8);
            }
        }
        for (width, size) in [("8", 1), ("16", 2), ("32", 4), ("64", 8)] {
            self.pair("INT", width, Integer::of_size(size, true, layout), true);
            self.pair("INT_LEAST", width, Integer::of_size(size, true, layout), false);
            let fast = if size == 1 && layout.int.size == 2 { 1 } else { size.max(layout.int.size) };
            self.pair("INT_FAST", width, Integer::of_size(fast, true, layout), false);
        }
        let pointer_sized = Integer::of_size(layout.pointer.size, true, layout);
        self.pair("INTMAX", "", Integer::of_size(layout.long_long.size, true, layout), true);
        self.pair("INTPTR", "", pointer_sized, false);
        let wide = Integer::of_size(4, true, layout);
        let named = [
            ("SIZE", Integer { signed: false, ..pointer_sized }),
            ("PTRDIFF", pointer_sized),
            ("WCHAR", wide),
            ("WINT", Integer { signed: false, ..wide }),
            ("SIG_ATOMIC", of_rank(Rank::Int)),
        ];
        for (name, integer) in named {
            self.typedef(&["", name, ""], integer);
            self.define(&["SIZEOF_", name, "_T"], integer.bits / 8);
        }
        self.define(&["WCHAR_MIN"], "(-__WCHAR_MAX__ - 1)");
        self.define(&["WINT_MIN"], format_args!("0{}", self.suffix(named[3].1)));
        self.define(&["SIG_ATOMIC_MIN"], "(-__SIG_ATOMIC_MAX__ - 1)");
        self.define(&["CHAR16_TYPE"], Integer::of_size(2, false, layout).name());
        self.define(&["CHAR32_TYPE"], Integer::of_size(4, false, layout).name());
        self.define(&["SIZEOF_POINTER"], layout.pointer.size);
        if layout.int128.is_some() {
            self.define(&["SIZEOF_INT128"], 16);
        }
    }

    fn floats(&mut self) {
        let layout = self.layout;
        let types = [
            ("FLT", "FLOAT", "F", layout.float),
            ("DBL", "DOUBLE", "", layout.double),
            ("LDBL", "LONG_DOUBLE", "L", layout.long_double),
        ];
        for (prefix, name, suffix, scalar) in types {
            let format = usize::from(scalar.size > 4);
            self.define(&["SIZEOF_", name], scalar.size);
            for (property, values) in FLOAT_COUNTS {
                self.define(&[prefix, "_", property], values[format]);
            }
            for (property, values) in FLOAT_VALUES {
                self.define(&[prefix, "_", property], format_args!("{}{suffix}", values[format]));
            }
        }
    }
}

//! Tokens: twelve bytes each, with their text in the name table.

use crate::names::{Name, Names};
use crate::options::Standard;
use crate::source::Position;

#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    pub kind: Kind,
    pub flags: u8,
    /// The spelling. Empty for a punctuator in its usual spelling; an index for the macro markers.
    pub name: Name,
    pub position: Position,
}

/// White space comes before the token.
pub const SPACE: u8 = 1;
/// The token is the first of its line.
pub const LINE_START: u8 = 2;
/// An identifier that was met inside its own macro's expansion, and is never expanded.
pub const PAINTED: u8 = 4;
/// In a macro's body: `#` comes before the token.
pub const STRINGIZE: u8 = 8;
/// In a macro's body: `##` comes after the token.
pub const PASTE: u8 = 16;
/// The token comes from a macro's body.
pub const EXPANDED: u8 = 32;

macro_rules! kinds {
    (punctuators { $($punctuator:ident $text:literal)* } keywords { $($keyword:ident $($spelling:literal)+)* }) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Kind {
            /// The end of a file, a directive or a macro's argument.
            End,
            #[default]
            Identifier,
            Number,
            Character,
            String,
            /// A byte that starts no token, or a quote that is not closed with the rest of its line.
            Stray,
            /// In a macro's body: the parameter with this index.
            Parameter,
            /// In a macro's body: `__VA_OPT__` around this many following tokens.
            Optional,
            /// An empty argument beside `##`.
            Placemarker,
            /// The expansion of the macro with this index ends here.
            EndOfMacro,
            $($punctuator,)*
            $($keyword,)*
        }

        impl Kind {
            /// The usual spelling of a punctuator or keyword.
            pub fn text(self) -> &'static str {
                match self {
                    $(Kind::$punctuator => $text,)*
                    $(Kind::$keyword => [$($spelling),+][0],)*
                    _ => "",
                }
            }
        }

        const KEYWORDS: &[(&str, Kind)] = &[$($(($spelling, Kind::$keyword),)+)*];
    };
}

kinds! {
    punctuators {
        LeftBracket "[" RightBracket "]" LeftParen "(" RightParen ")" LeftBrace "{" RightBrace "}"
        Dot "." Arrow "->" PlusPlus "++" MinusMinus "--" Ampersand "&" Star "*" Plus "+" Minus "-"
        Tilde "~" Bang "!" Slash "/" Percent "%" ShiftLeft "<<" ShiftRight ">>" Less "<" Greater ">"
        LessEqual "<=" GreaterEqual ">=" EqualEqual "==" BangEqual "!=" Caret "^" Bar "|" AndAnd "&&"
        BarBar "||" Question "?" Colon ":" Semicolon ";" Ellipsis "..." Equal "=" StarEqual "*="
        SlashEqual "/=" PercentEqual "%=" PlusEqual "+=" MinusEqual "-=" ShiftLeftEqual "<<="
        ShiftRightEqual ">>=" AmpersandEqual "&=" CaretEqual "^=" BarEqual "|=" Comma "," Hash "#"
        HashHash "##"
    }
    keywords {
        // From `Typedef` to `Attribute`: what can start a declaration. From `Void`: a type name.
        Typedef "typedef" Extern "extern" Static "static" Auto "auto" Register "register"
        ThreadLocal "_Thread_local" "__thread" "thread_local" Constexpr "constexpr"
        Inline "inline" "__inline" "__inline__" Noreturn "_Noreturn" AutoType "__auto_type"
        Void "void" Bool "_Bool" "bool" Char "char" Short "short" Int "int" Long "long" Int128 "__int128"
        Float "float" "_Float32" Double "double" "_Float64" "_Float32x"
        Signed "signed" "__signed" "__signed__" Unsigned "unsigned"
        Complex "_Complex" "__complex" "__complex__"
        Unsupported "_Decimal32" "_Decimal64" "_Decimal128" "_Float16" "_Float128" "__float128" "_BitInt" "_Imaginary"
        Struct "struct" Union "union" Enum "enum" Typeof "typeof" "__typeof" "__typeof__"
        TypeofUnqual "typeof_unqual" "__typeof_unqual" "__typeof_unqual__"
        Const "const" "__const" "__const__" Volatile "volatile" "__volatile" "__volatile__"
        Restrict "restrict" "__restrict" "__restrict__" Atomic "_Atomic" Alignas "_Alignas" "alignas"
        Attribute "__attribute__" "__attribute"

        StaticAssert "_Static_assert" "static_assert" Extension "__extension__" Label "__label__"
        Asm "asm" "__asm" "__asm__" Break "break" Case "case" Continue "continue" Default "default"
        Do "do" Else "else" For "for" Goto "goto" If "if" Return "return" Switch "switch" While "while"
        Sizeof "sizeof" Alignof "_Alignof" "alignof" "__alignof" "__alignof__" Generic "_Generic"
        Real "__real__" "__real" Imag "__imag__" "__imag" True "true" False "false" Nullptr "nullptr"
    }
}

/// Keywords since C23, which older programs may use as names.
const C23_KEYWORDS: &[&str] = &[
    "alignas",
    "alignof",
    "bool",
    "constexpr",
    "false",
    "nullptr",
    "static_assert",
    "thread_local",
    "true",
    "typeof_unqual",
];

pub fn keywords(standard: Standard) -> impl Iterator<Item = (&'static str, Kind)> {
    KEYWORDS.iter().copied().filter(move |&(spelling, _)| match spelling {
        "asm" => standard.gnu,
        "typeof" => standard.gnu || standard.year >= 2023,
        "inline" => standard.gnu || standard.year >= 1999,
        "restrict" => standard.year >= 1999,
        _ => standard.year >= 2023 || !C23_KEYWORDS.contains(&spelling),
    })
}

impl Kind {
    pub fn is_word(self) -> bool {
        self == Kind::Identifier || self >= Kind::Typedef
    }

    /// How tightly a binary operator binds, from 0 for the comma. Assignments are left out.
    pub fn precedence(self) -> Option<u8> {
        Some(match self {
            Kind::Comma => 0,
            Kind::Question => 1,
            Kind::BarBar => 2,
            Kind::AndAnd => 3,
            Kind::Bar => 4,
            Kind::Caret => 5,
            Kind::Ampersand => 6,
            Kind::EqualEqual | Kind::BangEqual => 7,
            Kind::Less | Kind::Greater | Kind::LessEqual | Kind::GreaterEqual => 8,
            Kind::ShiftLeft | Kind::ShiftRight => 9,
            Kind::Plus | Kind::Minus => 10,
            Kind::Star | Kind::Slash | Kind::Percent => 11,
            _ => return None,
        })
    }

    pub fn starts_declaration(self) -> bool {
        (Kind::Typedef..=Kind::Attribute).contains(&self)
    }

    pub fn starts_type_name(self) -> bool {
        (Kind::Void..=Kind::Attribute).contains(&self)
    }
}

impl Token {
    pub fn new(kind: Kind, name: Name, position: Position) -> Token {
        Token { kind, flags: 0, name, position }
    }

    pub fn has(self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    pub fn spelling(self, names: &Names) -> &[u8] {
        if self.name == Name::EMPTY { self.kind.text().as_bytes() } else { names.bytes(self.name) }
    }

    /// How an error message refers to the token.
    pub fn describe(self, names: &Names) -> String {
        match self.kind {
            Kind::End => "the end of the input".into(),
            Kind::String => "a string".into(),
            _ => format!("`{}`", String::from_utf8_lossy(self.spelling(names))),
        }
    }
}

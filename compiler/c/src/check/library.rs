//! The library functions whose types the compiler knows.
//!
//! They serve `__builtin_NAME`, calls without a declaration, and calls that the compiler makes itself.

use super::Checker;
use crate::attribute::{Flag, Format};
use crate::source::Position;
use crate::tree::{ExprId, Global, GlobalId};
use crate::types::{CONST, Kind, Prototype, Rank, Type};

/// The result, then the parameters: `v`oid, `i`nt, `l`ong, long lon`g`, si`z`e_t, `p` for `void *`, `s`
/// for `char *`, capitals for pointers to const, `d`ouble and its `c`omplex type, `f`loat and its
/// comple`x` type, and `.` for `...`.
const FUNCTIONS: &[(&str, &str)] = &[
    ("v", "abort"),
    ("vi", "exit _exit _Exit"),
    (
        "ii",
        "abs putchar isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit toascii tolower toupper",
    ),
    ("ll", "labs"),
    ("gg", "llabs"),
    ("pz", "malloc __side_stack_allocate"),
    ("pzz", "calloc aligned_alloc"),
    ("ppz", "realloc"),
    ("vp", "free __side_stack_release"),
    ("p", "__side_stack_mark"),
    ("ppPz", "memcpy memmove mempcpy"),
    ("ppiz", "memset"),
    ("pPiz", "memchr"),
    ("iPPz", "memcmp bcmp"),
    ("vpz", "bzero"),
    ("vPpz", "bcopy"),
    ("zS", "strlen"),
    ("zSz", "strnlen"),
    ("zSS", "strspn strcspn"),
    ("iSS", "strcmp strcasecmp"),
    ("iSSz", "strncmp strncasecmp"),
    ("ssS", "strcpy strcat stpcpy"),
    ("ssSz", "strncpy strncat stpncpy"),
    ("sSi", "strchr strrchr index rindex"),
    ("sSS", "strstr strpbrk"),
    ("sS", "strdup"),
    ("sSz", "strndup"),
    ("iS", "puts"),
    ("iS.", "printf scanf"),
    ("isS.", "sprintf"),
    ("iSS.", "sscanf"),
    ("iszS.", "snprintf"),
    ("ipS.", "fprintf fscanf"),
    ("iSs", "vprintf"),
    ("isSs", "vsprintf"),
    ("iszSs", "vsnprintf"),
    ("ipSs", "vfprintf"),
    ("iSp", "fputs"),
    ("iip", "fputc putc"),
    ("zPzzp", "fwrite"),
    ("cdddd", "__muldc3 __divdc3"),
    ("xffff", "__mulsc3 __divsc3"),
    ("ip", "setjmp"),
    ("i.", tilecc_ir::IS_CONSTANT),
    ("vpi", "longjmp"),
];

/// These also come with `f` and `l` at the end. `d` is their float type, and `c` its complex one.
const MATHEMATICS: &[(&str, &str)] = &[
    (
        "dd",
        "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor lgamma log log10 log1p log2 logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc",
    ),
    ("ddd", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"),
    ("dddd", "fma"),
    ("ddi", "ldexp scalbn"),
    ("ddp", "frexp modf"),
    ("id", "ilogb"),
    ("ld", "lrint lround"),
    ("gd", "llrint llround"),
    ("dc", "cabs carg creal cimag"),
    ("cc", "conj cexp clog csqrt csin ccos ctan cproj"),
    ("ccc", "cpow"),
];

/// The ways to read a name as a stem and the suffix of a float type.
pub fn float_variants(name: &str) -> impl Iterator<Item = (&str, Type)> {
    [("", Type::DOUBLE), ("f", Type::FLOAT), ("l", Type::LONG_DOUBLE)]
        .into_iter()
        .filter_map(move |(suffix, ty)| Some((name.strip_suffix(suffix)?, ty)))
}

pub fn signature(name: &str) -> Option<(&'static str, Type)> {
    let find = |table: &[(&'static str, &str)], name| {
        table.iter().find(|row| row.1.split(' ').any(|known| known == name)).map(|row| row.0)
    };
    let plain = find(FUNCTIONS, name).map(|letters| (letters, Type::DOUBLE));
    plain.or_else(|| float_variants(name).find_map(|(stem, ty)| Some((find(MATHEMATICS, stem)?, ty))))
}

impl Checker<'_> {
    /// The function of this name, declared now if the unit has not done so.
    pub(super) fn library_function(&mut self, text: &str, position: Position) -> Option<GlobalId> {
        let (letters, float) = signature(text)?;
        let name = self.names.intern(text.as_bytes());
        let types = &mut self.unit.types;
        let mut all = letters.trim_end_matches('.').bytes().map(|letter| match letter {
            b'v' => Type::VOID,
            b'i' => Type::INT,
            b'l' => Type::LONG,
            b'g' => Type::integer(Rank::LongLong, true),
            b'z' => types.size_t,
            b'f' => Type::FLOAT,
            b'x' => types.intern(Kind::Complex(Type::FLOAT)),
            b'd' => float,
            b'c' => types.intern(Kind::Complex(float)),
            _ => {
                let target = if letter.eq_ignore_ascii_case(&b's') { Type::CHAR } else { Type::VOID };
                let target = types.qualified(target, if letter.is_ascii_uppercase() { CONST } else { 0 });
                types.pointer_to(target)
            }
        });
        let (result, parameters) = (all.next()?, all.collect());
        let ty = types.function(Prototype {
            result,
            parameters,
            variadic: letters.ends_with('.'),
            old_style: false,
        });
        let mut global = Global { name, ty, position, external: true, implicit: true, ..Global::default() };
        let Some(declared) = self.linked.get(name) else { return Some(self.add_linked(global)) };
        // The unit's own declaration may have any type, so the call gets one of its own. Lowering gives
        // both the same symbol if the unit's is external.
        global.attributes = self.unit.globals[declared].attributes;
        global.attributes.alias = None;
        Some(self.unit.globals.push(global))
    }

    pub(super) fn call_library(
        &mut self,
        name: &str,
        arguments: &mut [ExprId],
        position: Position,
    ) -> ExprId {
        let Some(id) = self.library_function(name, position) else { return self.invalid(position) };
        let callee = self.global_place(id, position);
        let callee = self.value(callee);
        let Some(prototype) = self.unit.types.prototype(self.unit.globals[id].ty).cloned() else {
            return callee;
        };
        for (argument, ty) in arguments.iter_mut().zip(prototype.parameters) {
            *argument = self.convert(*argument, ty);
        }
        let list = self.list(arguments);
        self.node(crate::tree::ExprKind::Call(callee, list), prototype.result, position)
    }

    /// Adds something with linkage. Old code declares library functions itself, without their attributes.
    pub(super) fn add_linked(&mut self, mut global: Global) -> GlobalId {
        let name = global.name;
        let format = |scans, string| Some(Format { scans, string, first_value: string + 1 });
        let attributes = &mut global.attributes;
        match self.names.bytes(name) {
            _ if !global.external => {}
            b"setjmp" | b"_setjmp" | b"sigsetjmp" | b"vfork" => attributes.set(Flag::ReturnsTwice),
            _ if !self.options.library_builtins => {}
            b"abort" | b"exit" | b"_exit" | b"_Exit" | b"longjmp" => attributes.set(Flag::NoReturn),
            b"printf" => attributes.format = format(false, 1),
            b"fprintf" | b"sprintf" => attributes.format = format(false, 2),
            b"snprintf" => attributes.format = format(false, 3),
            b"scanf" => attributes.format = format(true, 1),
            b"fscanf" | b"sscanf" => attributes.format = format(true, 2),
            _ => {}
        }
        let id = self.unit.globals.push(global);
        self.linked.set(name, Some(id));
        id
    }
}

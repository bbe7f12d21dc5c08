//! What attributes say about a declaration or a type.

use crate::names::Name;
use crate::tree::GlobalId;

/// An attribute that is either there or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    AlwaysInline,
    Cold,
    Common,
    Const,
    Deprecated,
    GnuInline,
    Interrupt,
    Malloc,
    MayAlias,
    MustUse,
    NoCommon,
    NoInline,
    NoReturn,
    Packed,
    Pure,
    ReturnsTwice,
    TransparentUnion,
    Unused,
    Used,
    Weak,
    WeakReference,
    /// From `optimize("wrapv")`.
    WrapSigned,
}

/// How an attribute's arguments are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Flag(Flag),
    Alias,
    Aligned,
    Cleanup,
    Constructor,
    Destructor,
    Format,
    Mode,
    Optimize,
    Section,
    VectorSize,
    /// It would change the program's meaning, so it cannot be passed over.
    Unsupported,
    /// It only helps a compiler to warn or to optimize.
    Ignored,
}

/// Which arguments of a function are a format and the values for it, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub scans: bool,
    pub string: u8,
    /// 0 if the values come in a `va_list`.
    pub first_value: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    flags: u32,
    /// 0 if none was asked for.
    pub align: u32,
    pub vector_size: u32,
    /// The size that `mode` asks for, and whether it is that of a float.
    pub mode: Option<(u8, bool)>,
    pub format: Option<Format>,
    pub alias: Option<Name>,
    pub section: Option<Name>,
    /// From `asm("name")` after a declarator.
    pub assembly_name: Option<Name>,
    pub constructor: Option<u16>,
    pub destructor: Option<u16>,
    pub cleanup: Option<GlobalId>,
}

impl Attributes {
    pub fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u32 != 0
    }

    pub fn set(&mut self, flag: Flag) {
        self.flags |= 1 << flag as u32;
    }

    pub fn merge(&mut self, other: &Attributes) {
        *self = Attributes {
            flags: self.flags | other.flags,
            align: self.align.max(other.align),
            vector_size: self.vector_size.max(other.vector_size),
            mode: other.mode.or(self.mode),
            format: other.format.or(self.format),
            alias: other.alias.or(self.alias),
            section: other.section.or(self.section),
            assembly_name: other.assembly_name.or(self.assembly_name),
            constructor: other.constructor.or(self.constructor),
            destructor: other.destructor.or(self.destructor),
            cleanup: other.cleanup.or(self.cleanup),
        }
    }
}

/// A word without the double underscores that may surround it.
pub fn plain_word(word: &str) -> &str {
    word.strip_prefix("__").and_then(|word| word.strip_suffix("__")).unwrap_or(word)
}

const IGNORED: &str = "access alloc_align alloc_size artificial assume assume_aligned cdecl designated_init error \
    externally_visible fallthrough fastcall flatten format_arg gcc_struct hot leaf no_icf no_instrument_function \
    no_reorder no_sanitize no_sanitize_address no_sanitize_undefined no_stack_protector noclone nonnull nonstring \
    nothrow regparm reproducible returns_nonnull sentinel stdcall target tls_model uninitialized unsequenced \
    visibility warning";

impl Form {
    pub fn named(name: &str) -> Option<Form> {
        Some(match plain_word(name) {
            "always_inline" => Form::Flag(Flag::AlwaysInline),
            "cold" => Form::Flag(Flag::Cold),
            "common" => Form::Flag(Flag::Common),
            "const" => Form::Flag(Flag::Const),
            "deprecated" => Form::Flag(Flag::Deprecated),
            "gnu_inline" => Form::Flag(Flag::GnuInline),
            "interrupt" => Form::Flag(Flag::Interrupt),
            "malloc" => Form::Flag(Flag::Malloc),
            "may_alias" => Form::Flag(Flag::MayAlias),
            "warn_unused_result" | "nodiscard" => Form::Flag(Flag::MustUse),
            "nocommon" => Form::Flag(Flag::NoCommon),
            "noinline" | "noipa" => Form::Flag(Flag::NoInline),
            "noreturn" | "_Noreturn" => Form::Flag(Flag::NoReturn),
            "packed" => Form::Flag(Flag::Packed),
            "pure" => Form::Flag(Flag::Pure),
            "returns_twice" => Form::Flag(Flag::ReturnsTwice),
            "transparent_union" => Form::Flag(Flag::TransparentUnion),
            "unused" | "maybe_unused" => Form::Flag(Flag::Unused),
            "used" | "retain" => Form::Flag(Flag::Used),
            "weak" => Form::Flag(Flag::Weak),
            "weakref" => Form::Flag(Flag::WeakReference),
            "alias" => Form::Alias,
            "aligned" => Form::Aligned,
            "cleanup" => Form::Cleanup,
            "constructor" => Form::Constructor,
            "destructor" => Form::Destructor,
            "format" => Form::Format,
            "mode" => Form::Mode,
            "optimize" => Form::Optimize,
            "section" => Form::Section,
            "vector_size" => Form::VectorSize,
            "scalar_storage_order" | "ms_struct" | "ifunc" | "naked" => Form::Unsupported,
            name if IGNORED.split(' ').any(|known| known == name) => Form::Ignored,
            _ => return None,
        })
    }
}

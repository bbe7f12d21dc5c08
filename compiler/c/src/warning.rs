//! The warnings, by GCC's names, and which of them are on.

#[derive(Clone, Copy, PartialEq, Eq)]
enum Group {
    Default,
    All,
    Extra,
    Named,
}

macro_rules! warnings {
    ($($variant:ident $name:literal $group:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning { $($variant),* }

        const WARNINGS: &[(Warning, &str, Group)] = &[$((Warning::$variant, $name, Group::$group)),*];
    };
}

warnings! {
    ArrayBounds "array-bounds" All,
    Attributes "attributes" Default,
    BuiltinMismatch "builtin-declaration-mismatch" Default,
    CharSubscripts "char-subscripts" All,
    Cpp "cpp" Default,
    Deprecated "deprecated-declarations" Default,
    DiscardedQualifiers "discarded-qualifiers" Default,
    DivByZero "div-by-zero" Default,
    EmptyBody "empty-body" Extra,
    ExcessInitializers "excess-initializers" Default,
    ExtraTokens "extra-tokens" Default,
    Format "format" All,
    ImplicitFunction "implicit-function-declaration" Default,
    ImplicitInt "implicit-int" Default,
    IncompatiblePointers "incompatible-pointer-types" Default,
    IntConversion "int-conversion" Default,
    IntToPointerCast "int-to-pointer-cast" Default,
    MacroRedefined "macro-redefined" Default,
    Multichar "multichar" Default,
    Nonstandard "nonstandard" Default,
    Overflow "overflow" Default,
    Parentheses "parentheses" All,
    PointerSign "pointer-sign" All,
    PointerToIntCast "pointer-to-int-cast" Default,
    Pragmas "pragmas" Default,
    ReturnLocalAddress "return-local-addr" Default,
    ReturnMismatch "return-mismatch" Default,
    ReturnType "return-type" All,
    Shadow "shadow" Named,
    ShiftCountNegative "shift-count-negative" Default,
    ShiftCountOverflow "shift-count-overflow" Default,
    ShiftOverflow "shift-overflow" Default,
    SignCompare "sign-compare" Extra,
    SizeofArrayArgument "sizeof-array-argument" Default,
    StrictPrototypes "strict-prototypes" Named,
    StringCompare "address" All,
    Switch "switch" All,
    TypeLimits "type-limits" All,
    Undef "undef" Named,
    Uninitialized "uninitialized" All,
    UnusedFunction "unused-function" All,
    UnusedLabel "unused-label" All,
    UnusedParameter "unused-parameter" Extra,
    UnusedResult "unused-result" Default,
    UnusedValue "unused-value" All,
    UnusedVariable "unused-variable" All,
    Vla "vla" Named,
}

impl Warning {
    pub fn name(self) -> &'static str {
        WARNINGS[self as usize].1
    }

    fn bit(self) -> u64 {
        1 << self as u32
    }
}

/// Sets of warnings, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warnings {
    enabled: u64,
    /// Those that were named one by one, which a later group does not override.
    named: u64,
    errors: u64,
    never_errors: u64,
    /// `-w`.
    pub silent: bool,
}

fn matching(wanted: impl Fn(&str, Group) -> bool) -> u64 {
    WARNINGS.iter().filter(|row| wanted(row.1, row.2)).fold(0, |set, row| set | row.0.bit())
}

impl Default for Warnings {
    fn default() -> Warnings {
        let enabled = matching(|_, group| group == Group::Default);
        Warnings { enabled, named: 0, errors: 0, never_errors: 0, silent: false }
    }
}

impl Warnings {
    /// Applies what follows `-W`. Names of warnings that other compilers have do nothing.
    pub fn apply(&mut self, option: &str) {
        let (on, option) = option.strip_prefix("no-").map_or((true, option), |rest| (false, rest));
        let update = |set: &mut u64, bits: u64| *set = if on { *set | bits } else { *set & !bits };
        if option == "error" {
            return update(&mut self.errors, !0);
        }
        let (as_error, name) = option.strip_prefix("error=").map_or((false, option), |rest| (true, rest));
        let bits = match name.split('=').next().unwrap_or_default() {
            "all" => matching(|_, group| group == Group::All) & !self.named,
            "extra" | "" => matching(|_, group| group == Group::Extra) & !self.named,
            "unused" => matching(|name, group| name.starts_with("unused-") && group == Group::All),
            "implicit" => matching(|name, _| name.starts_with("implicit-")),
            name => {
                let bits = matching(|known, _| known == name);
                self.named |= bits;
                bits
            }
        };
        if as_error {
            update(&mut self.errors, bits);
            self.never_errors = if on { self.never_errors & !bits } else { self.never_errors | bits };
        }
        if on || !as_error {
            update(&mut self.enabled, bits);
        }
    }

    pub fn is_enabled(&self, warning: Warning) -> bool {
        self.enabled & warning.bit() != 0 && !self.silent
    }

    pub fn is_error(&self, warning: Warning) -> bool {
        self.errors & !self.never_errors & warning.bit() != 0
    }
}

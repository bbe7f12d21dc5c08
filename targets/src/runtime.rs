//! The portable runtime library, as source. Files go by their paths inside `targets/runtime`.

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

pub fn file(path: &str) -> Option<&'static [u8]> {
    FILES.binary_search_by_key(&path, |file| file.0).ok().map(|index| FILES[index].1)
}

/// The C file that defines a public name. On some targets it may leave the definition out.
pub fn defining(name: &str) -> Option<&'static str> {
    SYMBOLS.binary_search_by_key(&name, |symbol| symbol.0).ok().map(|index| FILES[SYMBOLS[index].1].0)
}

pub fn paths() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|file| file.0)
}

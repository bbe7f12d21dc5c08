//! Printing tables as Rust constant expressions, which `targets/build.rs` compiles into the binary.

pub use tilecc_bake::Bake;

pub trait Bake {
    /// Appends an expression that has this value.
    fn bake(&self, out: &mut String);
}

/// Gives a table that was built at run time the lifetime of a baked one.
pub fn leak<T>(items: impl IntoIterator<Item = T>) -> &'static [T] {
    Box::leak(items.into_iter().collect())
}

pub fn leak_str(text: &str) -> &'static str {
    Box::leak(text.into())
}

macro_rules! bake_as_debug {
    ($($type:ty)*) => {$(
        impl Bake for $type {
            fn bake(&self, out: &mut String) {
                out.push_str(&format!("{self:?}"));
            }
        }
    )*};
}

bake_as_debug!(bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 &str);

macro_rules! bake_tuple {
    ($($type:ident $index:tt),*) => {
        impl<$($type: Bake),*> Bake for ($($type,)*) {
            fn bake(&self, out: &mut String) {
                out.push('(');
                $(self.$index.bake(out); out.push(',');)*
                out.push(')');
            }
        }
    };
}

bake_tuple!(A 0, B 1);
bake_tuple!(A 0, B 1, C 2);

impl<T: Bake> Bake for [T] {
    fn bake(&self, out: &mut String) {
        out.push('[');
        for item in self {
            item.bake(out);
            out.push(',');
        }
        out.push_str("]\n");
    }
}

impl<T: Bake, const N: usize> Bake for [T; N] {
    fn bake(&self, out: &mut String) {
        self[..].bake(out);
    }
}

impl<T: Bake + ?Sized> Bake for &T {
    fn bake(&self, out: &mut String) {
        out.push('&');
        (**self).bake(out);
    }
}

impl<T: Bake> Bake for Option<T> {
    fn bake(&self, out: &mut String) {
        match self {
            None => out.push_str("None"),
            Some(value) => {
                out.push_str("Some(");
                value.bake(out);
                out.push(')');
            }
        }
    }
}

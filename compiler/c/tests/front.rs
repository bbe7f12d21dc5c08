//! The front end alone: what the preprocessor makes of a text, and what a faulty source is told.
//! Programs that run are in the toolchain's own tests.

use std::path::Path;
use tilecc_c::{Files, Language, Options, preprocess};
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::layout::BitFields;
use tilecc_machine::{DataLayout, Scalar};

const fn bytes(size: u8) -> Scalar {
    Scalar { size, align: 1 }
}

const SIXTEEN_BITS: DataLayout = DataLayout {
    big_endian: true,
    char_is_signed: true,
    short: bytes(2),
    int: bytes(2),
    long: bytes(4),
    long_long: bytes(8),
    int128: None,
    pointer: bytes(2),
    float: bytes(4),
    double: bytes(8),
    long_double: bytes(8),
    bit_fields: BitFields::IntUnits,
    runs_written_code: false,
    macros: &[],
};

struct Headers;

impl Files for Headers {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        Ok(match path.to_str().unwrap() {
            "guarded.h" => "#ifndef G\n#define G\nguarded\n#endif\n",
            "half.h" => "#ifndef H\n#define H\n#else\nagain\n#endif\n",
            "once.h" | "./once.h" => "#pragma once\nonce",
            "self.h" => "#include \"self.h\"\n#include \"self.h\"\n",
            "first/both.h" => "first\n#include_next <both.h>\n",
            _ => return Err(std::io::ErrorKind::NotFound.into()),
        }
        .into())
    }

    fn built_in(&self, name: &str) -> Option<&[u8]> {
        (name == "both.h").then_some(b"built_in")
    }
}

fn options() -> Options {
    let mut options = Options { include_folders: vec!["first".into()], ..Options::default() };
    options.warnings.apply("all");
    options
}

fn compile(source: &[u8], options: &Options) -> (Option<Vec<u8>>, Vec<Diagnostic>) {
    let (module, diagnostics) =
        preprocess(Path::new("a.c"), source.into(), &SIXTEEN_BITS, options, &Headers).check().lower();
    (module.inspect(|module| tilecc_ir::verify(module).unwrap()).map(|module| module.to_bytes()), diagnostics)
}

#[test]
fn macros_expand() {
    let cases = [
        ("#define f(x) x g\n#define g(x) f(x)\nf(1)(2)(3)", "1 2 g(3)"),
        ("#define a a b\n#define b a\na b", "a a a b"),
        ("#define s(x) #x\ns( a  \"\\n\" /**/'\\\\'\n b )", r#""a \"\\n\" '\\\\' b""#),
        ("#define cat(a, b) a ## b\n#define one 1\ncat(o, ne) cat(one,) cat(,) cat(<, <=)", "1 1 <<="),
        ("#define log(f, ...) p(f, ##__VA_ARGS__)\nlog(a) log(a, b, c)", "p(a) p(a, b, c)"),
        ("#define e\n#define o(x, ...) x ## __VA_OPT__(y) #__VA_OPT__(x)\no(a, e) o(a, 1)", r#"a "" ay "a""#),
        ("#define minus -\n-minus minus-", "- - - -"),
        ("#define f(x) [x]\nf\n(1) f(\n#ifdef f\n2\n#endif\n) f", "[1] [2] f"),
        ("#if -1 > 0u && (1 || 1 / 0) && defined __STDC__ && 'a' == 97\nyes\n#elif 1 / 0\n#endif", "yes"),
        ("#if 0\ndon't /*\n#endif */\n#elifndef x\nyes\n#endif", "yes"),
        ("#def\\\nine lo\\\nng +\\\n+\nlong // x \\\ny", "++"),
        ("#line 40 \"b.c\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__", "40 \"b.c\" 0 1"),
        ("#define x 1\n_Pragma(\"push_macro(\\\"x\\\")\")\n#undef x\nx\n#pragma pop_macro(\"x\")\nx", "x 1"),
        (
            "#include \"guarded.h\"\n#include \"guarded.h\"\n#undef G\n#include \"guarded.h\"",
            "guarded guarded",
        ),
        (
            "#include \"half.h\"\n#include \"half.h\"\n#include \"once.h\"\n#include \"./once.h\"",
            "again once",
        ),
        (
            "#define h <both.h>\n#if __has_include(h) && !__has_include(\"no.h\")\n#include h\n#endif",
            "first built_in",
        ),
        ("__INT_MAX__ __SIZE_TYPE__ __INT32_TYPE__ __UINT64_C(1)", "0x7fff unsigned int long 1ULL"),
    ];
    for (source, expected) in cases {
        let options = options();
        let unit = preprocess(Path::new("a.c"), source.into(), &SIXTEEN_BITS, &options, &Headers);
        assert_eq!(unit.diagnostics(), [], "{source}");
        let text = String::from_utf8(unit.text(false)).unwrap();
        assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), expected, "{source}");
    }
}

/// Each line of the file that ends in `// error: text` or `// warning: text` must get such a
/// diagnostic, and no other line any.
#[test]
fn faults_are_reported_on_their_lines() {
    for source in [include_str!("errors.c"), include_str!("warnings.c")] {
        let found = compile(source.as_bytes(), &options()).1;
        for (line, number) in source.lines().zip(1..) {
            let here: Vec<_> = found
                .iter()
                .filter(|it| it.place.as_ref().is_some_and(|place| place.line == number))
                .collect();
            match line.split_once("// ").and_then(|(_, comment)| comment.split_once(": ")) {
                Some((severity, text)) => {
                    let fits = |it: &&Diagnostic| {
                        it.is_error() == (severity == "error") && it.message.contains(text)
                    };
                    assert!(here.iter().any(fits), "{line}\n{here:?}");
                }
                None => assert!(here.is_empty(), "{line}\n{here:?}"),
            }
        }
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "#define TWO \\\n 2 // note\nint f(void)\n{\n return TWO;\n}\n";
    let expected = compile(clean.as_bytes(), &options());
    assert!(expected.0.is_some());
    let latin = [clean.as_bytes(), b"/* caf\xe9 */"].concat();
    let variants =
        [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{}", clean.trim_end())];
    for variant in variants.map(String::into_bytes).into_iter().chain([latin]) {
        assert_eq!(compile(&variant, &options()), expected);
    }
    let utf16: Vec<u8> = clean.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(matches!(&compile(&utf16, &options()).1[..], [only] if only.message.contains("UTF-16")));
}

#[test]
fn only_a_directive_may_end_the_file_in_a_backslash() {
    for (source, is_valid) in
        [("int x;\\", false), ("int x;\\\n", false), ("int x\\\n;", true), ("#define X \\\n", true)]
    {
        assert_eq!(compile(source.as_bytes(), &options()).0.is_some(), is_valid, "{source}");
    }
}

#[test]
fn preprocessed_text_compiles_to_the_same_module() {
    let source = "#define ADD(a, b) ((a) + \\\n (b))\n#pragma pack(1)\nint f(int x)\n{\n x = ADD(x,\n __LINE__);\n#line 90\n return -ADD(-x, 1);\n}";
    let (options, again) = (options(), Options { language: Language::Preprocessed, ..options() });
    let text = preprocess(Path::new("a.c"), source.into(), &SIXTEEN_BITS, &options, &Headers).text(true);
    assert_eq!(compile(&text, &again), compile(source.as_bytes(), &options));
}

#[test]
fn deep_and_long_sources_compile_or_name_a_limit() {
    let around = |open: &str, close: &str, count| format!("{}x{}", open.repeat(count), close.repeat(count));
    let function = |body: String| format!("int f(int x) {{ {body}; return x; }}");
    for body in [
        around("(", ")", 4000),
        around("", "+x", 50_000),
        around("if (x) ", "", 3000),
        around("", "&&x", 20_000),
    ] {
        assert!(compile(function(body).as_bytes(), &options()).0.is_some());
    }
    let doubling: String = (0..40).map(|level| format!("#define m{level} m{0} m{0}\n", level + 1)).collect();
    let beyond = [
        function(around("(", ")", 100_000)),
        function(around("{", ";}", 100_000)),
        format!("int {};", around("*", "", 100_000)),
        format!("#if {}\n#endif", around("(", ")", 100_000)),
        format!("#define f(a) a\n{}", around("f(", ")", 2000)),
        format!("{doubling}#define m40\nm0"),
        "#include \"self.h\"".into(),
    ];
    for source in beyond {
        let found = compile(source.as_bytes(), &options()).1;
        assert!(matches!(&found[..], [only] if only.message.contains("limit")), "{:.40}: {found:?}", source);
    }
}

use tilecc_m4::Macros;

fn expand(text: &str) -> String {
    Macros::default().expand(text).unwrap()
}

#[test]
fn macros_expand_and_rescan() {
    for (text, expected) in [
        ("define(`twice', `$1$1')twice(`a,b') twice( x )", "a,ba,b x x "),
        ("define(`all', `$#:$*:$@')all(`a', (b,c))all", "2:a,(b,c):a,(b,c)0::"),
        ("define(`n', 1)pushdef(`n', 2)n popdef(`n')n undefine(`n')n", "2 1 n"),
        ("define(`count', `ifelse($1, 0, , `$1 count(decr($1))')')count(3)", "3 2 1 "),
        ("ifelse(a, b, 1, c, d, 2, 3) ifelse(a, b, 1)ifdef(`len', y, n)", "3 y"),
        ("define(`make', defn(`define'))make(`x', `y')x indir(`x') builtin(`len', abc)", "y y 3"),
        (
            "define(`f', `F')# f\n``f'' f dnl f\nchangequote([[, ]])[[f]] changecom(;)# f ; f",
            "# f\n`f' F f # F ; f",
        ),
        ("divert(2)b divert(1)a divert(-1)lost divert(0)m4wrap(`w ')c ", "c w a b "),
        ("define(`a', `b')define(`bc', `joined')a()c len index", "joined len index"),
        ("eval(2 ** 3 ** 2 - 7 / 2, 16, 4) eval(0 && 1 / 0) eval(-1 >> 1 == -0r3:1)", "01fd 0 1"),
        ("substr(abcdef, 2, 3) index(abc, c) translit(`a-z', `a-c-', `C-A')", "cde 2 Cz"),
        ("patsubst(`one two', `\\(\\w\\)\\w*', `<\\1>') regexp(`a+b', `+b$')", "<o> <t> 1"),
        ("format(`%-4s|%04x|%+d|%.2f', ab, 255, 3, 2.5)", "ab  |00ff|+3|2.50"),
        ("format(`%g %g %G %.2g', 100, 0.25, 1e-7, 1234)", "100 0.25 1E-07 1.2e+03"),
        ("define(`at', `$1 __line__')m4wrap(`__line__')\nat(\n__line__) __line__ ", "\n3 2 3 1"),
    ] {
        assert_eq!(expand(text), expected, "{text}");
    }
}

#[test]
fn lines_lead_back_to_the_call() {
    let macros = Macros::load("macros.m4", "define(`two', `a\nb')").unwrap();
    assert_eq!(macros.expand_file("x.s", b"first\ntwo\ndnl\nlast\n").unwrap().lines, [1, 2, 2, 4]);
}

#[test]
fn faults_name_their_line() {
    for (text, message) in [
        ("\n`open", "never closed"),
        ("\neval(1 / 0)", "division by zero"),
        ("\ndefine(`f', `f(f(x))')f", "nested deeper than the limit of 65536"),
        ("\nesyscmd(`true')", "unsupported"),
    ] {
        let error = Macros::default().expand(text).unwrap_err();
        assert!(error.message.contains(message) && error.place.as_ref().unwrap().line == 2, "{error}");
    }
}

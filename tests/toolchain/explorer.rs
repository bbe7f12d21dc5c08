//! The explorer: its guards through plain HTTP, and its page in a browser.

use crate::browser::Browser;
use crate::project::assert_in_order;
use serde_json::{Value, json};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};

const SOURCE: &str = "#editor textarea";

struct Explorer {
    child: Child,
    host: String,
}

impl Explorer {
    fn start(folder: &Path, arguments: &[&str]) -> Explorer {
        let mut command = crate::tilecc();
        command.args(["explore", "--port=0"]).args(arguments).current_dir(folder).env("PRIVATE", "hunter2");
        let (mut child, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let host = line.split('/').nth(2).unwrap().to_string();
        assert!(host.starts_with("127.0.0.1:"));
        Explorer { child, host }
    }

    fn send(&self, request: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(request.replace("HOST", &self.host).as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// The body of the answer.
    fn post(&self, path: &str, job: Value) -> String {
        let head = format!(
            "Host: HOST\r\nOrigin: http://HOST\r\nContent-Type: application/json\r\nContent-Length: {}",
            job.to_string().len()
        );
        self.send(&format!("POST /api/{path} HTTP/1.1\r\n{head}\r\n\r\n{job}"))
            .split_once("\r\n\r\n")
            .unwrap()
            .1
            .into()
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn only_its_own_page_is_answered() {
    let explorer = Explorer::start(Path::new("."), &[]);
    let post = "POST /api/compile HTTP/1.1\r\nHost: HOST\r\n";
    for (request, status) in [
        ("GET / HTTP/1.1\r\nHost: HOST\r\n", 200),
        ("GET /main.js HTTP/1.1\r\nHost: localhost:8000\r\nSec-Fetch-Site: same-origin\r\n", 200),
        ("GET / HTTP/1.1\r\nHost: HOST\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Mode: navigate\r\n", 200),
        ("GET /api/start HTTP/1.1\r\nHost: other.example\r\n", 403),
        ("GET /api/start HTTP/1.1\r\nHost: localhost.other.example:80\r\n", 403),
        ("GET /api/start HTTP/1.0\r\n", 403),
        ("GET /api/start HTTP/1.1\r\nHost: HOST\r\nSec-Fetch-Site: same-site\r\n", 403),
        ("GET /../Cargo.toml HTTP/1.1\r\nHost: HOST\r\n", 404),
        (
            &format!(
                "{post}Origin: http://other.example\r\nContent-Type: application/json\r\nContent-Length: 0\r\n"
            ),
            403,
        ),
        (&format!("{post}Origin: null\r\n"), 403),
        (&format!("{post}Content-Type: text/plain\r\nContent-Length: 0\r\n"), 415),
        (&format!("{post}Content-Type: application/json\r\nContent-Length: 99999999\r\n"), 413),
        (&format!("{post}Content-Type: application/json\r\nContent-Length: 0\r\n"), 400),
        ("hello\r\n", 400),
    ] {
        assert_in_order(
            &explorer.send(&format!("{request}\r\n")),
            &[&format!("HTTP/1.1 {status} "), "default-src 'none'"],
        );
    }
}

#[test]
fn code_from_the_page_gets_no_files_and_has_limits() {
    let folder = tempfile::tempdir().unwrap();
    let (own, secret) = (folder.path().join("own"), folder.path().join("secret.h"));
    fs::create_dir(&own).unwrap();
    for (name, text) in [
        ("own/main.c", ""),
        ("own/near.h", "int near = 41;"),
        ("own/.hidden", "hunter2"),
        ("secret.h", "hunter2"),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    std::os::unix::fs::symlink(&secret, own.join("link.h")).unwrap();
    let (explorer, secret) = (Explorer::start(&own, &["--max-steps=20000000", "main.c"]), secret.display());
    let ask = |path: &str, target: &str, options: &str, source: &str| {
        let answer = explorer.post(
            path,
            json!({ "target": target, "options": options, "source": source, "view": "assembly" }),
        );
        assert!(!answer.contains("hunter2"), "{source}\n{answer}");
        answer
    };
    assert_in_order(
        &ask("run", "m1", "", "#include \"near.h\"\nint main(void) { return near + 1; }"),
        &["exit 42"],
    );
    for name in ["../secret.h", &secret.to_string(), "link.h", ".hidden", "../absent.h"] {
        for line in [format!("#include \"{name}\""), format!("char text[] = {{\n#embed \"{name}\"\n}};")] {
            assert_in_order(&ask("compile", "m1", "", &line), &["reads only the opened file's folder"]);
        }
    }
    for options in [
        format!("-include {secret}"),
        format!("-Wp-include{secret}"),
        "-I..".into(),
        "@../secret.h".into(),
        "-Wf-g,;".into(),
    ] {
        assert_in_order(&ask("compile", "m1", &options, ""), &["does not take"]);
    }
    for text in [
        format!("include({secret})"),
        format!(".include \\\"{secret}\\\""),
        format!(".incbin \\\"{secret}\\\""),
    ] {
        assert_in_order(
            &ask("run", "m1", "", &format!("asm(\"{text}\"); int main(void) {{}}")),
            &["\"isError\":true"],
        );
    }
    assert_in_order(
        &ask(
            "run",
            "rv32",
            "",
            &format!("#line 1 \"{secret}\"\nint main(void) {{ return *(volatile int *)0; }}"),
        ),
        &["\"fault\""],
    );
    let thief = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { return 10 * !fopen(\"near.h\", \"r\") + 2 * !!remove(\"near.h\") + !getenv(\"PRIVATE\"); }";
    for machine in tilecc_targets::MACHINES {
        assert_in_order(&ask("run", machine.name, "", thief), &["exit 13"]);
        assert_in_order(
            &ask("run", machine.name, "", "int main(void) { for (;;); }"),
            &["\"instructions\":20000000", "step limit"],
        );
    }
    assert_in_order(
        &ask(
            "run",
            "rv32",
            "",
            "#include <stdio.h>\nint main(void) { for (;;) puts(\"0123456789abcdef0123456789abcdef\"); }",
        ),
        &["256 KiB of output"],
    );
    assert_in_order(
        &ask(
            "run",
            "ivm64",
            "",
            "#include <stdlib.h>\nvoid *volatile p; int main(void) { p = malloc(100 << 20); return !p; }",
        ),
        &["exit 1"],
    );
    if cfg!(target_os = "linux") {
        assert_in_order(
            &ask("compile", "ivm64", "", "char huge[3L << 30] = { [(3L << 30) - 1] = 1 };"),
            &["limit"],
        );
    }
}

#[test]
fn the_page_works_in_a_browser() {
    let folder = tempfile::tempdir().unwrap();
    let description = tilecc_targets::find("rv32").unwrap().files[0].1;
    let first = "/* </script><script>window.broken = 1</script> */\nint combine(int a, int b)\n{\n    return a - b;\n}\n";
    fs::write(folder.path().join("port.md"), description).unwrap();
    fs::write(folder.path().join("first.c"), format!("\u{feff}{}", first.replace('\n', "\r\n"))).unwrap();
    let explorer = Explorer::start(folder.path(), &["--md=port.md", "--max-steps=1000000000000", "first.c"]);
    let mut page = Browser::open(&format!("http://{}/", explorer.host));
    page.wait_for_text(".view [data-line='4']", "sub");
    assert_eq!(page.evaluate("$('#editor textarea').value"), first);
    page.wait_for("getComputedStyle($('.view [data-line=\"4\"]')).backgroundColor === getComputedStyle($('#editor [data-line=\"4\"]')).backgroundColor");

    // The description and the file are followed, and a rule's link leads to its line.
    fs::write(folder.path().join("port.md"), description.replace("\"sub %c,", "\"xor %c,")).unwrap();
    page.wait_for_text(".view [data-line='4']", "xor");
    page.click("[value=tiles]");
    page.wait_for_text(".view svg", "SUB4");
    page.click(".rules a");
    page.wait_for_text(".description .opened", "\"xor %c,");
    fs::write(folder.path().join("first.c"), first.replace("a - b", "a & b")).unwrap();
    page.wait_for_text(".view svg", "BAND4");

    // Editing, other targets and the other views.
    page.select(".target", "m1");
    page.click("[value=assembly]");
    page.fill(SOURCE, "int sum(int *p, int n)\n{\n    int total = 0;\n    while (n--)\n        total ^= *p++;\n    return total;\n}\n");
    page.wait_for_text(".view", "xor.16");
    page.click("[value=passes]");
    page.wait_for("$('.steps')");
    let promote = page.evaluate("$$('.steps span').findIndex((name) => name.textContent === 'promote') + 1");
    page.click(&format!(".steps button:nth-child({promote})"));
    page.wait_for("$$('.view .added').some((row) => row.textContent.includes('phi')) && $('.view .removed')");
    page.click(".steps button");
    page.wait_for("!$('.view .added')");
    page.click("[value=graph]");
    page.wait_for_text(".view svg", "loop depth 1");
    page.click("[value=dump]");
    page.wait_for_text(".view", "alloc of sum");

    page.click("[value=tiles]");
    page.fill(SOURCE, "static int thrice(int x) { return 3 * x; }\nint user(int x) { return thrice(x); }\n");
    page.wait_for_text(".view", "thrice has been inlined into user");
    page.wait_for("$('.view .card')");

    // An error shows at its line, and gives way when it is mended.
    page.fill(SOURCE, "int main(void)\n{\n    return <img src=x onerror='window.broken = 1'>;\n}\n");
    page.wait_for_text("#problems", "<img src=x");
    page.wait_for("$('#editor .error').dataset.line === '3' && $('.pane.stale')");
    let echo = "#include <stdio.h>\nint main(void)\n{\n    printf(\"</script><b>%c\", getchar());\n    return 3;\n}\n";
    page.fill(SOURCE, echo);
    page.wait_for("$('#problems').hidden && !$('.pane.stale') && !$('#editor .error')");

    // Two targets run side by side.
    page.click("#compare");
    page.click("#results [value=input]");
    page.wait_for("$('#input').checkVisibility()");
    page.fill("#input", "!");
    page.click("#run");
    page.wait_for_text("#output .printed", "</script><b>!");
    page.wait_for("$$('#output .status').map((cell) => cell.textContent).join() === 'exit 3,exit 3'");
    page.wait_for("$$('#output td.cycles, #output td.code').every((cell) => /[1-9]/.test(cell.firstChild.data)) && $('#editor .heat')");

    page.fill(
        SOURCE,
        "#include <stdio.h>\nint main(void)\n{\n    puts(\"begun\"), fflush(stdout);\n    for (;;) {}\n}\n",
    );
    page.click("#run");
    page.wait_for_text("#run", "Stop");
    // A click that comes before the run has reached the server stops nothing.
    page.wait_for("$('#output .status') || !($('#run').textContent === 'Stop' && $('#run').click(), true)");
    page.wait_for_text("#output", "stopped");
    page.wait_for_text("#output", "begun");
    page.wait_for_text("#output .problem", "for (;;)");
    assert_eq!((page.evaluate("window.broken"), &page.complaints[..]), (Value::Null, &[][..]));

    let explorer = Explorer::start(folder.path(), &[]);
    page.call(
        "Page.navigate",
        json!({ "url": format!("http://{}/#source=primes.py&target=m1&view=tiles", explorer.host) }),
    );
    page.wait_for_text(".view .cover", "m1.md:");
    page.click("#run");
    page.wait_for_text("#output .printed", "168");
}

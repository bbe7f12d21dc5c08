//! What is at each path: the page's files, what it starts from, and the workers' answers.

use super::Arguments;
use super::http::{LONGEST_BODY, Request, Response};
use crate::failure::Failure;
use crate::target::{DEFAULT_TARGET, built_in};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

macro_rules! page_files {
    ($($name:literal)*) => { [$((concat!("/", $name), include_str!(concat!("../../page/", $name)))),*] };
}

const PAGE: [(&str, &str); 12] = page_files!(
    "index.html" "icon.svg" "style.css" "api.js" "dom.js" "editor.js" "highlight.js" "main.js" "pane.js" "results.js"
    "tiles.js" "views.js"
);
const EXAMPLES: [(&str, &str); 2] = [
    ("primes.c", include_str!("../../examples/primes.c")),
    ("primes.py", include_str!("../../examples/primes.py")),
];
const MOST_WORKERS: usize = 8;

pub struct Site<'a> {
    arguments: &'a Arguments,
    /// The description's time of change when it was last read, and the files that it then named.
    named: Mutex<(String, Vec<PathBuf>)>,
    /// For each worker, whether it runs a program, and its input. It stops when that is closed.
    workers: Mutex<Vec<(u32, bool, Option<ChildStdin>)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Changes when a file does.
fn stamp(path: &Path) -> String {
    format!("{:?}", std::fs::metadata(path).and_then(|data| Ok((data.modified()?, data.len()))).ok())
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn json(value: &Value) -> Response {
    Response::new("application/json", value.to_string().into_bytes())
}

impl Site<'_> {
    pub fn new(arguments: &Arguments) -> Result<Site<'_>, Failure> {
        arguments.target.target.as_deref().map(built_in).transpose()?;
        // A description may be faulty for now, but it must be there.
        arguments.target.md.as_deref().map(crate::files::read).transpose()?;
        if let Some(path) = &arguments.file {
            if !path
                .extension()
                .is_some_and(|extension| ["c", "h", "i", "py"].iter().any(|known| extension == *known))
            {
                return Err(Failure::Usage(format!(
                    "{}: the explorer takes C and Mini-Python sources",
                    path.display()
                )));
            } else if crate::files::read(path)?.len() > LONGEST_BODY / 2 {
                return Err(Failure::input(format!(
                    "{} is larger than the explorer's limit of 1 MiB",
                    path.display()
                )));
            }
        }
        Ok(Site { arguments, named: Mutex::default(), workers: Mutex::default() })
    }

    pub fn answer(&self, request: Request) -> Response {
        let path = if request.path == "/" { "/index.html" } else { &request.path };
        match (path, request.body) {
            ("/graph.css", None) => Response::new("text/css", tilecc_graphs::STYLE.as_bytes()),
            (_, None) if let Some((_, text)) = PAGE.iter().find(|file| file.0 == path) => {
                let kinds = [(".html", "text/html"), (".css", "text/css"), (".svg", "image/svg+xml")];
                Response::new(
                    kinds.iter().find(|kind| path.ends_with(kind.0)).map_or("text/javascript", |kind| kind.1),
                    text.as_bytes(),
                )
            }
            ("/api/start", None) => json(&self.start()),
            ("/api/stamps", None) => json(&self.stamps()),
            (_, None)
                if let Some(text) =
                    path.strip_prefix("/api/description/").and_then(|name| self.description(name)) =>
            {
                json(&text.into())
            }
            ("/api/compile" | "/api/run", Some(body)) => self.delegate(path == "/api/run", &body),
            ("/api/stop", Some(_)) => {
                lock(&self.workers).iter_mut().filter(|worker| worker.1).for_each(|worker| worker.2 = None);
                json(&Value::Null)
            }
            _ => Response::refusal("404 Not Found", "there is nothing here"),
        }
    }

    fn start(&self) -> Value {
        let (target, file) = (&self.arguments.target, self.arguments.file.as_deref());
        let own = target.md.as_ref().map(
            |path| json!({ "id": "md", "name": path.file_name().unwrap_or_default().to_string_lossy() }),
        );
        let built_in = tilecc_targets::MACHINES
            .iter()
            .map(|machine| json!({ "id": machine.name, "name": machine.name }));
        let opened = file.map(|path| json!({ "name": path.to_string_lossy(), "text": text_of(&std::fs::read(path).unwrap_or_default()) }));
        let examples = EXAMPLES
            .iter()
            .filter(|_| file.is_none())
            .map(|(name, text)| json!({ "name": name, "text": text }));
        json!({
            "target": if own.is_some() { "md" } else { target.target.as_deref().unwrap_or(DEFAULT_TARGET) },
            "targets": own.into_iter().chain(built_in).collect::<Vec<_>>(),
            "sources": opened.into_iter().chain(examples).collect::<Vec<_>>(),
            "stamps": self.stamps(),
        })
    }

    fn stamps(&self) -> Value {
        let description = self.arguments.target.md.as_deref().map(|path| {
            let (own, mut named) = (stamp(path), lock(&self.named));
            if own != named.0 {
                let paths = RefCell::new(Vec::new());
                let _ = tilecc_mdgen::build("", &std::fs::read(path).unwrap_or_default(), &|name| {
                    paths.borrow_mut().push(path.with_file_name(name));
                    std::fs::read(path.with_file_name(name))
                });
                *named = (own.clone(), paths.into_inner());
            }
            own + &named.1.iter().map(|path| stamp(path)).collect::<String>()
        });
        json!({ "description": description, "file": self.arguments.file.as_deref().map(stamp) })
    }

    fn description(&self, target: &str) -> Option<String> {
        match &self.arguments.target.md {
            Some(path) if target == "md" => Some(text_of(&std::fs::read(path).ok()?)),
            _ => Some(tilecc_targets::find(target)?.files.first()?.1.into()),
        }
    }

    fn delegate(&self, runs: bool, body: &[u8]) -> Response {
        let mut job: Value = match serde_json::from_slice(body) {
            Ok(job @ Value::Object(_)) => job,
            _ => return Response::refusal("400 Bad Request", "the body must be a JSON object"),
        };
        if lock(&self.workers).len() >= MOST_WORKERS {
            return Response::refusal(
                "503 Service Unavailable",
                "too many compilations and runs are under way",
            );
        }
        job["runs"] = runs.into();
        match self.work(runs, &job) {
            Ok(output) if output.status.success() => Response::new("application/json", output.stdout),
            Ok(output) => {
                let errors = String::from_utf8_lossy(&output.stderr);
                let reason = if errors.contains("memory allocation") {
                    "the compiler went past its limit of memory"
                } else {
                    errors.trim()
                };
                Response::refusal(
                    "422 Unprocessable Content",
                    if reason.is_empty() { output.status.to_string() } else { reason.into() },
                )
            }
            Err(error) => {
                Response::refusal("500 Internal Server Error", format!("cannot start the compiler: {error}"))
            }
        }
    }

    fn work(&self, runs: bool, job: &Value) -> std::io::Result<std::process::Output> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["explore", "--worker", "--max-steps", &self.arguments.max_steps.to_string()]);
        command
            .args(self.arguments.target.md.iter().flat_map(|path| [Path::new("--md"), path]))
            .arg("--")
            .args(&self.arguments.file);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (id, mut input) = (child.id(), child.stdin.take());
        // If it has died already, its status says more than this would.
        input.iter_mut().for_each(|input| _ = input.write_all(format!("{job}\n").as_bytes()));
        lock(&self.workers).push((id, runs, input));
        let output = child.wait_with_output();
        lock(&self.workers).retain(|worker| worker.0 != id);
        output
    }
}

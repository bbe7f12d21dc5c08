//! As much HTTP as one local page needs: one request on each connection, and only from that page.
//!
//! Any site that the user visits can send requests to a local port, and by pointing a name of its own at 127.0.0.1 can
//! read the answers too. So the host must be a loopback name, and the origin, if any, this same host.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const LONGEST_HEAD: u64 = 32 << 10;
pub const LONGEST_BODY: usize = 2 << 20;
const MOST_CONNECTIONS: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);

/// The page runs its own scripts and no others, talks to no other host, and cannot be framed.
const HEADERS: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\n\
    Cache-Control: no-store\r\nConnection: close\r\n";

pub struct Request {
    pub path: String,
    /// Present in a POST, and then JSON.
    pub body: Option<Vec<u8>>,
}

pub struct Response {
    status: &'static str,
    kind: &'static str,
    body: Cow<'static, [u8]>,
}

impl Response {
    pub fn new(kind: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Response {
        Response { status: "200 OK", kind, body: body.into() }
    }

    pub fn refusal(status: &'static str, reason: impl ToString) -> Response {
        Response { status, kind: "text/plain", body: (reason.to_string() + "\n").into_bytes().into() }
    }
}

pub fn serve(listener: &TcpListener, answer: &(impl Fn(Request) -> Response + Sync)) {
    let open = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        for stream in
            listener.incoming().flatten().filter(|_| open.load(Ordering::Relaxed) < MOST_CONNECTIONS)
        {
            open.fetch_add(1, Ordering::Relaxed);
            scope.spawn(move || {
                // A client that has gone needs no answer.
                let _ = converse(stream, answer);
                open.fetch_sub(1, Ordering::Relaxed);
            });
        }
    });
}

fn converse(mut stream: TcpStream, answer: &impl Fn(Request) -> Response) -> std::io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let (mut reader, mut head) = (BufReader::new(&stream).take(LONGEST_HEAD), Vec::new());
    while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
    let Response { status, kind, body } = match admit(&head) {
        Err(refusal) => refusal,
        Ok((path, length)) => {
            let mut body = length.map(|length| vec![0; length]);
            reader.into_inner().read_exact(body.as_deref_mut().unwrap_or_default())?;
            answer(Request { path, body })
        }
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n{HEADERS}\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat())?;
    // Closing with a refused body unread would reset the connection, and the client would not see why.
    stream.shutdown(std::net::Shutdown::Write)?;
    std::io::copy(&mut stream.take(8 * LONGEST_BODY as u64), &mut std::io::sink()).map(drop)
}

/// Returns the path, and for a POST the length of the body.
fn admit(head: &[u8]) -> Result<(String, Option<usize>), Response> {
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    if !request.parse(head).is_ok_and(|status| status.is_complete()) {
        return Err(Response::refusal("400 Bad Request", "this is not an HTTP request"));
    }
    let header = |name: &str| {
        let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
        Some(String::from_utf8_lossy(header.value).to_ascii_lowercase())
    };
    let (host, path) = (
        header("host").unwrap_or_default(),
        request.path.and_then(|path| path.split('?').next()).unwrap_or_default(),
    );
    let name =
        host.rsplit_once(':').filter(|parts| parts.1.parse::<u16>().is_ok()).map_or(&*host, |parts| parts.0);
    let follows_link = (request.method, path) == (Some("GET"), "/")
        && header("sec-fetch-mode").as_deref() == Some("navigate");
    let is_foreign = header("origin").is_some_and(|origin| origin != format!("http://{host}"))
        || header("sec-fetch-site")
            .is_some_and(|site| !["same-origin", "none"].contains(&&*site) && !follows_link);
    if is_foreign || !["127.0.0.1", "localhost"].contains(&name) {
        return Err(Response::refusal(
            "403 Forbidden",
            "the explorer answers only its own page, at 127.0.0.1 or localhost",
        ));
    }
    let length = header("content-length").and_then(|length| length.parse().ok());
    match (request.method, length) {
        (Some("GET"), _) => Ok((path.into(), None)),
        (Some("POST"), _)
            if header("content-type").is_none_or(|kind| !kind.starts_with("application/json")) =>
        {
            Err(Response::refusal("415 Unsupported Media Type", "the body must be application/json"))
        }
        (Some("POST"), Some(length @ ..=LONGEST_BODY)) => Ok((path.into(), Some(length))),
        (Some("POST"), Some(_)) => Err(Response::refusal(
            "413 Content Too Large",
            "the page takes at most 2 MiB of source and input",
        )),
        (Some("POST"), None) => {
            Err(Response::refusal("411 Length Required", "the body needs a Content-Length"))
        }
        _ => Err(Response::refusal("405 Method Not Allowed", "there are only GET and POST")),
    }
}

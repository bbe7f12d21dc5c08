//! Headless Chromium, driven through its debugging protocol on a pair of pipes.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe --window-size=1400,900";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    /// Uncaught exceptions, and what the page's policy has refused.
    pub complaints: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// `$CHROMIUM` names the program, if it is not `chromium` on the path.
    pub fn open(url: &str) -> Browser {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "exec \"${CHROMIUM:-chromium}\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1",
            "sh",
        ]);
        command.args(FLAGS.split_whitespace()).arg(format!("--user-data-dir={}", profile.path().display()));
        // It refuses to run as root in its sandbox.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser =
            Browser { child, replies, session: None, calls: 0, complaints: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        browser.session = Some(browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Log.enable", json!({}));
        browser.call("Page.navigate", json!({ "url": url }));
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": parameters });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{request}\0").as_bytes())
            .expect("Chromium is installed");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let mut reply: Value =
                serde_json::from_slice(bytes.split_last().expect("Chromium is installed").1).unwrap();
            if reply["id"] == self.calls {
                return reply["result"].take();
            } else if reply["method"] == "Runtime.exceptionThrown"
                || reply["params"]["entry"]["source"] == "security"
            {
                self.complaints.push(reply);
            }
        }
    }

    /// `$` and `$$` are those of the browser's console.
    pub fn evaluate(&mut self, script: &str) -> Value {
        let parameters =
            json!({ "expression": script, "returnByValue": true, "includeCommandLineAPI": true });
        self.call("Runtime.evaluate", parameters)["result"]["value"].take()
    }

    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let start = Instant::now();
        while self.evaluate(&format!("Boolean({condition})")) != true {
            assert!(
                start.elapsed() < Duration::from_secs(40),
                "{condition}\n{:?}\n{}",
                self.complaints.clone(),
                self.evaluate("document.body.innerText")
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, selector: &str, text: &str) {
        self.wait_for(&format!(
            "$({selector:?}).checkVisibility() && $({selector:?}).textContent.includes({text:?})"
        ));
    }

    /// With the mouse, so whatever lies over the element gets it instead.
    #[track_caller]
    pub fn click(&mut self, selector: &str) {
        self.wait_for(&format!("$({selector:?})"));
        let area = self.evaluate(&format!("$({selector:?}).scrollIntoView({{ block: 'nearest' }}), $({selector:?}).getBoundingClientRect().toJSON()"));
        let [x, y] = ["left", "top"].map(|side| area[side].as_f64().unwrap() + 6.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 }),
            );
        }
    }

    pub fn select(&mut self, selector: &str, value: &str) {
        self.evaluate(&format!(
            "Object.assign($({selector:?}), {{ value: {value:?} }}).dispatchEvent(new Event('input'))"
        ));
    }

    /// Types over all that a field holds.
    pub fn fill(&mut self, selector: &str, text: &str) {
        self.evaluate(&format!("$({selector:?}).focus(), $({selector:?}).select()"));
        self.call("Input.insertText", json!({ "text": text }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with all its processes, when the pipe closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

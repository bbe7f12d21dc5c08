// Joins the editor, the panes and the results. The address keeps the panes' choices, and the tab keeps the edits.

import * as api from "./api.js";
import { find, make, moveClass, numberAt, showTabs } from "./dom.js";
import { Editor } from "./editor.js";
import { Pane } from "./pane.js";
import { Results } from "./results.js";

/** @import { Choices } from "./pane.js" */

/** How often the opened file and the description are looked at, in milliseconds. */
const WATCH_INTERVAL = 300;

/** @param {string} id */
const byId = (id) => find(document, `#${id}`, HTMLElement);

let start = await api.start();
const address = new URLSearchParams(location.hash.slice(1));
let file = Math.max(0, start.sources.findIndex(({ name }) => name === address.get("source")));
/** @type {Pane[]} */
const panes = [];
let [caretLine, isRunning] = [0, false];

const editor = new Editor(byId("editor"), {
  edited() {
    keepEdits();
    results.outdate();
    panes.forEach((pane) => pane.refresh());
  },
  moved: follow,
  hovered: light,
});
const results = new Results(byId("results"), ({ line, range }) => editor.show(line, range?.[0] ?? 0));

/** @param {number | null} line */
function light(line) {
  moveClass(document, "lit", `[data-line="${line}"]`);
}

function markCaret() {
  moveClass(document, "here", `[data-line="${caretLine}"]`);
}

/** @param {number} line */
function follow(line) {
  caretLine = line;
  markCaret();
  panes.forEach((pane) => pane.follow(line));
}

function keepEdits() {
  const { name, text } = start.sources[file];
  const isEdited = editor.text !== text;
  byId("revert").hidden = !isEdited;
  if (isEdited) sessionStorage.setItem(name, editor.text);
  else sessionStorage.removeItem(name);
}

/** @param {number} index */
function open(index) {
  file = index;
  const { name, text } = start.sources[file];
  const baseName = name.split("/").at(-1) ?? name;
  const tabs = start.sources.map(({ name }, index) => /** @type {[string, string]} */ ([String(index), name]));
  showTabs(byId("files"), tabs, String(file), (chosen) => open(Number(chosen)));
  document.title = `${baseName} - tilecc explorer`;
  editor.load(name, sessionStorage.getItem(name) ?? text);
  keepEdits();
  keepChoices();
  results.outdate();
  panes.forEach((pane) => pane.refresh());
}

function keepChoices() {
  const query = new URLSearchParams(start.sources.length > 1 ? { source: start.sources[file].name } : {});
  panes.forEach((pane) => Object.entries(pane.choices).forEach(([name, value]) => query.append(name, value)));
  history.replaceState(null, "", `#${query}`);
}

function showFindings() {
  const problems = new Map(panes.flatMap((pane) => pane.problems).map((problem) => [problem.text, problem]));
  const tied = [...byId("panes").querySelectorAll("[data-line]")];
  editor.problems = [...problems.values()];
  editor.coded = new Set(tied.map((element) => Number(element.getAttribute("data-line"))));
  editor.draw();
  results.showProblems(editor.problems);
  markCaret();
}

/** @param {Partial<Choices>} choices */
function addPane(choices) {
  const source = () => ({ name: start.sources[file].name, source: editor.text });
  const pane = new Pane(start, choices, { source, shown: showFindings, chosen: keepChoices });
  panes.push(pane);
  byId("panes").append(pane.element);
  byId("compare").ariaPressed = String(panes.length > 1);
  return pane;
}

function toggleComparison() {
  if (panes.length > 1) {
    panes.pop()?.element.remove();
    byId("compare").ariaPressed = "false";
    showFindings();
  } else {
    const { choices } = panes[0];
    const next = (start.targets.findIndex(({ id }) => id === choices.target) + 1) % start.targets.length;
    addPane({ ...choices, target: start.targets[next].id }).refresh();
  }
  keepChoices();
}

async function runOrStop() {
  if (isRunning) return void api.stop();
  const [button, text] = [byId("run"), editor.text];
  [isRunning, button.textContent] = [true, "Stop"];
  button.classList.add("running");
  results.showRunning();
  const runs = await Promise.all(
    panes.map(async (pane) => /** @type {[string, api.Answer<api.Run>]} */ ([pane.title, await api.run({ ...pane.job, input: results.input.value })])),
  );
  [isRunning, button.textContent] = [false, "Run"];
  button.classList.remove("running");
  results.showRuns(runs);
  if (text !== editor.text) return results.outdate();
  editor.cycles = new Map(runs[0][1].result?.lines);
  editor.draw();
  markCaret();
}

function download() {
  const link = make("a", "");
  link.href = URL.createObjectURL(new Blob([editor.text]));
  link.download = start.sources[file].name.split("/").at(-1) ?? "";
  link.click();
  URL.revokeObjectURL(link.href);
}

/** A file that changes on disk replaces the text, unless that has been edited here. */
async function watch() {
  const notice = byId("notice");
  try {
    const [old, now] = [start.stamps, await api.stamps()];
    start.stamps = now;
    if (notice.classList.contains("lost")) {
      [notice.className, notice.textContent] = ["", ""];
      panes.forEach((pane) => pane.refresh());
    }
    if (now.description !== old.description) panes.forEach((pane) => pane.followDescription());
    if (now.file !== old.file) {
      start = await api.start();
      if (byId("revert").hidden) open(file);
      else notice.textContent = "The file has changed on disk. Revert loads it.";
    }
  } catch {
    [notice.className, notice.textContent] = ["lost", "tilecc explore is not running."];
  }
  setTimeout(watch, WATCH_INTERVAL);
}

byId("run").addEventListener("click", runOrStop);
byId("compare").addEventListener("click", toggleComparison);
byId("download").addEventListener("click", download);
byId("revert").addEventListener("click", () => {
  sessionStorage.removeItem(start.sources[file].name);
  byId("notice").textContent = "";
  open(file);
});
byId("editor").addEventListener("mouseleave", () => light(null));
byId("panes").addEventListener("mouseleave", () => light(null));
byId("panes").addEventListener("mouseover", (event) => light(numberAt(event, "line")));
byId("panes").addEventListener("click", (event) => {
  const line = numberAt(event, "line");
  if (line === null) return;
  caretLine = line;
  markCaret();
  editor.show(line);
});
byId("divider").addEventListener("pointerdown", ({ pointerId }) => byId("divider").setPointerCapture(pointerId));
byId("divider").addEventListener("pointermove", ({ buttons, clientX, pointerId }) => {
  if (buttons && byId("divider").hasPointerCapture(pointerId)) document.body.style.setProperty("--source", `${clientX}px`);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runOrStop();
});

for (let index = 0; index < Math.min(2, Math.max(1, address.getAll("target").length)); index++) {
  addPane(Object.fromEntries([...address.keys()].map((name) => [name, address.getAll(name)[index]])));
}
open(file);
if (start.stamps.file || start.stamps.description) watch();

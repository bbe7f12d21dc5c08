// The source: a transparent text area over coloured rows. Both lie on one sheet, so they scroll as one.

import { find, grouped, make, reveal, tie } from "./dom.js";
import { C, PYTHON, spans, tokenize } from "./highlight.js";

/** @import { Problem } from "./api.js" */

const INDENT = "    ";

export class Editor {
  /** The lines that have code in some pane. @type {Set<number>} */
  coded = new Set();
  /** @type {Problem[]} */
  problems = [];
  /** The cycles of each line in the last run. @type {Map<number, number>} */
  cycles = new Map();
  language = C;
  /** What each row was last drawn from. @type {string[]} */
  #drawn = [];
  #letsTabLeave = false;

  /**
   * @param {HTMLElement} box
   * @param {{ edited(): void, moved(line: number): void, hovered(line: number): void }} listener
   */
  constructor(box, listener) {
    this.box = box;
    this.rows = find(box, ".rows", HTMLElement);
    this.area = find(box, "textarea", HTMLTextAreaElement);
    this.area.addEventListener("input", () => {
      this.cycles.clear();
      this.draw();
      listener.edited();
    });
    this.area.addEventListener("keydown", (event) => this.#press(event));
    this.area.addEventListener("mousemove", ({ offsetY }) => {
      listener.hovered(Math.floor(offsetY / parseFloat(getComputedStyle(this.area).lineHeight)) + 1);
    });
    // It scrolls by itself if the caret gets ahead of the rows.
    this.area.addEventListener("scroll", () => this.area.scrollTo(0, 0));
    let line = 0;
    document.addEventListener("selectionchange", () => {
      if (document.activeElement === this.area && line !== this.caretLine) listener.moved((line = this.caretLine));
    });
  }

  get text() {
    return this.area.value;
  }

  get caretLine() {
    return this.text.slice(0, this.area.selectionStart).split("\n").length;
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  load(name, text) {
    this.language = name.endsWith(".py") ? PYTHON : C;
    this.area.value = text;
    this.area.setSelectionRange(0, 0);
    this.cycles.clear();
    this.draw();
  }

  /**
   * @param {number} line
   * @param {number} [column] If it is given, the caret goes there.
   */
  show(line, column) {
    if (column !== undefined) {
      const start = this.text.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
      this.area.setSelectionRange(start + column, start + column);
      this.area.focus({ preventScroll: true });
    }
    reveal(this.box, [...this.rows.children].slice(line - 1, line));
  }

  /** Draws again the rows that have changed. */
  draw() {
    const lines = tokenize(this.text, this.language);
    const total = [...this.cycles.values()].reduce((sum, cycles) => sum + cycles, 0);
    while (this.rows.children.length > lines.length) this.rows.lastElementChild?.remove();
    this.#drawn.length = lines.length;
    lines.forEach((tokens, index) => {
      const line = index + 1;
      const problem = this.problems.find((problem) => problem.line === line);
      const cycles = this.cycles.get(line);
      const key = JSON.stringify([tokens, this.coded.has(line), problem, cycles, cycles && total]);
      if (key === this.#drawn[index]) return;
      this.#drawn[index] = key;
      const code = make("span", "code", ...spans(tokens));
      const row = tie(make("div", this.coded.has(line) ? "row" : "row idle", make("span", "gutter", String(line)), code), line);
      if (problem) {
        row.classList.add(problem.isError ? "error" : "warning");
        code.append(...underline(tokens.map((token) => token[0]).join(""), problem));
        row.append(make("span", "aside", problem.message));
      } else if (cycles) {
        const heat = make("span", "aside heat", grouped(cycles));
        heat.style.setProperty("--share", String(cycles / total));
        row.append(heat);
      }
      const old = this.rows.children[index];
      if (old) old.replaceWith(row);
      else this.rows.append(row);
    });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { selectionStart, selectionEnd } = this.area;
    const lineStart = this.text.slice(0, selectionStart).lastIndexOf("\n") + 1;
    const before = this.text.slice(lineStart, selectionStart);
    const letsTabLeave = this.#letsTabLeave;
    this.#letsTabLeave = event.key === "Escape" || (letsTabLeave && event.key === "Shift");
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.key === "Enter") {
      this.#replace(selectionStart, selectionEnd, `\n${before.match(/^\s*/)?.[0]}${/[{:]$/.test(before) ? INDENT : ""}`);
    } else if (event.key === "}" && /^\s*$/.test(before) && before.endsWith(INDENT)) {
      this.#replace(selectionStart - INDENT.length, selectionEnd, "}");
    } else if (event.key !== "Tab" || letsTabLeave) {
      return;
    } else if (selectionStart === selectionEnd && !event.shiftKey) {
      this.#replace(selectionStart, selectionEnd, INDENT.slice(before.length % INDENT.length));
    } else {
      const old = this.text.slice(lineStart, selectionEnd);
      const shifted = event.shiftKey ? old.replace(/^( {1,4}|\t)/gm, "") : old.replace(/^(?=.)/gm, INDENT);
      this.#replace(lineStart, selectionEnd, shifted);
      if (selectionStart !== selectionEnd) this.area.setSelectionRange(lineStart, lineStart + shifted.length);
    }
    event.preventDefault();
  }

  /**
   * No other way to change the text can be undone by the user.
   * @param {number} start
   * @param {number} end
   * @param {string} text
   */
  #replace(start, end, text) {
    this.area.setSelectionRange(start, end);
    document.execCommand("insertText", false, text);
  }
}

/**
 * A copy of the line's start that lies over it, and shows only its wavy line.
 * @param {string} text
 * @param {Problem} problem
 */
function underline(text, { range }) {
  return range ? [make("span", "wave", text.slice(0, range[0]), make("u", "", text.slice(...range) || " "))] : [];
}

// Listings, the passes with what each changed, and the flow graph.

import { drawing, make, renew, tie } from "./dom.js";
import { IR, coloured } from "./highlight.js";

/** @import { Line, Passes } from "./api.js" */

/** Rows are laid out only when their group comes into sight. */
const GROUP = 64;

/**
 * @param {Line[]} lines
 * @param {RegExp} language
 * @param {HTMLElement} box
 */
export function listing(lines, language, box = make("div", "listing")) {
  /** @param {Line[]} own */
  const group = (own) => {
    const rows = own.map(({ text, line, remark, change }) => {
      const kind = change ? `row ${change === "+" ? "added" : "removed"}` : "row";
      const row = make("div", kind, make("span", "gutter", line ? String(line) : ""), make("span", "code", ...coloured(text, language)));
      if (remark) row.append(make("span", "aside", remark));
      return tie(row, line);
    });
    const element = make("div", "group", ...rows);
    element.style.setProperty("--rows", String(rows.length));
    return element;
  };
  // Groups start at labels where they can, so that an edit leaves most of them as they were.
  /** @type {Line[][]} */
  const groups = [[]];
  for (const line of lines) {
    if (groups[groups.length - 1].length >= (/^\S+:/.test(line.text) ? GROUP / 4 : GROUP)) groups.push([]);
    groups[groups.length - 1].push(line);
  }
  renew(box, groups.map((own) => [own, () => group(own)]));
  const widest = lines.reduce((most, line) => Math.max(most, line.text.length + line.remark.length), 0);
  box.style.setProperty("--columns", String(widest));
  return box;
}

/**
 * @param {Passes} passes
 * @param {(step: number) => void} choose
 */
export function passes({ steps, step, lines }, choose) {
  const buttons = steps.map(({ pass, added, removed }, index) => {
    const counts = [make("ins", "", added ? `+${added}` : ""), make("del", "", removed ? `−${removed}` : "")];
    const button = make("button", "", make("span", "", pass), ...counts);
    const isChosen = index === step;
    return Object.assign(button, { ariaCurrent: String(isChosen), tabIndex: isChosen ? 0 : -1, onclick: () => choose(index) });
  });
  const list = make("nav", "steps", ...buttons);
  list.ariaLabel = "The passes that changed this function";
  list.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (move && buttons[step + move]) choose(step + move);
    if (move) event.preventDefault();
  });
  return make("div", "passes", list, make("div", "scroller", listing(lines, IR)));
}

/**
 * @param {string} svg
 * @param {number | null} ownFile
 */
export function graph(svg, ownFile) {
  const picture = drawing(svg);
  for (const row of picture.querySelectorAll("rect.source")) {
    const line = Number(row.getAttribute("data-line"));
    row.removeAttribute("data-line");
    if (row instanceof SVGElement && row.dataset.file === String(ownFile)) tie(row, line);
  }
  const box = make("div", "flow", picture);
  box.style.setProperty("--width", `${picture.getAttribute("width")}px`);
  return box;
}

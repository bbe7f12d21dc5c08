// The cover: each tree with its tiles, beside the rules that they stand for and the instructions that those give.

import { COLOURS, drawing, make, moveClass, numberAt, renew, tie } from "./dom.js";
import { ASSEMBLY, coloured } from "./highlight.js";

/** @import { Cover, Offer, Step, Tree } from "./api.js" */

/**
 * @param {Cover} cover
 * @param {string[]} source
 * @param {(line: number) => void} openRule
 * @param {HTMLElement} box
 */
export function tiles({ file, trees, omitted }, source, openRule, box = make("div", "cover")) {
  /** @param {Offer} rule */
  const link = ({ line }) => {
    const anchor = Object.assign(make("a", "", `${file}:${line}`), { href: `#${file}:${line}` });
    anchor.addEventListener("click", (event) => {
      event.preventDefault();
      openRule(line);
    });
    return anchor;
  };
  /** @type {[unknown, () => Element][]} */
  const parts = [];
  trees.forEach((tree, index) => {
    const { line, labels, svg, steps } = tree;
    const text = source[line - 1]?.trim() ?? "";
    if (line && line !== trees[index - 1]?.line) {
      parts.push([[line, text], () => tie(make("div", "row", make("span", "gutter", String(line)), make("span", "code", text)), line)]);
    }
    labels.forEach((label) => parts.push([label, () => make("div", "label name", `${label}:`)]));
    parts.push([[file, svg, steps], () => card(tree, link, openRule)]);
  });
  if (omitted) parts.push([omitted, () => make("p", "excuse", `${omitted} more trees follow. --dump=cover lists them all.`)]);
  renew(box, parts);
  return box;
}

/**
 * @param {Tree} tree
 * @param {(rule: Offer) => Node} link
 * @param {(line: number) => void} openRule
 */
function card({ svg, steps }, link, openRule) {
  const rules = make("ol", "rules", ...steps.map((step, index) => rule(step, index, link)));
  const picture = make("div", "picture", ...(svg ? [drawing(svg)] : []));
  const element = make("div", "card", picture, rules);
  element.addEventListener("mouseover", (event) => moveClass(element, "pointed", `[data-tile="${numberAt(event, "tile")}"]`));
  element.addEventListener("mouseleave", () => moveClass(element, "pointed", ":not(*)"));
  picture.addEventListener("click", (event) => {
    const tile = numberAt(event, "tile");
    if (tile !== null) openRule(steps[tile].rule.line);
  });
  return element;
}

/**
 * A rule that only moves a value has no tile of its own, so its mark is grey.
 * @param {Step} step
 * @param {number} index
 * @param {(rule: Offer) => Node} link
 */
function rule({ rule, cost, isDrawn, rivals, instructions }, index, link) {
  const head = make("div", "head", make("code", "", rule.text), make("span", "cost", cost ? `cost ${cost}` : ""), rule.line ? link(rule) : "");
  const item = make("li", isDrawn ? `c${index % COLOURS}` : "", head);
  item.dataset.tile = String(index);
  item.append(...instructions.map((text) => make("div", "instruction", ...coloured(` ${text}`, ASSEMBLY))));
  if (rivals.length) {
    const rows = rivals.map((rival) =>
      make("div", "head", make("code", "", rival.text), make("span", "cost", `+${rival.total - rule.total}`), link(rival)),
    );
    const margin = rivals[0].total - rule.total;
    const summary = margin ? `beat ${rivals.length === 1 ? "another" : `${rivals.length} others`} by ${margin}` : "tied, and came first";
    item.append(make("details", "", make("summary", "", summary), ...rows));
  }
  return item;
}

// One target and level, and one view of what the compiler makes of the source for them.

import * as api from "./api.js";
import { find, grouped, make, moveClass, reveal, setChildren, showOptions, showTabs } from "./dom.js";
import { ASSEMBLY, IR, RULES, spans, tokenize } from "./highlight.js";
import { tiles } from "./tiles.js";
import { graph, listing, passes } from "./views.js";

/**
 * @import { Problem, Start, View } from "./api.js"
 * @typedef {{ target: string, level: string, options: string, view: string, stage: string }} Choices
 * @typedef {{ source(): { name: string, source: string }, shown(): void, chosen(): void }} Owner
 */

const LEVELS = ["-O0", "-O1", "-O2", "-O3", "-Os"];
/** @type {[string, string][]} */
const VIEWS = [["assembly", "Assembly"], ["passes", "Passes"], ["graph", "Flow"], ["tiles", "Tiles"], ["dump", "Dumps"]];
/** @type {[string, string][]} */
const STAGES = [["ast", "syntax tree"], ["legal", "legal IR"], ["trees", "trees"], ["alloc", "allocation"]];

export class Pane {
  /** @type {Problem[]} */
  problems = [];
  /** Each with the line that it starts on. @type {[number, string][]} */
  #functions = [];
  #function = "";
  #step = 1;
  #isBusy = false;
  #isOutdated = false;
  /** What is shown, apart from the source. While that stays, so does the place in it. */
  #subject = "";
  /** The line of the description that is open, or 0. */
  #rule = 0;

  /**
   * @param {Start} start
   * @param {Partial<Choices>} wanted
   * @param {Owner} owner
   */
  constructor(start, wanted, owner) {
    this.owner = owner;
    this.element = find(document.importNode(find(document, "#pane", HTMLTemplateElement).content, true), ".pane", HTMLElement);
    this.box = find(this.element, ".view", HTMLElement);
    this.drawer = find(this.element, ".description", HTMLElement);
    /** @param {string} name */
    const select = (name) => find(this.element, `.${name}`, HTMLSelectElement);
    this.inputs = { target: select("target"), level: select("level"), stage: select("stage"), options: find(this.element, ".options", HTMLInputElement) };
    this.functionList = select("function");
    this.view = VIEWS.find(([view]) => view === wanted.view)?.[0] ?? "assembly";

    const target = start.targets.find(({ id }) => id === wanted.target)?.id ?? start.target;
    showOptions(this.inputs.target, start.targets.map(({ id, name }) => [id, name]), target);
    showOptions(this.inputs.level, LEVELS.map((level) => [level, level]), wanted.level ?? "-O2");
    showOptions(this.inputs.stage, STAGES, wanted.stage ?? "alloc");
    this.inputs.options.value = wanted.options ?? "";
    Object.values(this.inputs).forEach((input) => input.addEventListener("input", () => this.#choose()));
    this.inputs.target.addEventListener("input", () => this.#openRule(0));
    this.functionList.addEventListener("input", () => this.#showFunction(this.functionList.value));
    find(this.drawer, "button", HTMLElement).addEventListener("click", () => this.#openRule(0));
    this.element.addEventListener("keydown", ({ key }) => key === "Escape" && this.#openRule(0));
    this.#showControls();
  }

  /** @returns {Choices} */
  get choices() {
    const { target, level, options, stage } = this.inputs;
    return { target: target.value, level: level.value, options: options.value, stage: stage.value, view: this.view };
  }

  get title() {
    const { target, level, options } = this.inputs;
    return `${target.selectedOptions[0].text} ${level.value} ${options.value}`.trim();
  }

  get job() {
    const { target, level, options } = this.choices;
    return { ...this.owner.source(), target, options: `${level} ${options}` };
  }

  /** At most one request is under way. If the source changes meanwhile, the next has the latest. */
  async refresh() {
    this.#isOutdated = true;
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.element.ariaBusy = "true";
    while (this.#isOutdated) {
      this.#isOutdated = false;
      const [job, view] = [this.job, this.view === "dump" ? this.choices.stage : this.view];
      const { problems, result } = await api.compile({ ...job, view, function: this.#function, step: this.#step });
      this.problems = problems;
      this.element.classList.toggle("stale", !result);
      if (result) this.#show(result, view, job.source);
      this.owner.shown();
    }
    this.#isBusy = false;
    this.element.ariaBusy = "false";
  }

  followDescription() {
    if (this.#rule) this.#openRule(this.#rule);
    this.refresh();
  }

  /** Brings a source line's code into sight. @param {number} line */
  async follow(line) {
    const name = this.#functions.findLast((entry) => entry[0] <= line)?.[1] ?? this.#function;
    if (name !== this.#function) await this.#showFunction(name);
    reveal(this.box.querySelector(".scroller") ?? this.box, [...this.box.querySelectorAll(`[data-line="${line}"]`)]);
  }

  /** @param {string} name */
  async #showFunction(name) {
    this.#function = name;
    if (this.view !== "assembly") await this.refresh();
  }

  #choose() {
    this.#showControls();
    this.owner.chosen();
    this.refresh();
  }

  #showControls() {
    showTabs(find(this.element, ".tabs", HTMLElement), VIEWS, this.view, (view) => {
      this.view = view;
      this.#choose();
    });
    this.inputs.stage.hidden = this.view !== "dump";
    this.functionList.hidden = this.view === "assembly";
  }

  /**
   * @param {View} result
   * @param {string} view
   * @param {string} source
   */
  #show(result, view, source) {
    this.#functions = result.functions;
    if (!this.#isOutdated) this.#function = result.function;
    showOptions(this.functionList, result.functions.map(([, name]) => [name, name]), result.function);
    find(this.element, ".bytes", HTMLElement).textContent = result.bytes === null ? "" : `${grouped(result.bytes)} bytes of code`;

    const subject = [view, view === "assembly" || result.function, result.passes?.step].join();
    const [oldList, oldScroller] = [this.box.querySelector(".steps"), this.box.querySelector(".scroller") ?? this.box];
    const [hadFocus, listTop, top] = [oldList?.contains(document.activeElement), oldList?.scrollTop, oldScroller.scrollTop];
    const moved = `${result.function} has been inlined into ${result.host}, shown here. -fno-inline keeps it apart.`;
    const shown = this.box.lastElementChild;
    const old = subject === this.#subject && shown instanceof HTMLElement && shown.matches(".listing, .cover") ? shown : undefined;
    setChildren(this.box, [...(result.host ? [make("p", "excuse", moved)] : []), this.#content(result, view, source, old)]);
    const [list, scroller] = [this.box.querySelector(".steps"), this.box.querySelector(".scroller") ?? this.box];
    scroller.scrollTop = subject === this.#subject ? top : 0;
    if (list) {
      list.scrollTop = listTop ?? 0;
      if (hadFocus) list.querySelectorAll("button")[result.passes?.step ?? 0]?.focus();
      if (subject !== this.#subject) reveal(scroller, [...scroller.querySelectorAll(".added, .removed")]);
    }
    this.#subject = subject;
  }

  /**
   * @param {View} result
   * @param {string} view
   * @param {string} source
   * @param {HTMLElement} [old] The same view before an edit, to be brought up to date.
   */
  #content(result, view, source, old) {
    if (result.lines) return listing(result.lines, view === "assembly" ? ASSEMBLY : IR, old);
    if (result.svg) return graph(result.svg, result.ownFile);
    if (result.cover) return tiles(result.cover, source.split("\n"), (line) => this.#openRule(line), old);
    if (!result.passes) return make("p", "excuse", result.excuse ?? "");
    return passes(result.passes, (step) => {
      this.#step = step;
      this.refresh();
    });
  }

  /** Shows the description at a line, or with 0 puts it away. @param {number} line */
  async #openRule(line) {
    this.#rule = line;
    const text = line ? await api.description(this.choices.target).catch(String) : "";
    if (line !== this.#rule) return;
    const box = find(this.drawer, ".listing", HTMLElement);
    const rows = tokenize(text, RULES).map((tokens, index) =>
      make("div", "row", make("span", "gutter", String(index + 1)), make("span", "code", ...spans(tokens))),
    );
    this.drawer.hidden = !line;
    box.replaceChildren(make("div", "whole", ...rows));
    find(this.drawer, "strong", HTMLElement).textContent = `${this.inputs.target.selectedOptions[0].text.replace(/(\.md)?$/, ".md")}, line ${line}`;
    moveClass(box, "opened", `.row:nth-child(${line})`);
    reveal(box, rows.slice(line - 1, line));
  }
}

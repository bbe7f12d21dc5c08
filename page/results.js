// What lies under the source: the output of runs, the errors and warnings, and the program's input.

import { find, grouped, make, showTabs } from "./dom.js";

/** @import { Answer, Problem, Run } from "./api.js" */

export class Results {
  #tab = "output";
  /** The tab that errors have taken the place of. @type {string | null} */
  #interrupted = null;
  #count = 0;
  #hadErrors = false;

  /**
   * @param {HTMLElement} element
   * @param {(problem: Problem) => void} visit
   */
  constructor(element, visit) {
    this.element = element;
    this.visit = visit;
    this.output = find(element, "#output", HTMLElement);
    this.problems = find(element, "#problems", HTMLElement);
    this.input = find(element, "#input", HTMLTextAreaElement);
    this.output.append(make("p", "excuse", "Run the program to see its output, its cycles and its size."));
    this.#choose("output");
  }

  /** @param {string} tab */
  #choose(tab) {
    this.#tab = tab;
    /** @type {[string, string][]} */
    const tabs = [["output", "Output"], ["problems", this.#count ? `Problems (${this.#count})` : "Problems"], ["input", "Input"]];
    showTabs(find(this.element, ".tabs", HTMLElement), tabs, tab, (chosen) => {
      this.#interrupted = null;
      this.#choose(chosen);
    });
    [this.output, this.problems, this.input].forEach((panel) => (panel.hidden = panel.id !== tab));
  }

  /** @param {Problem} problem */
  #describe(problem) {
    const element = make("pre", `problem ${problem.isError ? "error" : "warning"}`, problem.text);
    if (problem.line) Object.assign(element, { role: "button", tabIndex: 0, onclick: () => this.visit(problem) });
    element.addEventListener("keydown", ({ key }) => key === "Enter" && element.click());
    return element;
  }

  /** Errors come to the front, and give way again when they are mended. @param {Problem[]} problems */
  showProblems(problems) {
    const hasErrors = problems.some((problem) => problem.isError);
    const nothing = problems.length ? [] : [make("p", "excuse", "No errors or warnings.")];
    this.problems.replaceChildren(...problems.map((problem) => this.#describe(problem)), ...nothing);
    this.#count = problems.length;
    if (hasErrors && !this.#hadErrors) [this.#interrupted, this.#tab] = [this.#tab, "problems"];
    if (!hasErrors && this.#interrupted) [this.#interrupted, this.#tab] = [null, this.#interrupted];
    this.#hadErrors = hasErrors;
    this.#choose(this.#tab);
  }

  showRunning() {
    this.#interrupted = null;
    this.output.classList.remove("old");
    this.output.replaceChildren(make("p", "excuse", "Running…"));
    this.#choose("output");
  }

  /** The figures no longer belong to what is shown. */
  outdate() {
    if (this.output.querySelector("table")) this.output.classList.add("old");
  }

  /** @param {[title: string, answer: Answer<Run>][]} runs */
  showRuns(runs) {
    const heads = ["", "", "cycles", "instructions", "code bytes", "data bytes"];
    const table = make("table", "", make("tr", "", ...heads.map((head) => make("th", "", head))));
    const first = runs[0][1].result;
    /** @type {HTMLElement[]} */
    const texts = [];
    runs.forEach(([title, { result, problems }], index) => {
      const status = make("span", result?.status === "exit 0" ? "status good" : "status bad", result?.status ?? "not built");
      const figures = /** @type {const} */ (["cycles", "instructions", "code", "data"]).map((name) => {
        const ratio = index && result && first?.[name] ? `×${(result[name] / first[name]).toFixed(2)}` : "";
        return make("td", name, result ? grouped(result[name]) : "", make("small", "", ratio));
      });
      table.append(make("tr", "", make("th", "", title), make("td", "", status), ...figures));
      const endings = result ? (result.ending ? [result.ending] : []) : problems.filter((problem) => problem.isError);
      const own = [...(result?.output ? [make("pre", "printed", result.output)] : []), ...endings.map((problem) => this.#describe(problem))];
      const differs = own.map((text) => text.textContent).join() !== texts.map((text) => text.textContent).join();
      if (index && differs) texts.push(make("p", "differs", `${title} gave something else:`));
      if (differs) texts.push(...own);
    });
    if (first?.lines.length) texts.push(make("p", "hint", `The figures beside the source are each line's cycles on ${runs[0][0]}.`));
    this.output.replaceChildren(table, ...texts);
  }
}

// What the page asks of the server, and what it gets. The other half is in src/explorer.

/**
 * @typedef {{ name: string, text: string }} Source
 * @typedef {{ description: string | null, file: string | null }} Stamps
 * @typedef {{ target: string, targets: { id: string, name: string }[], sources: Source[], stamps: Stamps }} Start
 * @typedef {{ isError: boolean, message: string, text: string, line: number, range: [number, number] | null }} Problem
 * @typedef {{ text: string, line: number, remark: string, change: string }} Line
 * @typedef {{ steps: { pass: string, added: number, removed: number }[], step: number, lines: Line[] }} Passes
 * @typedef {{ text: string, line: number, total: number }} Offer
 * @typedef {{ rule: Offer, cost: number, isDrawn: boolean, rivals: Offer[], instructions: string[] }} Step
 * @typedef {{ labels: string[], line: number, svg: string | null, steps: Step[] }} Tree
 * @typedef {{ file: string, omitted: number, trees: Tree[] }} Cover
 *
 * @typedef {object} View One of the last five is present.
 * @property {[number, string][]} functions Each with the line that it starts on.
 * @property {string} function
 * @property {string | null} host The function that is shown in its place, as it was inlined there.
 * @property {number | null} ownFile
 * @property {number | null} bytes
 * @property {Line[]} [lines]
 * @property {Passes} [passes]
 * @property {string} [svg]
 * @property {Cover} [cover]
 * @property {string} [excuse]
 *
 * @typedef {object} Run
 * @property {string} status
 * @property {string} output
 * @property {Problem | null} ending
 * @property {number} cycles
 * @property {number} instructions
 * @property {number} code
 * @property {number} data
 * @property {[number, number][]} lines Each with its cycles.
 */

/**
 * @template T
 * @typedef {{ problems: Problem[], result: T | null }} Answer
 */

/**
 * @param {string} path
 * @param {object} [body]
 */
async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body && post).catch(() => {
    throw new Error("tilecc explore is not running");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/**
 * A refusal comes back as a problem like any other.
 * @param {string} path
 * @param {object} job
 */
const work = (path, job) =>
  ask(path, job).catch(({ message }) => ({
    problems: [{ isError: true, message, text: `error: ${message}`, line: 0, range: null }],
    result: null,
  }));

/** @type {() => Promise<Start>} */
export const start = () => ask("start");
/** @type {() => Promise<Stamps>} */
export const stamps = () => ask("stamps");
/** @type {(target: string) => Promise<string>} */
export const description = (target) => ask(`description/${target}`);
/** @type {(job: object) => Promise<Answer<View>>} */
export const compile = (job) => work("compile", job);
/** @type {(job: object) => Promise<Answer<Run>>} */
export const run = (job) => work("run", job);
/** @type {() => Promise<Answer<never>>} */
export const stop = () => work("stop", {});

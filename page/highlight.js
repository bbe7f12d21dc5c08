// Colours for the words of each language. A pattern's group names the class that its text gets.

import { make } from "./dom.js";

/** @typedef {[text: string, kind: string][]} Tokens */

/** @param {Record<string, RegExp>} kinds */
const language = (kinds) =>
  new RegExp(Object.entries(kinds).map(([kind, { source }]) => `(?<${kind}>${source})`).join("|"), "gm");

/** @param {string} list */
const words = (list) => new RegExp(`\\b(?:${list.trim().split(/\s+/).join("|")})\\b`);

const string = /"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?/;
const number = /\b\d[\w.]*/;

export const C = language({
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))/,
  string: new RegExp(`${string.source}|(?<=^#\\s*include\\s*)<.*?>`),
  keyword: new RegExp(
    words(`asm break case const continue default do else enum extern for goto if inline register restrict return sizeof
      static struct switch typedef union volatile while`).source + "|^[ \\t]*#[ \\t]*\\w+",
  ),
  type: words("_Bool bool char double float int long short signed unsigned void \\w+_t"),
  number,
  name: /\b\w+(?=\()/,
});

export const PYTHON = language({
  comment: /#.*/,
  string,
  keyword: words("and break continue def elif else for if in is not or pass return while"),
  type: words("True False None"),
  number,
  name: /\b\w+(?=\()/,
});

export const ASSEMBLY = language({
  comment: /(?:^|\s)[#;] .*/,
  name: /^[\w.$]+:/,
  type: /(?<=^\s+)(?:\.\w+|data\d)/,
  keyword: /(?<=^\s+)[\w.]+!*/,
  number: /(?<![\w.$])[$&]?-?\d\w*/,
});

export const IR = language({
  comment: /; .*/,
  string: /"(?:\\.|[^"\\])*"/,
  name: /@[\w.$#]*|\bb\d+\b/,
  type: /:[if]\d+\b/,
  keyword: /(?<== )[a-z][\w.]*|(?<=^ {4})[a-z][a-z0-9.]+(?= |$)|^function\b|\b[A-Z]{2,}\w*/,
  number: /(?<![\w.])-?\d[\w.]*/,
});

export const RULES = language({ comment: /\/\/.*|^```.*/, string: /"[^"\n]*"/, name: /^#+ .*/, keyword: /\b[A-Z]{2,}\w*/ });

/**
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {Tokens[]} For each line.
 */
export function tokenize(text, pattern) {
  /** @type {Tokens[]} */
  const lines = [[]];
  /** @type {(piece: string, kind: string) => void} */
  const add = (piece, kind) =>
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push([]);
      if (part) lines[lines.length - 1].push([part, kind]);
    });
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    add(text.slice(end, match.index), "");
    add(match[0], Object.entries(match.groups ?? {}).find((group) => group[1] !== undefined)?.[0] ?? "");
    end = match.index + match[0].length;
  }
  add(text.slice(end), "");
  return lines;
}

/** @param {Tokens} tokens */
export const spans = (tokens) => tokens.map(([text, kind]) => (kind ? make("span", kind, text) : text));

/**
 * @param {string} line
 * @param {RegExp} pattern
 */
export const coloured = (line, pattern) => spans(tokenize(line, pattern).flat());

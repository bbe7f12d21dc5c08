// Building the page. Text only ever goes in as text.

/** How many tints there are for source lines, and colours for tiles. */
export const COLOURS = 8;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
export function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(parent, selector, kind) {
  const element = parent.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Like `replaceChildren`, but leaves alone those that stay, so that they need no new layout.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  [...parent.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = child.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** What each renewed child was built from. @type {WeakMap<Element, string>} */
const builtFrom = new WeakMap();

/**
 * Builds only the children that a parent does not have already.
 * @param {Element} parent
 * @param {[unknown, () => Element][]} parts Each with all the data that it shows.
 */
export function renew(parent, parts) {
  /** @type {Map<string | undefined, Element[]>} */
  const old = new Map();
  for (const child of parent.children) old.set(builtFrom.get(child), [...(old.get(builtFrom.get(child)) ?? []), child]);
  const children = parts.map(([data, build]) => {
    const key = JSON.stringify(data);
    const child = old.get(key)?.shift() ?? build();
    builtFrom.set(child, key);
    return child;
  });
  setChildren(parent, children);
}

/**
 * Gives an element the tint of a source line, and ties it to all else that comes from there.
 * @template {HTMLElement | SVGElement} Kind
 * @param {Kind} element
 * @param {number} line
 */
export function tie(element, line) {
  if (line) {
    element.dataset.line = String(line);
    element.classList.add(`t${line % COLOURS}`);
  }
  return element;
}

/**
 * The number in a `data-` attribute of an event's target or of what is around it.
 * @param {Event} event
 * @param {string} name
 */
export function numberAt(event, name) {
  const element = event.target instanceof Element ? event.target.closest(`[data-${name}]`) : null;
  return element ? Number(element.getAttribute(`data-${name}`)) : null;
}

/**
 * Moves a class to the elements that a selector matches.
 * @param {ParentNode} parent
 * @param {string} name
 * @param {string} selector
 */
export function moveClass(parent, name, selector) {
  parent.querySelectorAll(`.${name}`).forEach((element) => element.classList.remove(name));
  parent.querySelectorAll(selector).forEach((element) => element.classList.add(name));
}

/**
 * Scrolls one box, and not the page, until one of some elements can be seen.
 * @param {Element} box
 * @param {Element[]} elements
 */
export function reveal(box, elements) {
  const { top, bottom, height } = box.getBoundingClientRect();
  const areas = elements.map((element) => element.getBoundingClientRect());
  if (areas.length && !areas.some((area) => area.top >= top && Math.min(area.bottom, area.top + 40) <= bottom)) {
    box.scrollTop += areas[0].top - top - height / 3;
  }
}

/**
 * @param {Element} list
 * @param {[string, string][]} tabs Each one's value and label.
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function showTabs(list, tabs, chosen, choose) {
  // A button that is replaced while it is pressed loses the click.
  const old = [...list.querySelectorAll("button")];
  const buttons = tabs.map(([value, label]) => {
    const button = old.find((other) => other.value === value) ?? make("button", "", label);
    if (button.textContent !== label) button.textContent = label;
    Object.assign(button, { role: "tab", value, ariaSelected: String(value === chosen), onclick: () => choose(value) });
    return button;
  });
  setChildren(list, buttons);
}

/**
 * @param {HTMLSelectElement} select
 * @param {[string, string][]} options Each one's value and label.
 * @param {string} chosen
 */
export function showOptions(select, options, chosen) {
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value, false, value === chosen)));
}

/**
 * The server has escaped the text in it, and the page's policy would run no script that it had.
 * @param {string} text
 */
export const drawing = (text) => new DOMParser().parseFromString(text, "image/svg+xml").documentElement;

/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en");

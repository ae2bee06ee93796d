// Every element is made here, from nodes and text, so that no name or label can become markup.

const PAGE = 50;

const byId = (id) => document.getElementById(id);
const present = (parts) => parts.flat(Infinity).filter((part) => part || part === 0);

function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const button = (text, onclick, attributes) => el("button", { type: "button", onclick, ...attributes }, text);
const note = (...text) => el("p", { class: "note" }, text);
const failure = (error) => el("p", { class: "error", role: "alert" }, error.message);
const chips = (items) => items.length > 0 && el("div", { class: "chips" }, items);

function section(title, hint, ...content) {
  const heading = el("h2", {}, title, hint && el("small", {}, hint));
  return present(content).length > 0 && el("section", {}, heading, content);
}

function later(content) {
  const holder = el("div", {}, note("Loading…"));
  content.catch(failure).then((found) => holder.replaceChildren(...present([found])));
  return holder;
}

function gauge(value, text = value.toFixed(2), quiet = false) {
  const bar = el("span", { style: { width: `${Math.max(0, Math.min(1, value)) * 100}%` } });
  return el("span", { class: quiet ? "gauge quiet" : "gauge" }, el("span", { class: "track" }, bar), text);
}

// Only what is certain or impossible shows as such.
const percent = (value) => `${Math.round(value > 0 && value < 1 ? Math.min(99, Math.max(1, value * 100)) : value * 100)}%`;
const share = (value, quiet) => gauge(value, percent(value), quiet);

// Rows are made a page at a time.
function table(headings, items, cells, first = PAGE) {
  if (!items.length) return null;
  const body = el("tbody");
  const more = el("button", { type: "button", onclick: () => extend()[0].querySelector("a")?.focus() });
  function extend() {
    const start = body.rows.length;
    const page = items.slice(start, start + (start ? Math.min(Math.max(PAGE, start), 20 * PAGE) : first));
    const rows = page.map((item) => el("tr", {}, cells(item).map((cell) => el("td", {}, cell))));
    body.append(...rows);
    more.hidden = body.rows.length === items.length;
    more.textContent = `Show more of the remaining ${number(items.length - body.rows.length)}`;
    return rows;
  }
  extend();
  const head = el("thead", {}, el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text))));
  return [el("table", {}, head, body), !more.hidden && more];
}

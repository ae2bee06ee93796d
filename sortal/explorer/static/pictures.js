// The data, drawn: a hierarchy by size, the spread of numbers, siblings side by side, and relations.

const LEVELS_DRAWN = 6;
const LEAST_SHARE_DRAWN = 0.004;
const NODE_HEIGHT = 24;
const LEVEL_HEIGHT = 62;
const LETTER_WIDTH = 7.6;

// An icicle plot: each concept is as wide as its share of the members, under its parent.
function icicle(top) {
  function block(concept, level, width) {
    const title = `${concept.label}: ${number(concept.size)}`;
    const kind = concept.natural ? "natural" : concept.inCategory ? "subkind" : "";
    const below = concept.children.filter(({ size }) => level < LEVELS_DRAWN && size >= LEAST_SHARE_DRAWN * top.size);
    // SAGE's contexts overlap, and so can add up to more than their parent.
    const whole = Math.max(concept.size, concept.children.reduce((sum, { size }) => sum + size, 0));
    const link = el("a", { href: concept.address, title, class: kind, tabindex: -1 }, concept.label);
    const parts = below.map((child) => block(child, level + 1, child.size / whole));
    return el("div", { style: { width: `${100 * width}%` } }, link, el("div", { class: "parts" }, parts));
  }
  return top.children.length > 0 && el("div", { class: "icicle", "aria-hidden": "true" }, block(top, 1, 1));
}

function amount(value, { isDate, unit }) {
  if (isDate) return new Date(value * 1000).toISOString().replace(/T00:00:00.*|\.\d+Z/, "").replace("T", " ");
  return present([String(Number(value.toPrecision(12))), unit]).join(" ");
}

const between = (low, high, quantity) => [...new Set([amount(low, quantity), amount(high, quantity)])].join(" to ");

// On the scale of all the cases. `mark` is one case's value.
function boxPlot(spread, quantity, mark = spread[2]) {
  const [low, high] = [Math.min(quantity.everywhere[0], spread[0], mark), Math.max(quantity.everywhere[4], spread[4], mark)];
  const at = (value) => (high > low ? (100 * (value - low)) / (high - low) : 50);
  const span = (name, from, to) => el("span", { class: name, style: { left: `${at(from)}%`, width: `${at(to) - at(from)}%` } });
  const parts = [span("whisker", spread[0], spread[4]), span("box", spread[1], spread[3]), span("mark", mark, mark)];
  return el("span", { class: "plot", title: `all: ${between(spread[0], spread[4], quantity)}` }, parts);
}

function profile(model, { below, statements, numbers }) {
  const own = (quantity) => {
    const [spread] = quantity.spreads;
    const figures = [amount(spread[2], quantity), between(spread[1], spread[3], quantity), amount(quantity.everywhere[2], quantity)];
    return [quantity.label, figures[0], figures[1], boxPlot(spread, quantity), figures[2]];
  };
  const shaded = (value) => el("span", { class: "heat", style: { backgroundSize: `${100 * value}% 100%` } }, percent(value));
  const median = (quantity) => (spread) =>
    spread && el("span", { title: `middle half: ${between(spread[1], spread[3], quantity)}` }, amount(spread[2], quantity));
  const rows = [
    ...statements.map(([text, ...shares]) => [text, ...shares.map(shaded)]),
    ...numbers.slice(0, 6).map((quantity) => [`median ${quantity.label}`, ...quantity.spreads.slice(1).map(median(quantity))]),
  ];
  const headings = ["", ...below.map((id) => conceptLink(model.byId.get(id)))];
  return [
    section("Numbers", "the most telling first", table(["Quantity", "Median", "Middle half", "", "Median of all"], numbers, own, 8)),
    below.length > 1 && rows.length > 0 &&
      section("Side by side", "its largest subordinates", el("div", { class: "profile" }, table(headings, rows, (row) => row))),
  ];
}

function caseNumbers(values, { numbers }) {
  const own = new Map(values.map(([name, ...range]) => [name, range]));
  function row(quantity) {
    const [[low, high], [spread]] = [own.get(quantity.name), quantity.spreads];
    return [quantity.label, between(low, high, quantity), between(spread[1], spread[3], quantity), boxPlot(spread, quantity, low)];
  }
  const rows = table(["Quantity", "Here", "Middle half of its category", ""], numbers.filter(({ name }) => own.has(name)), row, 8);
  return section("Numbers", "", rows);
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Entities are at the bottom, and each statement is above its arguments, whose lines leave it from left to right.
function drawing(rows) {
  if (!rows.length) return null;
  const [nodes, levels] = [[], []];
  for (const [label, held, places] of rows) {
    const parts = places.map((place) => nodes[place]);
    const text = label.length > 22 ? `${label.slice(0, 21)}…` : label;
    const level = Math.max(-1, ...parts.map((part) => part.level)) + 1;
    nodes.push({ label, text, held, parts, level, width: text.length * LETTER_WIDTH + 16 });
    (levels[level] ??= []).push(nodes.at(-1));
  }
  const width = Math.max(480, ...levels.map((level) => level.reduce((sum, node) => sum + node.width + 14, 0)));
  const centre = ({ parts }) => parts.reduce((sum, part) => sum + part.x / parts.length, 0);
  for (const level of levels) {
    const gap = (width - level.reduce((sum, node) => sum + node.width, 0)) / level.length;
    let left = gap / 2;
    for (const node of level.sort((a, b) => centre(a) - centre(b))) {
      Object.assign(node, { x: left + node.width / 2, y: (levels.length - 1 - node.level) * LEVEL_HEIGHT + 2 });
      left += node.width + gap;
    }
  }
  const lines = nodes.flatMap((node) =>
    node.parts.map((part, n) => {
      const x1 = node.x + node.width * ((n + 1) / (node.parts.length + 1) - 0.5);
      return svg("line", { x1, y1: node.y + NODE_HEIGHT, x2: part.x, y2: part.y, class: node.held ? "" : "lacking" });
    }),
  );
  const boxes = nodes.map(({ label, text, held, level, x, y, width }) =>
    svg(
      "g",
      { class: present([!level && "entity", !held && "lacking"]).join(" ") },
      svg("title", {}, label),
      svg("rect", { x: x - width / 2, y, width, height: NODE_HEIGHT, rx: level ? 4 : 12 }),
      svg("text", { x, y: y + 16 }, text),
    ),
  );
  const height = (levels.length - 1) * LEVEL_HEIGHT + NODE_HEIGHT + 4;
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": "The concept's relations" }, ...lines, ...boxes);
  return el("figure", {}, picture, note("The concept's usual relations, with this case's entities in their roles. The case lacks what is dashed."));
}

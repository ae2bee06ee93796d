// The searchable tree. Only the rows in view exist as elements, so its size does not matter.

const ROW_HEIGHT = 28;
const INDENT = 16;
const DEEPEST_INDENT = 14;

const addressOf = (item) => item.address ?? address("case", item.name);

class Tree {
  constructor() {
    this.element = byId("tree");
    this.rows = [];
    this.element.addEventListener("scroll", () => this.paint());
    this.element.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  // It starts open down to the natural categories, or one level if there are none. A new revision stays as it was.
  show(model) {
    const natural = model.concepts.some((concept) => concept.natural);
    const isOpen = (concept) => {
      const before = this.model?.byId.get(concept.id);
      if (before && before.natural === concept.natural) return this.open.has(before);
      return natural ? !concept.inCategory : !concept.depth;
    };
    this.open = new Set(model.concepts.filter(isOpen));
    this.model = model;
    this.selected = undefined;
    this.filter(byId("search").value);
  }

  // Shows what matches, under the concepts that lead to it.
  filter(text) {
    const { concepts, noun } = this.model;
    this.text = text.trim();
    this.found = null;
    let status = counted(concepts.length, "concept");
    const natural = concepts.filter((concept) => concept.natural).length;
    if (natural) status += `, ${number(natural)} of them natural categories (●)`;
    if (this.text) {
      const hits = this.model.search(this.text);
      const below = new Map();
      const reached = new Set();
      for (let item of [...hits.concepts, ...hits.places]) {
        for (; item.parent && !reached.has(item); item = item.parent) {
          reached.add(item);
          if (!below.has(item.parent)) below.set(item.parent, []);
          below.get(item.parent).push(item);
        }
      }
      this.active = hits.best;
      this.found = { below, open: new Set(below.keys()), any: Boolean(this.active) };
      status = `Found ${counted(hits.concepts.length, "concept")} and ${counted(hits.places.length, noun)}`;
    }
    byId("status").textContent = status;
    this.layOut();
    if (this.found) this.moveTo(this.active);
    else this.select(this.selected);
  }

  get expanded() {
    return this.found?.open ?? this.open;
  }

  below(item) {
    return (this.found ? this.found.below.get(item) : item.children) ?? [];
  }

  layOut() {
    this.rows = [];
    const waiting = this.found?.any === false ? [] : this.model.concepts.slice(0, 1);
    while (waiting.length) {
      const item = waiting.pop();
      this.rows.push(item);
      if (this.expanded.has(item)) for (const child of this.below(item).toReversed()) waiting.push(child);
    }
    byId("rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.paint();
  }

  paint() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - 5);
    const visible = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 10);
    byId("rows").replaceChildren(...visible.map((item, offset) => this.row(item, first + offset)));
    this.element.setAttribute("aria-activedescendant", `row-${this.rows.indexOf(this.active)}`);
  }

  row(item, index) {
    const depth = item.depth ?? item.parent.depth + 1;
    const classes = ["row", item.natural && "natural", !item.children && "member", item === this.active && "active"];
    const branches = this.below(item).length > 0;
    return el(
      "div",
      {
        id: `row-${index}`,
        role: "treeitem",
        class: present(classes).join(" "),
        title: item.label,
        "aria-level": depth + 1,
        "aria-expanded": branches ? this.expanded.has(item) : undefined,
        "aria-selected": item === this.selected,
        style: { top: `${index * ROW_HEIGHT}px`, paddingLeft: `${Math.min(depth, DEEPEST_INDENT) * INDENT}px` },
        ...draggable(this.model, item),
        ...dropTarget(this.model, item),
        onclick: (event) => (branches && event.target.matches(".twisty") ? this.toggle(item) : this.visit(item)),
      },
      el("span", { class: "twisty" }),
      el("span", { class: "dot" }),
      el("span", { class: "label" }, this.highlighted(item.label)),
      item.children && el("span", { class: "size" }, number(item.size)),
    );
  }

  highlighted(label) {
    const start = this.text ? label.toLowerCase().indexOf(this.text.toLowerCase()) : -1;
    const end = start + this.text.length;
    return start < 0 ? label : [label.slice(0, start), el("mark", {}, label.slice(start, end)), label.slice(end)];
  }

  toggle(item) {
    if (!this.expanded.delete(item)) this.expanded.add(item);
    this.active = item;
    this.layOut();
  }

  visit(item) {
    if (!item) return;
    this.moveTo(item);
    location.hash = addressOf(item);
  }

  // Marks what the page shows. A member that has no row of its own is marked by its concept.
  select(item) {
    this.selected = item && !item.children && !this.rows.includes(item) ? item.parent : item;
    for (const above of this.model.lineage(this.selected?.parent)) this.open.add(above);
    this.layOut();
    this.moveTo(this.rows.includes(this.selected) ? this.selected : this.rows[0]);
  }

  moveTo(item) {
    this.active = item;
    const { scrollTop, clientHeight } = this.element;
    const top = this.rows.indexOf(item) * ROW_HEIGHT;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.paint();
  }

  press(event) {
    const item = this.active;
    if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
    const index = this.rows.indexOf(item);
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    const go = (to) => this.moveTo(this.rows[Math.max(0, Math.min(this.rows.length - 1, to))]);
    const branches = this.below(item).length > 0;
    const open = branches && this.expanded.has(item);
    const action = {
      ArrowDown: () => go(index + 1),
      ArrowUp: () => go(index - 1),
      PageDown: () => go(index + page),
      PageUp: () => go(index - page),
      Home: () => go(0),
      End: () => go(Infinity),
      ArrowRight: () => (open ? go(index + 1) : branches && this.toggle(item)),
      ArrowLeft: () => (open ? this.toggle(item) : this.moveTo(item.parent ?? item)),
      Enter: () => this.visit(item),
      " ": () => this.visit(item),
      F2: () => this.model.writable && item.children && renameDialog(item),
      m: () => this.model.editable && item.parent && moveDialog(this.model, [item]),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

// A person's corrections. Each is sent as the command of the same name, and then the new revision is loaded.

let dragged;

const nameOf = (item) => item.iri ?? item.name;

// Shows the page of the item that was decided on. A refusal is shown in the dialog, if one is open.
async function decide(action, ...operands) {
  const dialog = byId("dialog");
  if (document.body.ariaBusy === "true") return undefined;
  document.body.ariaBusy = "true";
  try {
    const decision = await source.decide(action, ...operands);
    dialog.close();
    const undo = action !== "undo" && button("Undo", () => decide("undo", decision.decision));
    await load([`${action === "undo" ? "Undone" : "Done"}: ${decision.action} ${decision.summary}`, undo]);
    return decision;
  } catch (error) {
    const reload = error.status === 409 && button("Load the latest", () => (dialog.close(), load()));
    const holder = dialog.open ? dialog.querySelector(".refusal") : byId("notices");
    holder.replaceChildren(el("div", { class: "notice" }, failure(error), reload));
    return undefined;
  } finally {
    document.body.ariaBusy = "false";
  }
}

function openDialog(title, submit, onsubmit, ...content) {
  const dialog = byId("dialog");
  const actions = el(
    "div",
    { class: "actions" },
    el("button", { class: "primary" }, submit),
    button("Cancel", () => dialog.close()),
  );
  const send = (event) => (event.preventDefault(), onsubmit());
  dialog.ariaLabel = title;
  dialog.replaceChildren(el("form", { onsubmit: send }, el("h2", {}, title), content, el("div", { class: "refusal" }), actions));
  dialog.showModal();
}

// The heading becomes a box, where it is that concept's.
function renameDialog(concept) {
  const box = el("input", { "aria-label": "Label", value: concept.label, required: "" });
  const rename = () => decide("rename", concept.iri, box.value);
  const title = document.querySelector(`h1[data-concept="${CSS.escape(concept.id)}"]`);
  if (title) {
    const onkeydown = (event) => event.key === "Escape" && title.replaceChildren(concept.label);
    title.replaceChildren(el("form", { onkeydown, onsubmit: (event) => (event.preventDefault(), rename()) }, box));
  } else {
    openDialog(`Rename ${concept.label}`, "Rename", rename, box);
  }
  box.focus();
  box.select();
}

// Typing narrows the list, the arrows move in it, and Enter chooses.
function chooseConcept(title, submit, concepts, choose) {
  const list = el("select", { size: 10, "aria-label": "Concept", required: "", ondblclick: () => list.form.requestSubmit() });
  function fill() {
    const text = folded(box.value.trim());
    const found = concepts.filter((concept) => folded(concept.label).includes(text));
    const rank = (concept) => -2 * (folded(concept.label) === text) - concept.natural;
    const option = (concept) => new Option(`${concept.label} (${number(concept.size)})`, concept.iri);
    list.replaceChildren(...found.sort((a, b) => rank(a) - rank(b)).slice(0, 500).map(option));
    list.selectedIndex = 0;
  }
  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) list.selectedIndex = Math.max(0, Math.min(list.length - 1, list.selectedIndex + step));
  }
  const box = el("input", { "aria-label": "Find a concept", placeholder: "Find a concept", oninput: fill, onkeydown });
  fill();
  openDialog(title, submit, () => choose(list.value), box, list);
}

function canMove(model, item, target) {
  if (!target.children || target === item.parent) return false;
  return item.children ? !model.lineage(target).includes(item) : target.inCategory;
}

async function move(items, iri) {
  const decision = await decide("move", items.map(nameOf), iri);
  if (decision && !items[0].children) offer(decision, iri);
}

function moveDialog(model, items) {
  const targets = model.concepts.filter((concept) => items.some((item) => canMove(model, item, concept)));
  const what = items.length > 1 ? counted(items.length, model.noun) : items[0].label;
  chooseConcept(`Move ${what} to`, "Move", targets, (iri) => move(items, iri));
}

function mergeDialog(model, concept) {
  const above = model.lineage(concept);
  const others = model.concepts.filter((other) => !above.includes(other) && !model.lineage(other).includes(concept));
  chooseConcept(`Merge ${concept.label} into`, "Merge", others, (iri) => decide("merge", iri, concept.iri));
}

function splitDialog(concept) {
  const parts = el("input", { type: "number", min: 2, max: concept.size, value: 2, required: "" });
  const split = () => decide("split", concept.iri, parts.valueAsNumber, []);
  const hint = note("sortal learns the parts. To choose one yourself, tick its members in the list.");
  openDialog(`Split ${concept.label}`, "Split", split, el("label", {}, "Parts ", parts), hint);
}

// The cases that should probably follow a move. Nothing happens unless they are accepted.
async function offer(decision, iri) {
  const shown = current.model;
  const names = await source.offers(decision.decision).catch(() => []);
  if (!names.length || shown !== current.model) return;
  const choose = () => {
    const boxes = names.map((name) => el("input", { type: "checkbox", checked: "", value: name }));
    const accept = () => decide("move", boxes.filter((box) => box.checked).map((box) => box.value), iri);
    const rows = boxes.map((box) => el("label", {}, box, " ", shown.byName.get(box.value)?.label ?? box.value));
    openDialog(`Move these to ${shown.byIri.get(iri).label} too?`, "Move", accept, rows);
  };
  const text = `${counted(names.length, "other case")} may belong there too.`;
  byId("notices").append(el("div", { class: "notice" }, text, button("See them", choose)));
}

function draggable(model, item) {
  if (!model.editable || !item?.parent) return {};
  function ondragstart(event) {
    dragged = item;
    event.dataTransfer.setData("text/plain", item.label);
  }
  return { draggable: "true", ondragstart, ondragend: () => (dragged = undefined) };
}

function dropTarget(model, concept) {
  const takes = () => dragged && canMove(model, dragged, concept);
  function ondragover(event) {
    if (!takes()) return;
    event.preventDefault();
    event.currentTarget.classList.add("target");
  }
  function ondrop(event) {
    event.preventDefault();
    if (takes()) move([dragged], concept.iri);
    dragged = undefined;
  }
  return { ondragover, ondrop, ondragleave: (event) => event.currentTarget.classList.remove("target") };
}

function reviewButtons(model, item) {
  const buttons = present([
    model.writable && item.children && button("Rename", () => renameDialog(item)),
    model.editable && item.parent && button("Move", () => moveDialog(model, [item])),
    model.editable && item.children && item.parent && button("Merge", () => mergeDialog(model, item)),
    model.editable && item.inCategory && item.size > 1 && button("Split", () => splitDialog(item)),
  ]);
  return buttons.length > 0 && el("div", { class: "actions" }, buttons);
}

// A tick box for each member of a concept, and what can be done with those that are ticked.
function ticking(model, concept) {
  if (!model.editable) return { box: () => null };
  const ticked = new Set();
  const buttons = el(
    "div",
    { class: "actions ticked", hidden: "" },
    button("Move the ticked", () => moveDialog(model, [...ticked])),
    concept.inCategory && button("Split the ticked off", () => decide("split", concept.iri, 2, [...ticked].map(nameOf))),
  );
  function box(place) {
    function onchange() {
      if (!ticked.delete(place)) ticked.add(place);
      buttons.hidden = !ticked.size;
    }
    return el("input", { type: "checkbox", "aria-label": `Tick ${place.label}`, onchange });
  }
  return { box, buttons };
}

async function doubtsTable(model) {
  const [doubts] = await Promise.all([source.doubts(), model.loaded]);
  function row([name, category, rival]) {
    const place = model.byName.get(name);
    const answer = (iri, text) => model.editable && button(text, () => move([place], iri === category ? place.parent.iri : iri));
    const cell = (iri, text) => [answer(iri, text), " ", conceptLink(model.byIri.get(iri))];
    return [memberLink(model, name), cell(category, "Keep"), cell(rival, "Move")];
  }
  return section("Doubts", "the cases whose right place it would help most to know", table(["Case", "Is in", "Might be in"], doubts, row));
}

function reviewPage(model) {
  const row = ([id, action, summary, active, reason]) => [
    `${id}. ${action} ${summary}`,
    active ? "stands" : el("span", { class: "error" }, `lapsed: ${reason}`),
    model.writable && button("Undo", () => decide("undo", id), { "aria-label": `Undo decision ${id}` }),
  ];
  const download = `api/ontology?${new URLSearchParams({ revision: model.revision })}`;
  return [
    el("h1", {}, "Review"),
    !model.writable && note("This page is read only. To make corrections, open the address with a token that `sortal serve` printed."),
    el("p", {}, el("a", { href: download, download: `${model.name}.owl` }, "Download the ontology")),
    model.restructurable && model.noun === "case" && later(doubtsTable(model)),
    section("Decisions", "the latest first", table(["Decision", "State", ""], model.decisions.toReversed(), row)),
  ];
}

// The address's fragment says what is shown, so that links, bookmarks and the Back button work.

const tree = new Tree();
// The revision that is shown: its model, its query page, and the fragment last asked for.
const current = {};

function showHeader(model) {
  byId("title").textContent = present([model.title, model.name && `${model.name}, revision ${model.revision}`]).join(" · ");
  byId("to-features").hidden = !model.featureTypes.length;
  byId("to-query").hidden = Boolean(embedded);
  byId("to-review").hidden = Boolean(embedded) || !model.name;
  const choice = byId("hierarchies");
  choice.hidden = !(model.hierarchies?.length > 1);
  choice.replaceChildren(...(model.hierarchies ?? []).map((name) => new Option(name, name, false, name === model.name)));
  choice.onchange = () => location.assign(`?${new URLSearchParams({ hierarchy: choice.value })}`);
}

function setUpSearch() {
  const search = byId("search");
  search.addEventListener("input", () => current.model && tree.filter(search.value));
  search.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    tree.element.focus();
    if (event.key === "Enter") tree.visit(tree.active);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
    event.preventDefault();
    search.focus();
    search.select();
  });
}

function retiredPage(model, [label, successor]) {
  const heir = model.byId.get(successor);
  const where = heir ? ["Its members are now mostly in ", conceptLink(heir), "."] : "It has no successor.";
  return [el("h1", {}, label), el("p", {}, "This concept is retired. ", where)];
}

async function page(fields) {
  const { model, query } = current;
  if (query && fields.has("query")) return query;
  if (fields.has("features")) {
    const type = model.featureTypes.find(({ id }) => id === fields.get("features"));
    return type ? featureTypePage(model, type) : featureTypesPage(model);
  }
  if (!model.concepts.length) {
    return [el("h1", {}, "No hierarchy yet"), note("`sortal cluster` learns one. Queries work without it.")];
  }
  if (!embedded && fields.has("review")) return reviewPage(model);
  if (fields.has("case")) await model.loaded;
  const id = fields.get("concept") ?? model.concepts[0].id;
  const item = fields.has("case") ? model.byName.get(fields.get("case")) : model.byId.get(id);
  const retired = model.retired.find((row) => row[0] === id);
  if (!item && retired) return retiredPage(model, retired.slice(1));
  if (!item) throw new Error("This hierarchy has no such concept or member.");
  if (fields === current.fields) tree.select(item);
  return item.children ? conceptPage(model, item) : casePage(model, item);
}

async function show() {
  const detail = byId("detail");
  const fields = (current.fields = new URLSearchParams(location.hash.slice(1)));
  const view = ["query", "features", "review"].find((name) => fields.has(name)) ?? "concepts";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.id === `to-${view}` ? "page" : null;
  }
  detail.ariaBusy = "true";
  const content = await page(fields).catch((error) => [failure(error)]);
  if (fields !== current.fields) return;
  // The link that was followed is about to go, and the keyboard's place with it.
  if (detail.contains(document.activeElement)) detail.focus();
  detail.replaceChildren(...present(content));
  detail.scrollTop = 0;
  detail.ariaBusy = "false";
  document.title = present([detail.querySelector("h1")?.textContent, byId("title").textContent, "sortal"]).join(" · ");
}

// Shows the hierarchy's latest revision. `news` is what has just been decided.
async function load(news) {
  const model = new Model(await source.overview());
  model.editable = model.writable && model.restructurable;
  Object.assign(current, { model, query: !embedded && queryPage(model) });
  const notices = [model.notice, news].filter(Boolean).map((content) => el("div", { class: "notice" }, content));
  byId("notices").replaceChildren(...notices);
  showHeader(model);
  tree.show(model);
  model.loaded.then(() => byId("search").value && tree.filter(byId("search").value), () => {});
  // A concept that was merged away gives way to the one that it joined.
  const heir = news && model.retired.find(([id]) => address("concept", id) === location.hash)?.[2];
  if (heir) history.replaceState(null, "", address("concept", heir));
  await show();
}

async function start() {
  setUpSearch();
  addEventListener("hashchange", () => current.model && show());
  await load();
  // The server loads the matcher for its first case, which is better done before anyone waits for it.
  const { model } = current;
  await model.loaded.then(() => model.places.length && source.case(model.places[0].name), () => {});
  // So is reading the cases for a first correction, unless there are so many that it would hold up other pages.
  if (model.editable && model.places.length <= 20_000) source.prepare().catch(() => {});
}

start().catch((error) => byId("detail").replaceChildren(failure(error)));

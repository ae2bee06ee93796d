// The address's fragment says what is shown, so that links, bookmarks and the Back button work.

function setUpHeader(model) {
  const title = present([model.title, model.name && `${model.name}, revision ${model.revision}`]).join(" · ");
  byId("title").textContent = title;
  document.title = `${title} · sortal`;
  byId("to-features").hidden = !model.featureTypes.length;
  byId("to-query").hidden = Boolean(embedded);
  const choice = byId("hierarchies");
  choice.hidden = !(model.hierarchies?.length > 1);
  choice.append(...(model.hierarchies ?? []).map((name) => new Option(name, name, false, name === model.name)));
  choice.addEventListener("change", () => location.assign(`?${new URLSearchParams({ hierarchy: choice.value })}`));
}

function setUpSearch(model, tree) {
  const search = byId("search");
  search.addEventListener("input", () => tree.filter(search.value));
  model.loaded.then(() => search.value && tree.filter(search.value), () => {});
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

async function start() {
  const model = new Model(await source.overview());
  const tree = new Tree(model);
  const detail = byId("detail");
  const query = embedded ? null : queryPage(model);
  let latest;

  async function page(fields, isLatest) {
    if (query && fields.has("query")) return query;
    if (fields.has("features")) {
      const type = model.featureTypes.find(({ id }) => id === fields.get("features"));
      return type ? featureTypePage(model, type) : featureTypesPage(model);
    }
    if (!model.concepts.length) {
      return [el("h1", {}, "No hierarchy yet"), note("`sortal cluster` learns one. Queries work without it.")];
    }
    if (fields.has("case")) await model.loaded;
    const item = fields.has("case")
      ? model.byName.get(fields.get("case"))
      : model.byId.get(fields.get("concept") ?? model.concepts[0].id);
    if (!item) throw new Error("This hierarchy has no such concept or member.");
    if (isLatest()) tree.select(item);
    return item.children ? conceptPage(model, item) : casePage(model, item);
  }

  async function show() {
    const fields = (latest = new URLSearchParams(location.hash.slice(1)));
    const view = ["query", "features"].find((name) => fields.has(name)) ?? "concepts";
    for (const link of document.querySelectorAll("header nav a")) {
      link.ariaCurrent = link.id === `to-${view}` ? "page" : null;
    }
    detail.ariaBusy = "true";
    const content = await page(fields, () => fields === latest).catch((error) => [failure(error)]);
    if (fields !== latest) return;
    // The link that was followed is about to go, and the keyboard's place with it.
    if (detail.contains(document.activeElement)) detail.focus();
    detail.replaceChildren(...present(content));
    detail.scrollTop = 0;
    detail.ariaBusy = "false";
  }

  setUpHeader(model);
  setUpSearch(model, tree);
  addEventListener("hashchange", show);
  await show();
  // The server loads the matcher for its first case, which is better done before anyone waits for it.
  model.loaded.then(() => model.places.length && source.case(model.places[0].name), () => {});
}

start().catch((error) => byId("detail").replaceChildren(failure(error)));

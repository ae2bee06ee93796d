// The pages of a concept, of a case or term, and of the feature types.

const WORDS_SHOWN = 12;
const FACTS_SHOWN = 20;

const conceptLink = (concept) => el("a", { href: concept.address }, concept.label);

function memberLink(model, name) {
  const link = el("a", { href: address("case", name) }, name);
  model.loaded.then(() => link.replaceChildren(model.byName.get(name)?.label ?? name), () => {});
  return link;
}

function heading(model, parent, title, tags) {
  return [
    el("nav", { class: "path", "aria-label": "Superordinates" }, model.lineage(parent).map(conceptLink)),
    el("h1", {}, title),
    el("div", { class: "tags" }, present(tags).map((tag) => (tag.nodeType ? tag : el("span", {}, tag)))),
  ];
}

// The top concept has no siblings to be compared with.
function evidence(items, here, siblings = true) {
  const shown = siblings ? 3 : 2;
  return table(["Statement", here, "In siblings"].slice(0, shown), items, ([text, probability, elsewhere]) =>
    [text, share(probability), share(elsewhere, true)].slice(0, shown),
  );
}

function fromText(model, found) {
  const row = ([label, strength, words]) => {
    const type = model.featureTypes.find((other) => other.label === label);
    const link = el("a", { href: address("features", type?.id ?? "") }, label);
    return [link, words.slice(0, WORDS_SHOWN).join(", "), gauge(strength)];
  };
  return [
    section("Feature types", "", table(["Type", "Words", "Strength"], found.feature_types, row)),
    section("Examples", "", found.examples.map((text) => el("blockquote", {}, text))),
  ];
}

const decisions = (found) => section("Decided in review", "", found.decisions.map((text) => el("p", {}, text)));

function members(model, concept) {
  const nested = concept.children.length > 0;
  const row = (place) =>
    present([memberLink(model, place.name), nested && conceptLink(place.parent), gauge(place.similarity)]);
  const rows = table(present(["Member", nested && "Concept", "Similarity"]), model.membersOf(concept), row);
  return section("Members", "the nearest to their own concept first", rows);
}

async function conceptPage(model, concept) {
  const found = await source.concept(concept.id);
  const subordinate = (other) => [conceptLink(other), number(other.size), gauge(other.cohesiveness)];
  const exception = ([name, lacks]) => [memberLink(model, name), lacks.join("; ")];
  return [
    heading(model, concept.parent, concept.label, [
      concept.natural && el("span", { class: "strong" }, "natural category"),
      counted(concept.size, model.noun),
      `cohesiveness ${concept.cohesiveness.toFixed(2)}`,
      el("code", {}, concept.iri),
    ]),
    section("Defining", "what its members share", evidence(found.defining, "Here", Boolean(concept.parent))),
    section("Distinguishing", "what sets it apart", evidence(found.distinguishing, "Here")),
    section("Typical members", "", chips(found.typical.map((name) => memberLink(model, name)))),
    section("Exceptions", "", table(["Member", "Lacks"], found.exceptions, exception)),
    fromText(model, found),
    section("Subordinates", "", table(["Concept", "Size", "Cohesiveness"], concept.children, subordinate)),
    decisions(found),
    later(model.loaded.then(() => members(model, concept))),
  ];
}

function alignment(concept, { shared, lacking, own, totals, entities }) {
  // Facts in predicate calculus are easier to compare in letters of one width.
  const fact = (text) => el("span", { class: text.startsWith("(") ? "code" : undefined }, text);
  const count = (items, total) => (items.length < total ? `${items.length} of ${number(total)}` : number(total));
  // Rows of a table, and most of a graph's facts, read the same on both sides.
  const differ = shared.some(([, general, particular]) => general !== particular);
  const headings = differ ? ["In the concept", "In this case"] : ["Statement"];
  const pair = ([p, general, particular]) =>
    present([fact(general), differ && (general === particular ? note("the same") : fact(particular)), share(p)]);
  return [
    section(
      ["Aligned with ", conceptLink(concept)],
      `${count(shared, totals[0])} shared`,
      chips(entities.map(([role, entity]) => el("span", { class: "code" }, `${role} = ${entity}`))),
      table([...headings, "Members with it"], shared, pair, FACTS_SHOWN),
    ),
    section(
      "Usual in the concept, missing here",
      count(lacking, totals[1]),
      table(["Statement", "Members with it"], lacking, ([p, text]) => [fact(text), share(p, true)], FACTS_SHOWN),
    ),
    section("Only in this case", count(own, totals[2]), table(["Statement"], own, (text) => [fact(text)], FACTS_SHOWN)),
  ];
}

async function casePage(model, place) {
  const found = await source.case(place.name);
  const home = model.byIri.get(found.place?.[0]) ?? place.parent;
  const head = heading(model, home, place.label, [
    el("span", { class: "strong" }, model.noun),
    `similarity ${(found.place?.[2] ?? place.similarity).toFixed(2)}`,
    place.label !== place.name && el("code", {}, place.name),
  ]);
  if (found.error) return [head, note(found.error)];
  const rival = ([iri, , similarity]) => [conceptLink(model.byIri.get(iri)), gauge(similarity)];
  const own = found.category_similarity === null ? "" : `its own category has ${found.category_similarity.toFixed(2)}`;
  return [
    head,
    section("Marks of its category that it has", "", evidence(found.because, "In the category")),
    section("Marks of its category that it lacks", "", evidence(found.against, "In the category")),
    found.alignment && alignment(model.byId.get(found.alignedWith), found.alignment),
    section("Its concept suggests", "", table(["Fact", "Likely"], found.suggestions, ([text, p]) => [text, share(p)])),
    fromText(model, found),
    section("Also in", "", table(["Concept", "Similarity"], found.also_in, rival)),
    section("Runner-up", own, table(["Concept", "Similarity"], found.runner_up ? [found.runner_up] : [], rival)),
    decisions(found),
  ];
}

function featureTypesPage(model) {
  const row = ({ id, label, words, ties }) => [
    el("a", { href: address("features", id) }, label),
    words.slice(0, WORDS_SHOWN).map(([word]) => word).join(", "),
    number(ties.length),
  ];
  return [
    el("h1", {}, "Feature types"),
    note("Kinds of things that are said of the terms, each with its likeliest words."),
    table(["Type", "Words", "Concepts"], model.featureTypes, row),
  ];
}

function featureTypePage(model, { label, words, ties }) {
  const most = Math.max(...words.map(([, weight]) => weight));
  const tie = ([concept, strength]) => [conceptLink(model.concepts[concept]), gauge(strength)];
  const word = ([text, weight]) => [text, gauge(weight / most, weight.toFixed(3))];
  return [
    el("nav", { class: "path" }, el("a", { href: "#features" }, "Feature types")),
    el("h1", {}, label),
    section("Concepts tied to it", "", table(["Concept", "Strength"], ties.toSorted((a, b) => b[1] - a[1]), tie)),
    section("Words", "", table(["Word", "Weight"], words, word)),
  ];
}

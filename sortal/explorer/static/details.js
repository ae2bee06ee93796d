// The pages of a concept, of a case or term, and of the feature types.

const WORDS_SHOWN = 12;
const FACTS_SHOWN = 20;
// Counting a larger concept's exceptions takes seconds.
const MOST_READ_UNASKED = 2000;

// A defining statement that is no more probable than this above the siblings' is theirs too.
const LEAST_CONTRAST = 0.1;

const conceptLink = (concept) => el("a", { href: concept.address }, concept.label);

function memberLink(model, name) {
  const link = el("a", { href: address("case", name) }, name);
  const holder = el("span", {}, link);
  function labelled() {
    const place = model.byName.get(name);
    holder.replaceChildren(el("a", { href: link.href, ...draggable(model, place) }, place?.label ?? name));
  }
  if (model.places.length) labelled();
  else model.loaded.then(labelled, () => {});
  return holder;
}

function glossary(model) {
  const text = model.noun === "term";
  const entries = {
    Similarity: text
      ? "How alike the contexts of a term and of a concept's terms are, from 0 to 1."
      : "How much of a case and a concept can be aligned by structure mapping: 1 if all of both, 0 if nothing.",
    Cohesiveness: "How similar a concept's members are to it, on average. It is 1 if they are all alike.",
    "Natural category": `The level at which the ${model.noun}s fall into distinct kinds. Each is in exactly one.`,
    Siblings: "The members of the concept above that are not in this one.",
    Strength: text && "The share of what is said of a term or a concept that is of one feature type.",
  };
  const items = Object.entries(entries).map(([term, meaning]) => meaning && [el("dt", {}, term), el("dd", {}, meaning)]);
  return el("details", { class: "note" }, el("summary", {}, "What the figures mean"), el("dl", {}, items));
}

function heading(model, item, parent, tags) {
  return [
    el("nav", { class: "path", "aria-label": "Superordinates" }, model.lineage(parent).map(conceptLink)),
    el("h1", { "data-concept": item.id }, item.label),
    el("div", { class: "tags" }, present(tags).map((tag) => (tag.nodeType ? tag : el("span", {}, tag)))),
    glossary(model),
    reviewButtons(model, item),
  ];
}

// The top concept has no siblings to be compared with.
function evidence(items, here, siblings = true) {
  const shown = siblings ? 3 : 2;
  return table(["Statement", here, "In siblings"].slice(0, shown), items, ([text, probability, elsewhere]) =>
    [text, share(probability), share(elsewhere, true)].slice(0, shown),
  );
}

function statements(concept, { defining, distinguishing }) {
  const isOwn = ([, here, elsewhere]) => !concept.parent || here >= elsewhere + LEAST_CONTRAST;
  const listed = new Set(defining.map(([text]) => text));
  const has = distinguishing.filter(([text, here, elsewhere]) => here > elsewhere && !listed.has(text));
  const lacks = distinguishing.filter(([, here, elsewhere]) => here < elsewhere);
  const lacking = ([text, here, elsewhere]) => [text, share(1 - here), share(1 - elsewhere, true)];
  const common = defining.filter((item) => !isOwn(item)).map(([text]) => el("span", {}, text));
  return [
    section("Defining", "what its members share", evidence(defining.filter(isOwn), "Here", Boolean(concept.parent))),
    section("Also more usual here", "than in its siblings", evidence(has, "Here")),
    section("What its members lack", "", table(["Statement", "Lacking here", "Lacking in siblings"], lacks, lacking)),
    section("Shared with its siblings", "", chips(common)),
  ];
}

async function exceptions(model, concept, worst, asked = concept.size <= MOST_READ_UNASKED) {
  const all = asked && worst.length ? await source.exceptions(concept.id) : undefined;
  const count = all ? `${number(all.length)} of ${counted(concept.size, "member")} lack` : "the members that most lack";
  const row = ([name, lacks]) => [memberLink(model, name), lacks.join("; ")];
  const findAll = () => found.replaceWith(later(exceptions(model, concept, worst, true)));
  const more = !asked && !embedded && worst.length > 0 && button("Find them all", findAll);
  const found = section("Exceptions", `${count} something defining`, table(["Member", "Lacks"], all ?? worst, row, 5), more);
  return found;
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
  const { box, buttons } = ticking(model, concept);
  const row = (place) =>
    present([el("span", {}, box(place), memberLink(model, place.name)), nested && conceptLink(place.parent), gauge(place.similarity)]);
  const rows = table(present(["Member", nested && "Concept", "Similarity"]), model.membersOf(concept), row);
  return section("Members", "the nearest to their own concept first", rows, buttons);
}

async function conceptPage(model, concept) {
  const found = await source.concept(concept.id);
  const subordinate = (other) => [conceptLink(other), number(other.size), gauge(other.cohesiveness)];
  const fit = ([, , precision, recall]) => `(precision ${percent(precision)}, recall ${percent(recall)})`;
  const terms = () => section("Terms", "the most typical first", chips(model.membersOf(concept).slice(0, PAGE).map(({ name }) => memberLink(model, name))));
  const about =
    model.noun === "term"
      ? [later(model.loaded.then(terms)), fromText(model, found)]
      : [
          statements(concept, found),
          later(source.profile(concept.id).then((found) => found && profile(model, found))),
          section("Typical members", "", chips(found.typical.map((name) => memberLink(model, name)))),
          later(exceptions(model, concept, found.exceptions)),
        ];
  return [
    heading(model, concept, concept.parent, [
      concept.natural && el("span", { class: "strong" }, "natural category"),
      counted(concept.size, model.noun),
      `cohesiveness ${concept.cohesiveness.toFixed(2)}`,
      el("code", {}, concept.iri),
    ]),
    icicle(concept),
    found.definition && el("p", {}, `Definition: ${found.definition[1]} `, el("span", { class: "note" }, fit(found.definition))),
    about,
    section("Subordinates", "", table(["Concept", "Size", "Cohesiveness"], concept.children, subordinate)),
    decisions(found),
    later(model.loaded.then(() => members(model, concept))),
  ];
}

function alignment(concept, { shared, lacking, own, totals, drawing: nodes }) {
  // Facts in predicate calculus are easier to compare in letters of one width.
  const fact = (text) => el("span", { class: text.startsWith("(") ? "code" : undefined }, text);
  const count = (items, total) => (items.length < total ? `${items.length} of ${number(total)}` : number(total));
  return [
    section(
      ["Aligned with ", conceptLink(concept)],
      `${count(shared, totals[0])} shared`,
      drawing(nodes),
      table(["Statement", "Members with it"], shared, ([p, text]) => [fact(text), share(p)], FACTS_SHOWN),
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
  const head = heading(model, place, home, [
    el("span", { class: "strong" }, model.noun),
    `similarity ${(found.place?.[2] ?? place.similarity).toFixed(2)}`,
    place.label !== place.name && !place.name.startsWith("_:") && el("code", {}, place.name),
  ]);
  if (found.error) return [head, note(found.error)];
  const category = model.byIri.get(found.category) ?? home;
  const rival = ([iri, , similarity]) => [conceptLink(model.byIri.get(iri)), gauge(similarity)];
  const own = found.category_similarity === null ? "" : `its own category has ${found.category_similarity.toFixed(2)}`;
  return [
    head,
    section("Marks of its category that it has", "", evidence(found.because, "In the category")),
    section("Marks of its category that it lacks", "", evidence(found.against, "In the category")),
    found.numbers?.length > 0 && later(source.profile(category.id).then((all) => all && caseNumbers(found.numbers, all))),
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

// The query box. It is made once for a revision, so that its results are still there after following a link.

const EXAMPLES = [
  {
    title: "Concepts by size",
    text: `SELECT ?concept ?label ?size ?cohesiveness {
  ?concept a sortal:Concept ; rdfs:label ?label ;
    sortal:size ?size ; sortal:cohesiveness ?cohesiveness .
} ORDER BY DESC(?size) LIMIT 100`,
  },
  {
    title: "Members and categories",
    learners: ["nearest-merge"],
    text: `SELECT ?case ?category {
  ?c sortal:natural true ; rdfs:label ?category .
  ?concept rdfs:subClassOf* ?c .
  ?case a ?concept .
} LIMIT 100`,
  },
  {
    title: "What every member has",
    learners: ["nearest-merge", "sage"],
    text: `SELECT ?concept ?predicate (COUNT(*) AS ?statements) {
  ?c rdfs:label ?concept ; sortal:generalization ?g .
  GRAPH ?g { ?s sortal:functor ?predicate ; sortal:probability ?p }
  FILTER (?p = 1)
} GROUP BY ?concept ?predicate ORDER BY ?concept LIMIT 100`,
  },
  {
    title: "Similar cases",
    learners: ["nearest-merge", "sage"],
    text: `SELECT ?a ?b (sortal:similarity(?a, ?b) AS ?similarity) {
  { SELECT ?a { ?c a sortal:Concept . ?a a ?c } LIMIT 1 }
  { SELECT DISTINCT ?b { ?c a sortal:Concept . ?b a ?c } LIMIT 200 }
  FILTER (?a != ?b)
} ORDER BY DESC(?similarity) LIMIT 10`,
  },
  {
    title: "Categories and feature types",
    learners: ["bcf"],
    text: `SELECT ?category ?featureType {
  ?c sortal:natural true ; rdfs:label ?category ;
    rdfs:subClassOf [ owl:onProperty sortal:hasFeatureType ; owl:someValuesFrom/rdfs:label ?featureType ] .
} ORDER BY ?category LIMIT 100`,
  },
  {
    title: "Predicates",
    learners: ["nearest-merge", "sage", undefined],
    text: `SELECT ?predicate ?kind ?arity {
  ?predicate sortal:kind ?kind ; sortal:arity ?arity .
} ORDER BY ?predicate LIMIT 100`,
  },
  {
    title: "Runs",
    text: `SELECT ?run ?property ?value {
  ?run a prov:Activity ; ?property ?value .
} ORDER BY ?run LIMIT 100`,
  },
];
const MOST_CHARACTERS = 100_000;

// An IRI links only to its page here, never to wherever it points.
function termCell(model, term) {
  if (term?.type === "bnode") return el("span", { class: "note", title: `_:${term.value}` }, `unnamed ${term.value.slice(-6)}`);
  if (term?.type !== "uri") return term?.type === "triple" ? JSON.stringify(term.value) : term?.value;
  const iri = term.value;
  const known = Object.entries(model.prefixes).filter(([, start]) => iri.startsWith(start));
  const [prefix, start] = known.sort((a, b) => b[1].length - a[1].length)[0] ?? [];
  const short = start ? `${prefix}:${iri.slice(start.length)}` : iri;
  const item = model.byIri.get(iri) ?? model.memberAt(iri);
  return el(item ? "a" : "span", { class: "code", title: iri, href: item && addressOf(item) }, short);
}

async function queryResults(model, query, signal) {
  const headers = {
    "Content-Type": "application/sparql-query",
    Accept: "application/sparql-results+json, text/turtle",
  };
  const start = performance.now();
  const response = await request("sparql", { method: "POST", headers, body: query, signal });
  const body = await response.text();
  const took = `in ${((performance.now() - start) / 1000).toFixed(2)} s`;
  if (response.headers.get("Content-Type").startsWith("text/turtle")) {
    const cut = body.length > MOST_CHARACTERS ? ", of which this is the start" : "";
    return [note(`A graph ${took}${cut}`), el("pre", { class: "code" }, body.slice(0, MOST_CHARACTERS))];
  }
  const { head, results, boolean } = JSON.parse(body);
  if (!results) return [note(`Answered ${took}`), el("h2", {}, String(boolean))];
  await model.loaded;
  const cells = (row) => head.vars.map((name) => termCell(model, row[name]));
  return [note(`${counted(results.bindings.length, "row")} ${took}`), table(head.vars, results.bindings, cells)];
}

function queryPage(model) {
  const examples = EXAMPLES.filter(({ learners }) => learners?.includes(model.learner) ?? true);
  const output = el("div", { class: "results", "aria-live": "polite" });
  const stop = el("button", { type: "button", hidden: "", onclick: () => running.abort() }, "Stop");
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run();
  const oninput = () => sessionStorage.setItem("query", box.value);
  const text = sessionStorage.getItem("query") ?? examples[0].text;
  const box = el("textarea", { "aria-label": "SPARQL query", spellcheck: "false", onkeydown, oninput }, text);
  let running;

  async function run(text = box.value) {
    running?.abort();
    const own = (running = new AbortController());
    box.value = text;
    oninput();
    stop.hidden = false;
    output.replaceChildren(note("Running. The first query on a large knowledge base builds an index."));
    const failed = (error) => [own.signal.aborted ? note("Stopped.") : failure(error)];
    const content = await queryResults(model, text, own.signal).catch(failed);
    if (own !== running) return;
    stop.hidden = true;
    output.replaceChildren(...present(content));
  }

  const example = ({ title, text }) => el("button", { type: "button", onclick: () => run(text) }, title);
  return [
    el("h1", {}, "Query"),
    el("div", { class: "chips", role: "group", "aria-label": "Examples" }, examples.map(example)),
    box,
    el(
      "div",
      { class: "actions" },
      el("button", { type: "button", class: "primary", onclick: () => run() }, "Run"),
      stop,
      el("span", { class: "note" }, "or Ctrl+Enter. Programs can ask ", el("code", {}, `${location.origin}/sparql`)),
    ),
    output,
  ];
}

// The concepts and their members. Members arrive later, so that the tree need not wait for them.

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const address = (kind, name) => `#${new URLSearchParams({ [kind]: name })}`;

class Model {
  constructor(overview) {
    Object.assign(this, overview);
    this.concepts = [];
    for (const [id, above, iri, label, size, cohesiveness, natural] of overview.concepts) {
      const parent = this.concepts[above];
      const concept = { id, iri, label, size, cohesiveness, natural, parent, children: [] };
      concept.depth = parent ? parent.depth + 1 : 0;
      concept.inCategory = natural || Boolean(parent?.inCategory);
      concept.address = address("concept", id);
      parent?.children.push(concept);
      this.concepts.push(concept);
    }
    this.byId = new Map(this.concepts.map((concept) => [concept.id, concept]));
    this.byIri = new Map(this.concepts.map((concept) => [concept.iri, concept]));
    // A member has several places only among SAGE's contexts.
    this.places = [];
    this.byName = new Map();
    this.loaded = this.concepts.length ? source.members().then((rows) => this.addMembers(rows)) : Promise.resolve();
  }

  addMembers(rows) {
    for (const [name, number, similarity, label = name] of rows) {
      const place = { name, label, similarity, parent: this.concepts[number] };
      this.places.push(place);
      if (!this.byName.has(name)) this.byName.set(name, place);
    }
  }

  // The member that an IRI stands for, be it the member's own or one that sortal minted.
  memberAt(iri) {
    try {
      return this.byName.get(iri.startsWith(this.memberBase) ? decodeURIComponent(iri.slice(this.memberBase.length)) : iri);
    } catch {
      return undefined;
    }
  }

  // From the top down to the concept.
  lineage(concept) {
    const found = [];
    for (; concept; concept = concept.parent) found.push(concept);
    return found.reverse();
  }

  membersOf(top) {
    const below = new Set([top]);
    for (const concept of this.concepts) if (below.has(concept.parent)) below.add(concept);
    const seen = new Set();
    return this.places.filter(({ name, parent }) => below.has(parent) && !seen.has(name) && seen.add(name));
  }

  // The concepts and places that have every word of the text, whatever its case and accents, and the best of them.
  search(typed) {
    const text = typed.replace(/^<(.*)>$/, "$1");
    const whole = folded(text);
    const words = whole.split(/\s+/).filter(Boolean);
    const iris = /[:/#]/.test(text);
    const named = this.byIri.get(text) ?? this.memberAt(text);
    const matches = (item) => {
      item.keys ??= [folded(item.label), folded(item.name?.replace(/.*[/#:]/, "") ?? "")];
      const keys = iris ? [...item.keys, folded(item.iri ?? item.name)] : item.keys;
      return item === named || words.every((word) => keys.some((key) => key.includes(word)));
    };
    const [concepts, places] = [this.concepts.filter(matches), this.places.filter(matches)];
    const hits = [...concepts, ...places];
    const first = (test) => hits.find((item) => item.keys.some(test));
    const best = named ?? first((key) => key === whole) ?? first((key) => key.startsWith(whole)) ?? hits[0];
    return { concepts, places, best };
  }
}

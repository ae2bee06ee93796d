"""The slow twin of the matcher: SME's rules applied to terms, and every mapping tried. Also small cases."""

from itertools import permutations, product

from hypothesis import strategies as st

from sortal.cases import Case, Constant, Expression, Predicate, Vocabulary

VOCABULARY = Vocabulary(
    [
        *(Predicate(name, "attribute", 1) for name in ("red", "big")),
        *(Predicate(name, "function", 1) for name in ("mass", "heat")),
        *(Predicate(name, "relation", 2) for name in ("on", "greater", "cause")),
        Predicate("near", "relation", 2, commutative=True),
        Predicate("equal", "relation", 2, ubiquitous=True),
        Predicate("and", "logical", None, commutative=True),
    ]
)


def cases(entities="abcd", fixed=False, most=5):
    """Cases with every kind of predicate. `fixed` adds constants and an anchor."""
    atom = st.sampled_from([*entities, *(["this", Constant("K"), Constant("L")] * 2 if fixed else [])])
    term = st.tuples(st.sampled_from(["mass", "heat"]), atom)
    flat = st.one_of(
        st.tuples(st.sampled_from(["red", "big"]), atom),
        st.tuples(st.sampled_from(["on", "on", "near"]), atom, atom),
        st.tuples(st.sampled_from(["greater", "equal"]), term, term),
    )
    part = flat | st.lists(flat, min_size=2, max_size=3).map(lambda parts: ("and", *parts))
    facts = st.lists(st.one_of(flat, flat, part, st.tuples(st.just("cause"), part, flat)), max_size=most)
    anchor = "this" if fixed else None
    return facts.map(lambda found: Case("case", Case.of("", found, VOCABULARY).facts, VOCABULARY, anchor))


def normal(term):
    """One spelling for each commutative statement."""
    if not isinstance(term, tuple):
        return term
    parts = [normal(part) for part in term[1:]]
    return Expression((term[0], *(sorted(parts, key=str) if VOCABULARY[term[0]].commutative else parts)))


def inside(terms):
    found = {}
    for term in terms:
        if isinstance(term, tuple):
            found |= {normal(term): None} | dict.fromkeys(inside(term[1:]))
    return list(found)


def is_one_to_one(pairs):
    return len({b for b, _ in pairs}) == len({t for _, t in pairs}) == len(pairs)


def closures(b, t):
    """Each consistent set of pairs that can lie under the pair of b and t."""
    if not isinstance(b, tuple) or not isinstance(t, tuple):
        free = all(type(atom) is str and atom != "this" for atom in (b, t))
        return [frozenset([(b, t)])] if free or b == t else []
    ours, theirs = VOCABULARY[b[0]], VOCABULARY[t[0]]
    if len(b) != len(t) or not (ours is theirs or ours.kind == theirs.kind == "function"):
        return []
    found = set()
    for order in permutations(t[1:]) if ours.commutative else [t[1:]]:
        for below in product(*map(closures, b[1:], order)):
            found.add(frozenset([(b, t), (ours, theirs)]).union(*below))
    return list(filter(is_one_to_one, found))


def seeds(base, target):
    """The closures of the pairs that need nothing above them."""
    pairs = product(inside(base.facts), inside(target.facts))
    return [
        closure
        for b, t in pairs
        if b[0] == t[0] and not VOCABULARY[b[0]].ubiquitous
        for closure in closures(b, t)
    ]


def mass(term):
    return 1 + 8 * sum(map(mass, set(term[1:]))) if isinstance(term, tuple) else 1


def score(pairs):
    return sum(mass(b) * (0.0005 if b[0] == t[0] else 0.0002) for b, t in pairs if isinstance(b, tuple))


def optimum(base, target):
    mappings = {frozenset()}
    for closure in seeds(base, target):
        mappings |= set(filter(is_one_to_one, (mapping | closure for mapping in mappings)))
    return max(map(score, mappings))


def pairs_of(mapping):
    """A result of `sortal.match` in the twin's terms."""
    pairs = {(normal(b), normal(t)) for b, t in mapping.statements.items()} | set(mapping.entities.items())
    pairs |= {(VOCABULARY[b[0]], VOCABULARY[t[0]]) for b, t in mapping.statements.items()}
    return pairs | {(x, x) for b in mapping.statements for x in b.atoms() if isinstance(x, Constant)}

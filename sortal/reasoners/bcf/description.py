"""What a model says of any group of terms: its feature types, its words, a label and examples."""

from collections import defaultdict
from itertools import chain, combinations, zip_longest

import numpy as np

from sortal.hierarchy import Evidence, FeatureType, Hierarchy, Member
from sortal.names import first_free
from sortal.reasoners.bcf.model import Model

TYPE_WORDS, TYPE_LABEL_WORDS = 10, 3
# A strong tie takes at least this share of a category's stimuli, and this multiple of the corpus's share.
STRONG_SHARE, STRONG_LIFT, MAX_TIES = 0.05, 1.5, 5
SHOWN, CANDIDATES, TYPICAL, EXAMPLES = 8, 30, 5, 3
LABEL_TERMS, LONGEST_LABEL = 3, 60


def describe(hierarchy: Hierarchy, model: Model) -> None:
    """Fill in, in place, all that follows from which terms are where."""
    names = defaultdict(list)
    for name, member in hierarchy.members.items():
        for concept in hierarchy.lineage(member.concept):
            names[concept.id].append(name)
    children, natural, taken = hierarchy.children(), hierarchy.categories(), dict[str, int]()
    hierarchy.feature_types = feature_types(model)
    for id, concept in reversed(hierarchy.concepts.items()):
        concept.size = len(names[id])
        known = [name for name in names[id] if name in model.rows]
        rows = np.array([model.rows[name] for name in known], int)
        if not known:
            continue
        centre = model.vectors[rows].mean(axis=0)
        concept.cohesiveness = _rounded(centre @ centre)
        similarities = dict(zip(known, map(_rounded, _cosines(model.vectors[rows], centre)), strict=True))
        for name, similarity in similarities.items():
            if hierarchy.members[name].concept == id:
                hierarchy.members[name] = Member(id, similarity)
        concept.typical = tuple(sorted(known, key=lambda name: (-similarities[name], name))[:TYPICAL])
        concept.examples = tuple(dict.fromkeys(model.examples[model.rows[n]][0] for n in concept.typical))[
            :EXAMPLES
        ]
        concept.label = "all terms"
        if concept.parent is not None:
            own = np.unique(rows)
            siblings = np.setdiff1d([model.rows.get(name, own[0]) for name in names[concept.parent]], own)
            words, apart = telling_words(model, own, siblings)
            concept.defining, concept.distinguishing = tuple(words[:SHOWN]), tuple(apart[:SHOWN])
            # A superordinate takes its subordinates' typical terms in turn, so that its label spans them.
            parts = sorted((hierarchy.concepts[child] for child in children[id]), key=lambda c: -c.size)
            turns = filter(None, chain.from_iterable(zip_longest(*(part.typical for part in parts))))
            concept.label = _name(list(dict.fromkeys(chain(turns, concept.typical))), taken)
        concept.feature_types = ties(model, rows)
        if natural[id] is None:
            # Terms inherit ties, so a superordinate has only those of all its subordinates.
            below = [hierarchy.concepts[child].feature_types for child in children[id]]
            concept.feature_types = {
                t: s for t, s in concept.feature_types.items() if all(t in b for b in below)
            }


def feature_types(model: Model) -> dict[str, FeatureType]:
    """The types that have any words, each labelled with its first few."""
    found, taken, totals = {}, dict[str, int](), model.emitted.sum(axis=0)
    for number, top in enumerate(model.top_words(TYPE_WORDS)):
        if len(top):
            words = [model.lemmas[row] for row in top]
            weights = model.emitted[top][:, [number]].toarray().ravel() / totals[number]
            label = _type_label(words, taken)
            found[model.type_ids[number]] = FeatureType(
                label, tuple(zip(words, map(_rounded, weights), strict=True))
            )
    return found


def lifts(model: Model, rows: np.ndarray | list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The terms' mean share of each feature type, and that as a multiple of all terms' share."""
    shares = model.type_shares[rows].mean(axis=0)
    return shares, shares / np.maximum(model.mean_type_shares, 1e-12)


def ties(model: Model, rows: np.ndarray | list[int]) -> dict[str, float]:
    """The feature types that some terms are strongly tied to, or else their first one, with their shares."""
    shares, lift = lifts(model, rows)
    ranked = [type for type in np.argsort(-shares, kind="stable") if shares[type] > 0]
    strong = [type for type in ranked if shares[type] >= STRONG_SHARE and lift[type] >= STRONG_LIFT]
    return {model.type_ids[type]: _rounded(shares[type]) for type in strong[:MAX_TIES] or ranked[:1]}


def telling_words(
    model: Model, rows: np.ndarray, siblings: np.ndarray
) -> tuple[list[Evidence], list[Evidence]]:
    """The words that set some terms apart from all, and from their siblings, with the share that has each.

    Square roots of the terms' rates are averaged, so a word of all of them beats one term's favourite.
    """
    rates, everywhere = model.word_rates
    # The terms themselves are the first lemmas, and say nothing of what they have in common.
    lemmas = np.setdiff1d(rates[rows].indices, rows)
    (rate, share), (beside, elsewhere) = (
        (part.sum(axis=0)[lemmas] / n, part.sign().sum(axis=0)[lemmas] / n)
        for part, n in ((rates[rows], len(rows)), (rates[siblings], max(len(siblings), 1)))
    )

    def best(scores: np.ndarray) -> list[Evidence]:
        ranked = np.argsort(-scores, kind="stable")[:CANDIDATES]
        return [Evidence(model.lemmas[lemmas[i]], _rounded(share[i]), _rounded(elsewhere[i])) for i in ranked]

    apart = best(rate * np.log(rate / (beside + everywhere[lemmas])))
    return best(np.sqrt(share) * rate * np.log(rate / everywhere[lemmas])), [
        w for w in apart if w.probability > w.elsewhere
    ]


def runners_up(hierarchy: Hierarchy, model: Model) -> dict[str, Member]:
    """For each term, the natural category most like it other than its own, if there is one."""
    natural, rows = hierarchy.categories(), defaultdict(list)
    homes = {name: natural[m.concept] for name, m in hierarchy.members.items() if name in model.rows}
    for name, id in homes.items():
        rows[id].append(model.rows[name])
    if len(rows) < 2:
        return {}
    cosines = np.column_stack(
        [_cosines(model.vectors, model.vectors[own].mean(axis=0)) for own in rows.values()]
    )
    for column, own in enumerate(rows.values()):
        cosines[own, column] = -np.inf
    ids, best = list(rows), cosines.argmax(axis=1)
    others = [Member(str(ids[column]), _rounded(cosines[row, column])) for row, column in enumerate(best)]
    return {name: others[model.rows[name]] for name in homes}


def _cosines(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9)


def _name(terms: list[str], taken: dict[str, int]) -> str:
    """A few typical terms: the first that fit in a label, and that no other concept is named by."""
    groups = (group for n in range(LABEL_TERMS, 1, -1) for group in combinations(terms[:SHOWN], n))
    short = (label for label in map(", ".join, groups) if len(label) <= LONGEST_LABEL)
    # The term itself is a class, and has its own name for a label.
    return first_free(chain(short, (f"{term} and the like" for term in terms)), taken)


def _type_label(words: list[str], taken: dict[str, int]) -> str:
    """The first few words, and more where another label has those."""
    lengths = range(TYPE_LABEL_WORDS, max(TYPE_LABEL_WORDS, len(words)) + 1)
    return first_free(("/".join(words[:n]) for n in lengths), taken)


def _rounded(share: float | np.ndarray) -> float:
    """Few digits, so that exports do not differ by the last bit of a sum."""
    return round(min(max(float(share), 0.0), 1.0), 4)

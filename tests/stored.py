"""Small cases and hierarchies for the tests of the store, made without a learner."""

from sortal.cases import Case, Constant, Expression, Generalization, Vocabulary
from sortal.described import Range
from sortal.hierarchy import Concept, Evidence, FeatureType, Hierarchy, Member, Outlier
from sortal.scheme import Scheme
from sortal.statements import Condition, Definition, Phrase, Statement, Step

ANIMALS = "id,legs,coat\ncat,4,fur\ndog,4,fur\nhen,2,feathers\nsphynx,4,none\n"


def put(store, cases, collection="default"):
    with store.writing():
        list(store.put_cases(cases, collection))


def add(kb, hierarchy, name=None):
    return kb.store.add_hierarchy(hierarchy, kb.store.begin(hierarchy.learner, name))


def animals(names=("cat", "dog", "hen", "sphynx")):
    cat, dog, hen, sphynx = names
    facts = Expression(("legs", "this", Range("≥ 3"))), Expression(("coat", "this", Constant("fur")))
    legs, fur = Statement((Step("legs"),), "range", "≥ 3"), Statement((Step("coat"),), "value", "fur")
    rows = [Case("x", (Expression(("legs", "x", n)),), Vocabulary(), "x") for n in (2.0, 4.0)]
    beasts = Concept(
        "b",
        "top",
        3,
        2 / 3,
        natural=True,
        label='four "legs" <&>',
        generalization=Generalization("b", facts, Vocabulary(), "this", counts=(3, 2), size=3),
        defining=(
            Evidence(Phrase.of(legs, "legs ≥ 3"), 1.0, 0.0),
            Evidence(Phrase.of(fur, "coat fur"), 2 / 3, 0.0),
        ),
        definitions=(Definition((Condition("and", legs),), 1.0, 1.0),),
        distinguishing=(Evidence("coat feathers", 0.0, 1.0),),
        typical=(dog, cat),
        exceptions=(Outlier(sphynx, ("coat fur",)),),
    )
    concepts = [
        Concept("top", None, 4, 0.25, label="animal", definitions=(Definition((), 1.0, 1.0),)),
        beasts,
        Concept("a", "top", 1, 1.0, True, "hen"),
    ]
    return Hierarchy(
        "nearest-merge",
        {concept.id: concept for concept in concepts},
        {cat: Member("b", 0.9), dog: Member("b", 1.0), hen: Member("a", 1.0), sphynx: Member("b", 0.1)},
        parameters={"method": "default", "n_clusters": None},
        retired={"old": ("hen", "a"), "older": ("gone", None)},
        state={"anything": [1, {"at": "all"}], "scheme": Scheme.fit(rows).to_json()},
    )


def contexts():
    concepts = [Concept("top", None, 2, 0.5, label="all"), Concept("x", "top", 2, 0.5, label="pets")]
    concepts.append(Concept("y", "top", 1, 1.0, label="hunters"))
    members = {"cat": Member("x", 0.5), "dog": Member("x", 0.5)}
    return Hierarchy("sage", {c.id: c for c in concepts}, members, also_in={"cat": (Member("y", 1.0),)})


def categories():
    fish = Concept("f", "top", 2, 0.5, True, "salmon", feature_types={"7": 0.8}, examples=("It swims.",))
    return Hierarchy(
        "bcf",
        {"top": Concept("top", None, 2, 0.5, label="terms"), "f": fish},
        {"salmon": Member("f", 0.9), "sea bass": Member("f", 0.8)},
        feature_types={"7": FeatureType("river, swim", (("river", 0.25), ("swim", 0.125)))},
        state={"npmi": 0.0, "unplaced": []},
    )

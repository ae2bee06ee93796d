import random
from datetime import UTC

from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, parse

from sortal.cases import Case, Constant, Expression, Generalization, Resource, Vocabulary
from sortal.described import Range
from sortal.kb.graphs import GraphReader, GraphWriter
from sortal.kb.terms import PREFIXES, Iris, absolute, line, nquads, relative

IRIS = Iris("http://example.org/kb/")
GRAPH = IRIS.case("default", "a case")

words = st.sampled_from(["a", "b", "this", "", "..", "fact/1", "<>", "</a>", "x\ty\n", '"', "\\"]) | st.text(
    max_size=4
)
borrowed = [PREFIXES["rdf"] + "type", PREFIXES["rdfs"] + "label", PREFIXES["sortal"] + "arg1", "http://a b"]
functors = words | st.sampled_from([*borrowed, PREFIXES["sortal"] + "Case", IRIS.base + "predicate/a"])
atoms = st.one_of(
    words,
    words.map(Constant),
    words.map(Range),
    st.sampled_from(["http://example.org/x", "_:b1"]).map(Resource),
    st.floats(allow_nan=False),
    st.datetimes(timezones=st.sampled_from([None, UTC])),
)


def expressions(terms):
    return st.builds(
        lambda functor, args: Expression((functor, *args)), functors, st.lists(terms, max_size=4)
    )


facts = st.lists(expressions(st.recursive(atoms, expressions, max_leaves=5)), max_size=5, unique=True).map(
    tuple
)
anchors = st.sampled_from([None, "this"])


def typed(term):
    """A constant equals the entity of the same spelling, which would hide a mix-up."""
    return tuple(map(typed, term)) if isinstance(term, tuple) else (type(term), term)


def through_another_tool(text):
    quads = list(parse(nquads(absolute(text, GRAPH)), RdfFormat.N_TRIPLES))
    random.Random(0).shuffle(quads)
    return relative("".join(line(quad) + "\n" for quad in quads), GRAPH)


@given(facts, anchors, st.sampled_from([None, "http://example.org/me"]))
def test_a_case_read_back_equals_the_case_put_in(facts, anchor, iri):
    case = Case("a case", facts, Vocabulary(), anchor, iri)
    text = GraphWriter(IRIS).case(case, iri and f"<{iri}>")
    reader = GraphReader(IRIS, case.vocabulary)
    back = reader.read(text, case.name)
    assert (typed(back.facts), back.anchor, back.iri) == (typed(facts), anchor, iri)
    assert set(typed(reader.read(through_another_tool(text), case.name).facts)) == set(typed(facts))


@given(facts, anchors)
def test_a_generalization_keeps_its_counts(facts, anchor):
    general = Generalization("g", facts, Vocabulary(), anchor, counts=tuple(range(1, len(facts) + 1)), size=7)
    back = GraphReader(IRIS, Vocabulary()).read(
        through_another_tool(GraphWriter(IRIS).generalization(general))
    )
    assert back == general
    assert set(typed(back.facts)) == set(typed(facts))


def test_one_case_does_not_lend_its_anchor_to_the_next():
    vocabulary, fact = Vocabulary(), Expression(("red", "x"))
    cases = [
        Case("1", (fact,), vocabulary, "x"),
        Case("2", (fact,), vocabulary),
        Case("3", (fact,), vocabulary, "y"),
    ]
    writer, reader = GraphWriter(IRIS), GraphReader(IRIS, vocabulary)
    assert [reader.read(writer.case(case), case.name) for case in cases] == cases


@given(st.lists(st.tuples(facts, anchors, st.sampled_from([None, "http://example.org/me"])), max_size=4))
def test_one_reader_and_one_writer_serve_cases_of_every_sort(made):
    writer, reader = GraphWriter(IRIS), GraphReader(IRIS, Vocabulary())
    for facts, anchor, iri in made * 2:
        text = writer.case(Case("c", facts, Vocabulary(), anchor, iri), iri and f"<{iri}>")
        assert text == GraphWriter(IRIS).case(Case("c", facts, Vocabulary(), anchor, iri), iri and f"<{iri}>")
        assert typed(reader.read(text, "c").facts) == typed(facts)

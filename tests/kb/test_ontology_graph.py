"""The encoded graph's answers, against those of plain sets."""

import random
from collections import Counter

import pytest

from sortal.kb.ontology.data import Data
from sortal.kb.terms import RDF, join

NODES = [f"<a:n{n}>" for n in range(8)]
LINKS = ["<a:p>", "<a:q>", RDF.type]


@pytest.mark.parametrize("seed", range(40))
def test_questions_about_many_nodes_have_the_answers_of_sets(seed):
    dice = random.Random(seed)
    triples = [tuple(map(dice.choice, (NODES, LINKS, NODES))) for _ in range(3 * seed)]
    data = Data(lambda: [("", join(triples)), ("<a:g>", join(triples[::2]))])
    graph, nodes = data.graph, dice.sample([*NODES, "<a:absent>"], dice.randint(1, 4))
    numbers = graph.numbers(nodes)
    for edges, rows in (graph.out, triples), (graph.into, [triple[::-1] for triple in triples]):
        ends = {p: [{o for *start, o in rows if start == [s, p]} for s in sorted(nodes)] for p in LINKS}
        assert {
            graph.term(link): (least, most, set(graph.spelled(values)))
            for link, least, most, values in edges.tallies(numbers)
        } == {p: (min(map(len, e)), max(map(len, e)), set().union(*e)) for p, e in ends.items() if any(e)}
        assert {
            graph.term(link): (
                [set(graph.spelled(one)) for one in groups.sets()],
                set(graph.spelled(groups.intersection())),
            )
            for link, groups in edges.shared(graph.apart(numbers), lambda link: True)
        } == {p: (e, set.intersection(*e)) for p, e in ends.items() if all(e)}
    sizes = Counter(o for s, p, o in set(triples) if s in nodes and p == RDF.type)
    assert data.class_sizes(nodes) == sizes
    assert data.shared_classes(graph.apart(numbers)) == {c for c in sizes if sizes[c] == len(nodes)}

"""The main job on published graphs, which are large enough for sampling and the index on disk."""

import json
from collections import Counter

import pytest
from pyoxigraph import NamedNode, RdfFormat, parse, serialize

from sortal.kb.readers.files import read_bytes

CATEGORIES = """SELECT ?c (COUNT(DISTINCT ?case) AS ?n) {
    ?c sortal:natural true . ?case a/rdfs:subClassOf* ?c } GROUP BY ?c"""


@pytest.mark.parametrize("name", ["brick-soda", "cora", "qudt-units", "yago"])
def test_ingest_cluster_explain_update_and_export(name, data, kb, tmp_path, owl_check):
    entry = next(e for e in json.loads((data / "graphs" / "suite.json").read_text()) if e["name"] == name)
    kind = NamedNode(entry["ingest"][1])
    quads = list(parse(read_bytes(data / "graphs" / entry["file"]), RdfFormat.TURTLE, lenient=True))
    typed = (q.subject for q in quads if q.object == kind and q.predicate.value.endswith("#type"))
    late = set(sorted((case for case in typed if type(case) is NamedNode), key=str)[::50])
    for file, is_late in ("first.nt", False), ("late.nt", True):
        serialize((q for q in quads if (q.subject in late) == is_late), tmp_path / file, RdfFormat.N_TRIPLES)

    kb.ingest(tmp_path / "first.nt", cases_of=kind.value)
    kb.cluster()
    before = [row for row in kb.tree() if row.natural]
    for row in before[:: len(before) // 5 + 1]:
        assert row.label in str(kb.explain(row.concept))

    kb.ingest(tmp_path / "late.nt")
    kb.update()
    members, tree = kb.members(), {row.concept: row for row in kb.tree()}
    assert len(members) == entry["cases"]
    assert dict(kb.query(CATEGORIES)) == Counter(member.category for member in members)
    assert sum(row.size for row in before if row.concept in tree) > 0.8 * len(members)
    arrival = next(member for member in members if member.case == min(late, key=str).value)
    assert tree[arrival.category].label in str(kb.explain(arrival.case))
    owl_check(kb.export(tmp_path / "classes.owl"))

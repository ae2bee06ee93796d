"""SME's files for rdflib: `Graph().parse("water.dgr", format="dgr")` gives the triples of `ingest`."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

from pyoxigraph import RdfFormat, parse
from rdflib import Graph, URIRef
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.parser import InputSource, Parser

from sortal.kb.graphs import GraphWriter
from sortal.kb.ontology.predicates import predicate_triples
from sortal.kb.readers import read
from sortal.kb.terms import DEFAULT_BASE, DEFAULT_COLLECTION, PREFIXES, Iris, absolute, bare, join, nquads
from sortal.plugins.terms import to_rdflib


class _CaseParser(Parser):
    suffix: str

    def parse(self, source: InputSource, sink: Graph, base: str = DEFAULT_BASE) -> None:
        """In a dataset, each case also gets its named graph. IRIs are minted under `base`."""
        stream: Any = source.getByteStream()
        name = getattr(stream, "name", None)
        with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
            # A file is read where it is, for the sake of the vocabulary beside it.
            path = Path(name if isinstance(name, str | os.PathLike) else "case")
            if path.suffix.lower() != self.suffix or name is None or not path.is_file():
                path, content = Path(folder, path.stem + self.suffix), stream.read()
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            reading = read(path)
            cases = list(reading.cases)
        iris = Iris(base)
        writer = GraphWriter(iris)
        for case in cases:
            graph = iris.case(DEFAULT_COLLECTION, case.name)
            triples = _triples(absolute(writer.case(case), graph))
            sink += triples
            if sink.identifier == DATASET_DEFAULT_GRAPH_ID:
                named = Graph(sink.store, URIRef(bare(graph)))
                named += triples
        sink += _triples(join(predicate_triples(reading.vocabulary, iris)))
        sink.bind("sortal", PREFIXES["sortal"])
        sink.bind("predicate", f"{base}predicate/")


class DgrParser(_CaseParser):
    suffix = ".dgr"


class MeldParser(_CaseParser):
    suffix = ".meld"


def _triples(text: str) -> list[Any]:
    return [tuple(map(to_rdflib, quad.triple)) for quad in parse(nquads(text), RdfFormat.N_TRIPLES)]

"""Quads as columns of numbers."""

from __future__ import annotations

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import count, islice

import numpy as np
from pyoxigraph import Quad, RdfFormat, parse, serialize

from sortal.kb.encoded.arrays import Array, firsts, mask, order_by
from sortal.kb.encoded.dictionary import Dictionary
from sortal.kb.terms import RDF

# How many quads are objects or text at once.
PART = 20_000
_SUBJECTS = 200_000
# The default graph's name is the empty term, which sorts first. Lists need their end to be a term.
DEFAULT_GRAPH = 0
_ALWAYS = b"", RDF.nil.encode()
_LITERAL = rb'"(?:[^"\\]++|\\.)*+"[^ ]*+'
_LINE = re.compile(rb"([^ ]++) ([^ ]++) (%s|<<\(.*\)>>|[^ ]++) (?:([^ .][^ ]*+) )?\.\n" % _LITERAL)
_TERM = re.compile(_LITERAL + rb"|[^ ]+")


@dataclass(frozen=True, eq=False)
class Quads:
    """`rows[0]` has each quad's subject, as its number in `terms`. Then come predicate, object and graph.

    `hashes` are there once the quads are `digested`.

    >>> quads = Quads.of(parse('<a:s> <a:p> "x y" . <a:g> { <a:s> <a:p> <a:o> }', RdfFormat.TRIG))
    >>> print(*quads.where(quads.graphs != DEFAULT_GRAPH))
    <a:s> <a:p> <a:o> <a:g>
    """

    terms: Dictionary
    rows: Array
    hashes: Array | None = None

    @classmethod
    def of(cls, quads: Iterable[Quad]) -> Quads:
        return Encoder().add(quads).finish()

    @property
    def subjects(self) -> Array:
        return self.rows[0]

    @property
    def predicates(self) -> Array:
        return self.rows[1]

    @property
    def objects(self) -> Array:
        return self.rows[2]

    @property
    def graphs(self) -> Array:
        return self.rows[3]

    def __len__(self) -> int:
        return self.rows.shape[1]

    def __iter__(self) -> Iterator[Quad]:
        for part in self.parts():
            yield from parse(b" .\n".join([*part._spelled(b" ", 4), b""]), RdfFormat.N_QUADS, lenient=True)

    def parts(self) -> Iterator[Quads]:
        return (self.where(slice(start, start + PART)) for start in range(0, len(self), PART))

    def lines(self) -> Iterator[bytes]:
        """The triples as stored lines, without the line breaks."""
        return self._spelled(b"\t", 3)

    def digested(self) -> Quads:
        """With the `short_hash` of each quad as `str` spells it."""
        if self.hashes is not None:
            return self
        parts = (map(bytes.rstrip, part._spelled(b" ", 4)) for part in self.parts())
        return replace(
            self, hashes=np.frombuffer(b"".join(b"".join(map(short_hash, p)) for p in parts), "<u8")
        )

    def where(self, rows: Array) -> Quads:
        """Those of a mask, a slice or a list of places."""
        if not isinstance(rows, slice) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        columns = self.rows[:, rows] if isinstance(rows, slice) else self.rows.take(rows, axis=1)
        return Quads(self.terms, columns, None if self.hashes is None else self.hashes[rows])

    def properties(self) -> list[str]:
        """The IRIs of the predicates, in the order of their numbers."""
        return [term[1:-1].decode() for term in self.terms.spelled(np.flatnonzero(self.used(1)))]

    def using(self, *predicates: str) -> Array:
        """The rows that have one of these IRIs as their predicate."""
        ids = [self.terms.find(f"<{iri}>".encode()) for iri in predicates]
        return mask(len(self.terms), [id for id in ids if id >= 0])[self.predicates]

    def holding(self, terms: Array) -> Array:
        """The rows that have one of a mask's terms anywhere."""
        return terms[self.rows].any(axis=0) if terms.any() else np.zeros(len(self), bool)

    def used(self, *columns: int) -> Array:
        """The terms that are in these columns, or in any."""
        return mask(len(self.terms), *(self.rows[column] for column in columns or range(4)))

    def aligned(self, other: Quads) -> tuple[Quads, Quads]:
        """Both, with the same numbers for the same terms."""
        if self.terms is other.terms:
            return self, other
        terms, own, theirs = self.terms.merged(other.terms)
        return self.over(terms, own), other.over(terms, theirs)

    def over(self, terms: Dictionary, numbers: Array) -> Quads:
        return self if terms is self.terms else Quads(terms, numbers[self.rows], self.hashes)

    def __add__(self, other: Quads) -> Quads:
        both = self.aligned(other)
        if not all(both):
            return both[0] or both[1]
        hashes = None if any(one.hashes is None for one in both) else np.concatenate([o.hashes for o in both])
        return Quads(both[0].terms, np.concatenate([one.rows for one in both], axis=1), hashes)

    def among(self, other: Quads) -> Array:
        """The rows that the other has too."""
        return self.overlap(other)[0]

    def overlap(self, other: Quads) -> tuple[Array, Array]:
        """The same for both."""
        both = self.aligned(other)
        found = np.zeros(len(self), bool), np.zeros(len(other), bool)
        subjects = np.flatnonzero(both[0].used(0) & both[1].used(0))
        # A range of subjects at a time, since sorting takes several times the room of the rows.
        for some in np.array_split(subjects, 1 + len(subjects) // _SUBJECTS) if len(subjects) else ():
            near = [np.flatnonzero(mask(len(one.terms), some)[one.subjects]) for one in both]
            rows = np.concatenate([one.rows[:, at] for one, at in zip(both, near, strict=True)], axis=1)
            order = order_by(*rows)
            groups = np.empty(len(order), np.int32)
            groups[order] = firsts(*rows[:, order]).cumsum() - 1
            own, theirs = np.split(groups, [len(near[0])])
            found[0][near[0]], found[1][near[1]] = (
                mask(len(order), theirs)[own],
                mask(len(order), own)[theirs],
            )
        return found

    def ordered(self) -> Quads:
        """Each quad once, by graph and then in the order of their lines."""
        order = order_by(self.graphs, self.subjects, self.predicates, self.objects)
        return self.where(order[firsts(*(column[order] for column in self.rows))])

    def trimmed(self) -> Quads:
        """Without the terms that no quad has."""
        used = self.used() | mask(len(self.terms), list(map(self.terms.find, _ALWAYS)))
        return self if used.all() else self.over(self.terms.only(used), used.cumsum(dtype=np.int32) - 1)

    def renamed(self, names: Mapping[bytes, bytes]) -> Quads:
        """With other names for some IRIs or blank nodes, inside triple terms too."""
        terms, nested = self.terms, self.terms.starting(b"<<")
        names = {**names} | {
            term: within(term, lambda inner: names.get(inner, inner))
            for term in terms.spelled(np.arange(nested.start, nested.stop))
        }
        old = sorted(names)
        new = sorted(set(names.values()))
        both, numbers, theirs = terms.merged(Dictionary.of(new))
        places, known = terms.places(old)
        ids = dict(zip(new, theirs.tolist(), strict=True))
        numbers[places[known]] = np.array([ids[names[term]] for term in old], np.int32)[known]
        return Quads(both, numbers[self.rows]).trimmed()

    def _spelled(self, gap: bytes, columns: int) -> Iterator[bytes]:
        return map(gap.join, zip(*map(self.terms.spelled, self.rows[:columns]), strict=True))


class Encoder:
    """Numbers terms as they come."""

    def __init__(self) -> None:
        self._ids: dict[bytes | None, int] = defaultdict(count(len(_ALWAYS)).__next__)
        # The pattern finds None for the default graph.
        self._ids.update({None: DEFAULT_GRAPH, _ALWAYS[1]: 1})
        self._rows = array("i")

    def add(self, quads: Iterable[Quad]) -> Encoder:
        quads = iter(quads)
        while text := serialize(islice(quads, PART), format=RdfFormat.N_QUADS):
            terms = _LINE.split(text)
            del terms[::5]
            self._rows.extend(map(self._ids.__getitem__, terms))
        return self

    def add_lines(self, text: str, graph: str) -> None:
        """Stored lines, and the term of their graph."""
        self._ids.setdefault(b"", DEFAULT_GRAPH)
        terms = text.replace("\n", f"\t{graph}\t").encode().split(b"\t")[:-1]
        self._rows.extend(map(self._ids.__getitem__, terms))

    def finish(self, rename: Callable[[list[bytes]], None] = lambda terms: None) -> Quads:
        """`rename` may change the terms, which are in the order of their coming, but must keep them apart."""
        self._ids.pop(b"", None)
        terms = [term or b"" for term in self._ids]
        self._ids.clear()
        rename(terms)
        spelled = np.array(terms, object)
        order = np.array(sorted(range(len(terms)), key=terms.__getitem__), np.int32)
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.arange(len(order))
        columns = np.frombuffer(self._rows, np.int32).reshape(-1, 4).T
        return Quads(Dictionary.of(spelled[order]), np.stack([numbers[column] for column in columns]))


def term_of(name: str) -> str:
    """That of an IRI or a blank node's `_:label`, which is known to be well formed."""
    return name if name.startswith("_:") else f"<{name}>"


def short_hash(text: bytes) -> bytes:
    return blake2b(text, digest_size=8).digest()


def joined(parts: Sequence[Quads]) -> Quads:
    """Their sum, by halves, so that many small parts do not each copy all the rest."""
    half = len(parts) // 2
    return joined(parts[:half]) + joined(parts[half:]) if half else parts[0]


def within(triple: bytes, rename: Callable[[bytes], bytes]) -> bytes:
    """A triple term with the terms inside it renamed."""
    return _TERM.sub(lambda found: rename(found[0]), triple)


def terms_within(triple: bytes) -> list[bytes]:
    return _TERM.findall(triple)

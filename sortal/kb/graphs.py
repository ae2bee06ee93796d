"""Cases and generalizations to triples and back.

A fact about one or two things is a plain triple. Any other is a node with a functor and arguments,
which the case asserts with `sortal:fact`; being an argument asserts nothing. A generalization's
statements are all nodes, and those that it asserts have a count.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime
from math import inf
from typing import Any, TypeAlias
from urllib.parse import unquote

from sortal.cases import Case, Constant, Expression, Generalization, Resource, Vocabulary
from sortal.described import Range, Word
from sortal.errors import InputError
from sortal.kb.terms import (
    PREFIXES,
    RDF,
    RDFS,
    SORTAL,
    XSD,
    Iris,
    Memo,
    bare,
    double,
    join,
    literal,
    resource,
    segment,
    spelling,
    split,
)

# Numbers and identifiers hardly recur, so the memos are emptied before they grow with the data.
_MOST_REMEMBERED = 200_000
_ARGUMENT = SORTAL.arg[:-1]
_HEAD = {RDFS.label, SORTAL.name, SORTAL.anchor, SORTAL.describes, SORTAL.total, SORTAL.probability}
_KINDS = SORTAL.Case, SORTAL.Generalization
_NODE = "</fact/"
_LABELLED = f"<>\t{RDF.type}\t{SORTAL.Case}\n<>\t{RDFS.label}\t"
_ASSERTED = f"<>\t{SORTAL.fact}\t"
_NUMBERS = XSD.decimal, XSD.integer, XSD.double
_RESERVED = f"\t<{PREFIXES['sortal']}"
# How a row or an instance starts: with its own term, if it has one, and its anchor.
_ANCHORED = re.compile(f"(?:{_LABELLED}.*|<>\t{SORTAL.describes}\t(.*))\n<>\t{SORTAL.anchor}\t(.*)\n")
# What a line tells the reader to do, with the number of a node, an argument's position, and a value.
_Step: TypeAlias = tuple[int, int, int, Any]
_ATOM, _INNER, _FUNCTOR, _PLAIN, _FACT, _NOTHING = range(6)
_SKIP: _Step = _NOTHING, 0, 0, None


class GraphWriter:
    """Writes many cases, spelling each term once."""

    def __init__(self, iris: Iris):
        self._functors = Memo(iris.predicate)
        self._reserved = Memo(lambda term: term in (RDF.type, RDFS.label) or PREFIXES["sortal"] in term)
        self._arguments = Memo(lambda position: f"\t{_ARGUMENT}{position}>\t")
        self._openings = Memo(lambda name: f"\t{SORTAL.functor}\t{iris.predicate(name)}\n")
        self._nodes = Memo(lambda number: f"{_NODE}{number + 1}>")
        self._entities = Memo(lambda name: f"</{segment(name)}>")
        self._atoms: dict[type, Memo] = {
            str: self._entities,
            Constant: Memo(literal),
            Resource: Memo(resource),
            Range: Memo(lambda text: f"{literal(text)}^^{SORTAL.Range}"),
            Word: Memo(lambda text: f"{literal(text)}^^{SORTAL.Word}"),
            float: Memo(literal),
        }
        # Readers make one object of a fact that recurs, so its line, or its node's lines, are made once.
        # They go by identity, since an entity equals the constant of its spelling. `_held` keeps ids in use.
        self._lines: dict[int, str] = {}
        self._ends: dict[int, tuple[str, ...]] = {}
        self._held: list[Expression] = []
        self._own: tuple[str | None, str | None] = None, None

    def case(self, case: Case, subject: str | None = None) -> str:
        """`subject` is the term of a case from RDF. Any other goes by its graph's IRI."""
        self._turn_to(case.anchor, subject)
        lines = [f"<>\t{SORTAL.describes}\t{subject}\n" if subject else f"{_LABELLED}{literal(case.name)}\n"]
        if case.anchor is not None:
            lines.append(f"<>\t{SORTAL.anchor}\t{self._atoms[Constant][case.anchor]}\n")
        nodes: dict[tuple[str, ...], str] = {}
        functors, reserved, atoms, known = self._functors, self._reserved, self._atoms, self._lines
        made: list[Any] = list(map(known.get, map(id, case.facts)))
        if all(made):
            return "".join(lines + made)
        for fact, line in zip(case.facts, made, strict=True):
            if line:
                lines.append(line)
                continue
            size, last = len(fact), fact[-1]
            kind = type(fact[1]) if 1 < size < 4 and type(last) is not Expression else None
            if (kind is str or kind is Resource) and not reserved[functor := functors[fact[0]]]:
                if size == 2:
                    line = f"{atoms[kind][last]}\t{RDF.type}\t{functor}\n"
                else:
                    value = atoms[type(last)][last] if type(last) in atoms else _spelled(last)
                    line = f"{atoms[kind][fact[1]]}\t{functor}\t{value}\n"
                if not subject:
                    known[id(fact)] = line
                    self._held.append(fact)
                lines.append(line)
            else:
                lines.append(f"{_ASSERTED}{self._node(fact, nodes, lines)}\n")
        return "".join(lines)

    def generalization(self, case: Case) -> str:
        self._turn_to(None, None)
        head = [
            ("<>", RDF.type, SORTAL.Generalization),
            ("<>", SORTAL.name, literal(case.name)),
            ("<>", SORTAL.total, literal(int(case.size))),
        ]
        if case.anchor is not None:
            head.append(("<>", SORTAL.anchor, literal(case.anchor)))
        lines, nodes = [join(head)], dict[tuple[str, ...], str]()
        for fact, count in case.counted():
            node = self._node(fact, nodes, lines)
            lines.append(
                f'{node}\t{SORTAL.count}\t"{count}"^^{XSD.integer}\n'
                f"{node}\t{SORTAL.probability}\t{double(count / case.size)}\n"
            )
        return "".join(lines)

    def _turn_to(self, anchor: str | None, subject: str | None) -> None:
        """Forget what does not hold for a case with this anchor and term, or has grown too large."""
        if (anchor, subject) == self._own and len(self._held) < _MOST_REMEMBERED:
            return
        self._entities.pop(self._own[0], None)
        for made in self._lines, self._ends, self._held:
            made.clear()
        for memo in self._atoms.values():
            if len(memo) > _MOST_REMEMBERED:
                memo.clear()
        self._own = anchor, subject
        if anchor is not None:
            self._entities[anchor] = subject or "<>"

    def _node(self, fact: Expression, nodes: dict[tuple[str, ...], str], lines: list[str]) -> str:
        """A fact's node, whose lines are added unless the graph has them."""
        if (ends := self._ends.get(id(fact))) is None:
            # Each line without its subject.
            found, is_leaf = ["", self._openings[fact[0]]], True
            for position in range(1, len(fact)):
                if type(term := fact[position]) is Expression:
                    value, is_leaf = self._node(term, nodes, lines), False
                else:
                    value = self._atoms[type(term)][term] if type(term) in self._atoms else _spelled(term)
                found.append(f"{self._arguments[position]}{value}\n")
            ends = tuple(found)
            if is_leaf:
                self._ends[id(fact)] = ends
            self._held.append(fact)
        if (node := nodes.get(ends)) is None:
            node = nodes[ends] = self._nodes[len(nodes)]
            lines.append(node.join(ends))
        return node


def _spelled(atom: Any) -> str:
    if isinstance(atom, float | datetime):
        return literal(atom)
    raise InputError(f"a fact cannot hold {str(atom)[:60]!r}, which is a {type(atom).__name__}")


class GraphReader:
    """Reads many cases, making each name and value once. The lines of a graph may come in any order."""

    def __init__(self, iris: Iris, vocabulary: Vocabulary):
        self._vocabulary = vocabulary
        self._functors = Memo(iris.predicate_name)
        self._atoms = _Atoms()
        # A line means the same in every case that has this own term and this anchor.
        self._steps, self._facts = Memo(self._step), Memo(self._fact)
        self._own: tuple[str, str | None] = "<>", None

    def read(self, text: str, name: str | None = None) -> Case:
        """The case of this name, or without one, a generalization."""
        atoms = self._atoms
        if len(atoms) + len(self._steps) + len(self._facts) > _MOST_REMEMBERED:
            for memo in atoms, self._steps, self._facts:
                memo.clear()
        if head := _ANCHORED.match(text):
            own, written = head.groups("<>")
        else:
            own, written = _said(text, SORTAL.describes) or "<>", _said(text, SORTAL.anchor)
        anchor = spelling(written) if written else None
        if anchor is not None:
            atoms[own] = anchor
        if (own, anchor) != self._own:
            self._own = own, anchor
            self._steps.clear()
            self._facts.clear()
        if not head:
            facts, counts = self._nested(text)
        elif (first := text.find(_RESERVED, head.end())) < 0:
            facts = self._plain(text[head.end() :])
        else:
            # Only the stretch that has nodes, such as an instance's label, goes the slower way.
            start, end = text.rindex("\n", 0, first) + 1, text.index("\n", text.rindex(_RESERVED)) + 1
            facts = self._plain(text[head.end() : start])
            facts += self._nested(text[start:end])[0] + self._plain(text[end:])
        atoms.pop(own, None)

        if name is not None:
            iri = None if own == "<>" or own.startswith("_:") else bare(own)
            return Case(name, tuple(facts), self._vocabulary, anchor, iri)
        name, size = spelling(_said(text, SORTAL.name)), int(spelling(_said(text, SORTAL.total)))
        return Generalization(name, tuple(facts), self._vocabulary, anchor, counts=tuple(counts), size=size)

    def _plain(self, text: str) -> list[Expression]:
        """The facts of lines that are each a fact, as those of a row or an instance are."""
        if self._own[0] == "<>":
            return list(map(self._facts.__getitem__, text.split("\n")[:-1]))
        # Most of an instance's lines have its IRI, so no other case has them.
        functors, atoms, is_a = self._functors, self._atoms, RDF.type
        return [
            Expression((functors[value], atoms[subject]))
            if predicate == is_a
            else Expression((functors[predicate], atoms[subject], atoms[value]))
            for subject, predicate, value in split(text)
        ]

    def _nested(self, text: str) -> tuple[list[Expression], list[int]]:
        steps = list(map(self._steps.__getitem__, text.split("\n")[:-1]))
        try:
            return _follow(steps)
        except KeyError:
            # Another tool has reordered the lines. A node's number is higher than those of its arguments.
            return _follow(sorted(steps, key=lambda step: step[1:3] if step[0] <= _FUNCTOR else (inf, 0)))

    def _fact(self, line: str) -> Expression:
        subject, predicate, value = line.split("\t")
        if predicate == RDF.type:
            return Expression((self._functors[value], self._atoms[subject]))
        return Expression((self._functors[predicate], self._atoms[subject], self._atoms[value]))

    def _step(self, line: str) -> _Step:
        subject, predicate, value = line.split("\t")
        functors, atoms = self._functors, self._atoms
        if predicate in _HEAD or (predicate == RDF.type and value in _KINDS):
            return _SKIP
        if predicate == SORTAL.functor:
            return _FUNCTOR, _number(subject), 0, functors[value]
        if predicate == SORTAL.fact:
            return _FACT, _number(value), 0, None
        if predicate == SORTAL.count:
            return _FACT, _number(subject), 0, int(spelling(value))
        if not predicate.startswith(_ARGUMENT):
            return _PLAIN, 0, 0, self._fact(line)
        position = int(predicate[len(_ARGUMENT) : -1])
        if value.startswith(_NODE):
            return _INNER, _number(subject), position, _number(value)
        return _ATOM, _number(subject), position, atoms[value]


def _follow(steps: Iterable[_Step]) -> tuple[list[Expression], list[int]]:
    """The facts and their counts. A KeyError means that the steps are not in the order of writing."""
    facts, counts, nodes = [], [], {}
    current, terms = None, list[Any]()
    for kind, node, position, value in steps:
        if kind <= _INNER:
            if node != current or position != len(terms):
                raise KeyError(node)
            terms.append(value if kind == _ATOM else Expression(nodes[value]))
        elif kind == _FUNCTOR:
            current = node
            terms = nodes[node] = [value]
        elif kind == _PLAIN:
            facts.append(value)
        elif kind == _FACT:
            current = None
            facts.append(Expression(nodes[node]))
            if value is not None:
                counts.append(value)
    return facts, counts


def _said(text: str, predicate: str) -> str:
    """The object of a predicate that a graph has at most once, or else nothing."""
    start = text.find(f"\t{predicate}\t")
    return "" if start < 0 else text[start + len(predicate) + 2 : text.index("\n", start)]


def _number(node: str) -> int:
    return int(node[len(_NODE) : -1])


class _Atoms(dict[str, Any]):
    """What each term stands for. Numbers are not kept, since they seldom recur and are quick to read."""

    def __missing__(self, term: str) -> Any:
        atom: Any
        if term[0] != '"':
            atom = unquote(term[2:-1]) if term[1] == "/" else Resource(bare(term))
        elif term.endswith(_NUMBERS):
            return float(term.split('"')[1])
        else:
            atom = _value(term)
        self[term] = atom
        return atom


def _value(term: str) -> Any:
    text = spelling(term)
    if term[-1] == '"':
        return Constant(text)
    if term.endswith(SORTAL.Range):
        return Range(text)
    if term.endswith(SORTAL.Word):
        return Word(text)
    return datetime.fromisoformat(text) if term.endswith(XSD.dateTime) else float(text)

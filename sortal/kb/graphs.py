"""Cases and generalizations to triples and back.

A fact about one or two things is a plain triple. Any other is a node with a functor and arguments,
which the case asserts with `sortal:fact`; being an argument asserts nothing. A generalization's
statements are all nodes, and those that it asserts have a count.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from sys import intern
from typing import Any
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
)

# Numbers and identifiers hardly recur, so the memos are emptied before they grow with the data.
_MOST_REMEMBERED = 200_000
_ARGUMENT = SORTAL.arg[:-1]
_HEAD = {RDFS.label, SORTAL.name, SORTAL.anchor, SORTAL.describes, SORTAL.total, SORTAL.probability}
_KINDS = SORTAL.Case, SORTAL.Generalization
_FUNCTOR, _FACT, _COUNT, _TYPE, _OTHER, _PLAIN, _MADE = 0, -1, -2, -3, -4, -5, -6


class GraphWriter:
    """Writes many cases, spelling each term once."""

    def __init__(self, iris: Iris):
        self._functors = Memo(iris.predicate)
        self._reserved = Memo(lambda term: term in (RDF.type, RDFS.label) or PREFIXES["sortal"] in term)
        self._arguments = Memo(lambda position: f"\t{_ARGUMENT}{position}>\t")
        self._entities = Memo(lambda name: f"</{segment(name)}>")
        self._atoms: dict[type, Memo] = {
            str: self._entities,
            Constant: Memo(literal),
            Resource: Memo(resource),
            Range: Memo(lambda text: f"{literal(text)}^^{SORTAL.Range}"),
            Word: Memo(lambda text: f"{literal(text)}^^{SORTAL.Word}"),
            float: Memo(literal),
        }

    def case(self, case: Case, subject: str | None = None) -> str:
        """`subject` is the term of a case from RDF. Any other goes by its graph's IRI."""
        head = [("<>", RDF.type, SORTAL.Case), ("<>", RDFS.label, literal(case.name))]
        if subject:
            head = [("<>", SORTAL.describes, subject)]
        if case.anchor is not None:
            head.append(("<>", SORTAL.anchor, literal(case.anchor)))
            self._entities[case.anchor] = subject or "<>"
        lines, nodes = [join(head)], dict[tuple[str, ...], str]()
        functors, reserved, entities, is_a = self._functors, self._reserved, self._entities, RDF.type
        for fact in case.facts:
            functor, size = functors[fact[0]], len(fact)
            kind = type(fact[1]) if 1 < size < 4 else None
            if (
                (kind is str or kind is Resource)
                and type(fact[-1]) is not Expression
                and not reserved[functor]
            ):
                subject = entities[fact[1]] if kind is str else self._atom(fact[1])
                if size == 2:
                    lines.append(f"{subject}\t{is_a}\t{functor}\n")
                else:
                    last = fact[2]
                    lines.append(
                        f"{subject}\t{functor}\t{entities[last] if type(last) is str else self._atom(last)}\n"
                    )
            else:
                node = self._node(fact, nodes, lines)
                lines.append(f"<>\t{SORTAL.fact}\t{node}\n")
        entities.pop(case.anchor, None)
        for memo in self._atoms.values():
            if len(memo) > _MOST_REMEMBERED:
                memo.clear()
        return "".join(lines)

    def generalization(self, case: Case) -> str:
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

    def _node(self, fact: Expression, nodes: dict[tuple[str, ...], str], lines: list[str]) -> str:
        terms = [self._functors[fact[0]]]
        for term in fact[1:]:
            if type(term) is str:
                terms.append(self._entities[term])
            elif type(term) is Expression:
                terms.append(self._node(term, nodes, lines))
            else:
                terms.append(self._atom(term))
        key = tuple(terms)
        node = nodes.get(key)
        if node is None:
            node = nodes[key] = f"</fact/{len(nodes) + 1}>"
            lines.append(f"{node}\t{SORTAL.functor}\t{terms[0]}\n")
            for position in range(1, len(terms)):
                lines.append(f"{node}{self._arguments[position]}{terms[position]}\n")
        return node

    def _atom(self, atom: Any) -> str:
        if (memo := self._atoms.get(type(atom))) is not None:
            return memo[atom]
        if isinstance(atom, float | datetime):
            return literal(atom)
        raise InputError(f"a fact cannot hold {str(atom)[:60]!r}, which is a {type(atom).__name__}")


class GraphReader:
    """Reads many cases, making each name and value once. The lines of a graph may come in any order."""

    def __init__(self, iris: Iris, vocabulary: Vocabulary):
        self._vocabulary = vocabulary
        self._functors = Memo(iris.predicate_name)
        self._atoms = Memo(_atom)
        self._roles = Memo(_role)
        self._entries = Memo(self._entry)

    def read(self, text: str, name: str | None = None) -> Case:
        """The case of this name, or without one, a generalization."""
        functors, atoms = self._functors, self._atoms
        head: dict[str, str] = {}
        nodes: dict[str, dict[int, str]] = {}
        facts: list[Any] = []
        counts = []
        # The places of the facts that have to wait for the anchor or for their nodes.
        waiting = []
        for role, subject, predicate, value in self._entries_of(text):
            if role == _MADE:
                facts.append(value)
            elif role >= _FUNCTOR:
                if subject in nodes:
                    nodes[subject][role] = value
                else:
                    nodes[subject] = {role: value}
            elif role == _PLAIN:
                waiting.append(len(facts))
                facts.append((predicate, subject, value))
            elif role == _FACT:
                waiting.append(len(facts))
                facts.append(value)
            elif role == _TYPE:
                if value not in _KINDS:
                    waiting.append(len(facts))
                    facts.append((value, subject))
            elif role == _COUNT:
                waiting.append(len(facts))
                facts.append(subject)
                counts.append(int(spelling(value)))
            else:
                head[predicate] = value

        own = head.get(SORTAL.describes, "<>")
        anchor = spelling(head[SORTAL.anchor]) if SORTAL.anchor in head else None
        if anchor is not None:
            atoms[own] = anchor
        for index in waiting:
            if type(fact := facts[index]) is str:
                facts[index] = self._expression(fact, nodes)
            elif len(fact) == 3:
                facts[index] = Expression((functors[fact[0]], atoms[fact[1]], atoms[fact[2]]))
            else:
                facts[index] = Expression((functors[fact[0]], atoms[fact[1]]))
        atoms.pop(own, None)
        if len(atoms) + len(self._entries) > _MOST_REMEMBERED:
            atoms.clear()
            self._entries.clear()

        if name is not None:
            iri = None if own == "<>" or own.startswith("_:") else bare(own)
            return Case(name, tuple(facts), self._vocabulary, anchor, iri)
        name, size = spelling(head[SORTAL.name]), int(spelling(head[SORTAL.total]))
        return Generalization(name, tuple(facts), self._vocabulary, anchor, counts=tuple(counts), size=size)

    def _entries_of(self, text: str) -> Iterator[tuple[int, str, str, Any]]:
        """Each line's role and terms. Without an anchor, a line means the same in every case."""
        if SORTAL.anchor not in text and SORTAL.describes not in text:
            return map(self._entries.__getitem__, text.split("\n")[:-1])
        terms = text.replace("\n", "\t").split("\t")
        predicates = terms[1::3]
        return zip(
            map(self._roles.__getitem__, predicates), terms[::3], predicates, terms[2::3], strict=False
        )

    def _entry(self, line: str) -> tuple[int, str, str, Any]:
        subject, predicate, value = line.split("\t")
        role, functors, atoms = self._roles[predicate], self._functors, self._atoms
        if role == _PLAIN:
            return _MADE, "", "", Expression((functors[predicate], atoms[subject], atoms[value]))
        if role == _TYPE and value not in _KINDS:
            return _MADE, "", "", Expression((functors[value], atoms[subject]))
        return role, intern(subject), intern(predicate), intern(value)

    def _expression(self, node: str, nodes: dict[str, Any]) -> Expression:
        slots = nodes[node]
        if type(slots) is dict:
            terms = [self._functors[slots[_FUNCTOR]]]
            for position in range(1, len(slots)):
                term = slots[position]
                terms.append(self._expression(term, nodes) if term in nodes else self._atoms[term])
            slots = nodes[node] = Expression(terms)
        return slots


def _role(predicate: str) -> int:
    """An argument's position, or one of the constants above."""
    if predicate.startswith(_ARGUMENT):
        return int(predicate[len(_ARGUMENT) : -1])
    roles = {SORTAL.functor: _FUNCTOR, SORTAL.fact: _FACT, SORTAL.count: _COUNT, RDF.type: _TYPE}
    return roles.get(predicate, _OTHER if predicate in _HEAD else _PLAIN)


def _atom(term: str) -> Any:
    if term.startswith("</"):
        return unquote(term[2:-1])
    if term[0] != '"':
        return Resource(bare(term))
    text = spelling(term)
    if term[-1] == '"':
        return Constant(text)
    if term.endswith(SORTAL.Range):
        return Range(text)
    if term.endswith(SORTAL.Word):
        return Word(text)
    return datetime.fromisoformat(text) if term.endswith(XSD.dateTime) else float(text)

"""Predicates, expressions and cases: the one model that every part of sortal shares."""

from __future__ import annotations

import gc
import re
from collections.abc import (
    Callable,
    Collection,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    Sequence,
)
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice, repeat
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, get_args
from urllib.parse import unquote

from sortal.errors import InputError, LimitError

MAX_NESTING = 100
# In a generalization, a function that stands for several has this after its name.
LIKE = "-like"

Kind: TypeAlias = Literal["attribute", "relation", "function", "logical"]


class Constant(str):
    """A value, such as a table's cell, that matches only itself. A plain `str` is an entity."""

    __slots__ = ()


class Resource(Constant):
    """An IRI or blank node. It stays a constant only if several cases mention it (see `Scheme`)."""

    __slots__ = ()


class Expression(tuple):
    """A predicate's name followed by its arguments.

    >>> print(Expression(("greater", Expression(("mass", "sun")), "one")))
    (greater (mass sun) one)
    """

    __slots__ = ()

    @property
    def functor(self) -> str:
        return self[0]

    @property
    def args(self) -> tuple[Term, ...]:
        return self[1:]

    def atoms(self) -> Iterator[Atom]:
        """The entities and values inside, left to right."""
        for term in self[1:]:
            if isinstance(term, Expression):
                yield from term.atoms()
            else:
                yield term

    def statements(self) -> Iterator[Expression]:
        """This and the expressions inside, each before its arguments."""
        yield self
        for term in self[1:]:
            if isinstance(term, Expression):
                yield from term.statements()

    def __str__(self) -> str:
        return f"({' '.join(map(str, self))})"


# Floats and datetimes are quantities: a `Scheme` turns them into ordered ranges before matching.
Atom: TypeAlias = str | Constant | float | datetime
Term: TypeAlias = Atom | Expression


@dataclass(frozen=True, slots=True)
class Predicate:
    """A declared predicate. An arity of None admits any number of arguments.

    A column has a `datatype` (number, date, yes/no, category, list, text or id), and its numbers may have a
    `unit`, so that later rows are read alike.
    """

    name: str
    kind: Kind = "relation"
    arity: int | None = None
    commutative: bool = False
    ubiquitous: bool = False
    parents: tuple[str, ...] = ()
    datatype: str | None = None
    # The classes that a property's subjects and objects are declared to be in.
    domain: tuple[str, ...] = ()
    range: tuple[str, ...] = ()
    unit: str | None = None
    # Whether the user chose the datatype, so that no look at the values overrules it.
    is_typed: bool = False

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            kinds = ", ".join(get_args(Kind))
            raise InputError(f"predicate {self.name!r} has the kind {self.kind!r}; the kinds are {kinds}")


# A predicate's name, and whether it is a function, commutative and ubiquitous.
Traits: TypeAlias = tuple[str, bool, bool, bool]


def traits_of(predicates: Iterable[Predicate]) -> set[Traits]:
    """All that a match needs to know of some predicates. It takes any other for an ordinary relation."""
    return {
        (p.name, p.kind == "function", p.commutative, p.ubiquitous)
        for p in predicates
        if p.kind == "function" or p.commutative or p.ubiquitous or p.name.endswith(LIKE)
    }


def local_name(name: str) -> str:
    """An IRI's last part, and any other name as it is.

    >>> local_name("http://example.org/parts#Gear")
    'Gear'
    """
    if "://" in name or name.startswith("urn:"):
        return unquote(re.split("[/#:]", name.rstrip("/#"))[-1])
    return name


class Vocabulary(Mapping[str, Predicate]):
    """The predicates of some cases, and the words to show for predicates, resources and cases."""

    # What the matcher has made of the traits, until they change.
    compiled: Any = None

    def __init__(self, predicates: Iterable[Predicate] = (), labels: Mapping[str, str] | None = None):
        self._predicates = {predicate.name: predicate for predicate in predicates}
        self.traits = traits_of(self._predicates.values())
        # A knowledge base's labels stay packed in their copy.
        self.labels = copy(labels) if isinstance(labels, MutableMapping) else dict(labels or {})
        # The class that the cases are instances of, if they came from RDF.
        self.subject: str | None = None
        # Goes up when a declaration changes, which outdates the cases compiled under it.
        self.version = 0
        self._guessed_functions: set[str] = set()

    def __getitem__(self, name: str) -> Predicate:
        return self._predicates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._predicates)

    def __len__(self) -> int:
        return len(self._predicates)

    def keys(self) -> KeysView[str]:
        return self._predicates.keys()

    def declare(self, predicate: Predicate) -> None:
        """Add a predicate, or replace the declaration of its name."""
        if (old := self._predicates.get(predicate.name)) != predicate:
            self.version += old is not None
            self.traits -= traits_of([old] if old else [])
            self.traits |= traits_of([predicate])
            self.compiled = None
        self._predicates[predicate.name] = predicate
        self._guessed_functions.discard(predicate.name)

    def label(self, name: str) -> str:
        """The words for a name: its label, or else its local name."""
        return self.labels[name] if name in self.labels else local_name(name)

    def is_commutative(self, name: str) -> bool:
        return name in self._predicates and self._predicates[name].commutative

    def is_function(self, name: str) -> bool:
        return name in self._predicates and self._predicates[name].kind == "function"

    def expression(self, fact: Sequence[Any], depth: int = 0) -> Expression:
        """Turn nested lists into a checked expression. A new predicate is declared by its first use."""
        if not isinstance(fact, list | tuple) or not fact or not isinstance(fact[0], str) or not fact[0]:
            raise InputError(f"a fact is a list that starts with a predicate's name, not {str(fact)[:60]}")
        if depth >= MAX_NESTING:
            raise LimitError(f"a fact is nested more than {MAX_NESTING} deep")
        name, arity = fact[0], len(fact) - 1
        terms = [a if type(a) is str else self._term(a, name, depth) for a in fact[1:]]
        predicate = self._predicates.get(name)
        if predicate is None:
            unary = arity == 1 and not isinstance(terms[0], Expression)
            kind: Kind = "relation" if not unary else "function" if depth else "attribute"
            self.declare(Predicate(name, kind, arity))
            if kind == "function":
                self._guessed_functions.add(name)
        elif predicate.arity is not None and predicate.arity != arity:
            given = f"{arity} argument{'s' * (arity != 1)}"
            raise InputError(f"predicate {name!r} has arity {predicate.arity}, but is given {given}")
        elif not depth and name in self._guessed_functions:
            # What is ever stated as a fact is no function, whichever use came first.
            self.declare(Predicate(name, "attribute", 1))
        return Expression((name, *terms))

    def _term(self, term: Any, functor: str, depth: int) -> Term:
        if isinstance(term, list | tuple):
            return self.expression(term, depth + 1)
        if isinstance(term, Constant):
            return term
        if isinstance(term, str | int | float):
            # As in SME, a number in a fact is an entity like any other.
            return str(term)
        raise InputError(f"an argument of {functor!r} is {str(term)[:60]}; use a name or a nested fact")


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """A set of facts, with its values as they were read.

    `anchor` is the entity that stands for the case itself, as a table's row or an RDF instance has:
    it always aligns with the other case's anchor. `iri` is set where the case came with one.

    >>> Case.of("pond", [["liquid", "water"], ["contains", "pond", "water"]])
    <Case 'pond' with 2 facts>
    """

    name: str
    facts: tuple[Expression, ...]
    vocabulary: Vocabulary
    anchor: str | None = None
    iri: str | None = None
    # The `Scheme` of the cases that this one was read with; a lone match has no other way to know it.
    scheme: Any = field(default=None, kw_only=True)
    # The number of members, which only a `Generalization` has more of.
    size: int = field(default=1, kw_only=True)
    # What the matcher has made of it, which it sets on the case itself.
    compiled: ClassVar[Any] = None

    @classmethod
    def of(cls, name: str, facts: Iterable[Sequence[Any]], vocabulary: Vocabulary | None = None) -> Case:
        """A case from facts written as nested lists, checked against the vocabulary."""
        vocabulary = Vocabulary() if vocabulary is None else vocabulary
        return cls(name, tuple(dict.fromkeys(map(vocabulary.expression, facts))), vocabulary)

    def counted(self) -> Iterator[tuple[Expression, int]]:
        """Each fact with the number of members that hold it."""
        return zip(self.facts, repeat(self.size))

    def statements(self) -> Iterator[Expression]:
        """The facts, and all that is nested in them."""
        return (statement for fact in self.facts for statement in fact.statements())

    def probabilities(self) -> dict[Expression, float]:
        return {fact: count / self.size for fact, count in self.counted()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Case):
            return NotImplemented
        same_head = (self.name, self.anchor, self.size) == (other.name, other.anchor, other.size)
        return same_head and dict(self.counted()) == dict(other.counted())

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r} with {len(self.facts)} facts>"


class DescribedCase(Case):
    """A case as `Scheme.describe` gives it: qualitative, and ready to match."""


@dataclass(frozen=True, eq=False, repr=False)
class Generalization(DescribedCase):
    """What some cases have in common: `counts[i]` of its `size` members hold `facts[i]`."""

    counts: tuple[int, ...] = field(kw_only=True)

    def counted(self) -> Iterator[tuple[Expression, int]]:
        return zip(self.facts, self.counts, strict=True)


def is_flat(case: Case) -> bool:
    """Whether its facts only give its anchor values, as a row's do, so that it has nothing to align."""
    return all(
        len(fact) == 3 and fact[1] == case.anchor and isinstance(fact[2], Constant) for fact in case.facts
    )


class Packing(NamedTuple):
    """How cases get to another process: `pack` takes their names, and `unpack` is sent along once."""

    pack: Callable[[Sequence[str]], Any]
    unpack: Callable[[Any], Iterable[Case]]


class LazyCases(Mapping[str, Case]):
    """Cases by name, each made when it is asked for.

    `memo` keeps costly work on the same stored cases from call to call. Cases made from others share theirs.
    """

    def __init__(
        self,
        names: Collection[str],
        make: Callable[[str], Case],
        memo: dict[str, Any] | None = None,
        packing: Packing | None = None,
    ):
        self._names, self._make, self.packing = names, make, packing
        self.memo: dict[str, Any] = getattr(names, "memo", {}) if memo is None else memo

    def among(self, names: Iterable[str]) -> LazyCases:
        return LazyCases(dict.fromkeys(names), self._make, packing=self.packing)

    def __getitem__(self, name: str) -> Case:
        return self._make(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


Cases: TypeAlias = Mapping[str, Case] | Iterable[Case]


def case_list(cases: Cases) -> list[Case]:
    """The cases of a mapping or of any sequence, in order."""
    found = list(cases.values() if isinstance(cases, Mapping) else cases)
    for case in found:
        if not isinstance(case, Case):
            raise InputError(f"expected cases, as sortal.read_cases gives, but got {type(case).__name__}")
    return found


@contextmanager
def uncollected(leaves_cycles: bool = False) -> Iterator[None]:
    """For making many cases. Their facts hold no cycles, and looking for some would double the time.

    Work that `leaves_cycles` of its own must say so, or their memory may never come back.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled and not leaves_cycles and not gc.get_freeze_count():
            # This files them with the old objects. As young ones they would be gone through twice.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def in_batches(cases: Iterator[Case], size: int = 1000) -> Iterator[Case]:
    """Cases made quickly, a batch at a time. The garbage collector is back on whenever one is handed out."""
    while True:
        with uncollected():
            batch = list(islice(cases, size))
        if not batch:
            return
        yield from batch

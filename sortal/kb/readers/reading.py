"""What every reader is given, and fills in as it goes."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.cases import Case, Constant, Predicate, Resource, Vocabulary
from sortal.errors import InputError

if TYPE_CHECKING:
    from sortal.kb.readers.rdf.documents import Document

YES, NO = Constant("yes"), Constant("no")


class Habits(NamedTuple):
    """How a collection's earlier files were read. Later ones are read alike, wherever that applies."""

    id: str | None = None
    cases_of: Sequence[str] | None = None
    depth: int = 2
    exclude: Sequence[str] = ()
    conventions: Mapping[str, str] = {}
    contexts: Mapping[str, Any] = {}

    @property
    def classes(self) -> tuple[Resource, ...]:
        """Those of `cases_of`, where format 1 has a single one."""
        return tuple(map(Resource, several(self.cases_of)))


@dataclass
class Reading:
    """One pass over some files. The vocabulary and `files` are complete once `cases` is used up."""

    vocabulary: Vocabulary
    id: str | None = None
    cases_of: tuple[str, ...] = ()
    depth: int = 2
    exclude: tuple[str, ...] = ()
    habits: Habits = field(default_factory=Habits)
    cases: Iterator[Case] = field(default_factory=lambda: iter(()))
    # The files that the user named, and those together with the vocabularies found beside them.
    named: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    # The .vcb files beside them, each parsed once.
    vocabularies: dict[Path, dict[str, Predicate]] = field(default_factory=dict)
    # The RDF among them, as it was spelled.
    documents: list[Document] = field(default_factory=list)
    # Each RDF instance's class, the instances described anew, and those that `owl:sameAs` joins to others.
    classes: dict[str, str] = field(default_factory=dict)
    redescribed: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)
    # The spellings that `exclude` could have used, to tell a slip from a name that matched.
    offered: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        # How each column has been seen to write its dates or decimals.
        self.conventions = dict(self.habits.conventions)
        # JSON-LD's remote contexts, by address.
        self.contexts = dict(self.habits.contexts)
        # The rest of the vocabulary is guessed from use.
        self.declared = set(self.vocabulary)

    def excludes(self, *spellings: str) -> bool:
        """Whether the column or predicate that goes by these names is to be left out."""
        self.offered.update(spellings)
        return any(folded(name) == folded(spelling) for name in self.exclude for spelling in spellings)

    def learned(self) -> Habits:
        """The habits after this reading."""
        rdf = self if self.cases_of else self.habits
        return Habits(
            self.id or self.habits.id, rdf.cases_of, rdf.depth, self.exclude, self.conventions, self.contexts
        )

    def declare(self, predicate: Predicate) -> None:
        """Add a declaration, unless it contradicts an earlier one."""
        known = self.vocabulary.get(predicate.name, predicate)
        if _signature(known) != _signature(predicate):
            raise InputError(
                f"predicate {predicate.name!r} is given as {_signature(predicate)}, "
                f"but is already {_signature(known)}"
            )
        self.declared.add(predicate.name)
        parents = tuple(dict.fromkeys(known.parents + predicate.parents))
        self.vocabulary.declare(replace(predicate, parents=parents))


def several(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """An option that may be given once or many times."""
    return tuple(map(str, filter(None, [names] if isinstance(names, str) else names or ())))


def folded(name: str) -> str:
    """A name without the differences that people make in typing it."""
    return " ".join(name.casefold().split())


def loosely(word: str) -> str:
    """Like `folded`, and blind to full-width letters and a full stop at the end."""
    return folded(unicodedata.normalize("NFKC", word)).removesuffix(".")


def _signature(predicate: Predicate) -> str:
    arity = "any arity" if predicate.arity is None else f"arity {predicate.arity}"
    return f"{'commutative ' * predicate.commutative}{predicate.kind} of {arity}"

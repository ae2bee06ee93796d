"""What every reader is given, and fills in as it goes."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sortal.cases import Case, Constant, Predicate, Vocabulary, local_name
from sortal.errors import InputError
from sortal.kb.store.batches import Batch
from sortal.kb.store.inputs import ReadOptions

if TYPE_CHECKING:
    from sortal.kb.readers.rdf.documents import Document
    from sortal.kb.readers.rdf.neighbourhoods import Neighbourhoods
    from sortal.kb.readers.tables.table import Table

YES, NO = Constant("yes"), Constant("no")
DATATYPES = ("number", "category", "date", "list", "text", "id", "yes/no")


@dataclass
class Reading:
    """One pass over some files. The vocabulary and `files` are complete once `cases` is used up."""

    vocabulary: Vocabulary
    id: str | None = None
    cases_of: tuple[str, ...] = ()
    depth: int = 2
    exclude: tuple[str, ...] = ()
    remembered: ReadOptions = field(default_factory=ReadOptions)
    cases: Iterator[Case] = field(default_factory=lambda: iter(()))
    # The files that the user named, and those together with the vocabularies found beside them.
    named: list[Path] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    # The .vcb files beside them, each parsed once.
    vocabularies: dict[Path, dict[str, Predicate]] = field(default_factory=dict)
    # The RDF among them, as it was spelled.
    documents: list[Document] = field(default_factory=list)
    # The class of each RDF instance that was read, and the graph that they were read from.
    classes: dict[str, str] = field(default_factory=dict)
    neighbourhoods: Neighbourhoods | None = None
    # The records among them, and those that each fill a JSON file.
    tables: list[Table] = field(default_factory=list)
    lone_records: dict[Path, dict[str, Any]] = field(default_factory=dict)
    # Which cases came from which file. A table in memory has no path.
    batches: list[tuple[Path | None, Batch]] = field(default_factory=list)
    # For each case from a file of facts, that file and a hash of its facts.
    digests: dict[str, tuple[Path, int]] = field(default_factory=dict)
    # The user's types, under the user's spellings.
    types: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    # For a caller that stores the cases: whether a source's numbered rows may have these names, and
    # whether it will bring its earlier cases into line if a column turns out to be of another type.
    may_take: Callable[[Path | None, Sequence[str], Iterable[Case]], bool] = field(default=lambda *_: True)
    retypes_earlier: bool = False
    # The spellings that `exclude` could have used, to tell a slip from a name that matched.
    offered: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        # How each column has been seen to write its dates, decimals or lists.
        self.conventions = dict(self.remembered.conventions)
        # JSON-LD's remote contexts, by address.
        self.contexts = dict(self.remembered.contexts)
        # The rest of the vocabulary is guessed from use.
        self.declared = set(self.vocabulary)
        self._earlier = set(self.vocabulary)
        # The user's types by predicate, and the spellings that they could have been given under.
        self.typed = dict(self.remembered.types)
        self.typable: set[str] = set()

    def excludes(self, *spellings: str) -> bool:
        """Whether the column or predicate that goes by these names is to be left out."""
        self.offered.update(spellings)
        return any(folded(name) == folded(spelling) for name in self.exclude for spelling in spellings)

    def type_of(self, name: str) -> str | None:
        """The type that the user has given to a column, field or property, now or before."""
        if self.types:
            prefixes = (item for document in self.documents for item in document.prefixes.items())
            short = [
                f"{prefix}:{name.removeprefix(stem)}" for prefix, stem in prefixes if name.startswith(stem)
            ]
            spellings = [name, f"<{name}>", *short, local_name(name), self.vocabulary.label(name)]
            self.typable.update(spellings)
            wanted = {folded(spelling): datatype for spelling, datatype in self.types.items()}
            if datatype := next(filter(None, map(wanted.get, map(folded, spellings))), None):
                self.typed[name] = datatype
        return self.typed.get(name)

    def may_retype(self, name: str) -> bool:
        return self.retypes_earlier or name not in self._earlier

    def retyped_since(self, earlier: Mapping[str, Predicate]) -> set[str]:
        """The predicates whose values are now read in another way."""
        return {
            name
            for name, then in earlier.items()
            if (then.datatype or name in self.typed) and then.datatype != self.vocabulary[name].datatype
        }

    def learned(self) -> ReadOptions:
        """The options to remember after this reading."""
        rdf, id = self if self.cases_of else self.remembered, self.id or self.remembered.id
        return ReadOptions(
            id, rdf.cases_of, rdf.depth, self.exclude, self.conventions, self.contexts, self.typed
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
        datatype = predicate.datatype or known.datatype
        unit = (predicate.unit or known.unit) if datatype == "number" else None
        is_typed = predicate.is_typed or known.is_typed or predicate.name in self.typed
        self.vocabulary.declare(
            replace(predicate, parents=parents, datatype=datatype, unit=unit, is_typed=is_typed)
        )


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

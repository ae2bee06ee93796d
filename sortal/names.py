"""What a person means by the name of a case, a concept, a class or a predicate, and keeping labels apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from sortal.cases import local_name
from sortal.errors import InputError, unknown


class Names:
    """Full names, found also as `<IRI>`, `prefix:name`, by label or by an IRI's end, and in any letter case.

    >>> parts = Names("part", ["http://example.org/Gear", "http://example.org/Cog"])
    >>> parts["gear"], parts.find("wheel")
    ('http://example.org/Gear', None)
    """

    def __init__(
        self,
        what: str,
        names: Collection[str],
        label: Callable[[str], str] = local_name,
        prefixes: Mapping[str, str] | None = None,
    ):
        self._what, self._names, self._label, self._prefixes = what, names, label, prefixes or {}

    def __getitem__(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise unknown(self._what, name, map(self._label, self._names))
        return found

    def find(self, name: str) -> str | None:
        """None if nothing has this name. A name that several have is an error."""
        found = self.candidates(name)
        if len(found) > 1:
            raise InputError(f"{name!r} could be {' or '.join(map(repr, found[:3]))}; give the full name")
        return found[0] if found else None

    def candidates(self, name: str) -> list[str]:
        """All that the name fits, in the most exact way that it fits any."""
        bare = name.strip().removeprefix("<").removesuffix(">")
        prefix, colon, rest = bare.partition(":")
        expanded = self._prefixes[prefix] + rest if colon and prefix in self._prefixes else bare
        for full in (name, bare, expanded):
            if full in self._names:
                return [full]
        for short in (name.strip(), expanded):
            if found := self._spellings.get(short.casefold()):
                return sorted({one for one, spelling in found if spelling == short} or dict(found))
        if colon and prefix not in self._prefixes and "/" not in rest:
            # Not every file declares the prefixes that people know it by.
            found = self._spellings.get(rest.casefold(), [])
            return sorted({one for one, spelling in found if spelling == local_name(one) != one})
        return []

    @cached_property
    def _spellings(self) -> dict[str, list[tuple[str, str]]]:
        spellings = defaultdict(list)
        for name in self._names:
            for spelling in {name, local_name(name), self._label(name)}:
                spellings[spelling.casefold()].append((name, spelling))
        return spellings


def first_free(labels: Iterable[str], taken: dict[str, int]) -> str:
    """Take the first label that is free in any letter case, or else number it. `taken` has the last numbers.

    >>> first_free(["Cog", "Gear"], {"cog": 1}), first_free(["Cog"], {"cog": 1})
    ('Gear', 'Cog (2)')
    """
    first, *others = labels
    label = next((one for one in (first, *others) if one.casefold() not in taken), first)
    while label.casefold() in taken:
        taken[first.casefold()] += 1
        label = f"{first} ({taken[first.casefold()]})"
    taken[label.casefold()] = 1
    return label

"""Bad IRIs, which most large dumps have, escaped as a browser would escape them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, Triple

from sortal.wording import counted

# Marks that an IRI may not hold, a % that escapes nothing, and any # but the last.
_UNESCAPED = re.compile(r'[\x00-\x20\x7f-\x9f<>"{}|\\^`\[\]\ufff0-\uffff]|%(?![0-9A-Fa-f]{2})|#(?=.*#)')


def is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


class Mending:
    """Checks the quads of a lenient parser. One that escaping cannot mend is left out."""

    def __init__(self) -> None:
        self.first, self._mended, self._lost = "", 0, 0
        self._checked = lru_cache(maxsize=100_000)(self._check)

    def quads(self, quads: Iterable[Quad]) -> Iterator[Quad]:
        for quad in quads:
            terms = tuple(quad)
            checked: Any = tuple(map(self._checked, terms))
            if checked == terms:
                yield quad
            elif None in checked:
                self._lost += 1
            else:
                self._mended += 1
                yield Quad(*checked)

    def summary(self) -> str:
        done = [f"{counted(self._mended, 'triple')} mended by escaping"] * bool(self._mended)
        done += [f"{counted(self._lost, 'triple')} left out"] * bool(self._lost)
        return f"{self.first[:200]!r} is not valid in RDF (in all, {' and '.join(done)})"

    def _check(self, term: Any) -> Any:
        """The term, mended if need be, or else None."""
        if type(term) is Triple:
            parts: Any = tuple(map(self._checked, term))
            return None if None in parts else Triple(*parts)
        if type(term) is NamedNode and not is_iri(term.value):
            self.first = self.first or term.value
            escaped = _UNESCAPED.sub(lambda mark: quote(mark[0]), term.value.strip())
            return NamedNode(escaped) if is_iri(escaped) else None
        if type(term) is Literal and term.language:
            try:
                Literal("", language=term.language)
            except ValueError:
                self.first = self.first or f"@{term.language}"
                return Literal(term.value)
        elif type(term) is Literal and (datatype := self._checked(term.datatype)) != term.datatype:
            return datatype and Literal(term.value, datatype=datatype)
        return term

"""Every error that sortal raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class SortalError(Exception):
    """The root of sortal's errors. The message names the place and the cause."""


class InputError(SortalError, ValueError):
    """A file, a query or an argument cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit of size or nesting."""


class StoreError(SortalError):
    """The knowledge base cannot be opened, read or written."""


class UnknownNameError(InputError):
    """A case, concept, class or column is not there."""


def unknown(what: str, name: str, known: Iterable[str]) -> UnknownNameError:
    """The error for a name that is not there, with the near ones.

    >>> print(unknown("case", "Watter", ["water", "heat"]))
    there is no case 'Watter'; did you mean 'water'?
    """
    spellings = {other.casefold(): other for other in known}
    near = " or ".join(repr(spellings[s]) for s in get_close_matches(name.casefold(), spellings))
    return UnknownNameError(f"there is no {what} {name!r}" + (f"; did you mean {near}?" if near else ""))

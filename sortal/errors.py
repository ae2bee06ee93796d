"""Every error that sortal raises on purpose."""

import heapq
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_COMPARED = 200
_MOST_LISTED = 8


class SortalError(Exception):
    """The root of sortal's errors. The message names the place and the cause."""


class InputError(SortalError, ValueError):
    """A file, a query or an argument cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit of size or nesting."""


class SupersededError(InputError):
    """A revision was to be built on, but there is a newer one."""


class StoreError(SortalError):
    """The knowledge base cannot be opened, read or written."""


class UnknownNameError(InputError):
    """A case, concept, class or column is not there."""


def unknown(what: str, name: str, known: Iterable[str]) -> UnknownNameError:
    """The error for a name that is not there, with the near ones, or with all if they are few.

    >>> print(unknown("case", "Watter", ["water", "heat"]))
    there is no case 'Watter'; did you mean 'water'?
    >>> print(unknown("case", "fire", ["water", "heat"]))
    there is no case 'fire', only 'water' and 'heat'
    """
    spellings = {other.casefold(): other for other in known}
    wanted, message = name.casefold()[:_MOST_COMPARED], f"there is no {what} {name!r}"
    # difflib takes seconds over 100,000 names, so it gets those that share the most runs of three letters.
    runs = {wanted[at : at + 3] for at in range(len(wanted))}
    likely = heapq.nlargest(_MOST_COMPARED, spellings, key=lambda s: sum(map(s.__contains__, runs)))
    if near := get_close_matches(wanted, likely):
        message += f"; did you mean {' or '.join(repr(spellings[s]) for s in near)}?"
    elif 0 < len(spellings) <= _MOST_LISTED:
        *some, last = map(repr, spellings.values())
        message += f", only {', '.join(some)}{' and ' * bool(some)}{last}"
    return UnknownNameError(message)

"""Lisp's syntax, parsed and never evaluated."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sortal.cases import MAX_NESTING
from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import placed

_TOKEN = re.compile(
    r"""(?P<line>\n) | ;[^\n]* | (?P<open>\() | (?P<close>\)) | (?P<comment>\#\|)
      | "(?P<string>(?:[^"\\]|\\.)*+)" | \|(?P<verbatim>(?:[^|\\]|\\.)*+)\|
      | (?P<unclosed>["|]) | (?P<macro>\#[^$]) | (?:\#\$)?(?P<symbol>[^\s();"'`][^\s();"]*)""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"#\||\|#")
# A description wraps its facts in a few lists of its own.
_DEEPEST = MAX_NESTING + 3


class Form(list[Any]):
    """A list, with the line on which it opens."""

    __slots__ = ("line",)
    line: int


def forms(text: str, path: Path, fold: bool = False) -> Iterator[Form]:
    """The top-level lists. `fold` puts symbols in lower case, as Lisp does not tell cases apart.

    >>> list(forms('(Hot "Black Tea") ; a note', Path("tea.dgr"), fold=True))
    [['hot', 'Black Tea']]
    """
    stack: list[Form] = []
    line, position = 1, 0
    while token := _TOKEN.search(text, position):
        kind, position = token.lastgroup, token.end()
        try:
            if kind == "symbol" and stack:
                stack[-1].append(token[kind].lower() if fold else token[kind])
            elif kind == "open":
                if len(stack) == _DEEPEST:
                    raise LimitError(f"a fact is nested more than {MAX_NESTING} deep")
                stack.append(Form())
                stack[-1].line = line
            elif kind == "close" and stack:
                form = stack.pop()
                if stack:
                    stack[-1].append(form)
                else:
                    yield form
            elif kind == "line":
                line += 1
            elif kind in ("string", "verbatim") and stack:
                stack[-1].append(re.sub(r"(?s)\\(.)", r"\1", token[kind]))
                line += token[0].count("\n")
            elif kind == "comment":
                position = _end_of_comment(text, position)
                line += text.count("\n", token.start(), position)
            elif kind == "unclosed":
                raise InputError(f"a {token[0]} is never closed")
            elif kind == "macro":
                raise InputError(f"{token[0]!r} needs a Lisp to run it, and sortal evaluates nothing")
            elif kind == "close":
                raise InputError("a ) closes nothing")
            elif kind:
                raise InputError(f"{token[0][:40]!r} stands outside any parentheses")
        except InputError as error:
            raise placed(error, path, line) from None
    if stack:
        raise placed(InputError("a ( is never closed"), path, stack[0].line)


def spelled(term: Any) -> str:
    return f"({' '.join(map(spelled, term))})" if isinstance(term, list) else term


def _end_of_comment(text: str, start: int) -> int:
    depth = 1
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "#|" else -1
        if not depth:
            return mark.end()
    raise InputError("a #| comment is never closed")

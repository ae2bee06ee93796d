"""The terms of a case as a user names and reads them."""

from collections.abc import Callable
from typing import Any

from sortal.cases import Case, Constant
from sortal.errors import InputError, unknown


class Name(str):
    """A predicate's name, where an entity's could stand."""

    __slots__ = ()


def resolve(case: Case, item: Any) -> Any:
    """The entity, statement or predicate of a described case that a user means. Labels will do for names."""
    label = case.vocabulary.label
    statements = list(case.statements())
    if isinstance(item, list | tuple) or (isinstance(item, str) and item.startswith("(")):
        wanted = " ".join(spelled(item, str).split())
        for statement in statements:
            if wanted in (str(statement), spelled(statement, label)):
                return statement
        raise InputError(f"case {case.name!r} has no statement {wanted}")
    names: dict[str, str] = {statement.functor: Name(statement.functor) for statement in statements}
    names |= {x: x for statement in statements for x in statement.args if isinstance(x, str)}
    found = names.get(item)
    if found is None:
        labelled = [term for name, term in names.items() if label(name) == item]
        if len(labelled) > 1:
            raise InputError(f"in case {case.name!r}, {item!r} may be {' or '.join(sorted(labelled))}")
        found = labelled[0] if labelled else None
    if isinstance(found, Constant) or item in (case.anchor, case.iri) or (found and found == case.anchor):
        raise InputError(f"in case {case.name!r}, {item!r} is fixed: it goes with its like and nothing else")
    if found is None:
        raise unknown(f"entity or predicate in case {case.name!r} called", str(item), map(label, names))
    return found


def spelled(term: Any, label: Callable[[str], str]) -> str:
    """A term in parentheses, with labels for names."""
    if isinstance(term, list | tuple):
        return f"({' '.join(spelled(part, label) for part in term)})"
    return label(str(term))

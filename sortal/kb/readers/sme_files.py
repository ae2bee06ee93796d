"""The analogy field's files: SME's descriptions (.dgr) and vocabularies (.vcb), and plain facts (.meld)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from sortal.cases import MAX_NESTING, Case, Predicate
from sortal.errors import InputError, LimitError
from sortal.kb.readers.facts import Facts
from sortal.kb.readers.files import placed, read_text, stem, suffix
from sortal.kb.readers.jsonl import declare_beside
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.sexpressions import Form, forms, spelled
from sortal.progress import log

# Labels that use labels can double a fact at every step.
MAX_EXPANSION = 1_000_000

_CONNECTIVES = {name: Predicate(name, "logical", None, commutative=True) for name in ("and", "or")}
_SECTIONS = ("entities", "expressions", "documentation", "notes")

# Each case's facts, with their lines.
Listed: TypeAlias = dict[str, list[tuple[int, list[Any]]]]


def read_vcb(path: Path, reading: Reading) -> Iterator[Case]:
    _declare(_declarations(_forms(path), path).values(), path, reading)
    yield from ()


def read_dgr(path: Path, reading: Reading) -> Iterator[Case]:
    found, listed = _forms(path), Listed()
    for form in found:
        if _head(form) == "defdescription":
            if len(form) < 2 or spelled(form[1]) in listed:
                raise placed(InputError("each description needs a name of its own"), path, form.line)
            listed[spelled(form[1])] = _expressions(form, path)
    own = _declarations(found, path)
    if not listed and not own and found:
        raise InputError(f"{path}: there is no defdescription; name a file of plain facts .meld")
    _declare(own.values(), path, reading)
    uses = _uses(listed)
    _declare_used(uses, path, reading)
    if guessed := sorted(uses.keys() - reading.vocabulary.keys()):
        log.warning("%s: no .vcb declares %s, so their kinds are guessed", path, ", ".join(guessed[:5]))
    for name, counts in uses.items():
        declared = reading.vocabulary.get(name)
        # SME does not count arguments, and its own examples leave some out.
        if declared and declared.arity and min(counts) < declared.arity >= max(counts):
            log.warning("%s: %r has fewer arguments than the %d declared", path, name, declared.arity)
            reading.vocabulary.declare(replace(declared, arity=None))
    yield from _cases(listed, path, reading)


def read_meld(path: Path, reading: Reading) -> Iterator[Case]:
    listed, name = Listed(), stem(path)
    for form in forms(read_text(path), path):
        if _head(form) == "in-microtheory":
            if len(form) < 2:
                raise placed(InputError("in-microtheory needs a name"), path, form.line)
            listed.setdefault(name := spelled(form[1]), [])
        elif _head(form) != "in-package":
            listed.setdefault(name, []).append((form.line, _plain(form)))
    declare_beside(path, reading)
    _declare_used(_uses(listed), path, reading)
    yield from _cases(listed, path, reading)


def _cases(listed: Listed, path: Path, reading: Reading) -> Iterator[Case]:
    facts = Facts(reading)
    for name, lines in listed.items():
        checked = []
        for line, fact in lines:
            try:
                checked.append(facts.expression(fact))
            except InputError as error:
                raise placed(error, path, line) from None
        yield facts.case(name, checked)
    facts.warn_of_twins(path)


def _forms(path: Path) -> list[Form]:
    return list(forms(read_text(path), path, fold=True))


def _head(form: Form) -> str:
    """The operator, without its package."""
    return form[0].rpartition(":")[2].lower() if form and isinstance(form[0], str) else ""


def _plain(term: Any) -> Any:
    """Cyc's idioms as plain facts: `isa` gives an attribute, and a compound predicate is one name."""
    if not isinstance(term, list):
        return term
    if len(term) == 3 and term[0] == "isa":
        return [spelled(term[2]), _plain(term[1])]
    return [spelled(term[0]), *map(_plain, term[1:])] if term else "nil"


def _expressions(description: Form, path: Path) -> list[tuple[int, list[Any]]]:
    """A description's facts, from its `expressions` or straight after its name, with labels expanded."""
    entries: list[Any] = []
    items = iter(description[2:])
    for item in items:
        if isinstance(item, list):
            entries.append(item)
        elif item.lstrip(":") not in _SECTIONS:
            raise placed(
                InputError(f"{item[:40]!r} is none of {', '.join(_SECTIONS)}"), path, description.line
            )
        elif isinstance(value := next(items, None), list) and item.lstrip(":") == "expressions":
            entries += value

    labels, facts = _Labels(), []
    for entry in entries:
        if not isinstance(entry, Form) or not entry:
            raise placed(InputError(f"{spelled(entry)[:40]!r} is not a fact"), path, description.line)
        facts.append(entry[0] if isinstance(entry[0], Form) else entry)
        if facts[-1] is not entry and ":name" in entry[:-1]:
            labels.forms[spelled(entry[entry.index(":name") + 1])] = entry[0]
    expanded = []
    for fact in facts:
        try:
            expanded.append((fact.line, labels.expand(fact)))
        except InputError as error:
            raise placed(error, path, fact.line) from None
    return expanded


class _Labels:
    """The facts that a description has given a `:name`."""

    def __init__(self) -> None:
        self.forms: dict[str, Form] = {}
        self._added = 0

    def expand(self, term: Any, depth: int = 0, within: bool = False) -> Any:
        self._added += within
        if self._added > MAX_EXPANSION:
            raise LimitError(f"the :name labels expand to more than {MAX_EXPANSION:,} terms")
        if isinstance(term, str):
            return self.expand(self.forms[term], depth, True) if term in self.forms else term
        if depth >= MAX_NESTING:
            raise LimitError(
                f"a fact is nested more than {MAX_NESTING} deep, or its :name label is inside it"
            )
        return [spelled(term[0]), *[self.expand(a, depth + 1, within) for a in term[1:]]] if term else "nil"


def _declarations(found: list[Form], path: Path) -> dict[str, Predicate]:
    """As in Lisp, a later definition replaces an earlier one."""
    declared = {}
    for form in found:
        if _head(form) == "defpredicate":
            try:
                declared[spelled(form[1:2] and form[1])] = _predicate(form)
            except InputError as error:
                raise placed(error, path, form.line) from None
    for form in found:
        if _head(form) == "defubiquitous-predicate":
            for name in declared.keys() & map(spelled, form[1:]):
                declared[name] = replace(declared[name], ubiquitous=True)
    return declared


def _predicate(form: Form) -> Predicate:
    if len(form) < 4 or not form[1] or not (isinstance(form[2], list) or form[2] == "nil"):
        raise InputError("write (defpredicate name (arguments) kind)")
    options = {
        spelled(key): value for key, value in zip(form[4::2], form[5::2], strict=False) if value != "nil"
    }
    arity = None if options.get(":n-ary?") else 0 if form[2] == "nil" else len(form[2])
    # SME admits kinds of the user's own, and attributes of several places; they match as relations do.
    is_ours = form[3] in ("function", "logical") or (form[3], arity) == ("attribute", 1)
    kind: Any = form[3] if is_ours else "relation"
    parents = options.get(":parents", [])
    names = tuple(map(spelled, parents if isinstance(parents, list) else [parents]))
    return Predicate(spelled(form[1]), kind, arity, bool(options.get(":commutative?")), parents=names)


def _declare(predicates: Iterable[Predicate], path: Path, reading: Reading) -> None:
    for predicate in predicates:
        known = reading.vocabulary.get(predicate.name, predicate)
        try:
            reading.declare(replace(predicate, arity=None) if known.arity is None else predicate)
        except InputError as error:
            raise placed(error, path) from None


def _uses(listed: Listed) -> dict[str, set[int]]:
    """The numbers of arguments that each predicate is given."""
    uses: dict[str, set[int]] = {}
    pending = [fact for facts in listed.values() for _, fact in facts]
    while pending:
        if isinstance(term := pending.pop(), list):
            uses.setdefault(term[0], set()).add(len(term) - 1)
            pending += term[1:]
    return uses


def _declare_used(uses: dict[str, set[int]], path: Path, reading: Reading) -> None:
    """Declare a file's predicates from the .vcb beside it that has the most of them, unless one was named."""
    if not any(suffix(given) == ".vcb" for given in reading.named):
        offers = {}
        for beside in sorted(path.parent.glob("*.[vV][cC][bB]")):
            declared = _beside(beside, reading)
            offers[beside] = [
                replace(declared[n.lower()], name=n) for n in sorted(uses) if n.lower() in declared
            ]
        best = sorted(filter(offers.get, offers), key=lambda beside: -len(offers[beside]))
        if rivals := [
            b for b in best if len(offers[b]) == len(offers[best[0]]) and offers[b] != offers[best[0]]
        ]:
            raise InputError(
                f"{path}: {best[0].name} and {rivals[0].name} fit equally; name one with this file"
            )
        if best:
            log.info("%s: using the vocabulary %s", path, best[0].name)
            _declare(offers[best[0]], best[0], reading)
    for name in uses:
        if name not in reading.vocabulary:
            # A .vcb's names are in lower case, and a .meld keeps its own.
            known = reading.vocabulary.get(name.lower()) or _CONNECTIVES.get(name.lower())
            if known and (known.name in reading.declared or known.name in _CONNECTIVES):
                reading.declare(replace(known, name=name))


def _beside(path: Path, reading: Reading) -> dict[str, Predicate]:
    if path not in reading.vocabularies:
        reading.files.append(path)
        reading.vocabularies[path] = _declarations(_forms(path), path)
    return reading.vocabularies[path]

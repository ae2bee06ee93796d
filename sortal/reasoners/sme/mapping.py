"""The result of a match. Everything but its score is worked out only when asked for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Expression
from sortal.reasoners.compiled.forms import declarations
from sortal.reasoners.sme.blocks import explore_all, paired_slots
from sortal.reasoners.sme.dialects import Dialect
from sortal.reasoners.sme.filters import Filters, Rules
from sortal.reasoners.sme.inferences import Inference, infer
from sortal.reasoners.sme.sides import Side, sides_of
from sortal.reasoners.sme.terms import spelled
from sortal.scheme import described

# As in SME v4: so many mappings at most, and none below this share of the best score.
MOST_MAPPINGS = 3
# A further mapping is given only if its score is at least this share of the best one's.
LEAST_SHARE_OF_BEST = 0.8

_NO_RULES = np.empty((0, 2), np.int32), np.empty(0, np.float32)


def explored(
    base: Case, target: Case, sides: tuple[Side, Side], effort: int, rules: Rules | None = None
) -> Iterator[Mapping]:
    """The mappings that the search tries, best first."""
    a, b = sides
    scores, partners = np.empty(effort), np.empty((effort, a.nodes), np.int32)
    tried = explore_all(a.block, b.block, *(rules.table(a, b) if rules else _NO_RULES), scores, partners)
    if rules:
        rules.check(a, b, partners[0])
    found = scores[:tried].tolist()
    for k in sorted(range(tried), key=found.__getitem__, reverse=True):
        yield Mapping(base, target, sides, found[k], partners[k], effort, rules)


class Mapping:
    """What goes with what in two cases, how well, and what follows from it."""

    def __init__(
        self,
        base: Case,
        target: Case,
        sides: tuple[Side, Side],
        score: float,
        partners: NDArray[np.int32],
        effort: int,
        rules: Rules | None = None,
    ):
        self.base, self.target, self._sides = base, target, sides
        self.score, self.self_base, self.self_target = score, sides[0].self_score, sides[1].self_score
        self._partners, self._effort, self._rules = partners, effort, rules
        self._inferences: list[Inference] | None = None

    @property
    def nsim(self) -> float:
        """The score over the mean of the cases' scores against themselves: from 0 to 1."""
        both = self.self_base + self.self_target
        return min(1.0, 2 * self.score / both) if both else 1.0

    @cached_property
    def entities(self) -> dict[str, str]:
        """Base entity -> target entity."""
        return dict(sorted(self._shown(str)))

    @cached_property
    def statements(self) -> dict[Expression, Expression]:
        """Base statement -> target statement, nested ones included, each after its arguments."""
        return dict(self._shown(Expression))

    @cached_property
    def predicates(self) -> dict[str, str]:
        """Base predicate -> target predicate, where they differ."""
        return dict(sorted((b[0], t[0]) for b, t in self.statements.items() if b[0] != t[0]))

    @property
    def inferences(self) -> list[Inference]:
        """What the base suggests about the target, best supported first."""
        # In Python 3.11, the lock of a `cached_property` would take a tenth of a small match's time.
        if self._inferences is None:
            self._inferences = infer(self._sides[0], self._sides[1], self._partners)
        return self._inferences

    def inferences_above(self, probability: float) -> list[Inference]:
        """Those from the facts that more than this share of a generalization's members hold."""
        return infer(*self._sides, self._partners, float(probability))

    @cached_property
    def reverse_inferences(self) -> list[Inference]:
        """What the target suggests about the base."""
        base, target = self._sides
        paired, partners = np.flatnonzero(self._partners >= 0), np.full(target.nodes, -1, np.int32)
        partners[self._partners[paired]] = paired
        return infer(target, base, partners)

    @cached_property
    def alternatives(self) -> list[Mapping]:
        """Up to two other mappings that score at least 0.8 of this one, best first."""
        seen, found = [self._paired().tobytes()], []
        for mapping in explored(self.base, self.target, self._sides, self._effort, self._rules):
            if mapping.score < LEAST_SHARE_OF_BEST * self.score or len(seen) == MOST_MAPPINGS:
                break
            if (
                mapping.score <= self.score * (1 + 1e-9)
                and (pairs := mapping._paired().tobytes()) not in seen
            ):
                seen.append(pairs)
                found.append(mapping)
        return found

    def spell(self, term: Any) -> str:
        """A term or a name as people read it, with labels for IRIs."""
        base, target = self.base.vocabulary, self.target.vocabulary
        return spelled(term, lambda name: (target if name in target.labels else base).label(name))

    def to_json(self) -> dict[str, Any]:
        def inferred(inferences: list[Inference]) -> list[dict[str, Any]]:
            return [{"fact": inference, **vars(inference)} for inference in inferences]

        return {
            "base": self.base.name,
            "target": self.target.name,
            **{name: getattr(self, name) for name in ("score", "nsim", "self_base", "self_target")},
            "entities": self.entities,
            "predicates": self.predicates,
            "statements": list(self.statements.items()),
            "inferences": inferred(self.inferences),
            "reverse_inferences": inferred(self.reverse_inferences),
        }

    def outline(self) -> list[tuple[Expression, Expression]]:
        """The pairs of statements that are inside no other pair, the largest first."""
        nested = {part for statement in self.statements for part in statement.args}
        outer = [pair for pair in self.statements.items() if pair[0] not in nested]
        return sorted(outer, key=lambda pair: (-str(pair[0]).count("("), str(pair[0])))

    def __repr__(self) -> str:
        return f"<Mapping of {self.base.name!r} to {self.target.name!r}: {self._scores()}>"

    def _scores(self) -> str:
        return f"score {self.score:.4g}, NSIM {self.nsim:.4f}"

    def _repr_html_(self) -> str:
        def table(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> str:
            def line(tag: str, cells: Any) -> str:
                return "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)

            body = "".join(f"<tr>{line('td', map(self.spell, row))}</tr>" for row in rows)
            return f"<table><tr>{line('th', header)}</tr>{body}</table>" if rows else ""

        names = self.spell(self.base.name), self.spell(self.target.name)
        inferences = [(fact, f"{fact.support:.4g}", f"{fact.extrapolation:.2f}") for fact in self.inferences]
        return (
            f"<p><b>{escape(names[0])} → {escape(names[1])}</b>: {self._scores()}</p>"
            + table(names, [*self.entities.items(), *self.predicates.items(), *self.outline()])
            + table(("inference", "support", "extrapolation"), inferences)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the cases, and none of their arrays."""
        filters = self._rules and self._rules.filters
        return _restored, (self.base, self.target, self.score, self._partners, self._effort, filters)

    def _paired(self) -> NDArray[np.int32]:
        return paired_slots(self._sides[0].block, self._sides[1].block, self._partners)

    def _shown(self, kind: type) -> list[tuple[Any, Any]]:
        base, target = self._sides
        pairs = zip(base.shown, self._paired().tolist(), strict=True)
        return [(term, target.shown[slot]) for term, slot in pairs if slot >= 0 and isinstance(term, kind)]


def under_rules(base: Case, target: Case, filters: Filters) -> tuple[tuple[Side, Side], Rules]:
    """Two cases compiled for some filters, which may change what can pair."""
    ready = described([base, target])
    rules = Rules(filters, ready[0], ready[1], declarations(ready))
    dialect = Dialect(rules.predicates, rules.families)
    return (Side.of(base, ready[0], dialect), Side.of(target, ready[1], dialect)), rules


def _restored(base: Case, target: Case, score: float, partners: Any, effort: int, filters: Any) -> Mapping:
    sides, rules = under_rules(base, target, filters) if filters else (sides_of(base, target), None)
    return Mapping(base, target, sides, score, partners, effort, rules)

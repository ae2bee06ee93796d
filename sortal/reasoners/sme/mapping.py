"""The result of a match. Everything but its score is worked out only when asked for."""

from __future__ import annotations

from functools import cached_property
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Expression, Term
from sortal.reasoners.compiled import concatenate
from sortal.reasoners.compiled.compiler import declarations
from sortal.reasoners.compiled.layout import IDLE
from sortal.reasoners.sme.filters import Filters, Rules
from sortal.reasoners.sme.inferences import Inference, infer
from sortal.reasoners.sme.kernels import explore, self_scores
from sortal.reasoners.sme.terms import Side, spelled
from sortal.reasoners.sme.workspace import Room
from sortal.scheme import described

# As in SME v4: so many mappings at most, and none below this share of the best score.
MOST_MAPPINGS = 3
CUTOFF = 0.8


class Comparison:
    """Two cases with their terms, under some filters."""

    def __init__(self, base: Case, target: Case, filters: Filters | None):
        ready = described([base, target])
        predicates = declarations(ready)
        self.rules = filters and Rules(filters, ready[0], ready[1], predicates)
        families = self.rules.families if self.rules else {}
        self.base, self.target = (
            Side(base, ready[0], predicates, families),
            Side(target, ready[1], predicates, families),
        )

    def mappings(self, effort: int) -> list[Mapping]:
        """The mappings that the search tries, best first."""
        pair = concatenate([self.base.arrays, self.target.arrays])
        room = Room.of(pair)
        rules, evidence = np.empty((0, 2), np.int32), np.empty(0, np.float32)
        if self.rules:
            rules, evidence = self.rules.table(self.base, self.target)
        rules[: len(self.base.terms), 0] += room.hypotheses
        work = room.allocate(len(evidence))
        work.table[room.hypotheses :] = evidence
        scores, partners = np.full(effort, -1.0), np.full((effort, len(self.base.terms)), -1, np.int32)
        explore(pair, work, effort, rules, np.empty(effort * len(work.items) + 1, np.int32), scores, partners)
        if self.rules:
            self.rules.check(self.base, self.target, partners[0])
        own = self_scores(pair).tolist()
        found = []
        for k in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= 0)]:
            found.append(
                Mapping(self.base.raw, self.target.raw, scores.item(k), own[0], own[1], partners[k], effort)
            )
            found[-1]._comparison = self
        return found


class Mapping:
    """What goes with what in two cases, how well, and what follows from it."""

    def __init__(
        self,
        base: Case,
        target: Case,
        score: float,
        self_base: float,
        self_target: float,
        partners: NDArray[np.int32],
        effort: int,
    ):
        self.base, self.target = base, target
        self.score, self.self_base, self.self_target = score, self_base, self_target
        self._partners, self._effort = partners, effort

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

    @cached_property
    def inferences(self) -> list[Inference]:
        """What the base suggests about the target, best supported first."""
        return infer(self._comparison.base, self._comparison.target, self._pairs)

    @cached_property
    def reverse_inferences(self) -> list[Inference]:
        """What the target suggests about the base."""
        base, target = self._comparison.base, self._comparison.target
        back = np.full(len(target.terms), -1, np.int32)
        back[self._partners[self._partners >= 0]] = np.flatnonzero(self._partners >= 0)
        return infer(target, base, _paired(target, base, back))

    @cached_property
    def alternatives(self) -> list[Mapping]:
        """Up to two other mappings that score at least 0.8 of this one, best first."""
        distinct = {frozenset(self._pairs.items()): self}
        for mapping in self._comparison.mappings(self._effort):
            if (
                CUTOFF * self.score <= mapping.score <= self.score * (1 + 1e-9)
                and len(distinct) < MOST_MAPPINGS
            ):
                distinct.setdefault(frozenset(mapping._pairs.items()), mapping)
        return list(distinct.values())[1:]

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

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self.base, self.target, None)

    @cached_property
    def _pairs(self) -> dict[Term, Term]:
        return _paired(self._comparison.base, self._comparison.target, self._partners)

    def _shown(self, kind: type) -> list[tuple[Any, Any]]:
        base, target = self._comparison.base, self._comparison.target
        # Of two spellings of one statement, the first stands for both.
        pairs = {t: b for b, t in reversed(self._pairs.items()) if isinstance(b, kind)}
        return [(base.shown(b), target.shown(t)) for t, b in reversed(pairs.items())]


def _paired(base: Side, target: Side, partners: NDArray[np.int32]) -> dict[Term, Term]:
    """The mapped terms of two described cases."""
    numbers, ground = partners.tolist(), {key: term for term, key in reversed(target.keys.items())}
    pairs: dict[Any, Any] = {term: ground[key] for term, key in base.keys.items() if key in ground}
    idle = (base.arrays.nodes["flags"] & IDLE).tolist()
    pairs |= {
        term: target.terms[numbers[n]] for term, n in base.numbers.items() if numbers[n] >= 0 and not idle[n]
    }
    if base.case.anchor is not None and target.case.anchor is not None:
        pairs[base.case.anchor] = target.case.anchor
    return pairs

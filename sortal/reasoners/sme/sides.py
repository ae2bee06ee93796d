"""The two cases of a match, each compiled with its terms. A case keeps its side, so it is compiled once."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from sortal.cases import Case, Constant, DescribedCase, Expression, Term, case_list
from sortal.described import THIS
from sortal.reasoners.compiled.compiler import counts_of, refusal
from sortal.reasoners.compiled.outline import (
    FREE,
    GROUND_STATEMENT,
    KNOWN,
    RESPELLING,
    STATEMENT,
    UNDESCRIBED,
)
from sortal.reasoners.sme.blocks import compile_block, unpacked
from sortal.reasoners.sme.dialects import Dialect, Unsaved, dialects
from sortal.scheme import described


class Side(Unsaved):
    """A described case in a dialect. `terms` has the term in each slot of its outline.

    It is `plain` if it has no anchor and no values, so that no scheme changes it.
    """

    def __init__(self, case: Case, dialect: Dialect, if_plain: bool = False):
        """With `if_plain` the case may be raw, and only a plain one is compiled."""
        terms: list[Any] = []
        job: Any = tuple(case.facts), case.anchor, counts_of(case), dialect.forms, KNOWN, [], terms
        block, self.nodes, pairs, self.self_score, self.plain = compile_block(id(job), case.size, if_plain)
        if not len(block) and not (if_plain and self.nodes == UNDESCRIBED):
            raise refusal(case, self.nodes, pairs)
        self.dialect, self.block, self.terms = dialect, block, terms
        # The same terms, with the anchor under the name that the user gave it.
        self.shown = terms

    @classmethod
    def of(cls, raw: Case, case: Case, dialect: Dialect) -> Side:
        """From a case as it came and as it is described."""

        def named(term: Any) -> Any:
            if isinstance(term, Expression):
                return Expression((term[0], *map(named, term[1:])))
            return raw.anchor if type(term) is str and term == THIS else term

        side = cls(case, dialect)
        if raw.anchor != case.anchor:
            side.shown = [raw.anchor, *(named(t) if isinstance(t, Expression) else t for t in side.terms[1:])]
        return side

    @cached_property
    def _slots(self) -> list[tuple[int, int]]:
        """The kind and number of each."""
        return unpacked(self.block).slots[["kind", "number"]].tolist()

    @cached_property
    def numbers(self) -> dict[Term, int]:
        """Each node's number. Two spellings of one commutative statement have one."""
        slots = (self._slots[slot[1]] if slot[0] == RESPELLING else slot for slot in self._slots)
        return {t: n for t, (kind, n) in zip(self.terms, slots, strict=True) if kind in (FREE, STATEMENT)}

    @property
    def node_terms(self) -> list[Any]:
        return [self.terms[slot] for slot in unpacked(self.block).slot_of[: self.nodes].tolist()]

    @property
    def statements(self) -> list[Expression]:
        """Each after its arguments."""
        kinds = STATEMENT, GROUND_STATEMENT, RESPELLING
        return [term for term, (kind, _) in zip(self.terms, self._slots, strict=True) if kind in kinds]

    @cached_property
    def valued(self) -> set[tuple[Any, ...]]:
        """The facts that end in a value, without it."""
        arrays, _, _, slot_of = unpacked(self.block)
        asserted = [*arrays.nodes["asserted"].tolist(), *arrays.ground["asserted"].tolist()]
        facts = (self.shown[slot] for slot, count in zip(slot_of.tolist(), asserted, strict=True) if count)
        return {fact[:-1] for fact in facts if isinstance(fact[-1], Constant)}


def sides_of(base: Case, target: Case) -> tuple[Side, Side]:
    if not (isinstance(base, Case) and isinstance(target, Case)):
        case_list([base, target])
    ours, theirs = dialects(base.vocabulary, target.vocabulary)
    a = kept if (kept := base.compiled) and kept.dialect is ours else _keep(base, ours)
    b = kept if (kept := target.compiled) and kept.dialect is theirs else _keep(target, theirs)
    if a and b and (base.scheme is target.scheme or (a.plain and b.plain)):
        return a, b
    # A described case has no say in how the other one is read.
    if a and b and (isinstance(base, DescribedCase) or isinstance(target, DescribedCase)):
        return a, b
    # Without one scheme for both, how a quantity or a resource is read depends on the other case.
    ready = described([base, target])
    return Side.of(base, ready[0], ours), Side.of(target, ready[1], theirs)


def _keep(case: Case, dialect: Dialect) -> Side | None:
    """Compile a case by itself, unless it needs a scheme and has none."""
    if isinstance(case, DescribedCase):
        side = Side(case, dialect)
    elif case.anchor is not None or not (side := Side(case, dialect, True)).plain:
        if case.scheme is None:
            return None
        side = Side.of(case, case.scheme.describe(case), dialect)
    object.__setattr__(case, "compiled", side)
    return side

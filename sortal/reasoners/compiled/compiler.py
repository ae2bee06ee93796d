"""From cases to arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sortal.cases import Case, Constant, Expression, Generalization
from sortal.errors import InputError, LimitError
from sortal.reasoners import objects
from sortal.reasoners.compiled.canonical import canonicalize
from sortal.reasoners.compiled.forms import Forms, Symbols, declarations
from sortal.reasoners.compiled.layout import CASE, GROUND, MAX_HYPOTHESES, MAX_NODES, NODE, CaseArrays
from sortal.reasoners.compiled.outline import KNOWN, RAW, UNDESCRIBED, holds, lay_out, outline
from sortal.reasoners.jit import object_kernel, wide

_HOW_TO_SHRINK = "split it, leave out predicates with --exclude, or lower --depth"


def compile_cases(cases: Iterable[Case], symbols: Symbols | None = None) -> CaseArrays:
    """Described cases or generalizations as one batch. `symbols` gains what `to_case` needs to undo it.

    >>> pond, lake = (Case.of(name, [["contains", name, "water"]]) for name in ("pond", "lake"))
    >>> len(set(compile_cases([pond, lake]).cases["fingerprint"]))
    1
    """
    cases = list(cases)
    return compile_with(Forms(declarations(cases), symbols), cases)


def compile_with(forms: Forms, cases: list[Case]) -> CaseArrays:
    """The same under the declarations of some forms, which may have served earlier batches."""
    records = np.zeros(len(cases), CASE)
    records["members"] = [case.size for case in cases]
    parts: tuple[list[bytes], ...] = [], [], []
    given = tuple((tuple(case.facts), case.anchor, counts_of(case)) for case in cases)
    job: Any = given, forms, KNOWN, [], *parts
    if (done := _compile(records, id(job))) < len(cases):
        raise refusal(cases[done], records[done]["node_count"], 0)
    nodes, args, ground = map(bytearray().join, parts)
    arrays = CaseArrays(
        records, np.frombuffer(nodes, NODE), np.frombuffer(args, np.int32), np.frombuffer(ground, GROUND)
    )
    canonicalize(arrays)
    for large in np.flatnonzero(records["hypotheses"] > MAX_HYPOTHESES):
        raise refusal(cases[large], 0, records[large]["hypotheses"])
    return arrays


@object_kernel
def _compile(records: Any, job: int) -> int:
    """Add each case's rows, as bytes, to the job's last three lists. Gives how many it could compile."""
    cases, forms = objects.item(job, 0), objects.item(job, 1)
    known, made = objects.item(job, 2), objects.item(job, 3)
    node_start = arg_start = ground_start = wide(0)
    for index in range(len(records)):
        record, case = records[index], objects.item(cases, index)
        outlined = outline(objects.item(case, 0), objects.item(case, 1), known)
        if holds(outlined[0], wide(RAW)):
            record.node_count = UNDESCRIBED
            return index
        nodes, args, ground = lay_out(record, outlined, objects.item(case, 2), forms, known, made)
        if len(nodes) > MAX_NODES:
            return index
        objects.new_bytes(objects.item(job, 4), nodes)
        objects.new_bytes(objects.item(job, 5), args)
        objects.new_bytes(objects.item(job, 6), ground)
        record.node_start, record.arg_start, record.ground_start = node_start, arg_start, ground_start
        node_start += len(nodes)
        arg_start += len(args)
        ground_start += len(ground)
    return len(records)


def counts_of(case: Case) -> tuple[int, ...]:
    """The members that hold each fact of a generalization. Another case needs no counts."""
    return tuple(int(count) for _, count in case.counted()) if isinstance(case, Generalization) else ()


def refusal(case: Case, nodes: int, hypotheses: int) -> InputError | LimitError:
    """Why a case could not be compiled, from the counts that the kernel left."""
    if nodes == UNDESCRIBED:
        statement, raw = next(
            (statement, type(term).__name__)
            for statement in case.statements()
            for term in statement.args
            if type(term) not in (str, Expression) and not isinstance(term, Constant)
        )
        return InputError(f"case {case.name!r}: {statement} holds a {raw}")
    if nodes > MAX_NODES:
        return LimitError(
            f"case {case.name!r} has more than {MAX_NODES:,} entities and statements "
            f"to align: {_HOW_TO_SHRINK}"
        )
    return LimitError(
        f"case {case.name!r} has too many like entities and statements to match "
        f"({hypotheses:,} pairs; the limit is {MAX_HYPOTHESES:,}): {_HOW_TO_SHRINK}"
    )

"""The commands that compare cases."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, CollectionOption, FormatOption, KbOption
from sortal.cli.output import Format, print_json, print_rows, printable
from sortal.wording import tightest

if TYPE_CHECKING:
    from sortal.reasoners.sme import Inference, Mapping

commands = typer.Typer()

# A pair of statements that is wider than this takes two lines.
_WIDEST_PAIR = 100
_PAIR_HELP = "Entities, predicates or (statements) that {}. Repeatable."


@commands.command()
def match(
    base: Annotated[str, typer.Argument(help="The case that is better known.")],
    target: Annotated[str, typer.Argument(help="The case to draw conclusions about.")],
    required: Annotated[
        list[str] | None, typer.Option(metavar="BASE=TARGET", help=_PAIR_HELP.format("must go together"))
    ] = None,
    excluded: Annotated[
        list[str] | None, typer.Option(metavar="BASE=TARGET", help=_PAIR_HELP.format("must not go together"))
    ] = None,
    identical_functions: Annotated[
        bool, typer.Option("--identical-functions", help="Pair no function with another.")
    ] = False,
    within_partition: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTRIBUTE", help="Paired entities both have it or both lack it. Repeatable."),
    ] = None,
    no_cross_partition: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ATTRIBUTE", help="Paired entities do not have different ones of these. Repeatable."
        ),
    ] = None,
    minimal_ascension: Annotated[
        bool, typer.Option("--minimal-ascension", help="Pair predicates that share an ancestor.")
    ] = False,
    mappings: Annotated[int, typer.Option(min=1, max=3, metavar="N", help="Show up to 3 mappings.")] = 1,
    reverse: Annotated[
        bool, typer.Option("--reverse", help="Also infer from the target to the base.")
    ] = False,
    effort: Annotated[int | None, typer.Option(metavar="N", help="The most mappings to try.")] = None,
    collection: CollectionOption = None,
    format: FormatOption = Format.table,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Show what goes with what in two cases, and what follows (SME)."""
    with KnowledgeBase(kb) as knowledge:
        best = knowledge.match(
            base,
            target,
            collection=collection,
            required=tuple(map(_pair, required or ())),
            excluded=tuple(map(_pair, excluded or ())),
            identical_functions=identical_functions,
            within_partition=tuple(within_partition or ()),
            no_cross_partition=tuple(no_cross_partition or ()),
            minimal_ascension=minimal_ascension,
            **({} if effort is None else {"effort": effort}),
        )
    others = best.alternatives[: mappings - 1] if mappings > 1 else []
    if format is Format.json:
        print_json(best.to_json() | {"alternatives": [other.to_json() for other in others]})
    elif format is Format.csv:
        rows = [(n, *row) for n, mapping in enumerate([best, *others], 1) for row in _rows(mapping, reverse)]
        print_rows(("mapping", "kind", "base", "target", "score", "extrapolation"), rows, format)
    else:
        for number, mapping in enumerate([best, *others], 1):
            for line in _lines(mapping, number, reverse):
                print(printable(line))


@commands.command()
def retrieve(
    case: Annotated[str, typer.Argument(help="The probe: a stored case.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many cases to list.")] = 3,
    content: Annotated[
        Literal["structure", "predicates"],
        typer.Option(help="What the first stage sees. The paper's counts predicates."),
    ] = "structure",
    mac: Annotated[bool, typer.Option("--mac", help="Show the first stage's score too.")] = False,
    collection: CollectionOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """List the other cases that are most like one (MAC/FAC)."""
    with KnowledgeBase(kb) as knowledge:
        found = knowledge.retrieve(case, top, content=content, collection=collection)
    if mac:
        print_rows(("case", "similarity", "mac"), [(*one, one.mac) for one in found], format)
    else:
        print_rows(("case", "similarity"), found, format)


def _pair(text: str) -> tuple[str, str]:
    """Split at the = that is outside parentheses. Spaces around it set it apart from one in a name.

    >>> _pair("(= a b)=(= x y)"), _pair("?id=1 = x")
    (('(= a b)', '(= x y)'), ('?id=1', 'x'))
    """
    depths = list(accumulate((sign == "(") - (sign == ")") for sign in text))
    for separator in (" = ", "="):
        found = [at for at, depth in enumerate(depths) if not depth and text.startswith(separator, at)]
        if len(found) == 1:
            return text[: found[0]].strip(), text[found[0] + len(separator) :].strip()
    raise typer.BadParameter(
        f"write a pair as BASE=TARGET, or as 'BASE = TARGET' if a name has an =; not {text!r}"
    )


def _rows(mapping: "Mapping", reverse: bool) -> Iterator[tuple[Any, ...]]:
    yield "score", mapping.base.name, mapping.target.name, mapping.score, None
    yield "nsim", mapping.base.name, mapping.target.name, mapping.nsim, None
    paired: dict[str, Any] = {
        "entity": mapping.entities,
        "predicate": mapping.predicates,
        "statement": mapping.statements,
    }
    for kind, pairs in paired.items():
        yield from ((kind, str(b), str(t), None, None) for b, t in pairs.items())
    for fact in mapping.inferences:
        yield "inference", str(fact.source), str(fact), fact.support, fact.extrapolation
    for fact in mapping.reverse_inferences if reverse else ():
        yield "reverse inference", str(fact), str(fact.source), fact.support, fact.extrapolation


def _lines(mapping: "Mapping", number: int, reverse: bool) -> Iterator[str]:
    base, target = mapping.spell(mapping.base.name), mapping.spell(mapping.target.name)
    if number > 1:
        yield from ("", f"Mapping {number}")
    yield f"{base} → {target}: score {mapping.score:,.4f}, NSIM {mapping.nsim:.4f}"
    if not mapping.statements:
        yield "No statement of one matches a statement of the other."
    yield from _pairs("Entities", list(mapping.entities.items()), mapping)
    yield from _pairs("Predicates", list(mapping.predicates.items()), mapping)
    outline = mapping.outline()
    shown = set(tightest(fact for fact, _ in outline))
    yield from _pairs("Statements", [pair for pair in outline if pair[0] in shown], mapping)
    yield from _inferences(target, mapping.inferences, mapping)
    if reverse:
        yield from _inferences(base, mapping.reverse_inferences, mapping)


def _pairs(title: str, pairs: Sequence[tuple[Any, Any]], mapping: "Mapping") -> Iterator[str]:
    spelled = [(mapping.spell(b), mapping.spell(t)) for b, t in pairs]
    width = max((len(b) for b, t in spelled if len(b) + len(t) <= _WIDEST_PAIR), default=0)
    if spelled:
        yield from ("", title)
    for b, t in spelled:
        yield from [f"  {b:{width}} ↔ {t}"] if len(b) + len(t) <= _WIDEST_PAIR else [f"  {b}", f"    ↔ {t}"]


def _inferences(case: str, inferences: Sequence["Inference"], mapping: "Mapping") -> Iterator[str]:
    if inferences:
        yield from ("", f"Inferences about {case}", "    support   new")
    shown = set(tightest(inferences))
    for fact in filter(shown.__contains__, inferences):
        yield f"  {fact.support:9.4f}  {fact.extrapolation:4.0%}  {mapping.spell(fact)}"

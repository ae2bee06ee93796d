"""A hierarchy drawn for a terminal, so that it can be taken in at once."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence

from sortal.api.hierarchies import ConceptRow
from sortal.cli.output import Format, print_rows, printable
from sortal.wording import counted

# With the heading and the closing note, that is 80 lines.
MOST_ROWS = 76
# The size and the cohesiveness take this many columns, and a label gets at least the second number.
_FIGURES, _SHORTEST_LABEL = 25, 24
# Below this many levels the lines are indented no further, or a long chain would leave the screen.
_DEEPEST_INDENT = 12


def print_tree(concepts: Sequence[ConceptRow], most: int | None = MOST_ROWS, cut_labels: bool = True) -> None:
    """Draw concepts under the first, in at most so many rows, with a mark on the natural categories."""
    from rich.cells import cell_len, set_cell_size

    children = defaultdict(list)
    for concept in concepts[1:]:
        children[concept.parent].append(concept)
    below: Counter[str | None] = Counter()
    for concept in reversed(concepts):
        below[concept.parent] += below[concept.concept] + 1
    shown = _chosen(concepts, most or len(concepts))
    width = shutil.get_terminal_size((110, 24)).columns - _FIGURES
    rows: list[tuple[str, int, str | None]] = []
    waiting: list[tuple[ConceptRow | list[ConceptRow], str, str]] = [(top, "", "") for top in concepts[:1]]
    while waiting:
        item, lead, indent = waiting.pop()
        if len(lead) > 3 * _DEEPEST_INDENT:
            lead = f"{lead[: 3 * _DEEPEST_INDENT - 5]}⋯ {lead[-3:]}"
        if isinstance(item, list):
            rows.append((f"{lead}… and {len(item):,} more", sum(c.size for c in item), None))
            continue
        drawn: list[ConceptRow | list[ConceptRow]] = [c for c in children[item.concept] if c.concept in shown]
        rest = [c for c in children[item.concept] if c.concept not in shown]
        lead += "● " * item.natural
        label, tail = printable(item.label), f" [+{below[item.concept]:,}]" if rest and not drawn else ""
        room = max(width - len(lead + tail), _SHORTEST_LABEL)
        if cut_labels and cell_len(label) > room:
            label = set_cell_size(label, room - 1).rstrip() + "…"
        rows.append((lead + label + tail, item.size, f"{item.cohesiveness:12.2f}"))
        for later, child in enumerate(reversed([*drawn, rest] if drawn and rest else drawn)):
            branch, under = ("├─ ", "│  ") if later else ("└─ ", "   ")
            waiting.append((child, indent + branch, indent + under))
    heading = "concept (● natural category)" if any(c.natural for c in concepts) else "concept"
    print_rows((heading, "size", "cohesiveness"), rows, Format.table, widest=max(width, 80))
    if hidden := [concept for concept in concepts if concept.concept not in shown]:
        natural = sum(concept.natural for concept in hidden)
        which = f", {natural:,} of them natural" if natural else ""
        count = counted(len(hidden), "concept")
        print(f"\nNot shown: {count}{which}. Name a concept, or give --depth or --all.")


def _chosen(concepts: Sequence[ConceptRow], most: int) -> set[str]:
    """What fits: the natural categories and then the rest, the largest first, each with all above it."""
    parents = {concept.concept: concept.parent for concept in concepts}
    if len(concepts) <= most:
        return set(parents)
    shown, totals, drawn = {concepts[0].concept}, Counter(parents.values()), Counter[str | None]()
    for concept in sorted(concepts, key=lambda concept: (not concept.natural, -concept.size)):
        path, at = list[str](), concept.concept
        while at not in shown and len(path) < most:
            path.append(at)
            at = parents[at] or ""
        counts = drawn + Counter(parents[one] for one in path)
        # A concept with only some of its subordinates drawn takes a row for the others.
        if len(shown) + len(path) + sum(count < totals[one] for one, count in counts.items()) <= most:
            shown.update(path)
            drawn = counts
        if len(shown) + sum(count < totals[one] for one, count in drawn.items()) == most:
            break
    # One concept takes no more room than the row that would count it.
    last = {one for one, count in drawn.items() if count == totals[one] - 1}
    return shown | {one for one, parent in parents.items() if parent in last}

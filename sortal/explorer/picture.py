"""A hierarchy as a picture: a row for each concept, with its size and its cohesiveness."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from sortal.errors import SortalError
from sortal.hierarchy import Concept, Hierarchy

MOST_ROWS = 250

# Lengths are in points.
_ROW, _INDENT, _FONT, _BAR = 18, 18, 10, 60
_SIZES, _BARS, _TREE = 58, 76, 190
_INK, _MUTED, _LINE, _ACCENT, _TINT = "#1f2933", "#616e7c", "#b8c0c9", "#0b6bcb", "#e9f2fc"
# Text stays text that can be searched, and the same tree gives the same bytes.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sortal",
    "text.parse_math": False,
    "text.usetex": False,
}


def draw(hierarchy: Hierarchy, path: Path) -> None:
    """Write the picture in the format of the path's suffix."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise SortalError("a picture needs matplotlib: pip install matplotlib") from None

    rows = _rows(hierarchy)
    width = max(480, *(_TREE + depth * _INDENT + 30 + _width(label) for _, depth, label in rows))
    height = (len(rows) + 3.5) * _ROW
    with rc_context(_STYLE), warnings.catch_warnings():
        # The viewer's fonts draw the text, not matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width / 72, height / 72))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(len(rows) + 1.5, -2))
        axes.set_axis_off()
        _draw_rows(axes, rows, width)
        _text(axes, _SIZES, -1.1, "members", ha="right")
        _text(axes, _BARS, -1.1, "cohesiveness")
        _text(axes, _TREE - 4, -1.1, "concept")
        notes = ["● natural category"] if any(concept.natural for concept, _, _ in rows) else []
        if len(rows) < len(hierarchy.concepts):
            notes.append(f"{len(rows)} of {len(hierarchy.concepts):,} concepts shown")
        _text(axes, _TREE - 4, len(rows) + 0.4, "     ".join(notes), color=_ACCENT)
        figure.savefig(path, metadata={"Date": None}, dpi=144)


def _draw_rows(axes: Any, rows: list[tuple[Concept, int, str]], width: float) -> None:
    places = {concept.id: (_TREE + depth * _INDENT, y) for y, (concept, depth, _) in enumerate(rows)}
    for concept, _, label in rows:
        x, y = places[concept.id]
        colour = _ACCENT if concept.natural else _MUTED
        if concept.natural:
            axes.barh(y, width - 12, 0.88, 6, color=_TINT, zorder=0)
        if concept.parent is not None:
            left, top = places[concept.parent]
            axes.plot([left, left, x], [top, y, y], color=_LINE, linewidth=1)
        axes.plot(
            x,
            y,
            "o",
            markersize=6,
            color=colour,
            markerfacecolor=colour if concept.natural else "white",
            zorder=3,
        )
        axes.barh([y, y], [_BAR, _BAR * concept.cohesiveness], 0.36, _BARS, color=["#d9dee4", colour])
        _text(axes, _SIZES, y, f"{concept.size:,}", ha="right", color=_INK)
        _text(axes, _BARS + _BAR + 6, y, f"{concept.cohesiveness:.2f}")
        _text(axes, x + 8, y, label, color=_INK, weight="bold" if concept.natural else "normal")


def _text(axes: Any, x: float, y: float, text: str, **style: str) -> None:
    axes.text(x, y, text, **{"va": "center_baseline", "size": _FONT, "color": _MUTED, **style})


def _rows(hierarchy: Hierarchy) -> list[tuple[Concept, int, str]]:
    """The concepts that fit, in reading order, with their depths and labels."""
    categories, children = hierarchy.categories(), hierarchy.children()

    def importance(concept: Concept) -> tuple[bool, int]:
        return categories[concept.id] not in (None, concept.id), -concept.size

    # The sort is stable and no concept is larger than its parent, so each one shown has its parent shown.
    shown = {concept.id for concept in sorted(hierarchy.concepts.values(), key=importance)[:MOST_ROWS]}
    rows, stack = [], [(hierarchy.root, 0)]
    while stack:
        concept, depth = stack.pop()
        below = [hierarchy.concepts[id] for id in children[concept.id] if id in shown]
        hidden = len(children[concept.id]) - len(below)
        label = "".join(character if character.isprintable() else " " for character in concept.label)
        rows.append((concept, depth, label + (f"  (+{hidden:,} below)" if hidden else "")))
        stack += [(child, depth + 1) for child in reversed(below)]
    return rows


def _width(label: str) -> float:
    """Generous, since the viewer chooses the font."""
    return (
        sum(
            1.1 if east_asian_width(c) in "WF" or c in "mwMW" else 0.8 if c.isupper() else 0.62 for c in label
        )
        * _FONT
    )

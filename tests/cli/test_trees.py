import random

import pytest

from sortal.api.hierarchies import ConceptRow
from sortal.cli.trees import print_tree
from tests.commands import run


def rows(categories, shape, label="x"):
    """Natural categories with two subkinds each, side by side, in a random tree or in one long chain."""
    draw, found = random.Random(0), []

    def add(parent, sizes):
        id = f"c{len(found)}"
        found.append(ConceptRow(id, parent, f"{id} {label}", 2 * sum(sizes), 0.5, len(sizes) == 1))
        if len(sizes) == 1:
            found.extend(ConceptRow(f"{id}{end}", id, f"{id}{end}", sizes[0], 1.0, False) for end in "ab")
            return
        cut = 1 if shape == "chain" else draw.randrange(1, len(sizes))
        for part in [[size] for size in sizes] if shape == "flat" else (sizes[:cut], sizes[cut:]):
            add(id, part)

    add(None, [draw.randrange(1, 99) for _ in range(categories - 1)] + [500])
    return found


@pytest.mark.parametrize("shape", ["flat", "random", "chain"])
@pytest.mark.parametrize("categories", [20, 37, 300])
def test_any_tree_fits_a_screen(capsys, monkeypatch, shape, categories):
    monkeypatch.setenv("COLUMNS", "100")
    concepts = rows(categories, shape, "a very long label " * 20)
    print_tree(concepts)
    lines = capsys.readouterr().out.splitlines()
    assert 60 <= len(lines) <= 80 and max(map(len, lines)) <= 100
    drawn = sum("●" in line for line in lines[2:])
    assert drawn == categories if categories < 38 else f"{categories - drawn} of them natural" in lines[-1]
    if shape != "chain":
        assert any(" 1000 " in line for line in lines)
    print_tree(concepts, None, cut_labels=False)
    assert len(capsys.readouterr().out.splitlines()) == len(concepts) + 2


def test_a_part_of_the_tree(kb):
    kb.demo()
    branch = kb.tree()[1]
    kb.rename(branch.concept, "word " * 30 + "end")
    [short] = [line[3:].split("…")[0] + "…" for line in run(kb, "tree").stdout.splitlines() if "…" in line]
    below = [row.concept for row in kb.tree() if branch.concept in (row.concept, row.parent)]
    assert [row.concept for row in kb.tree(concept=short, depth=1)] == below
    assert len(run(kb, "tree", short, "--depth", "0").stdout.splitlines()) == 3
    assert "word end" in run(kb, "tree", "--all").stdout

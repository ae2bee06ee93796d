import pkgutil
import re
from pathlib import Path

TESTS = Path(__file__).parent
TABLE = (TESTS.parent / "docs" / "papers.md").read_text("utf-8")


def test_every_test_in_the_table_of_the_papers_exists():
    defined = {
        name
        for path in TESTS.rglob("*.py")
        for name in re.findall(r"def (test_\w+)", path.read_text("utf-8"))
    }
    named = set(re.findall(r"`(test_\w+)`", TABLE))
    assert named
    assert named - defined == set()


def test_every_function_in_the_table_of_the_papers_exists():
    named = re.findall(r"`((?:reasoners|datasets)\.[\w.]+)`", TABLE)
    assert named
    assert all(callable(pkgutil.resolve_name(f"sortal.{name}")) for name in named)

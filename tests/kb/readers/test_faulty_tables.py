"""The reference data's small tables that were once misread."""

import pytest

from sortal import read_cases
from sortal.scheme import Scheme


@pytest.mark.parametrize(
    ("file", "size", "case", "facts"),
    [
        ("merged-cells.xlsx", 4, "r3", {"group this B", "time this 11.5", "dur this 29.0"}),
        ("styled-empty-cells.xlsx", 2, "b", {"colour this blue"}),
        ("two-row-header.csv", 4, "c", {"Temperature min this 15.0", "Rainfall max this 5.0"}),
        ("windows-1251.csv", 6, "a5", {"вид this овощ", "город this Омск"}),
        ("charset-in-a-cell.csv", 2, "a", {"town this Zürich"}),
        ("records.json", 2, "b", {"colour this blue", "kg this 2.0"}),
    ],
)
def test_each_gives_its_cases(data, said, file, size, case, facts):
    found = said(data / "faults" / "tables" / file)
    assert len(found) == size
    assert facts <= set(found[case])


def test_every_title_that_lists_a_genre_has_it(data, said):
    found = said(data / "faults" / "tables" / "lists-in-cells.csv")
    assert ["listed_in this Kids' TV" in facts for facts in found.values()] == [True] * 10


def test_years_and_lines_of_code_are_learned_from(data):
    cases = list(read_cases(data / "faults" / "tables" / "not-identifiers.csv").values())
    assert {"year", "lines of code"} <= {fact[0] for fact in Scheme.fit(cases).describe(cases[0]).facts}

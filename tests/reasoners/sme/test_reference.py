"""Against SME v4's results, proven optima and planted mappings."""

import json
from statistics import mean

import pytest

from benchmarks.sme import flat_pair
from sortal import match, read_cases

TOLERANCE = 1e-4


def expected(folder):
    return list(map(json.loads, (folder / "expected.jsonl").read_text().splitlines()))


def facts(inferences):
    return set(map(json.dumps, inferences))


@pytest.fixture(scope="module")
def classic(data):
    folder = data / "sme" / "classic"
    sets = {name: read_cases(folder / name / "cases.jsonl") for name in ("stories", "thermo")}
    return [(row, sets[row["set"]][row["base"]], sets[row["set"]][row["target"]]) for row in expected(folder)]


def test_water_flow_and_heat_flow(classic):
    row, water, heat = classic[0]
    best = match(water, heat)
    assert (best.score, best.self_base, best.self_target) == pytest.approx((0.0926, 0.9055, 0.107))
    assert best.nsim == pytest.approx(row["nsim"])
    assert best.entities == dict(row["entities"])
    assert best.predicates == {"pressure": "temperature"}
    assert facts(best.inferences) == facts(row["inferences"])
    assert best.inferences[0].functor == "cause"
    assert [other.predicates for other in best.alternatives] == [{"diameter": "temperature"}]


def test_classic_scores_reach_v4_unless_it_counts_orphans(classic):
    for row, base, target in classic:
        score, strict = match(base, target).score, row["optimum_strict"]
        assert score >= min(row["score"], row["score"] if strict is None else strict) * (1 - TOLERANCE), row
        assert strict is None or score <= strict * (1 + TOLERANCE), row


def test_classic_inferences_are_v4s(classic):
    """v4's record has no statements. Where mappings tie on the same entities, one of them must agree."""
    compared = 0
    for row, base, target in classic:
        best = match(base, target)
        if best.entities == dict(row["entities"]) and best.score == pytest.approx(row["score"], TOLERANCE):
            assert facts(row["inferences"]) in [facts(m.inferences) for m in (best, *best.alternatives)], row
            compared += 1
    assert compared >= 70


def test_generated_pairs(data):
    folder = data / "sme" / "generated"
    cases = read_cases(folder / "cases.jsonl")
    scored = [(row, match(cases[row["base"]], cases[row["target"]]).score) for row in expected(folder)]
    shares = [score / row["optimum"] for row, score in scored if row["optimum"]]
    assert mean(shares) >= 0.999
    assert max(shares) <= 1 + TOLERANCE
    assert mean(score >= row["score"] * (1 - TOLERANCE) for row, score in scored if row["sound"]) >= 0.98


@pytest.mark.parametrize("edges", [70, 120, 300])
def test_flat_graphs_recover_the_planted_mapping(edges):
    pairs = [flat_pair(seed, 60, edges) for seed in range(10)]
    assert mean(match(base, target).score / planted for base, target, planted in pairs) >= 0.97

import pickle

import numpy as np
import pandas as pd
import pytest

import sortal
from sortal import Case, CaseLibrary, SortalError
from sortal.reasoners.compiled import compile_cases
from sortal.reasoners.generalization import recount
from sortal.reasoners.macfac import Index
from sortal.reasoners.macfac.content import MOST_PAIRED, content_vectors
from sortal.reasoners.sme import nsim_pairs
from sortal.scheme import described
from tests.planted import planted

NEAR_BEST, LEAST_SHARE = 0.98, 0.9


@pytest.fixture(scope="module")
def cases(tools, tmp_path_factory):
    return planted(tools, tmp_path_factory.mktemp("planted"), 620)[0]


def stack(name, *pairs):
    return Case.of(name, [["on", *pair] for pair in pairs])


def test_the_papers_vectors_count_predicates():
    case = Case.of("c", [["cause", ["on", "a", "b"], ["on", "b", "c"]], ["on", "c", "d"], ["red", "a"]])
    assert sorted(content_vectors(compile_cases([case]), structure=False).data) == [1, 1, 3]


def test_for_tables_and_their_generalizations_the_estimate_is_nsim():
    table = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (12, 6)))
    rows = compile_cases(described(sortal.read_cases(table)))
    general = recount(rows, [range(12)])
    estimates = Index.of([rows]).estimates(content_vectors(general))[0]
    assert estimates == pytest.approx(nsim_pairs(general, [0] * 12, rows, range(12)), rel=1e-5)


def test_a_hub_gives_no_square_of_features():
    hub = Case.of("hub", [[f"r{n}", "hub", f"leaf{n}"] for n in range(500)])
    assert content_vectors(compile_cases([hub])).nnz <= 500 * (1 + MOST_PAIRED)


def test_structure_finds_a_near_best_case_where_predicate_counts_do_not(cases):
    probes, stored = cases[:20], cases[20:]
    best = np.array([sortal.similarities(probe, stored).max() for probe in probes])
    shares = {}
    for content in ("structure", "predicates"):
        library = CaseLibrary(stored, content=content, candidates=10)
        shares[content] = np.mean([library.retrieve(probe)[0].nsim for probe in probes] >= NEAR_BEST * best)
    assert shares["structure"] >= LEAST_SHARE > shares["predicates"]


def test_remindings_come_best_first_with_the_nsim_of_a_match(cases):
    library = CaseLibrary(cases[1:])
    found = library.retrieve(cases[0], top=5)
    assert [r.nsim for r in found] == pytest.approx(
        [sortal.match(cases[0], library[r.name]).nsim for r in found]
    )
    assert [r.nsim for r in found] == sorted((r.nsim for r in found), reverse=True)
    assert len(found) == 5


def test_a_library_that_grew_case_by_case_finds_what_a_whole_one_does(cases):
    library = CaseLibrary()
    assert library.retrieve(cases[0]) == []
    for case in cases[1:50]:
        library.add(case)
        assert library.retrieve(case, top=1)[0].name == case.name
    assert library.retrieve(cases[0]) == CaseLibrary(cases[49:0:-1]).retrieve(cases[0])


def test_a_case_is_replaced_by_name_or_removed():
    library = CaseLibrary([stack(name, "ab", "bc") for name in "123"])
    library.add(stack("1", "ab"))
    library.remove("2")
    found = pickle.loads(pickle.dumps(library)).retrieve(stack("probe", "xy"))
    assert [(name, round(nsim, 2)) for name, nsim in found] == [("1", 1), ("3", 0.67)]


def test_a_probe_given_by_name_is_not_its_own_reminding():
    library = CaseLibrary([stack("1", "ab"), stack("2", "ab", "bc")])
    assert [r.name for r in library.retrieve("1")] == ["2"]


def test_ranges_are_cut_again_as_a_library_of_rows_grows():
    def row(kg):
        return sortal.read_cases(pd.DataFrame({"name": [f"{kg} kg"], "kg": [kg]}), id="name")

    library = CaseLibrary()
    for kg in (2.5, 30.5, 400.5, 5000.5):
        library.add(row(kg))
        found = library.retrieve(*row(380.5).values(), top=2)
    assert found[0] == ("400.5 kg", 1)
    assert found[1].nsim < 1


def test_empty_cases_are_like_only_each_other():
    library = CaseLibrary([Case.of(str(n), []) for n in range(70)], candidates=1)
    assert library.retrieve(stack("probe", "ab"), top=1) == []
    assert library.retrieve(Case.of("probe", []), top=1) == [("0", 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CaseLibrary(content="structural"), "did you mean 'structure'"),
        (lambda: CaseLibrary([stack("1", "ab")]).retrieve("1", top=0), "at least 1"),
        (lambda: CaseLibrary([stack("tower", "ab")]).retrieve("towr"), "did you mean 'tower'"),
        (lambda: CaseLibrary(["tower"]), "expected cases"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(SortalError, match=message):
        call()


def test_a_reminding_has_the_first_stages_score_beside_the_pair():
    tower, bridge = [["on", "a", "b"], ["on", "b", "c"]], [["on", "a", "b"], ["on", "a", "c"]]
    library = CaseLibrary([Case.of("bridge", bridge), Case.of("pond", [["wet", "a"]])], content="predicates")
    (found,) = library.retrieve(Case.of("tower", tower))
    assert (found, found.mac) == (("bridge", 0.5), pytest.approx(1))

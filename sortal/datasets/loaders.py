"""The data of Liang and Forbus's Nearest-Merge experiments, and towers in place of their sketches."""

import json
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from sortal.cases import Case, Expression, Predicate, Resource, Vocabulary
from sortal.datasets.download import fetch
from sortal.described import THIS
from sortal.errors import InputError
from sortal.kb.files import PathLike
from sortal.scheme import Scheme

_GITHUB = "https://raw.githubusercontent.com/"
_ANIMALS = (
    "bnpy/bnpy/ffc2242427451aa6a61dcac1473c47577a5ade6f/bnpy/datasets/zzz_unsupported/rawData/AnimalAttrib/"
)
_NATIONS = "probcomp/hierarchical-irm/b84686071dc6c4e19a261c23422dbc16c279a718/examples/datasets/"
_TOWERS = "cmaclell/concept_formation/006450d47c224bd203220a8a1e98991c4f2d6389/concept_formation/data_files/"
_SHA256 = {
    "classes.txt": "691c8c92db822894436225c814252dd2eddf086c75392db4b950d3081de87dfc",
    "predicates.txt": "cf0a47c75895f1b4bdabb08273fb142e78f2b5373c246f1a83b37fe970c3c79f",
    "predicate-matrix-binary.txt": "7bb736f49b12777325c2920df9b196a8809904728f43ee5197d2359c699b6123",
    "dnations.mat": "c8317e39bdf831957a3b3748c8b9135ea44f4d5afad2f735e0d61bef9fd7f5ab",
    "rb_wb_03_continuous.json": "ee67492abad971802255ac94eadda4f5aede65ce1d1cb8e151d0f71f311a83c3",
    "rb_com_11_continuous.json": "89261fbf2bae186b982f4098b2c6fa6e92e419ee0c1f5bb1a4b8e3c8ca04d111",
    "rb_s_13_continuous.json": "e1d90103d1a83967a5d3afdcf18a0862ac401cb6a4bff149922399865ca37368",
}
TOWER_LEVELS = {3: "rb_wb_03_continuous.json", 11: "rb_com_11_continuous.json", 13: "rb_s_13_continuous.json"}
_SHAPES = {"cube": "cube", "plat": "platform", "rect": "beam", "trap": "trapezoid", "ufoo": "ufo"}
_TURNS = {"90": "upright", "180": "inverted"}

# The groups of Kemp et al.'s Bayesian model, from the paper's Table 4.
KEMP_GROUPS = (
    "Brazil Netherlands",
    "UK USA",
    "Burma Indonesia Jordan",
    "India Israel Egypt",
    "Cuba Poland USSR China",
)


class Dataset(NamedTuple):
    """Cases by name, and each one's published group, if there is any."""

    cases: dict[str, Case]
    labels: dict[str, str]


def load_animals(folder: PathLike | None = None) -> Dataset:
    """The 50 mammals of Osherson et al. (1991), each with those of 85 features that it has.

    The raters' sortings are not public, so there are no labels. With a `folder`, nothing is downloaded.
    """
    animals, features, matrix = (
        [line.split() for line in _file(_ANIMALS, name, folder).read_text("ascii").splitlines()]
        for name in ("classes.txt", "predicates.txt", "predicate-matrix-binary.txt")
    )
    vocabulary = Vocabulary(Predicate(feature, "attribute", 1) for _, feature in features)
    cases = []
    for (_, animal), row in zip(animals, matrix, strict=True):
        facts = (Expression((name, THIS)) for name, has in zip(vocabulary, row, strict=True) if has == "1")
        cases.append(Case(animal.replace("+", "_"), tuple(facts), vocabulary, THIS))
    return _dataset(cases, {})


def load_nations(folder: PathLike | None = None) -> Dataset:
    """Rummel's 14 nations, as made binary by Kemp et al. (2006). The labels are a model's, not people's."""
    from scipy.io import loadmat

    data = loadmat(_file(_NATIONS, "dnations.mat", folder), squeeze_me=True)
    nations, attributes, relations = (
        list(map(str, data[k])) for k in ("countrynames", "attnames", "relnnames")
    )
    # A few measures occur both as an attribute and as a relation.
    attributes = [f"{name} (overall)" if name in relations else name for name in attributes]
    vocabulary = Vocabulary(
        [
            *(Predicate(a, "attribute", 1) for a in attributes),
            *(Predicate(r, "relation", 2) for r in relations),
        ]
    )
    links = list(zip(*(data["R"] == 1).nonzero(), strict=True))
    cases = []
    for own, nation in enumerate(nations):
        terms = [name if name == nation else Resource(name) for name in nations]
        facts = [Expression((attributes[a], nation)) for a in (data["A"][own] == 1).nonzero()[0]]
        facts += [Expression((relations[r], terms[i], terms[j])) for i, j, r in links if own in (i, j)]
        cases.append(Case(nation, tuple(facts), vocabulary, nation))
    return _dataset(cases, {nation: group for group in KEMP_GROUPS for nation in group.split()})


def load_towers(level: int = 3, folder: PathLike | None = None) -> Dataset:
    """Towers built in level 3, 11 or 13 of RumbleBlocks, sorted by people (MacLellan, Harpstead et al.)."""
    if level not in TOWER_LEVELS:
        raise InputError(f"people sorted the towers of levels 3, 11 and 13, not {level}")
    towers, vocabulary = json.loads(_file(_TOWERS, TOWER_LEVELS[level], folder).read_bytes()), Vocabulary()
    cases = [Case.of(tower["_guid"], _tower_facts(tower), vocabulary) for tower in towers]
    return _dataset(cases, {tower["_guid"]: tower["_human_cluster_label"] for tower in towers})


def _tower_facts(tower: dict[str, Any]) -> Iterator[list[str]]:
    """Each block's shape, and what its box (bottom, top, left, right) rests on and lies left of."""
    blocks = {name: block for name, block in tower.items() if not name.startswith("_")}
    for name, block in blocks.items():
        shape, turn = block["type"][:4], block["type"][4:]
        yield [_SHAPES[shape], name]
        if turn in _TURNS:
            yield [_TURNS[turn], name]
    for (one, a), (other, b) in permutations(blocks.items(), 2):
        if a["b"] == b["t"] and a["l"] < b["r"] and b["l"] < a["r"]:
            yield ["on", one, other]
        if a["r"] <= b["l"] and a["b"] < b["t"] and b["b"] < a["t"]:
            yield ["leftOf", one, other]


def _file(home: str, name: str, folder: PathLike | None) -> Path:
    return fetch(_GITHUB + home + name, _SHA256[name], folder)


def _dataset(cases: list[Case], labels: dict[str, str]) -> Dataset:
    return Dataset(Scheme.attached(cases), labels)

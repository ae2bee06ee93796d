"""Small hierarchies written by hand, random ones, and what must be true of any."""

from hypothesis import strategies as st

from sortal.hierarchy import Concept, Hierarchy, Member


def tree(spec, prefix=""):
    """From {"id": "members" or {subordinates}}, under "top". A star marks a natural category."""
    hierarchy = Hierarchy("nearest-merge", {}, {})

    def add(name, parent, below):
        id = prefix + name.lstrip("*")
        concept = hierarchy.concepts[id] = Concept(id, parent, 0, 0.5, name.startswith("*"), id)
        if isinstance(below, dict):
            concept.size = sum(add(child, id, rest) for child, rest in below.items())
        else:
            concept.size = len(below)
            hierarchy.members |= dict.fromkeys(below, Member(id, 0.5))
        return concept.size

    add("top", None, spec)
    return hierarchy


@st.composite
def trees(draw, names="abcdefghijkl", prefix=""):
    def grow(names, path, covered):
        cuts = sorted(draw(st.sets(st.integers(1, len(names) - 1), min_size=1, max_size=2)))
        spec = {}
        for i, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(names)], strict=True)):
            part = names[start:end]
            is_leaf = len(part) == 1 or draw(st.booleans())
            natural = not covered and (is_leaf or draw(st.booleans()))
            spec["*" * natural + f"{path}{i}"] = (
                part if is_leaf else grow(part, f"{path}{i}", covered or natural)
            )
        return spec

    return tree(grow(draw(st.permutations(names)), "c", False), prefix)


def groups(hierarchy, natural=False):
    """Each concept's members, as one string."""
    return {
        id: "".join(sorted(hierarchy.extension(id)))
        for id, concept in hierarchy.concepts.items()
        if concept.natural or not natural
    }


def assert_sound(hierarchy):
    seen = set()
    for id, concept in hierarchy.concepts.items():
        assert concept.parent in seen or not seen
        assert concept.id == id and concept.size == len(hierarchy.extension(id)) > 0
        seen.add(id)
    for member in hierarchy.members.values():
        assert sum(concept.natural for concept in hierarchy.lineage(member.concept)) == 1
    assert not seen & hierarchy.retired.keys()
    assert all(successor in seen or successor is None for _, successor in hierarchy.retired.values())


def partition(hierarchy):
    """The members of each natural category."""
    return sorted(sorted(hierarchy.extension(id)) for id, c in hierarchy.concepts.items() if c.natural)

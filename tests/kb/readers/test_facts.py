from hypothesis import given
from hypothesis import strategies as st

from sortal.cases import Vocabulary
from sortal.errors import InputError
from sortal.kb.readers.facts import Facts
from sortal.kb.readers.reading import Reading

names = st.sampled_from(["p", "q", "1"])
oddities = st.sampled_from([1, 1.0, True, None, "", "pq", {"p": 1, "q": 2}, []])
terms = st.recursive(names, lambda inner: st.lists(inner, min_size=2, max_size=3), max_leaves=5)
facts = st.builds(lambda name, rest: [name, *rest], names, st.lists(terms | oddities, max_size=2)) | oddities


def outcome(check, fact):
    try:
        return check(fact)
    except InputError as error:
        return str(error)


@given(st.lists(facts, max_size=8))
def test_facts_that_are_known_are_read_as_if_they_were_checked_again(listed):
    quick, slow = Reading(Vocabulary()), Vocabulary()
    known = Facts(quick)
    for fact in listed + listed + [term for one in listed if type(one) is list for term in one]:
        assert outcome(lambda one: known.parsed([one])[0], fact) == outcome(slow.expression, fact)
        assert dict(quick.vocabulary) == dict(slow)

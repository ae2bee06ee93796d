import pytest

from sortal import read_cases

PREFIXES = """@prefix : <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes under a name. Turtle and TriG get the usual prefixes."""

    def write(name, content):
        if isinstance(content, str):
            content = (PREFIXES * name.endswith((".ttl", ".trig")) + content).encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.fixture
def said():
    """Reads cases and gives each one's facts as short sentences, with _ for a blank node."""

    def said(source, **options):
        def word(case, term):
            return "_" if str(term).startswith("_:") else case.vocabulary.label(str(term))

        return {
            name.removeprefix("http://example.org/"): sorted(
                " ".join(word(case, term) for term in fact) for fact in case.facts
            )
            for name, case in read_cases(source, **options).items()
        }

    return said

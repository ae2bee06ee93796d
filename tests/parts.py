"""A small graph of three kinds of part, with every sort of value."""

import rdflib

EX = rdflib.Namespace("http://example.org/")
PREFIXES = f"@prefix ex: <{EX}> . @prefix owl: <{rdflib.OWL}> . @prefix rdfs: <{rdflib.RDFS}> .\n"


def bolt(n):
    return (
        f"ex:b{n} a ex:Part ; ex:material ex:steel ; ex:grams {100 + n} ; "
        + "ex:has [ a ex:Thread ; ex:pitch 2 ] ."
    )


def seal(n):
    return (
        f"ex:s{n} a ex:Part ; ex:material ex:rubber ; ex:grams {1 + n / 10} ; "
        + 'ex:soft true ; ex:colour "red"@en .'
    )


def motor(n):
    return f'ex:m{n} a ex:Part, ex:Motor ; ex:volts "{200 + n}" . ex:car{n} ex:engine ex:m{n} .'


def ingested(kb, write, extra=""):
    """Gives the file. There are twelve of each kind."""
    path = write(
        "parts.ttl", PREFIXES + "\n".join(f(n) for f in (bolt, seal, motor) for n in range(12)) + extra
    )
    kb.ingest(path, cases_of=str(EX.Part))
    kb.cluster(k=3)
    return path


def category(kb, name):
    return rdflib.URIRef(next(row.category for row in kb.members() if row.case == str(EX[name])))

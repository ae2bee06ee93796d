"""How 0.1.0.kb and its companions were made, with sortal 0.1.0. They stand for users' files: never again."""

import gzip
import json
import random
import sys
import tempfile
from pathlib import Path

from sortal import KnowledgeBase

KINDS = {"bolt": ("steel", "thread"), "gear": ("brass", "tooth"), "seal": ("rubber", "lip")}
TOPICS = {
    ("salmon", "trout", "carp"): ["swim", "river", "fin", "scale", "water", "spawn"],
    ("hammer", "chisel", "spanner"): ["steel", "handle", "workshop", "strike", "carpenter", "grip"],
}


def table(numbers):
    def row(n):
        coat, home = [("fur", "den"), ("feathers", "nest"), ("scales", "river")][n % 3]
        return f"r{n},{coat},{home if n % 7 else ''},{10 ** (n % 3) + n / 10} kg,{'yes' if n % 3 else 'no'}\n"

    return "id,coat,home,mass,eggs\n" + "".join(map(row, numbers))


def graph(numbers):
    def part(n):
        kind, (material, feature) = list(KINDS.items())[n % 3]
        link = f"; :fits :p{n - 3}" if n % 3 == 0 and n > 2 else ""
        said = (
            f':material :{material} ; :has [ a :{feature} ] ; :grams {n % 3 * 100 + n} ; :note "a {kind}"@en'
        )
        return f':p{n} a :Part ; rdfs:label "{kind} {n}" ; {said} {link} .\n'

    head = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    return head + "".join(map(part, numbers))


def facts(numbers):
    shapes = [["cause", ["push", "a", "b"], ["move", "b"]]], [["on", "a", "b"], ["on", "b", "c"]]
    return "".join(
        json.dumps({"name": f"s{n}", "facts": [*shapes[n % 2], [f"c{n % 3}", "a"]]}) + "\n" for n in numbers
    )


def text(seed):
    rng = random.Random(seed)
    said = (
        f"The {t} {' '.join(rng.sample(words, 4))}." for terms, words in TOPICS.items() for t in terms * 12
    )
    return "\n".join(said)


def held(kb):
    """What a later release must show alike."""
    revisions = {
        str(row.revision): {
            "tree": [[c.concept, c.parent, c.label, c.size, c.natural] for c in kb.tree(row.revision)],
            "members": [list(member[:3]) for member in sorted(kb.members(row.revision), key=lambda m: m[0])],
        }
        for row in kb.revisions()
    }
    decisions = {row.name: [list(d[:4]) for d in kb.decisions(row.name)] for row in kb.revisions()}
    cases = {
        name: {case.name: sorted(map(str, case.facts)) for case in kb.store.cases(name)}
        for name in kb.store.collections()
    }
    return {"revisions": revisions, "decisions": decisions, "cases": cases}


def fill(kb, folder):
    def write(name, content):
        (folder / name).write_text(content)
        return folder / name

    def natural():
        return [row.concept for row in kb.tree() if row.natural]

    kb.ingest(write("text.txt", text(0)), concepts=[t for terms in TOPICS for t in terms], collection="words")
    kb.categorize(k=2, name="words", collection="words")
    kb.rename(natural()[0], "My words")
    kb.ingest(write("stories.jsonl", facts(range(12))), collection="stories")
    kb.cluster(name="stories", collection="stories")
    kb.cluster(2, method="paper", name="paper", collection="stories")
    kb.ingest(write("parts.ttl", graph(range(24))), cases_of="http://example.org/Part", collection="parts")
    kb.cluster(3, name="parts", collection="parts")
    kb.merge(*natural()[:2])
    kb.rename(natural()[0], "My parts")
    kb.ingest(write("animals.csv", table(range(30))), id="id")
    kb.generalize(by="coat")
    kb.rename(kb.tree()[1].concept, "My context")
    kb.cluster(3)
    kb.split(natural()[0])
    kb.move("r1", natural()[-1])
    kb.rename(natural()[-1], "My animals")
    kb.ingest(write("more.csv", table(range(30, 33))))
    kb.update()


if __name__ == "__main__":
    target = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as name:
        with KnowledgeBase(Path(name, "0.1.0.kb")) as kb:
            fill(kb, Path(name))
            kb.export(Path(name, "0.1.0.nq"))
            Path(name, "0.1.0.json").write_text(json.dumps(held(kb)))
        for path in Path(name).glob("0.1.0.*"):
            if path.is_file():
                (target / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))

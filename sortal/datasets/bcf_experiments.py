"""The four evaluations of Frermann & Lapata 2015, on a corpus in a local folder. Theirs is not public."""

from pathlib import Path

from sortal.datasets.findings import Finding
from sortal.kb.readers import read_labels
from sortal.kb.readers.text import read_sentences, read_terms
from sortal.reasoners.metrics import agreement

CATEGORIES = 40
HELD_OUT_EVERY = 10
FILES = ("sentences.txt.gz", "concepts.txt", "labels.csv")
MEASURES = {
    "f1": "F1",
    "v_measure": "V-measure",
    "precision_at_1": "P@1",
    "precision_at_10": "P@10",
    "precision_at_20": "P@20",
    "mean_rank": "mean rank",
    "npmi": "NPMI",
}
PUBLISHED: dict[str, dict[str, float]] = {
    "paper": {
        "f1": 0.484,
        "v_measure": 0.623,
        "precision_at_1": 0.07,
        "precision_at_10": 0.34,
        "precision_at_20": 0.48,
        "mean_rank": 61.9,
    },
    "bayescat": {"f1": 0.482, "v_measure": 0.609},
    "strudel": {"f1": 0.499, "v_measure": 0.624},
    "default": {},
}


def evaluations(folder: Path | None) -> list[Finding]:
    """Category quality, prediction and coherence for each method. The intrusion tasks need people."""
    found = sorted(folder.rglob(FILES[0])) if folder else []
    corpus = next(
        (path.parent for path in found if all((path.parent / name).is_file() for name in FILES)), None
    )
    note = "the published figures come from another corpus"
    if corpus is None:
        note = f"the paper's corpus is not public; give --data a folder with {', '.join(FILES)}"
    findings = []
    for method, published in PUBLISHED.items():
        measured = _measure(corpus, method) if corpus else {}
        findings += [
            Finding(f"text, {method}", name, published.get(key), measured.get(key), note, comparable=False)
            for key, name in MEASURES.items()
            if key in measured or key in published
        ]
    for_people = "needs people: `sortal evaluate --questionnaire FILE` writes the questions; NPMI stands in"
    tasks = "word intrusion", "feature-type intrusion"
    return findings + [
        Finding("text, judged", task, None, None, for_people, comparable=False) for task in tasks
    ]


def held_out(sentences: list[str]) -> tuple[list[str], list[str]]:
    """Sentences to learn from, and a tenth to predict."""
    distinct = list(dict.fromkeys(sentences))
    return [s for i, s in enumerate(distinct) if i % HELD_OUT_EVERY], distinct[::HELD_OUT_EVERY]


def _measure(corpus: Path, method: str) -> dict[str, float]:
    from sortal.reasoners.bcf.evaluation import prediction
    from sortal.reasoners.bcf.learning import learn
    from sortal.reasoners.bcf.settings import Settings

    sentences, concepts, labels = (corpus / name for name in FILES)
    seen, unseen = held_out(list(read_sentences(sentences)))
    model, gold = learn(seen, read_terms(concepts), Settings(method, CATEGORIES)), read_labels(labels)
    names = [name for name in model.rows if name in gold]
    quality = agreement(
        [gold[name] for name in names], [model.categories[model.rows[name]] for name in names]
    )
    return quality._asdict() | prediction(model, unseen) | {"npmi": model.npmi}

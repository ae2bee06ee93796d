"""BCF: the quality of categories, prediction, coherence, the sampler's speed and growth with the text.

Give the names of parts to run only those: quality, found, prediction, dictionary, speed, growth.
`dictionary` needs WordNet (Debian's wordnet-base, or its folder in WORDNET) and `speed` needs tomotopy.
"""

import logging
import os
import random
import re
import sys
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from benchmarks.common import DATA, seconds, table
from sortal.datasets.bcf_experiments import held_out
from sortal.kb.readers import read_labels
from sortal.kb.readers.text import read_sentences
from sortal.reasoners.bcf import chains, corpus, evaluation, grouping, learning, nouns, profiles
from sortal.reasoners.bcf.settings import SWEEPS, Settings
from sortal.reasoners.bcf.words import split
from sortal.reasoners.metrics import agreement

SEEDS = range(3)
WORDNET = Path(os.environ.get("WORDNET", "/usr/share/wordnet"))
# Kinds of thing, by the first sense of each noun. The second list had no part in choosing the defaults.
TUNED_ON = """bird fish insect mammal reptile tree herb shrub edible_fruit vegetable beverage clothing
furniture vehicle weapon tool musical_instrument building disease metallic_element fabric sport muscle
emotion monetary_unit language relative drug container bone"""
UNSEEN = """mineral fungus mollusk crustacean amphibian baked_goods dairy_product flavorer dancing
card_game scientist musician clergyman craftsman athlete deity enzyme hormone artery room
measuring_instrument body_of_water geological_formation science religion poem color gem fuel tax crime
symptom"""


@cache
def wikipedia() -> tuple[list[str], dict[str, str]]:
    return list(read_sentences(DATA / "text/sentences.txt.gz")), read_labels(DATA / "text/labels.csv")


def categories(sentences, gold, method, k, seed):
    """F1, V-measure, the number of categories and NPMI."""
    if method == "k-means consensus":
        text = corpus.read(sentences, list(gold))
        counts = text.stimuli.word_counts(text.stimuli.terms, len(text.terms))
        vectors = normalize(TruncatedSVD(100, random_state=seed).fit_transform(profiles.ppmi(counts)))
        distances = squareform(1 - grouping.consensus(vectors, k, seed), checks=False)
        terms, found, npmi = text.terms, fcluster(linkage(distances, "average"), k, "maxclust"), np.nan
    else:
        model = learning.learn(sentences, list(gold), Settings(method, k, seed=seed))
        terms, found, npmi = model.terms, model.categories, model.npmi
    scores = agreement([gold[term] for term in terms], found.tolist())
    return scores.f1, scores.v_measure, len(set(found)), npmi


def mean_of_seeds(*arguments):
    return np.mean([categories(*arguments, seed) for seed in SEEDS], axis=0).tolist()


def quality() -> None:
    runs = [
        ("default", 40),
        ("default", None),
        *((m, 40) for m in ("k-means consensus", "paper", "bayescat", "strudel")),
    ]
    rows = ((method, k or "chosen", *mean_of_seeds(*wikipedia(), method, k)) for method, k in runs)
    table(("method", "k", "F1", "V-measure", "categories", "NPMI"), rows)


def found() -> None:
    """The listed concepts among the terms that are found, categorized without the list and with it."""
    sentences, gold = wikipedia()
    terms = nouns.find_terms(sentences)
    both = sorted(gold.keys() & terms)

    def f1(given: list[str], seed: int) -> float:
        model = learning.learn(sentences, given, Settings(seed=seed), found=given is terms)
        return agreement([gold[t] for t in both], [int(model.categories[model.rows[t]]) for t in both]).f1

    means = (np.mean([f1(given, seed) for seed in SEEDS]) for given in (terms, list(gold)))
    table(("found", "listed among them", "F1 without the list", "with it"), [(len(terms), len(both), *means)])


def prediction() -> None:
    sentences, gold = wikipedia()
    seen, unseen = held_out(sentences)

    def row(method, seeds):
        models = (learning.learn(seen, list(gold), Settings(method, 40, seed=seed)) for seed in seeds)
        return method, *np.mean(
            [[*evaluation.prediction(model, unseen).values()] for model in models], axis=0
        ).tolist()

    rows = (row(method, SEEDS if method == "default" else [0]) for method in SWEEPS)
    table(("method", "P@1", "P@10", "P@20", "mean rank"), rows)


def glosses(kinds: str, least: int) -> tuple[list[str], dict[str, str]]:
    """WordNet as lines of "word: gloss", and up to 30 nouns of each kind that are in at least `least` lines.

    With `least` at 1, the text is just each noun's own definition.
    """
    lines, parents, definitions = [], {}, {}
    for part in ("noun", "verb", "adj", "adv"):
        for line in (WORDNET / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                fields, gloss = line.split(" | ", 1)
                lines.append(f"{fields.split()[4].split('(')[0].replace('_', ' ')}: {gloss.strip()}")
                if part == "noun":
                    parents[line[:8]], definitions[line[:8]] = (
                        re.findall(r" @ (\d+)", fields)[:1],
                        gloss.strip(),
                    )
    entries = [line.split() for line in (WORDNET / "index.noun").read_text().splitlines() if line[0] != " "]
    senses = {entry[0]: entry[-int(entry[2]) :] for entry in entries}
    heads = {senses[kind][0]: kind for kind in kinds.split()}
    counts, nouns = Counter(word for line in lines for word in set(split(line))), defaultdict(list)
    for noun, (sense, *others) in senses.items():
        if noun.isalpha() and len(noun) > 2 and len(others) < 3 and counts[noun] >= least:
            while sense not in heads and parents[sense]:
                (sense,) = parents[sense]
            nouns[heads.get(sense)].append(noun)
    chance = random.Random(0)
    gold = {
        n: kind
        for kind, all in nouns.items()
        if kind and len(all) > 5
        for n in chance.sample(all, min(30, len(all)))
    }
    return lines if least > 1 else [f"{noun}: {definitions[senses[noun][0]]}" for noun in gold], gold


def dictionary() -> None:
    def rows():
        for name, kinds in (("tuned on", TUNED_ON), ("unseen", UNSEEN)):
            for text, least in (("all glosses", 5), ("own definition", 1)):
                lines, gold = glosses(kinds, least)
                k = len(set(gold.values()))
                scores = [
                    mean_of_seeds(lines, gold, method, k)[:2] for method in ("default", "k-means consensus")
                ]
                yield name, text, len(gold), k, *scores[0], *scores[1]

    table(("nouns", "text", "terms", "k", "F1", "V", "consensus F1", "consensus V"), rows())


def speed() -> None:
    import tomotopy

    sentences, gold = wikipedia()
    stimuli, sweeps = corpus.read(sentences, list(gold)).stimuli, 20
    lda = tomotopy.LDAModel(k=50, alpha=0.5, eta=0.1, seed=0)
    for words in np.split(stimuli.words, stimuli.starts[1:-1]):
        lda.add_doc(list(map(str, words)))
    lda.train(sweeps, workers=1)
    chain = chains.advance(stimuli, chains.Chain.random(stimuli, 40, 50, 0), sweeps)
    ours, theirs = (
        sweeps * len(stimuli.words) / seconds(work, clock=time.process_time) / 1e6
        for work in (lambda: chains.advance(stimuli, chain, sweeps), lambda: lda.train(sweeps, workers=1))
    )
    table(("million tokens a second", "tomotopy's LDA", "ratio"), [(ours, theirs, ours / theirs)])


def growth() -> None:
    sentences, gold = wikipedia()
    small, large = (
        seconds(lambda text=text: learning.learn(text, list(gold), Settings()), 2, time.process_time)
        for text in (sentences[::10], sentences)
    )
    table(("CPU seconds, a tenth of the text", "all of it", "ratio"), [(small, large, large / small)])


if __name__ == "__main__":
    logging.getLogger("sortal").setLevel(logging.ERROR)
    parts = {part.__name__: part for part in (quality, found, prediction, dictionary, speed, growth)}
    for name in sys.argv[1:] or parts:
        parts[name]()

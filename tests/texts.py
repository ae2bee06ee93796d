"""Text with planted categories."""

import random

KINDS = {
    "bird": ("sparrow robin eagle owl goose", "feather wing nest beak egg sky perch song"),
    "tool": ("hammer saw drill chisel wrench", "handle steel blade workshop carpenter grip metal repair"),
    "fruit": ("apple pear cherry plum mango", "sweet juice ripe orchard peel seed dessert harvest"),
    "vehicle": ("truck bus tram taxi van", "wheel engine road driver passenger fuel brake traffic"),
}
FILLERS = ["people", "year", "large", "small", "old", "common", "world", "day"]


def planted(kinds=("bird", "tool", "fruit"), each=12, seed=0):
    """Sentences, and each term's kind."""
    chance, sentences, labels = random.Random(seed), [], {}
    for kind in kinds:
        terms, words = map(str.split, KINDS[kind])
        for term in terms:
            labels[term] = kind
            for _ in range(each):
                context = [*chance.sample(words, 4), chance.choice(FILLERS)]
                sentences.append("The {} has {} and {} with {}, {} or {}.".format(term, *context))
    return sentences, labels

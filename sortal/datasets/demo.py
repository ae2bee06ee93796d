"""The built-in demo: 24 small stories in which structure and surface disagree.

Counting predicates sorts the stories by their setting. Structure mapping sorts them by how they work.
"""

from pathlib import Path

from sortal.cases import Case
from sortal.kb.readers import read_cases

DEMO_FILE = Path(__file__).with_name("demo.meld")

# The file tells each mechanism once in each setting, in these orders. No learner sees them.
MECHANISMS = ("flow down a gradient", "orbit", "self-correction", "runaway")
SETTINGS = ("kitchen", "space", "market", "meadow", "body", "school")


def load_demo() -> dict[str, Case]:
    """The stories, by name.

    >>> print(load_demo()["pan-fire"].facts[-1])
    (cause (rises (size flame)) (rises (temperature oil)))
    """
    return read_cases(DEMO_FILE)


def demo_key() -> dict[str, tuple[str, str]]:
    """Each story's mechanism and setting, to judge a grouping by."""
    pairs = [(mechanism, setting) for setting in SETTINGS for mechanism in MECHANISMS]
    return dict(zip(load_demo(), pairs, strict=True))

"""The demo, the papers' data, and the papers' experiments."""

from sortal.datasets.demo import DEMO_FILE, demo_key, load_demo
from sortal.datasets.loaders import Dataset, load_animals, load_nations, load_towers

__all__ = ["DEMO_FILE", "Dataset", "demo_key", "load_animals", "load_demo", "load_nations", "load_towers"]

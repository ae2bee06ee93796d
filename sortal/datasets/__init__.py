"""The demo, the papers' data, and the papers' experiments."""

from sortal.datasets.demo import DEMO_FILE, demo_key, load_demo

__all__ = ["DEMO_FILE", "demo_key", "load_demo"]

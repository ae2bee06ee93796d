"""A person's decisions about each hierarchy."""

from sortal.hierarchy import Decision
from sortal.kb.store.records import Records


def read_decisions(store: Records, name: str) -> list[Decision]:
    return [Decision(**saved) for saved in store.json(f"decisions/{name}", {}).get("decisions", ())]


def drop_decisions(store: Records, name: str) -> None:
    store.delete_record(f"decisions/{name}")


def put_decisions(store: Records, name: str, decisions: list[Decision]) -> None:
    """New ones are given their numbers. That of a decision that was undone is not given out again."""
    count = store.json(f"decisions/{name}", {}).get("count", 0)
    for decision in decisions:
        if not decision.number:
            decision.number = count = count + 1
    store.put_record(f"decisions/{name}", {"count": count, "decisions": list(map(vars, decisions))})

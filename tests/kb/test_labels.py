"""Labels are kept in parts, and read a part at a time."""

import pickle

from sortal import KnowledgeBase
from sortal.cases import Vocabulary
from sortal.kb.store import labels

WORDS = {f"http://example.org/{n}": f"Ünit {n}" for n in range(500)}


def parts(kb):
    return dict(kb.store.select(f"SELECT key, digest {labels.RECORDS}"))


def test_many_labels_come_back_and_a_change_touches_one_part(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "IN_A_RECORD", 20)
    kb = KnowledgeBase(tmp_path / "a.kb")
    kb.store.put_vocabulary(Vocabulary(labels=WORDS))
    stored, before = kb.store.vocabulary(), parts(kb)
    assert stored.label("http://example.org/7") == "Ünit 7"
    assert len(stored.labels._open) == 1 and len(before) > 10
    assert dict(pickle.loads(pickle.dumps(stored)).labels) == WORDS
    copy = Vocabulary(labels=stored.labels)
    del copy.labels["http://example.org/7"]
    kb.store.put_vocabulary(copy)
    assert len(parts(kb).items() - before.items()) == 1
    assert len(kb.store.vocabulary().labels) == 499 and len(stored.labels) == 500
    kb.store.put_vocabulary(Vocabulary(labels={"a": "b"}))
    assert dict(kb.store.vocabulary().labels) == {"a": "b"} and len(parts(kb)) == 1


def test_one_record_of_all_the_labels_is_read_and_then_divided(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "IN_A_RECORD", 20)
    kb = KnowledgeBase(tmp_path / "a.kb")
    kb.store.put_record("labels", WORDS)
    assert dict(kb.store.vocabulary().labels) == WORDS
    kb.store.put_vocabulary(kb.store.vocabulary())
    assert dict(kb.store.vocabulary().labels) == WORDS and len(parts(kb)) > 10

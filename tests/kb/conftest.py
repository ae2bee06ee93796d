import pytest

from sortal import KnowledgeBase


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "test.kb") as knowledge:
        yield knowledge


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write

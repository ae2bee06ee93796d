import gzip
import textwrap

import pytest

from sortal.errors import InputError, LimitError
from sortal.kb.readers import files
from sortal.kb.readers.text import read_sentences, read_terms, text_files

SENTENCES = [
    "The café's cat sleeps all day on the warm sill, and it hunts mice in the barn at night.",
    "Dr. Jones keeps a guinea pig that eats hay from the meadow behind the old mill.",
    "Does an owl ever fly by day, or only once the sun has gone down behind the hills?",
    "Nobody in the village knows how many dogs there are on the farms along the river.",
]
PROSE = " ".join(SENTENCES)
TERMS = ["cat", "guinea pig", "owl", "crème brûlée"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(SENTENCES).encode(),
        "\r\n\r\n".join(SENTENCES).encode("utf-8-sig"),
        "\r".join(SENTENCES).encode("cp1252"),
        "\n".join(SENTENCES).encode("utf-16"),
        PROSE.encode(),
        textwrap.fill(PROSE, 60).encode(),
        textwrap.fill(PROSE, 40).replace("behind the old", "be-\nhind the old").encode(),
        "\n\n".join(textwrap.fill(sentence, 30) for sentence in SENTENCES).encode(),
    ],
)
def test_lines_and_prose_give_the_same_sentences(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(content))
    assert (
        list(read_sentences(tmp_path / "a.txt")) == list(read_sentences(tmp_path / "a.txt.gz")) == SENTENCES
    )


def test_a_wrapped_sentence_survives_the_end_of_a_block(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 400)
    (tmp_path / "a.txt").write_text(textwrap.fill(" ".join([PROSE] * 20), 60), "utf-8")
    assert list(read_sentences(tmp_path / "a.txt")) == SENTENCES * 20


@pytest.mark.parametrize(
    "lines",
    [
        ["cat: a small furry animal", "dog: a large furry animal", "owl: a large nocturnal bird"],
        ["Cat. A small furry animal.", "Dog. A large furry animal."],
        ["cat: a pet, e.g. a tabby", "dog: a pet, e.g. a collie", "owl: a bird, e.g. a tawny"],
    ],
)
def test_dictionary_lines_stay_whole_and_apart(tmp_path, lines):
    (tmp_path / "a.txt").write_text("\n".join(lines))
    assert list(read_sentences(tmp_path / "a.txt")) == lines


def test_a_folder_gives_its_text_files_and_nothing_outside_it(tmp_path):
    for name in ("in/b.txt", "in/deep/a.TXT.gz", "in/.git/c.txt", "in/d.png", "secret.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/link.txt").symlink_to(tmp_path / "secret.txt")
    assert [file.name for file in text_files([tmp_path / "in"])] == ["b.txt", "a.TXT.gz"]


@pytest.mark.parametrize(
    "text",
    [
        "cat\nguinea pig\nowl\ncrème brûlée",
        "\ufeff cat \r\n\r\nguinea\xa0 pig\r\nowl\r\nCAT\r\ncrème brûlée\r\n",
        "Concept\ncat\nguinea pig\nowl\ncrème brûlée",
        "# pets and more\ncat\nguinea pig\nowl\ncrème brûlée",
        "Things to sort:\n- cat\n- guinea pig\n- owl\n- crème brûlée",
        "My list of things\n\n1. cat\n2. guinea pig\n3. owl\n4. crème brûlée",
        "cat, guinea pig, owl, crème brûlée\n",
        '"cat",\n"guinea pig",\n"owl",\n"crème brûlée"',
        "My list\nid;Term;note\n1;cat;x\n2;guinea pig;\n3;owl;y\n;;\n4;crème brûlée;z",
        "cat\tpet\nguinea pig\tpet\nowl\twild\ncrème brûlée\tfood",
        ",0\n0,cat\n1,guinea pig\n2,owl\n3,crème brûlée",
    ],
)
def test_a_list_of_terms_as_people_save_it(tmp_path, text):
    (tmp_path / "terms.txt").write_bytes(text.encode())
    assert read_terms(tmp_path / "terms.txt") == TERMS


def test_a_comma_or_a_heading_word_can_be_part_of_a_list(tmp_path):
    terms = ["word", "term", "Washington, D.C.", "Paris", "Rome"]
    (tmp_path / "terms.txt").write_text("\n".join(terms))
    assert read_terms(tmp_path / "terms.txt") == terms


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("\n\n", InputError, "terms.txt: there are no terms"),
        ("concept,label\n", InputError, "there are no terms"),
        ("cat,dog\nowl,hen\n", InputError, "several cells"),
        ("cat\n" + "x" * 201, LimitError, "line 2"),
    ],
)
def test_an_unusable_list_is_refused_with_its_cause(tmp_path, text, error, message):
    (tmp_path / "terms.txt").write_text(text)
    with pytest.raises(error, match=message):
        read_terms(tmp_path / "terms.txt")

import bz2
import gzip
import lzma
import zipfile

import pytest

from sortal import read_cases
from sortal.errors import InputError, LimitError
from sortal.kb.readers import RDF_SUFFIXES, READERS, files
from sortal.kb.readers.files import read_text, stream_text

TABLE = b"id,colour\na,red\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["id,x\na,blé\n", "id;Größe\na;5 €\n", "id,x\na,“Müller” – café\n", "ab"])
def test_text_is_the_same_in_every_encoding(write, text, encoding):
    assert read_text(write("a.csv", text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["BeitrÃ¤ge", "迭抽,恢坑", "a,§¶†\x1b[0m", "👩‍🔬", "é", "id,x\nab,°\n"])
def test_utf_8_is_never_taken_for_something_else(write, text):
    assert read_text(write("a.csv", text)) == text


def test_utf_8_in_mixed_scripts_is_utf_8(write):
    text = "concept,label\ncat,赋皑差苞\nguinea pig,赋皑差苞\nowl,wild bird\ncafé,place\ndog,赋皑差苞\n"
    assert read_text(write("a.csv", text)) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_stream_is_the_text_in_whole_lines(write, monkeypatch, encoding):
    monkeypatch.setattr(files, "_BLOCK", 64)
    text = "le blé a été coupé\n" * 40
    blocks = list(stream_text(write("a.txt.gz", gzip.compress(text.replace("\n", "\r\n").encode(encoding)))))
    assert "".join(blocks) == text
    assert len(blocks) > 1
    assert all(block.endswith("\n") for block in blocks)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ("вид", "кошка", "собака", "город", "Москва")),
        ("gbk", ("种类", "猫", "小狗", "城市", "北京")),
        ("cp932", ("種類", "ねこ", "いぬ", "都市", "東京")),
        ("cp1250", ("zwierzę", "żółw", "łoś", "miejscowość", "Łódź")),
    ],
)
def test_other_encodings_are_read_and_named(write, caplog, encoding, words):
    text = f"id,{words[0]},{words[3]}\n" + "".join(f"r{n},{words[1 + n % 2]},{words[4]}\n" for n in range(30))
    assert read_text(write("a.csv", text.encode(encoding))) == text
    assert f"read as {encoding.replace('gbk', 'gb18030')}" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,x\nr,да\n"), ("a.json", '[{"id": "r", "x": "да"}]')]
)
def test_the_users_encoding_overrides_the_guess(write, said, name, text):
    path = write(name, text.encode("koi8-r"))
    assert said(path, encoding="koi8-r") == {"r": ["x this да"]}
    with pytest.raises(InputError, match="not all text in utf-8"):
        read_cases(path, encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        read_cases(path, encoding="klingon")


def test_a_cell_cannot_declare_an_encoding(write):
    text = "id,town,header\na,Zürich,text/html; charset=windows-1252\n"
    assert read_text(write("a.csv", text)) == text


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf \r\n"])
@pytest.mark.parametrize("ending", [*READERS, *RDF_SUFFIXES])
def test_an_empty_file_of_any_format_is_refused_alike(write, ending, content):
    with pytest.raises(InputError, match=f"a{ending}: the file is empty$"):
        read_cases(write(f"a{ending}", content))


def test_line_ends_and_accents_have_one_spelling(write):
    assert read_text(write("a.csv", "a\r\nb\re\u0301\n")) == "a\nb\né\n"


@pytest.mark.parametrize(("ending", "packer"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_are_unpacked_and_cut_ones_refused(write, said, ending, packer):
    assert said(write("a.csv" + ending, packer.compress(TABLE))) == {"a": ["colour this red"]}
    with pytest.raises(InputError, match="cannot be read"):
        read_cases(write("b.csv" + ending, packer.compress(TABLE)[:-9]))


def test_a_zip_must_hold_one_file(tmp_path, said):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/a.csv", TABLE)
        archive.writestr("__MACOSX/._a.csv", "")
    assert said(tmp_path / "a.zip") == {"a": ["colour this red"]}
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", TABLE)
    with pytest.raises(InputError, match="holds 2 files"):
        read_cases(tmp_path / "a.zip")


def test_the_limit_on_size_counts_unpacked_bytes(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert len(files.read_bytes(write("a.csv.gz", gzip.compress(b"a" * 1000)))) == 1000
    for path in (write("b.json", b"a" * 1001), write("b.json.gz", gzip.compress(b"a" * 1001))):
        with pytest.raises(LimitError, match="once unpacked"):
            read_cases(path)


def test_what_is_no_file_of_cases_is_named(write, tmp_path):
    for source, cause in (
        (tmp_path / "absent.csv", "no such file"),
        (tmp_path, "this is a folder"),
        (write("a.pdf", "x"), r"must end in one of \.jsonl"),
        (7, "cannot read cases from int"),
    ):
        with pytest.raises(InputError, match=cause):
            read_cases(source)

"""Opening files: unpacking, decoding, the limit on size, and errors that say where."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from sortal.errors import InputError, LimitError
from sortal.kb.files import PathLike
from sortal.progress import log

STDIN = Path("-")
MAX_BYTES = 2**30
_BLOCK = 2**22
# Unicode, and what Windows saves text in around the world. With Big5 too, Western tables are taken for it.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254"),
    *("cp1255", "cp1256", "cp874", "gb18030", "cp932", "cp949"),
)
_given_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)
# Standard input has no name, so its first bytes tell its format. Anything else is a table.
_OPENINGS = {
    ".xlsx": rb"PK\x03\x04",
    ".parquet": rb"PAR1",
    ".json": rb"\s*(\{|\[\s*[\[{\]])",
    ".ttl": rb"(\s*#.*\n)*\s*(@prefix|@base|(?i:prefix \S*:|base <)|<[^\s>]*:|<\?xml|_:)",
    ".meld": rb"(\s*;.*\n)*\s*\(",
}


def _only_member(path: Path) -> zipfile.ZipInfo:
    with _readable(path), zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"{path}: the archive holds {len(members)} files, not one; unpack it first")
    return members[0]


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        return archive.open(_only_member(path))


@lru_cache(maxsize=1)
def _piped(stdin: Any) -> bytes:
    """Standard input can be read only once."""
    content = stdin.buffer.read(MAX_BYTES + 1) if hasattr(stdin, "buffer") else stdin.read().encode()
    check_size(len(content), STDIN)
    return content


def _open_piped(path: Path) -> Any:
    return io.BytesIO(_piped(sys.stdin))


_PACKED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def suffix(path: PathLike) -> str:
    """The suffix that tells a file's format, in lower case and beneath any compression.

    >>> suffix("parts.TTL.gz")
    '.ttl'
    """
    path = Path(path)
    if path == STDIN:
        head = _piped(sys.stdin)[:4096].removeprefix(codecs.BOM_UTF8)
        return next((ending for ending, opening in _OPENINGS.items() if re.match(opening, head)), ".csv")
    outer = path.suffix.lower()
    if outer == ".zip":
        return Path(_only_member(path).filename).suffix.lower()
    return Path(path.stem).suffix.lower() if outer in _PACKED else outer


def stem(path: PathLike) -> str:
    """A file's name without its format and compression."""
    path = Path("stdin" if Path(path) == STDIN else path)
    return Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem


def check_file(path: Path) -> None:
    """Refuse what is no file, or has nothing in it."""
    if path != STDIN and not path.exists():
        raise InputError(f"{path}: there is no such file")
    if path != STDIN and path.is_dir():
        raise InputError(f"{path}: this is a folder; name the files in it")
    with unpacked(path) as stream:
        head = stream.read(_BLOCK) if path == STDIN or path.stat().st_size else b""
    if len(head) < _BLOCK and not head.strip(b" \t\r\n\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16):
        raise empty(path)


def holds(path: Path, mark: bytes) -> bool:
    """Whether these bytes are anywhere in a file, of any size."""
    with unpacked(path) as stream:
        last = b""
        while block := stream.read(_BLOCK):
            if mark in last[-len(mark) :] + block:
                return True
            last = block
    return False


def empty(path: PathLike) -> InputError:
    return InputError(f"{path}: the file is empty")


@contextmanager
def decoding(encoding: str | None) -> Iterator[None]:
    """Within this, text is read in the given encoding. None changes nothing."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}; try one such as utf-8, cp1251 or gbk") from None
    token = _given_encoding.set(encoding or _given_encoding.get())
    try:
        yield
    finally:
        _given_encoding.reset(token)


def read_bytes(path: PathLike) -> bytes:
    """A file's content, unpacked, without a UTF-8 byte order mark."""
    check_size(_size(Path(path)), path)
    with unpacked(Path(path)) as stream:
        return stream.read().removeprefix(codecs.BOM_UTF8)


def byte_blocks(path: Path) -> Iterator[bytes]:
    """The same in blocks of whole lines, for a file of any size."""
    with unpacked(path) as stream:
        block = stream.read(_BLOCK).removeprefix(codecs.BOM_UTF8)
        while block := block + stream.readline(MAX_BYTES + 1):
            _check_line(len(block) - block.rfind(b"\n", 0, -1) - 1, path)
            yield block
            block = stream.read(_BLOCK)


def read_text(path: PathLike, normalize: bool = True) -> str:
    """A file's text, with "\\n" for every line end and, if normalized, one spelling of each accent."""
    content = read_bytes(path)
    return "".join(_blocks(io.BytesIO(content), _encoding(content, path), path, normalize))


def stream_text(path: PathLike) -> Iterator[str]:
    """The same text in blocks of whole lines, for a file of any size."""
    with unpacked(Path(path)) as stream:
        encoding = _encoding(_sample(stream), path)
        stream.seek(0)
        yield from _blocks(stream, encoding, path)


def _sample(stream: Any) -> bytes:
    """A file's start, and later lines that have more than ASCII, since only those tell the encoding."""
    sample = stream.read(_BLOCK)
    if b"\0" in sample:
        end = sample.rfind(b"\n") if len(sample) == _BLOCK else 0
        return sample[: end + end % 2] if end > 0 else sample  # Between characters, in UTF-16 too.
    sample += stream.readline(_BLOCK)
    while len(sample) < _BLOCK * 1.25 and (block := stream.read(_BLOCK)):
        if not (block := block + stream.readline(_BLOCK)).isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
    return sample


def _encoding(content: bytes, path: PathLike) -> str:
    import chardet

    encoding = (
        _given_encoding.get()
        or chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, prefer_superset=False
        )["encoding"]
    )
    name = codecs.lookup(encoding or "utf-8").name
    # A stream that starts in ASCII may go on in UTF-8.
    if name in ("ascii", "utf-8", "utf-8-sig"):
        return "utf-8-sig"
    if _given_encoding.get() or name == "utf-16":
        log.info("%s: read as %s", path, name)
    else:
        log.warning(
            "%s: read as %s, which is a guess; if its letters come out wrong, give --encoding", path, name
        )
    return name


def _blocks(stream: Any, encoding: str, path: PathLike, normalize: bool = True) -> Iterator[str]:
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while block := text.read(_BLOCK):
                block += text.readline(MAX_BYTES + 1)
                _check_line(len(block) - block.rfind("\n", 0, -1) - 1, path)
                yield unicodedata.normalize("NFC", block) if normalize else block
    except UnicodeError:
        cause = (
            f"this is not all text in {encoding.removesuffix('-sig')}; save it as UTF-8, or give --encoding"
        )
        raise placed(InputError(cause), path) from None


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """A stream of a file's bytes, of any length."""
    unpack = _open_piped if path == STDIN else _PACKED.get(path.suffix.lower())
    with _readable(path), unpack(path) if unpack else path.open("rb") as stream:
        yield stream


def known_size(path: Path) -> int | None:
    """A file's bytes once unpacked. None where finding that out would take long."""
    size = _size(path)
    return None if size > MAX_BYTES and path.suffix.lower() in _PACKED else size


def _size(path: Path) -> int:
    if path != STDIN and path.suffix.lower() not in _PACKED:
        with _readable(path):
            return path.stat().st_size
    with unpacked(path) as stream:
        # Seeking unpacks without keeping anything, so a file past the limit takes no memory.
        return stream.seek(0, io.SEEK_END) if path == STDIN else stream.seek(MAX_BYTES + 1)


def _check_line(size: int, path: PathLike) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{path}: a line may hold {MAX_BYTES >> 20:,} MiB")


def check_size(size: int, path: PathLike) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{path}: such a file may hold {MAX_BYTES >> 20:,} MiB once unpacked; split it")


def placed(error: InputError, place: object, line: int | None = None) -> InputError:
    """The same kind of error, with the file and line in front."""
    return type(error)(f"{place}, line {line}: {error}" if line else f"{place}: {error}")


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None

"""Opening files: unpacking, decoding, the limit on size, and errors that say where."""

import bz2
import codecs
import gzip
import io
import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sortal.errors import InputError, LimitError
from sortal.kb.files import PathLike

MAX_BYTES = 2**30
_BLOCK = 2**22
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def _only_member(path: Path) -> zipfile.ZipInfo:
    with _readable(path), zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(f"{path}: the archive holds {len(members)} files, not one; unpack it first")
    return members[0]


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        return archive.open(_only_member(path))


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
    outer = path.suffix.lower()
    if outer == ".zip":
        return Path(_only_member(path).filename).suffix.lower()
    return Path(path.stem).suffix.lower() if outer in _PACKED else outer


def stem(path: PathLike) -> str:
    """A file's name without its format and compression."""
    path = Path(path)
    return Path(path.stem).stem if path.suffix.lower() in _PACKED else path.stem


def read_bytes(path: PathLike) -> bytes:
    """A file's content, unpacked, without a UTF-8 byte order mark."""
    with _opened(Path(path)) as stream:
        return stream.read().removeprefix(codecs.BOM_UTF8)


def read_text(path: PathLike) -> str:
    """A file's text, with "\\n" for every kind of line end and one spelling of each accent."""
    content = read_bytes(path)
    return "".join(_blocks(io.BytesIO(content), _encoding(content, path), path))


def stream_text(path: PathLike) -> Iterator[str]:
    """The same text in blocks of whole lines, for a file too large to hold. Its start tells the encoding."""
    with _opened(Path(path)) as stream:
        head = stream.read(_BLOCK)
        if len(head) == _BLOCK and (end := head.rfind(b"\n")) > 0:
            head = head[: end + end % 2]  # Between characters, in UTF-16 too.
        stream.seek(0)
        yield from _blocks(stream, _encoding(head, path), path)


def _encoding(content: bytes, path: PathLike) -> str:
    from charset_normalizer import from_bytes

    # The first of the three that decodes all of it. With more to sample, it would rank them by their looks.
    found = from_bytes(content, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS).best()
    if found is None:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return found.encoding.replace("utf_8", "utf_8_sig")


def _blocks(stream: Any, encoding: str, path: PathLike) -> Iterator[str]:
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            while block := text.read(_BLOCK):
                yield unicodedata.normalize("NFC", block + text.readline())
    except UnicodeError:
        raise InputError(f"{path}: this is not all in one encoding; save it as UTF-8") from None


@contextmanager
def unpacked(path: Path) -> Iterator[Any]:
    """A stream of a file's bytes, of any length."""
    unpack = _PACKED.get(path.suffix.lower())
    with _readable(path), unpack(path) if unpack else path.open("rb") as stream:
        yield stream


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    unpack = path.suffix.lower() in _PACKED
    with unpacked(path) as stream:
        # Seeking unpacks without keeping anything, so a file past the limit takes no memory.
        check_size(stream.seek(MAX_BYTES + 1) if unpack else path.stat().st_size, path)
        if unpack:
            stream.seek(0)
        yield stream


def check_size(size: int, path: PathLike) -> None:
    if size > MAX_BYTES:
        raise LimitError(f"{path}: a file may hold {MAX_BYTES >> 20:,} MiB once unpacked; split it")


def placed(error: InputError, place: object, line: int | None = None) -> InputError:
    """The same kind of error, with the file and line in front."""
    return type(error)(f"{place}, line {line}: {error}" if line else f"{place}: {error}")


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None

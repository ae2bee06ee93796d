"""Files that are whole or absent."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeAlias
from xml.parsers import expat

from sortal.errors import SortalError

PathLike: TypeAlias = str | os.PathLike[str]

_OPEN_FILES = Path("/proc/self/fd")
_PARTIAL = re.compile(r"sortal-partial-(\d+)-[0-9a-f]{8}\b.*")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file with the same suffix, which takes the place of `path` once it is written."""
    target = path.resolve()
    partial = target.with_name(f"sortal-partial-{os.getpid()}-{os.urandom(4).hex()}{path.suffix}")
    try:
        _clear_partial_files(target.parent)
        with _drafting(partial) as draft:
            if target.is_file():
                draft.chmod(target.stat().st_mode & 0o777 | 0o600)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        partial.replace(target)
    except OSError as error:
        raise SortalError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def _drafting(partial: Path) -> AbstractContextManager[Path]:
    """Where to write what ends up in `partial`. On Linux that has no name, so a kill leaves nothing of it."""
    with suppress(AttributeError, OSError):
        if _OPEN_FILES.is_dir():
            return _unnamed(os.open(partial.parent, os.O_TMPFILE | os.O_RDWR, 0o666), partial)
    partial.touch()
    return nullcontext(partial)


@contextmanager
def _unnamed(descriptor: int, name: Path) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
            # Writers choose a format by the suffix, which this link supplies.
            (link := Path(folder, name.name)).symlink_to(_OPEN_FILES / str(descriptor))
            yield link
        # Without `src_dir_fd`, Python would link to the symbolic link and not to the file.
        os.link(_OPEN_FILES / str(descriptor), name, src_dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _clear_partial_files(folder: Path) -> None:
    """Remove those of processes that were killed."""
    for path in folder.glob("sortal-partial-*"):
        import psutil

        if (found := _PARTIAL.fullmatch(path.name)) and not psutil.pid_exists(int(found[1])):
            with suppress(OSError):
                path.unlink()


def is_well_formed(xml: bytes) -> bool:
    """Not all RDF fits in XML: a property may end in no name, like `2019`, or text hold a control code."""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(xml, True)
    except expat.ExpatError:
        return False
    return True

"""Files that are whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from sortal.errors import SortalError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file with the same suffix, which takes the place of `path` once it is written."""
    target = path.resolve()
    temporary = target.with_name(f".sortal-{os.urandom(6).hex()}{path.suffix}")
    try:
        temporary.touch()
        if target.is_file():
            temporary.chmod(target.stat().st_mode & 0o777 | 0o600)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise SortalError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()

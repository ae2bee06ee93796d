"""Arrays in the knowledge base's disposable cache, mapped into memory so that only what is used is read."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal import __version__
from sortal.kb.files import replacing

Arrays = Sequence[NDArray[Any]]


def cached(folder: Path, topic: Sequence[object], key: object, make: Callable[[], Arrays]) -> Arrays:
    """The arrays kept under this key, or else those that `make` gives. A topic keeps one key's alone."""
    path = folder / f"{_prefix(topic)}{_digest((key, __version__))}"
    try:
        return _read(path)
    except (OSError, ValueError, EOFError):
        arrays = make()
    discard(folder, topic)
    with replacing(path) as temporary, temporary.open("wb") as file:
        for array in (np.array([len(arrays)]), *arrays):
            np.lib.format.write_array(file, np.ascontiguousarray(array), (2, 0), allow_pickle=False)
    return arrays


def discard(folder: Path, topic: Sequence[object]) -> None:
    for path in folder.glob(f"{_prefix(topic)}*"):
        path.unlink(missing_ok=True)


def _prefix(topic: Sequence[object]) -> str:
    return f"{topic[0]}-{_digest(topic)}-"


def _digest(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def _read(path: Path) -> Arrays:
    # Copy on write, as kernels are compiled for writable arrays.
    # They are cut from a plain buffer, since scipy copies an array that is a small part of another.
    whole, arrays = np.memmap(path, mode="c").data, []
    with path.open("rb") as file:
        for _ in range(np.lib.format.read_array(file, allow_pickle=False).item()):
            np.lib.format.read_magic(file)
            (length,), _, dtype = np.lib.format.read_array_header_2_0(file)
            arrays.append(np.frombuffer(whole, dtype, length, file.tell()))
            file.seek(arrays[-1].nbytes, 1)
    return arrays

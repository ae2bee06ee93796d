"""Public files, pinned by their SHA-256, from a local folder or downloaded once."""

import hashlib
import os
from pathlib import Path
from urllib.parse import urlsplit

from sortal.errors import InputError, SortalError
from sortal.kb.files import PathLike
from sortal.progress import task

TIMEOUT = 30


def fetch(url: str, sha256: str, folder: PathLike | None = None) -> Path:
    """The file at `url`. With a `folder`, its copy somewhere in there, and nothing is downloaded.

    Downloads are kept in SORTAL_DOWNLOADS, or else the user's cache. SORTAL_MIRROR is an address that
    serves the same files, each under its bare name.
    """
    name = urlsplit(url).path.rpartition("/")[2]
    if folder is not None:
        return _local(name, sha256, Path(folder))
    import pooch

    if mirror := os.environ.get("SORTAL_MIRROR"):
        url = f"{mirror.rstrip('/')}/{name}"
    cache = os.environ.get("SORTAL_DOWNLOADS") or pooch.os_cache("sortal")
    pooch.get_logger().setLevel("WARNING")
    try:
        with task(f"Fetching {name}"):
            downloader = pooch.HTTPDownloader(timeout=TIMEOUT)
            return Path(
                pooch.retrieve(url, f"sha256:{sha256}", f"{sha256[:8]}-{name}", cache, downloader=downloader)
            )
    except OSError as error:
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise SortalError(
            f"cannot download {url} ({cause}); give a folder that holds {name} with --data"
        ) from None
    except ValueError:
        raise SortalError(f"{url} is not the file that was published: its SHA-256 differs") from None


def _local(name: str, sha256: str, folder: Path) -> Path:
    copies = sorted(path for path in folder.rglob(name) if path.is_file())
    for path in copies:
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() == sha256:
                return path
    if copies:
        raise InputError(f"{copies[0]} is not the file that was published: its SHA-256 differs")
    raise InputError(f"{folder}: there is no {name} in this folder")

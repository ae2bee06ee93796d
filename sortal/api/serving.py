"""The explorer: served with a SPARQL endpoint, or written as one file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sortal.api.base import Base
from sortal.api.explain import Explainer
from sortal.errors import InputError
from sortal.kb.store import Revision
from sortal.progress import log

if TYPE_CHECKING:
    from sortal.api import KnowledgeBase

DEFAULT_PORT = 8000
QUERY_SECONDS = 30
_LONGEST_SECONDS = 86_400


class Serving(Base):
    def serve(
        self,
        port: int = DEFAULT_PORT,
        *,
        timeout: float = QUERY_SECONDS,
        ready: Callable[[str], object] | None = None,
    ) -> None:
        """Serve the explorer and a read-only SPARQL endpoint on 127.0.0.1, until interrupted.

        Port 0 takes any free one, and `ready` is called with the address. A query is stopped after
        `timeout` seconds.
        """
        if not 0 <= port < 2**16:
            raise InputError(f"a port is a number from 0 to 65535, not {port}")
        if not 0 < timeout <= _LONGEST_SECONDS:
            raise InputError(f"the timeout is above 0 and at most {_LONGEST_SECONDS} seconds, not {timeout}")
        self.store.revisions()  # A file that is missing, or of another kind, is refused now.

        from sortal.explorer import server

        def announce(address: str) -> None:
            log.info("The explorer is at %s and SPARQL at %ssparql. Ctrl-C stops them.", address, address)
            if ready:
                ready(address)

        server.run(server.application(cast("KnowledgeBase", self), timeout), port, announce)

    def _explainer(self, revision: Revision, whole: bool) -> Explainer:
        return Explainer(self, revision, whole)

    def _export_html(self, path: Path, revision: Revision) -> None:
        from sortal.explorer import page
        from sortal.explorer.views import Views

        path.write_text(
            page.render(Views(cast("KnowledgeBase", self), revision, whole=True).whole()), "utf-8"
        )

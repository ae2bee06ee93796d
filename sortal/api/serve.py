"""The explorer, served with a SPARQL endpoint."""

from __future__ import annotations

from collections.abc import Callable

from sortal.api.explain import Explainer
from sortal.api.query import sparql_functions
from sortal.errors import InputError
from sortal.kb.store import Store
from sortal.progress import log

DEFAULT_PORT = 8000
QUERY_SECONDS = 30
_LONGEST_SECONDS = 86_400


def serve(
    store: Store,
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
    store.revisions()  # A file that is missing, or of another kind, is refused now.

    from sortal.explorer import server

    def announce(address: str) -> None:
        log.info("The explorer is at %s and SPARQL at %ssparql. Ctrl-C stops them.", address, address)
        if ready:
            ready(address)

    server.run(server.application(store, Explainer, sparql_functions, timeout), port, announce)

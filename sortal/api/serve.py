"""The explorer, served with a SPARQL endpoint."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable
from importlib import import_module
from threading import Thread
from typing import Any

from sortal.api import review
from sortal.api.doubts import doubts, offers
from sortal.api.explain import Explainer
from sortal.api.export import write_ontology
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
    browse: bool = False,
    token: str | None = None,
) -> None:
    """Serve the explorer and a read-only SPARQL endpoint on 127.0.0.1, until interrupted.

    Port 0 takes any free one, and `ready` is called with the address. A query is stopped after
    `timeout` seconds. Corrections need `?token=` in the address; it is a random one unless you give it.
    `browse` opens that address in a browser.
    """
    if not 0 <= port < 2**16:
        raise InputError(f"a port is a number from 0 to 65535, not {port}")
    if not 0 < timeout <= _LONGEST_SECONDS:
        raise InputError(f"the timeout is above 0 and at most {_LONGEST_SECONDS} seconds, not {timeout}")
    token = secrets.token_urlsafe(24) if token is None else token
    if not re.fullmatch(r"[A-Za-z0-9_-]+", token):
        raise InputError("a token is made of letters, digits, - and _")
    if not store.exists() and store.path.with_name("demo.kb").exists():
        raise InputError(f"there is no knowledge base at {store.path}; for the demo's, give --kb demo.kb")
    store.revisions()  # A file that is missing, or of another kind, is refused now.

    from sortal.explorer import server

    def announce(address: str) -> None:
        log.info("The explorer is at %s and SPARQL at %ssparql. Ctrl-C stops them.", address, address)
        log.info("To make corrections too, open %s?token=%s", address, token)
        if browse:
            import webbrowser

            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[f"{address}?token={token}"], daemon=True).start()
        if ready:
            ready(address)

    commands: dict[str, tuple[Callable[..., Any], tuple[type, ...]]] = {
        "rename": (review.rename, (str, str)),
        "move": (review.move, (list, str)),
        "merge": (review.merge, (str, str)),
        "split": (_split, (str, int, list)),
        "undo": (review.undo, (int,)),
    }
    backend = server.Backend(
        Explainer,
        sparql_functions,
        commands,
        review.decisions,
        doubts,
        offers,
        write_ontology,
        _import_reasoners,
    )
    server.run(server.application(store, backend, timeout, token), port, announce)


def _import_reasoners(store: Store) -> None:
    import_module("sortal.reasoners.nearest_merge")
    import_module("sortal.reasoners.placement")
    if store.find_revision("bcf"):
        import_module("sortal.reasoners.bcf.taxonomy")


def _split(store: Store, concept: str, k: int, cases: list[str], hierarchy: int) -> review.DecisionRow:
    return review.split(store, concept, k, cases=cases, hierarchy=hierarchy)

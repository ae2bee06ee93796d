"""The web application: the explorer at `/`, its data under `/api`, and SPARQL at `/sparql`."""

from __future__ import annotations

import asyncio
import json
import os
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, suppress
from functools import lru_cache, partial
from hmac import compare_digest
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, NamedTuple
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortal.errors import InputError, SortalError, SupersededError, UnknownNameError
from sortal.explorer import page, protocol
from sortal.explorer.processes import QueryProcesses, StoppedError
from sortal.explorer.views import Explainer, Views
from sortal.kb.sparql import prefixes
from sortal.kb.store import Revision, Store

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4 * 2**20

_STATUSES = {
    protocol.ReadOnlyError: 403,
    UnknownNameError: 404,
    protocol.NotAcceptableError: 406,
    SupersededError: 409,
    protocol.MediaTypeError: 415,
    InputError: 400,
    ClientDisconnect: 400,
    StoppedError: 503,
    SortalError: 500,
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Backend(NamedTuple):
    """The functions that do the work. Each takes the store first."""

    explainer: Callable[[Store, Revision], Explainer]
    sparql_functions: protocol.Functions
    # These take the keyword `hierarchy`. A command also takes one operand of each of its types.
    commands: Mapping[str, tuple[Callable[..., Any], tuple[type, ...]]]
    decisions: Callable[..., Any]
    doubts: Callable[..., Any]
    offers: Callable[..., Any]
    write_ontology: Callable[[Store, Path, Revision], None]
    import_reasoners: Callable[[Store], None]


def application(store: Store, backend: Backend, seconds: float, token: str) -> Starlette:
    """Only a request that has the `token` can write."""
    pool, functions = QueryProcesses(partial(Store, store.path.resolve()), seconds), backend.sparql_functions
    html, importing = page.render(), Lock()
    # A lock for each kind, so that a concept does not wait for 100,000 members to be read.
    locks = {kind: Lock() for kind in ("members", "concept", "exceptions", "profile", "case", "prepare")}

    @lru_cache(2)
    def views(revision: int, stamp: str) -> Views:
        found = store.revision(revision)
        return Views(store, found, backend.explainer(store, found))

    def load() -> None:
        """Two threads that import parts of one package at once can each find it half made."""
        with importing:
            backend.import_reasoners(store)

    def has_token(request: Request) -> bool:
        given = request.headers.get("authorization", "")
        return compare_digest(given.encode(), f"Bearer {quote(token, safe='')}".encode())

    def explorer(request: Request) -> Response:
        return HTMLResponse(html)

    def overview(request: Request) -> Response:
        which = request.query_params.get("hierarchy") or None
        with store.reading():
            latest = store.latest_by_name()
            found = {"title": store.path.name, "hierarchies": sorted(latest), "prefixes": prefixes(store)}
            if not latest and not which:
                # Queries can be answered all the same.
                return _json(found | {"concepts": [], "featureTypes": []})
            revision = store.revision(which)
            found |= views(revision.number, store.meta("stamp")).overview()
            writable = has_token(request) and revision == latest[revision.name]
            return _json(
                found
                | {"writable": writable, "decisions": backend.decisions(store, hierarchy=revision.number)}
            )

    def detail(request: Request) -> Response:
        # The page names its revision, so that a run in another process does not change it midway.
        kind, name = request.url.path.rpartition("/")[2], request.query_params.get("name", "")
        if kind not in ("members", "concept"):
            load()
        with locks[kind], store.reading():
            shown = views(store.revision(request.query_params.get("revision")).number, store.meta("stamp"))
            return _json(shown.members() if kind == "members" else getattr(shown, kind)(name))

    def doubts(request: Request) -> Response:
        load()
        return _json(backend.doubts(store, hierarchy=request.query_params.get("revision")))

    def offers(request: Request) -> Response:
        number = request.query_params.get("name", "")
        if not number.isdecimal() or len(number) > 18:
            raise InputError("give the number of a decision")
        load()
        return _json(backend.offers(store, int(number), hierarchy=request.query_params.get("revision")))

    def ontology(request: Request) -> Response:
        with TemporaryDirectory(prefix="sortal-") as folder, store.reading():
            path = Path(folder, "ontology.owl")
            backend.write_ontology(store, path, store.revision(request.query_params.get("revision")))
            headers = {"Content-Disposition": "attachment"}
            return Response(path.read_bytes(), media_type="application/rdf+xml", headers=headers)

    async def review(request: Request) -> Response:
        if not has_token(request):
            raise protocol.ReadOnlyError("writing needs the token in the address that `sortal serve` printed")
        try:
            asked = json.loads(await request.body())
            (command, types), operands = backend.commands[asked["action"]], asked["operands"]
            is_valid = tuple(map(type, (asked["revision"], *operands))) == (int, *types) and all(
                type(name) is str for operand in operands if type(operand) is list for name in operand
            )
        except (ValueError, LookupError, TypeError, RecursionError):
            is_valid = False
        if not is_valid:
            raise InputError(
                f"a decision has a revision, an action ({', '.join(backend.commands)}) and its operands"
            )
        await run_in_threadpool(load)
        try:
            done = await run_in_threadpool(command, store, *operands, hierarchy=asked["revision"])
        except SupersededError:
            raise SupersededError(
                "This page is behind: the hierarchy has changed since. Nothing was written."
            ) from None
        return _json(done._asdict())

    async def sparql(request: Request) -> Response:
        content_type = request.headers.get("content-type", "") if request.method == "POST" else None
        accept = ",".join(request.headers.getlist("accept"))
        asked = protocol.question(request.scope["query_string"], content_type, await request.body(), accept)
        media_type, body = await pool.run(
            protocol.answer, asked, functions, abandoned=request.is_disconnected
        )
        return Response(body, media_type=media_type, headers={"Vary": "Accept"})

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await pool.close()

    return Starlette(
        routes=[
            Route("/", explorer),
            *(Route(f"/api/{answer.__name__}", answer) for answer in (overview, doubts, offers, ontology)),
            Route("/api/review", review, methods=["POST"]),
            *(Route(f"/api/{kind}", detail) for kind in locks),
            Route("/sparql", sparql, methods=["GET", "POST"]),
        ],
        # Without the check of the host, another site could point its own name at this address.
        middleware=[Middleware(TrustedHostMiddleware, [HOST, "localhost"]), Middleware(_SameOrigin)],
        exception_handlers={error: partial(_refusal, status) for error, status in _STATUSES.items()},
        lifespan=lifespan,
        max_body_size=MAX_REQUEST_BYTES,
    )


def run(app: Starlette, port: int, ready: Callable[[str], None]) -> None:
    """Serve until interrupted. `ready` is given the address once connections are taken."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise SortalError(f"cannot listen on port {port}: {cause}; choose another with --port") from None
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
        timeout_graceful_shutdown=1,
    )
    # Replies are written in two parts, and the second would wait 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, suppress(KeyboardInterrupt):
        ready(f"http://{HOST}:{listener.getsockname()[1]}/")
        server = uvicorn.Server(config)
        if not _in_event_loop():
            server.run([listener])
            return
        # As in Jupyter. One thread cannot run two loops.
        with ThreadPoolExecutor(1) as thread:
            try:
                running = thread.submit(server.run, [listener])
                while not wait([running], 0.2).done:
                    pass  # In steps, as an endless wait cannot be interrupted on every system.
                running.result()
            finally:
                server.should_exit = True


def _in_event_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


class _SameOrigin:
    """Another site's page may link to the explorer. It cannot read an answer, nor start or time a query."""

    def __init__(self, app: ASGIApp):
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self.app
        if scope["type"] == "http" and scope["path"] != "/":
            headers = Headers(scope=scope)
            own, site = f"http://{headers['host']}", headers.get("sec-fetch-site", "none")
            if headers.get("origin", own) != own or site not in ("none", "same-origin"):
                app = PlainTextResponse("requests from other sites are refused\n", 403)
        try:
            await app(scope, receive, send_guarded)
        except asyncio.CancelledError:
            # Uvicorn cancels what is still running when it stops, and would print a traceback for each.
            await PlainTextResponse("the server is stopping\n", 503)(scope, receive, send_guarded)


def _json(value: Any) -> Response:
    return Response(page.as_json(value), media_type="application/json")


def _refusal(status: int, request: Request, error: Exception) -> Response:
    return PlainTextResponse(f"{error}\n".encode(errors="replace"), status)

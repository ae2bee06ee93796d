"""The web application: the explorer at `/`, its data under `/api`, and SPARQL at `/sparql`."""

from __future__ import annotations

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, suppress
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortal.errors import InputError, SortalError, UnknownNameError
from sortal.explorer import page, protocol
from sortal.explorer.processes import Pool, StoppedError
from sortal.explorer.views import Explainer, Views, front
from sortal.kb.store import Revision, Store

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 4 * 2**20

_STATUSES = {
    protocol.ReadOnlyError: 403,
    UnknownNameError: 404,
    protocol.NotAcceptableError: 406,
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


def application(
    store: Store,
    explainer: Callable[[Store, Revision], Explainer],
    functions: protocol.Functions,
    seconds: float,
) -> Starlette:
    pool = Pool(partial(Store, store.path.resolve()), seconds)
    html = page.render()
    # A lock for each kind, so that a concept does not wait for 100,000 members to be read.
    locks = {kind: Lock() for kind in ("members", "concept", "case")}

    @lru_cache(2)
    def views(revision: Any, stamp: str) -> Views:
        found = store.revision(revision)
        return Views(store, found, explainer(store, found))

    def explorer(request: Request) -> Response:
        return HTMLResponse(html)

    def overview(request: Request) -> Response:
        return _json(front(store, request.query_params.get("hierarchy")))

    def detail(request: Request) -> Response:
        # The page names its revision, so that a run in another process does not change it midway.
        kind, name = request.url.path.rpartition("/")[2], request.query_params.get("name", "")
        with locks[kind], store.reading():
            shown = views(request.query_params.get("revision"), store.meta("stamp"))
            return _json(shown.members() if kind == "members" else getattr(shown, kind)(name))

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
            Route("/api/overview", overview),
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

"""The one request that sortal makes of an OpenAI-compatible server, at an address that the user gives."""

from __future__ import annotations

import json
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from sortal.errors import InputError, SortalError

# In bytes. A name and a sentence need far less.
LONGEST_REPLY = 1 << 20


class ServerError(SortalError):
    """A language model's server failed, or did not speak the protocol."""


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the evidence and the key to an address that the user did not give."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


class Chat:
    """`url` is the server's base, such as http://localhost:11434/v1. Answers follow a JSON `schema`."""

    def __init__(self, url: str, model: str | None, key: str | None, timeout: float, schema: dict[str, Any]):
        try:
            parts = urlsplit(url)
        except ValueError as error:
            raise InputError(f"{url!r} is not an address: {error}") from None
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise InputError(
                "a server's address is like http://localhost:11434/v1, with no user name or password"
            )
        if key and not (key.isascii() and key.isprintable()):
            raise InputError("the key has a line break or another character that no key has")
        path = (parts.path.rstrip("/") or "/v1").removesuffix("/chat/completions") + "/chat/completions"
        self.host, self._url = parts.netloc, parts._replace(path=path).geturl()
        self._model, self._timeout, self._schema = model, timeout, schema
        self._headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {key}"} if key else {}
        )
        # What the server calls its model, once it has answered.
        self.name = model or self.host

    def __call__(self, prompt: str) -> str:
        body = {
            "messages": [{"role": "user", "content": prompt}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": self._schema},
            },
        } | ({"model": self._model} if self._model else {})
        request = Request(self._url, json.dumps(body).encode(), self._headers)
        try:
            with build_opener(_NoRedirects).open(request, timeout=self._timeout) as response:
                text = response.read(LONGEST_REPLY)
        except HTTPError as error:
            with error:
                said = " ".join(error.read(300).decode(errors="replace").split())
            raise ServerError(
                f"{self.host} answered {error.code} {error.reason}: {said}".rstrip(": ")
            ) from None
        except (OSError, HTTPException, ValueError) as error:
            raise ServerError(f"no answer from {self.host}: {getattr(error, 'reason', error)}") from None
        try:
            reply = json.loads(text)
            self.name = self._model or str(reply.get("model") or self.host)
            return str(reply["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise ServerError(f"the answer from {self.host} is not a chat completion") from None

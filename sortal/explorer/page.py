"""The explorer as one HTML document, which either asks the server for its data or holds them."""

from __future__ import annotations

import json
from base64 import b64encode
from dataclasses import is_dataclass
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

# They share one scope, in this order.
SCRIPTS = (
    "dom.js",
    "source.js",
    "model.js",
    "tree.js",
    "pictures.js",
    "details.js",
    "review.js",
    "query.js",
    "main.js",
)


def render(data: Any = None) -> str:
    """The policy lets the page run its own script and style, and load nothing from anywhere else."""
    static = files("sortal.explorer") / "static"
    style = (static / "explorer.css").read_text("utf-8")
    script = "\n".join((static / name).read_text("utf-8") for name in SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        f"connect-src '{'self' if data is None else 'none'}'; base-uri 'none'; form-action 'none'"
    )
    template = Template((static / "index.html").read_text("utf-8"))
    return template.substitute(policy=policy, style=style, script=script, data=as_json(data))


def as_json(value: Any) -> str:
    r"""JSON that cannot end the element that holds it.

    >>> print(as_json(["</script>"]))
    ["\u003c/script>"]
    """
    return json.dumps(value, separators=(",", ":"), default=_fields).replace("<", "\\u003c")


def _fields(value: Any) -> Any:
    return vars(value) if is_dataclass(value) else value.item()


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"

"""JSON-LD's remote contexts, which are never fetched: they are known, or the user has a copy."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sortal.errors import InputError
from sortal.kb.files import PathLike
from sortal.kb.readers.files import placed, read_bytes
from sortal.kb.readers.rdf.guards import checked_json
from sortal.kb.readers.rdf.terms import SCHEMA

_SCHEMA_ORG = re.compile(r"https?://(www\.)?schema\.org/?(docs/jsonldcontext\.json(ld)?)?")
# schema.org's context is one namespace, two aliases, and the properties whose strings are addresses.
_ADDRESSES = (
    *("url", "sameAs", "image", "logo", "additionalType", "mainEntityOfPage", "license", "isPartOf"),
    *("isBasedOn", "contentUrl", "embedUrl", "thumbnailUrl", "downloadUrl", "codeRepository"),
)
_SCHEMA_CONTEXT = {"@vocab": SCHEMA, "schema": SCHEMA, "id": "@id", "type": "@type"} | {
    name: {"@id": SCHEMA + name, "@type": "@id"} for name in _ADDRESSES
}


def read_context(path: PathLike) -> Any:
    """The context in a local copy of a remote one."""
    document = _loaded(checked_json(read_bytes(Path(path)), str(path)), str(path))
    if not isinstance(document, dict) or "@context" not in document:
        raise InputError(f"{path}: this has no @context, so it cannot stand for one")
    return document["@context"]


def with_contexts(content: bytes, copies: Mapping[str, Any], name: str) -> bytes:
    """A JSON-LD document with each remote context written out."""
    is_changed = False

    def written_out(context: Any, through: tuple[str, ...]) -> Any:
        nonlocal is_changed
        if isinstance(context, list):
            parts = [written_out(part, through) for part in context]
            return [one for part in parts for one in (part if isinstance(part, list) else [part])]
        if isinstance(context, str):
            is_changed = True
            if context in through:
                raise InputError(f"the @context {context} includes itself")
            return written_out(_known(context, copies), (*through, context))
        if not isinstance(context, dict):
            return context
        # A term may have a context of its own.
        terms = {
            key: term | {"@context": written_out(term["@context"], through)}
            if isinstance(term, dict) and "@context" in term
            else term
            for key, term in context.items()
        }
        if isinstance(terms.get("@import"), str):
            imported = written_out(terms.pop("@import"), through)
            return imported | terms if isinstance(imported, dict) else written_out([imported, terms], through)
        return terms

    def visited(node: dict[str, Any]) -> dict[str, Any]:
        if "@context" in node:
            node["@context"] = written_out(node["@context"], ())
        return node

    document = _loaded(content, name, visited)
    return json.dumps(document).encode() if is_changed else content


def _loaded(content: bytes, name: str, visit: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    try:
        return json.loads(content, object_hook=visit)
    except InputError as error:
        raise placed(error, name) from None
    except ValueError as error:
        raise InputError(f"{name}: this is not JSON: {error}") from None


def _known(address: str, copies: Mapping[str, Any]) -> Any:
    if address in copies:
        return copies[address]
    if _SCHEMA_ORG.fullmatch(address):
        return _SCHEMA_CONTEXT
    raise InputError(
        f"the @context is remote, and sortal fetches nothing; save a copy, and give --context {address}=FILE"
    )

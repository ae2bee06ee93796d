"""Checks before parsing. Left alone, the parser takes cut-off XML for whole, and dies of deep nesting."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any
from xml.parsers import expat

from sortal.cases import MAX_NESTING
from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import placed
from sortal.kb.readers.rdf.terms import OWL

# Ontologies use entities to shorten namespaces.
MAX_ENTITY = 10_000

_STRING = rb'"(?:[^"\\]|\\.)*+"'
_JSON_TOKEN = re.compile(_STRING + rb"|[\[\]{}]")
_TURTLE_TOKEN = re.compile(
    rb'''<<|>>|<[^<>\s]*+>|\\.|\#[^\n\r]*|"""(?:[^"\\]|\\.|"(?!""))*+(?:"""|(\Z))|'''
    + rb"""'''(?:[^'\\]|\\.|'(?!''))*+(?:'''|(\Z))|'(?:[^'\\]|\\.)*+'|"""
    + _STRING,
    re.DOTALL,
)
_STEPS = {b"<<": 1, b"[": 1, b"{": 1, b">>": -1, b"]": -1, b"}": -1}


def check_turtle(blocks: Iterable[bytes], name: str) -> None:
    """The blocks are whole lines."""

    def tokens() -> Iterator[bytes]:
        # The quotes of a long string that goes on in the next block.
        opening = b""
        for block in blocks:
            block, opening = opening + block, b""
            for token in _TURTLE_TOKEN.finditer(block):
                opening = token[0][:3] if token.lastindex else b""
                yield token[0]

    _check_nesting(tokens(), name)


def checked_json(content: bytes, name: str) -> bytes:
    _check_nesting((token[0] for token in _JSON_TOKEN.finditer(content)), name)
    return content


def checked_xml(content: bytes, name: str) -> bytes:
    """Well-formed XML with small entities of its own, in UTF-8."""
    parser, sizes, encodings = expat.ParserCreate(namespace_separator=""), dict[str, int](), ["utf-8"]

    def declared(entity: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        if value is None:
            raise InputError(f"the entity {entity!r} refers to another file, and sortal opens none")
        sizes[entity] = len(value) + sum(sizes.get(inner, 0) for inner in re.findall("&([^&;]+);", value))
        if sizes[entity] > MAX_ENTITY:
            raise LimitError(f"the entity {entity!r} expands to over {MAX_ENTITY:,} characters")

    def root(tag: str, attributes: dict[str, str]) -> None:
        parser.StartElementHandler = None
        if tag == OWL + "Ontology" and not any(key.endswith("#about") for key in attributes):
            raise InputError("this is OWL/XML, which is not RDF; save it as RDF/XML or Turtle")
        if tag.lower().endswith("html"):
            raise InputError("this is a web page, not RDF")

    parser.EntityDeclHandler, parser.StartElementHandler = declared, root
    parser.XmlDeclHandler = lambda version, encoding, standalone: encodings.append(encoding or "utf-8")
    try:
        parser.Parse(content, True)
        if encodings[-1].lower() == "utf-8":
            return content
        return content.decode(encodings[-1]).partition("?>")[2].encode()
    except expat.ExpatError as error:
        cause = f"the XML is broken or cut short: {expat.ErrorString(error.code)}"
        raise placed(InputError(cause), name, error.lineno) from None
    except InputError as error:
        raise placed(error, name, parser.CurrentLineNumber) from None
    except (ValueError, LookupError):
        raise InputError(f"{name}: cannot read the encoding {encodings[-1]}; save it as UTF-8") from None


def _check_nesting(tokens: Iterable[bytes], name: str) -> None:
    steps = (_STEPS.get(token, 0) for token in tokens)
    if any(depth > MAX_NESTING for depth in accumulate(steps)):
        raise LimitError(f"{name}: something is nested more than {MAX_NESTING} deep")

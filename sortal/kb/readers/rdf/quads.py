"""Many quads in little memory."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from pyoxigraph import Quad, RdfFormat, parse, serialize

from sortal.kb.readers.spool import Spool, SpoolFile, in_parts


class _Packed(SpoolFile):
    """Compressed N-Quads are so much smaller than the graph that is made of them that they need no file."""

    def put(self, value: Any) -> Any:
        return zlib.compress(serialize(value, format=RdfFormat.N_QUADS) or b"", 1)

    def get(self, place: Any) -> Any:
        return list(parse(zlib.decompress(place), RdfFormat.N_QUADS, lenient=True))


def packed(quads: Iterable[Quad]) -> Sequence[Quad]:
    return Spool(in_parts(quads, lambda quad: 4), _Packed())

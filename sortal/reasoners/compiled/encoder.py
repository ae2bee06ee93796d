"""Compiling cases that arrive at different times, so that they still match each other."""

from collections.abc import Iterable, Iterator
from itertools import islice

from sortal.cases import Case, Predicate, Vocabulary
from sortal.reasoners.compiled import CaseArrays, Symbols, concatenate, to_case
from sortal.reasoners.compiled.compiler import Compiler, declarations
from sortal.reasoners.compiled.weighting import weigh
from sortal.scheme import Scheme

# Cases are described and compiled this many at a time, which bounds the memory that their facts take.
_CHUNK = 5000


class Encoder:
    """One scheme and one declaration of each predicate, the first that it meets, for all its cases."""

    def __init__(self, scheme: Scheme, weighted: bool = False):
        self.scheme, self.weighted = scheme, weighted
        self.predicates: dict[str, Predicate] = {}
        self.symbols: Symbols = {}

    def chunks(self, cases: Iterable[Case]) -> Iterator[CaseArrays]:
        """Raw cases or generalizations, some thousands at a time."""
        described = map(self.scheme.summarize, cases)
        while chunk := list(islice(described, _CHUNK)):
            declared = declarations(chunk)
            self.predicates |= {name: declared[name] for name in declared if name not in self.predicates}
            arrays = Compiler(self.predicates, self.symbols).compile(chunk)[0]
            if self.weighted:
                weigh(arrays, self.symbols, self.scheme)
            yield arrays

    def encode(self, cases: Iterable[Case]) -> CaseArrays:
        parts = list(self.chunks(cases)) or [Compiler({}).compile([])[0]]
        return concatenate(parts) if len(parts) > 1 else parts[0]

    def decode(self, arrays: CaseArrays, index: int, vocabulary: Vocabulary, least: float = 0) -> Case:
        return to_case(arrays, index, self.symbols, vocabulary, least=least)

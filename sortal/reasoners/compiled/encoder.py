"""Compiling cases that arrive at different times, so that they still match each other."""

from collections.abc import Iterable, Iterator
from itertools import islice

from sortal.cases import Case, Predicate, Vocabulary
from sortal.reasoners.compiled import CaseArrays, Symbols, concatenate, to_case
from sortal.reasoners.compiled.compiler import compile_with
from sortal.reasoners.compiled.forms import MOST_KEPT, Forms, declarations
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
        self._forms = Forms(self.predicates, self.symbols)

    def chunks(self, cases: Iterable[Case]) -> Iterator[CaseArrays]:
        """Raw cases or generalizations, some thousands at a time."""
        described = map(self.scheme.summarize, cases)
        while chunk := list(islice(described, _CHUNK)):
            declared = declarations(chunk)
            new = {name: declared[name] for name in declared if name not in self.predicates}
            self.predicates |= new
            if new or len(self._forms) > MOST_KEPT:
                self._forms = Forms(self.predicates, self.symbols)
            arrays = compile_with(self._forms, chunk)
            if self.weighted:
                weigh(arrays, self.symbols, self.scheme)
            yield arrays

    def encode(self, cases: Iterable[Case]) -> CaseArrays:
        parts = list(self.chunks(cases)) or [compile_with(self._forms, [])]
        return concatenate(parts) if len(parts) > 1 else parts[0]

    def decode(self, arrays: CaseArrays, index: int, vocabulary: Vocabulary, least: float = 0) -> Case:
        return to_case(arrays, index, self.symbols, vocabulary, least=least)

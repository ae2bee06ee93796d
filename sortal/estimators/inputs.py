"""What an estimator takes as `X`."""

import os
from collections.abc import Mapping
from typing import Any

from sortal.cases import Case, Vocabulary, case_list
from sortal.kb.readers import read


def as_cases(source: Any, vocabulary: Vocabulary | None, cases_of: str | None = None) -> list[Case]:
    """Cases as they are, or those of a table, a Graph or a file, read like the vocabulary's earlier ones."""
    is_table = getattr(source, "ndim", 1) == 2 or hasattr(source, "namespace_manager")
    if not is_table and not isinstance(source, str | os.PathLike):
        listed = source.values() if isinstance(source, Mapping) else source
        source = [source] if isinstance(source, Case) else list(listed)
        if not source or isinstance(source[0], Case):
            return case_list(source)
    return case_list(
        {case.name: case for case in read(source, cases_of=cases_of, vocabulary=vocabulary).cases}
    )

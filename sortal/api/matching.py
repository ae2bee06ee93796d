"""Structure mapping between stored cases."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sortal.api.base import Base
from sortal.scheme import is_plain

if TYPE_CHECKING:
    from sortal.reasoners.sme import Mapping


class Matching(Base):
    def match(self, base: str, target: str, *, collection: str | None = None, **options: Any) -> Mapping:
        """The best mapping of one stored case onto another. The options are those of `sortal.match`."""
        with self.store.reading():
            cases = [self._case(base, collection), self._case(target, collection)]
            if not all(map(is_plain, cases)):
                cases = list(map(self._scheme(collection).attach, cases))

        from sortal.reasoners.sme import match

        return match(*cases, **options)

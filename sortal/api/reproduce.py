"""The papers' experiments, which read and write nothing of the knowledge base."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sortal.datasets.findings import Finding


class Reproducing:
    @staticmethod
    def reproduce(*experiments: str, data: str | os.PathLike[str] | None = None) -> list[Finding]:
        """The named experiments, or all, beside the published figures. `data` is their files' folder."""
        from sortal.datasets.experiments import reproduce

        return reproduce(experiments, data)

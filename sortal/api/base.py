"""What every topic of `KnowledgeBase` builds on: the store, and finding things in it by name."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sortal.cases import Case, Vocabulary
from sortal.errors import InputError, UnknownNameError, unknown
from sortal.hierarchy import Hierarchy
from sortal.kb.files import replacing
from sortal.kb.store import Revision, Store
from sortal.scheme import Scheme

if TYPE_CHECKING:
    from sortal.kb.readers import Habits


class Base:
    def __init__(self, path: str | os.PathLike[str] = "sortal.kb", *, base: str | None = None):
        self.store = Store(path, base)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.store.path)!r})"

    def close(self) -> None:
        self.store.close()

    def hierarchy(self, hierarchy: str | int | None = None) -> Hierarchy:
        """The latest hierarchy, or the one of a name, a learner or a revision's number."""
        with self.store.reading():
            return self.store.hierarchy(self.store.revision(hierarchy))

    def _protect(self, paths: Iterable[Path]) -> None:
        """Note files that were ingested, so that no export takes their place."""
        for path in paths:
            for mark in _marks(path):
                self.store.set_meta(mark, 1)

    def _was_ingested(self, path: Path) -> bool:
        """Whether this very file was ingested, and has not changed since."""
        return path.is_file() and bool(self.store.meta(_marks(path)[1]))

    def _habits(self, collection: str) -> Habits:
        from sortal.kb.readers import Habits

        return Habits(**self.store.json(f"collection/{collection}/reading", {}))

    def _check_target(self, path: Path) -> None:
        """Refuse to write over the knowledge base or a file that it was made from."""
        if path.exists() and path.samefile(self.store.path):
            raise InputError(f"{path} is the knowledge base itself; choose another name")
        if path.exists() and any(map(self.store.meta, _marks(path))):
            raise InputError(f"{path} was ingested, and is not overwritten; choose another name")

    def _concept(self, revision: Revision, name: str) -> str:
        """The id of the concept with this IRI, label or id."""
        tree = self.store.tree(revision)
        iris = {self.store.concept_iri(revision, id): id for id in (*tree.concepts, *tree.retired)}
        labels = {concept.label: id for id, concept in tree.concepts.items()}
        alike = [id for label, id in labels.items() if label.casefold() == name.strip().casefold()]
        id = iris.get(name.strip("<>")) or labels.get(name) or (alike[0] if len(alike) == 1 else name)
        if id in tree.concepts:
            return id
        if id in tree.retired:
            successor = tree.concepts.get(tree.retired[id][1] or "")
            raise InputError(
                f"the concept {name!r} is retired" + (f"; see {successor.label!r}" if successor else "")
            )
        raise unknown("concept", name, labels)

    def _full_name(self, name: str, names: Iterable[str]) -> str | None:
        """The one name that is meant by a prefixed name, a label or the end of an IRI, in any letter case."""
        prefix, colon, rest = name.partition(":")
        stem = self.store.json("prefixes", {}).get(prefix) if colon else None
        wanted = (stem + rest if stem else name.strip("<>")).casefold()
        spellings = str, Vocabulary().label, self.store.vocabulary().label
        found = [one for one in names if any(spell(one).casefold() == wanted for spell in spellings)]
        if len(found) > 1:
            raise InputError(f"{name!r} could be {' or '.join(map(repr, found[:3]))}; give the full name")
        return found[0] if found else None

    def _case(self, name: str, collection: str | None) -> Case:
        """A stored case, by its full name or a short one."""
        try:
            return self.store.case(name, collection)
        except UnknownNameError:
            if (full := self._full_name(name, self.store.case_sizes(collection))) is None:
                raise
        return self.store.case(full, collection)

    def _member(self, revision: Revision, name: str) -> str:
        """A member's full name, from that or a short one."""
        if self.store.member(revision, name):
            return name
        tree = self.store.tree(revision, members=True)
        if (full := self._full_name(name, tree.members)) is not None:
            return full
        if name in self.store.case_sizes(revision.collection):
            raise InputError(f"{name!r} is not in the hierarchy yet; `sortal update` takes it in")
        if revision.learner == "bcf" and name in self.store.hierarchy(revision).state.get("unplaced", ()):
            raise InputError(f"{name!r} is in no category, as no sentence describes it")
        labels = [concept.label for concept in tree.concepts.values()]
        raise unknown("concept or member", name, [*labels, *tree.members])

    def _scheme(self, collection: str | None = None) -> Scheme:
        """The scheme of a collection's cases as they are now. Fitting reads them all, so it is cached."""
        with self.store.reading():
            path = self.store.cache() / f"scheme-{self.store.cases_stamp(collection)}.json"
            try:
                return Scheme.from_json(json.loads(path.read_bytes()))
            except (OSError, ValueError):
                scheme = Scheme.fit(self.store.cases(collection))
        for stale in path.parent.glob("scheme-*.json"):
            stale.unlink(missing_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(scheme.to_json()), "utf-8")
        return scheme


def _marks(path: Path) -> list[str]:
    """What a file is known by, where it is and if it moves. A shared knowledge base gives no paths away."""
    status = path.stat()
    signs = os.fsencode(path.resolve()), f"{status.st_ino} {status.st_size} {status.st_mtime_ns}".encode()
    return [f"input/{blake2b(sign, digest_size=10).hexdigest()}" for sign in signs]

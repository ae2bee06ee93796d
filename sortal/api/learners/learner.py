"""What the commands that serve every hierarchy ask of the learner that made it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.cases import Case, LazyCases, is_flat
from sortal.errors import InputError, UnknownNameError
from sortal.hierarchy import Concept, Evidence, Hierarchy, Member
from sortal.kb.store import Revision, Run, Store
from sortal.reasoners.workers import Threads
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.reasoners.placement import Placer


def unchanged(case: Case) -> Case:
    return case


class Reasons(NamedTuple):
    """Why a member is where it is. `CaseExplanation` says what each part is."""

    runner_up: Member | None = None
    category_similarity: float | None = None
    because: list[Evidence] | tuple[()] = ()
    against: list[Evidence] | tuple[()] = ()
    suggestions: list[tuple[str, float]] | tuple[()] = ()
    feature_types: Mapping[str, float] = {}
    examples: tuple[str, ...] = ()


class Learner(ABC):
    """Only `name` and `update` have to be given. The defaults suit concepts that have generalizations."""

    name: str
    # What its hierarchies' members are called.
    member = "case"
    # Whether concepts can be split, merged and moved, which takes `refresh` and `split`.
    editable = False

    @abstractmethod
    def update(self, store: Store, revision: Revision, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        """Take in what has changed since a revision, and publish the result."""

    def missed(self, store: Store, revision: Revision) -> str:
        """What has become of the data since a revision, in words; nothing if it is as it was."""
        changes = store.changes(revision)._asdict()
        return ", ".join(f"{counted(len(names), 'case')} {how}" for how, names in changes.items() if names)

    def outdated(self, store: Store, revision: Revision) -> set[str]:
        """The members that are no longer as a revision saw them."""
        changes = store.changes(revision)
        return {*changes.changed, *changes.removed}

    def relearn(self, store: Store, revision: Revision) -> Hierarchy:
        """Learn with a revision's settings and nothing else of it, and publish the result."""
        return self.update(store, revision, None, None)

    def check_editable(self, store: Store, revision: Revision, action: str) -> None:
        """Refuse a split, a merge or a move that cannot be made now."""
        if not self.editable:
            raise InputError(f"cannot {action}: the concepts of {revision.name!r} can only be renamed")
        if self.member == "case" and self.outdated(store, revision):
            raise InputError(
                f"cannot {action}: cases were changed or removed since; run `sortal update` first"
            )

    def refresh(self, store: Store, run: Run, edited: Hierarchy, before: Hierarchy) -> None:
        """Work out the generalizations and evidence of what was edited again, in place."""
        raise NotImplementedError

    def split(self, store: Store, run: Run, tree: Hierarchy, names: list[str], k: int) -> list[set[str]]:
        """Some members in at most `k` parts."""
        raise NotImplementedError

    def scores(self, tree: Hierarchy) -> dict[str, float]:
        """How good a hierarchy is, as far as that can be told without labels."""
        return {}

    def as_learned(self, store: Store, parameters: Mapping[str, Any]) -> Callable[[Case], Case]:
        """Gives a raw case as the learner was given it."""
        return unchanged

    def cases(self, store: Store, collection: str, parameters: Mapping[str, Any]) -> LazyCases:
        """The stored cases, each read when it is asked for, as the learner was given them."""
        stored, as_learned = store.lazy_cases(collection), self.as_learned(store, parameters)
        if as_learned is unchanged:
            return stored
        return LazyCases(stored, lambda name: as_learned(stored[name]))

    def described(self, store: Store, run: Run, tree: Hierarchy) -> Mapping[str, Case] | None:
        """The members as described cases, or None if they are no cases."""
        return tree.scheme().describe_lazily(self.cases(store, run.collection, tree.parameters))

    def placer(self, store: Store, revision: Revision, n_jobs: int | None = None) -> Placer:
        """Use it inside `store.reading()`: it reads generalizations as it comes to need them."""
        from sortal.reasoners.placement import Placer

        load = partial(store.generalizations, revision)
        return Placer(store.tree(revision, state=True), load, workers=Threads(n_jobs))

    def reasons(
        self, store: Store, revision: Revision
    ) -> Callable[[str, tuple[Member, ...], Concept], Reasons]:
        """Gives the reasons from a member's name, its places and its category, inside `store.reading()`."""
        from sortal.reasoners.explanation import membership
        from sortal.reasoners.explanation.observing import Observer

        placer, as_learned = self.placer(store, revision), self.as_learned(store, revision.parameters)
        tree, scheme = placer.hierarchy, placer.hierarchy.scheme()
        predicates, observer = store.vocabulary().keys() - scheme.ignored, Observer(store.vocabulary())

        def reasons(name: str, homes: tuple[Member, ...], category: Concept) -> Reasons:
            try:
                case = scheme.describe(as_learned(store.case(name, revision.collection)))
            except UnknownNameError:
                raise UnknownNameError(f"{name!r} was removed; `sortal update` takes it out") from None
            own = {concept.id for home in homes for concept in tree.lineage(home.concept)}
            [best] = placer.place([case], descend=False)
            rivals = list(filter(None, (Member(best.category, best.similarity), best.runner_up)))
            # Nothing can be missing from a row that has every column, and matching a wide one is slow.
            is_full = is_flat(case) and predicates <= {fact[0] for fact in case.facts}
            return Reasons(
                next((rival for rival in rivals if rival.concept not in own), None),
                dict(rivals).get(category.id),
                *membership.agreement(category, case, observer),
                [] if is_full else membership.suggestions(placer.inferences(homes[0].concept, case), case),
            )

        return reasons

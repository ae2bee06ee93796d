"""Learning categories from text with BCF, and what its stored model is used for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from sortal.api.learners import corpus
from sortal.api.learners.learner import Learner, Reasons
from sortal.api.learners.publishing import publish
from sortal.cases import Case, Constant, Expression, Predicate, Vocabulary
from sortal.errors import InputError, StoreError
from sortal.hierarchy import Concept, Hierarchy, Member, State
from sortal.kb.store import Revision, Run, Store, texts
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log
from sortal.reasoners.workers import open_workers
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.reasoners.bcf.model import Model
    from sortal.reasoners.bcf.settings import Settings
    from sortal.reasoners.placement import Placer

# A tie becomes one fact for each strength that it reaches, so that a strong one counts for more.
TIES = {"described by": 0.0, "often described by": 0.2, "mostly described by": 0.5}

# The last model that was read from each store, and its key, since sentences to predict come one at a time.
_last_read: WeakKeyDictionary[Store, tuple[str, Model]] = WeakKeyDictionary()


class Prediction(NamedTuple):
    concept: str
    score: float


@dataclass(frozen=True)
class TextState(State):
    npmi: float = 0.0
    unplaced: Sequence[str] = ()
    # `corpus.stamp` of what was read, and the key of the model. Format 1 had no key.
    input: str = ""
    model: str = ""
    # Whether the terms were found in the text, and whether that is the free text of cases.
    found: bool = False
    from_cases: bool = False


def categorize(
    store: Store,
    k: int | None = None,
    *,
    feature_types: int = 50,
    method: str = "default",
    seed: int = 0,
    sweeps: int | None = None,
    name: str | None = None,
    collection: str | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
) -> Hierarchy:
    """Learn categories of the terms and their feature types from the text, with BCF, and store them."""
    known = texts.collections(store)
    run = store.begin(LEARNER.name, name, collection or (known[0] if len(known) == 1 else DEFAULT_COLLECTION))
    text = corpus.read(store, run.collection)

    from sortal.reasoners.bcf.settings import Settings

    settings = Settings(method, k, feature_types, sweeps, seed, texts.language(store, run.collection))
    return _learn(store, run, text, settings, n_jobs, scheduler)


def predict(
    store: Store, sentence: str, top: int | None = None, *, hierarchy: str | int | None = None
) -> list[Prediction]:
    """The terms that a context may be about, likeliest first, each with its probability."""
    if top is not None and top < 1:
        raise InputError(f"the number of terms to show must be at least 1, not {top}")
    model = model_of(store, text_revision(store, hierarchy))
    return list(map(Prediction._make, model.predict(sentence, top)))


class BcfLearner(Learner):
    name, member, editable = "bcf", "term", True

    def update(self, store: Store, revision: Revision, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        run = store.begin(self.name, revision.name, revision.collection)
        if not self.missed(store, revision):
            log.info("The hierarchy is up to date.")
            return store.hierarchy(revision)

        from sortal.reasoners.bcf.settings import Settings

        previous = model_of(store, revision)
        settings = replace(Settings(**previous.parameters), language=texts.language(store, run.collection))
        same_words = settings.language == previous.parameters["language"]
        text, start = corpus.read(store, run.collection), previous if same_words else None
        return _learn(store, run, text, settings, n_jobs, scheduler, start, revision)

    def missed(self, store: Store, revision: Revision) -> str:
        stamp = corpus.stamp(store, revision.collection)
        return "" if _state(store, revision).input == stamp else "the text or the terms changed"

    def outdated(self, store: Store, revision: Revision) -> set[str]:
        is_unlisted = _state(store, revision).found and not texts.terms(store, revision.collection)
        if is_unlisted or not self.missed(store, revision):
            return set()
        return store.tree(revision, members=True).members.keys() - corpus.given_terms(
            store, revision.collection
        )

    def refresh(self, store: Store, run: Run, edited: Hierarchy, before: Hierarchy) -> None:
        from sortal.reasoners.bcf.description import describe

        describe(edited, _model(store, TextState.of(edited).model or run.name))

    def split(self, store: Store, run: Run, tree: Hierarchy, names: list[str], k: int) -> list[set[str]]:
        from sortal.reasoners.bcf.grouping import group

        model = _model(store, TextState.of(tree).model or run.name)
        rows, parts = [model.rows[name] for name in names], defaultdict(set)
        for name, part in zip(
            names, group(model.vectors[rows], model.evidence[rows], k, seed=0), strict=True
        ):
            parts[part].add(name)
        return list(parts.values())

    def scores(self, tree: Hierarchy) -> dict[str, float]:
        return {"npmi": TextState.of(tree).npmi}

    def described(self, store: Store, run: Run, tree: Hierarchy) -> None:
        return None

    def placer(self, store: Store, revision: Revision, n_jobs: int | None = None) -> Placer:
        raise InputError(
            f"{revision.name!r} was learned from text: use `predict`, or choose another --hierarchy"
        )

    def reasons(
        self, store: Store, revision: Revision
    ) -> Callable[[str, tuple[Member, ...], Concept], Reasons]:
        from sortal.reasoners.bcf.description import runners_up, ties

        model, tree = model_of(store, revision), store.tree(revision, members=True, state=True)
        others = runners_up(tree, model)

        def reasons(name: str, homes: tuple[Member, ...], category: Concept) -> Reasons:
            if (row := model.rows.get(name)) is None:
                return Reasons()
            # As by Laplace's rule, a sentence or two cannot make a tie certain.
            trust = float(model.evidence[row] / (model.evidence[row] + 2))
            shares = {
                t: round(share * trust, 4)
                for t, share in ties(model, [row]).items()
                if t in tree.feature_types
            }
            return Reasons(others.get(name), feature_types=shares, examples=tuple(model.examples[row]))

        return reasons


LEARNER = BcfLearner()


def text_revision(store: Store, hierarchy: str | int | None) -> Revision:
    """The chosen hierarchy, which has to be BCF's, or else BCF's latest."""
    if hierarchy is None and store.find_revision(LEARNER.name) is None:
        raise InputError(f"nothing has been learned from text in {store.path}; run `sortal categorize`")
    revision = store.revision(LEARNER.name if hierarchy is None else hierarchy)
    if revision.learner != LEARNER.name:
        raise InputError(f"the hierarchy {revision.name!r} was not learned from text")
    return revision


def model_of(store: Store, revision: Revision) -> Model:
    return _model(store, _key(store, revision))


def found_terms(store: Store, collection: str) -> list[str]:
    """The terms that `categorize` last found for itself in a collection's text."""
    revision = store.find_revision(LEARNER.name)
    if revision and revision.collection == collection and _state(store, revision).found:
        return list(store.tree(revision, members=True).members)
    return []


def quotes_cases(store: Store, revision: Revision) -> bool:
    """Whether a hierarchy was learned from the free text of cases, of which it keeps sentences."""
    return revision.learner == LEARNER.name and _state(store, revision).from_cases


def latest_model(store: Store) -> str:
    """The key of the model that `categorize` or `update` learned last."""
    return _key(store, text_revision(store, None))


def model_key(store: Store, with_text: str | bool) -> str:
    """That of a hierarchy's `with_text`. Format 1 did not note it, and kept each model by its name."""
    if isinstance(with_text, str):
        return with_text
    last_first = [revision.name for revision in store.revisions()[::-1] if revision.learner == LEARNER.name]
    return next((name for name in last_first if texts.model(store, name)), "")


def adding_feature_types(store: Store, with_text: str | bool) -> Callable[[Case], Case]:
    """Gives a case with a fact for each feature type of its label."""
    from sortal.reasoners.bcf.description import feature_types, ties
    from sortal.reasoners.bcf.words import key

    model = _model(store, model_key(store, with_text))
    types, rows = feature_types(model), {term: row for row, term in enumerate(model.terms)}
    known = store.vocabulary()
    vocabulary = Vocabulary([*known.values(), *(Predicate(name, arity=2) for name in TIES)], known.labels)

    def joined(case: Case) -> Case:
        row = rows.get(key(case.vocabulary.label(case.name)))
        facts = [
            Expression((relation, case.anchor or "text", Constant(types[type].label)))
            for type, strength in ({} if row is None else ties(model, [row])).items()
            for relation, least in TIES.items()
            if strength >= least
        ]
        return replace(case, facts=(*case.facts, *facts), vocabulary=vocabulary)

    return joined


def check_feature_types(store: Store, with_text: str, names: Iterable[str]) -> None:
    """Say how many of these cases the text is about. That it is about none is an error."""
    from sortal.reasoners.bcf.words import key

    terms, label = set(_model(store, with_text).terms), store.vocabulary().label
    if not (described := sum(key(label(name)) in terms for name in names)):
        raise InputError("no case has a label that is one of the terms of `sortal categorize`")
    log.info("Feature types join the facts of %s.", counted(described, "case"))


def _learn(
    store: Store,
    run: Run,
    text: corpus.Text,
    settings: Settings,
    n_jobs: int | None,
    scheduler: Any,
    previous: Model | None = None,
    updates: Revision | None = None,
) -> Hierarchy:
    from sortal.reasoners.bcf import learning, taxonomy

    text, found = corpus.with_terms(text, settings.language)
    with open_workers(n_jobs, scheduler) as workers:
        model = learning.learn(text.sentences, text.terms, settings, workers, previous, found)
        hierarchy = taxonomy.hierarchy(model, workers)
    with store.writing():
        key = texts.put_model(store, run.name, model.to_bytes())
        state = replace(TextState.of(hierarchy), input=text.stamp, model=key, found=found)
        hierarchy.state = replace(state, from_cases=not corpus.has_files(store, run.collection)).to_json()
        return publish(store, LEARNER, run, hierarchy, updates)


def _key(store: Store, revision: Revision) -> str:
    if key := _state(store, revision).model:
        return key
    # Format 1 kept one model for each name, that of its last run.
    if [r for r in _without_keys(store) if r.name == revision.name][-1].as_of != revision.as_of:
        raise InputError(f"revision {revision.number} is superseded, and sortal 0.1 did not keep its model")
    return revision.name


def _state(store: Store, revision: Revision) -> TextState:
    return TextState.of(store.tree(revision, state=True))


def _without_keys(store: Store) -> list[Revision]:
    return [r for r in store.revisions() if r.learner == LEARNER.name and not _state(store, r).model]


def _model(store: Store, key: str) -> Model:
    from sortal.reasoners.bcf.model import Model

    found = _last_read.get(store)
    if found is None or found[0] != key:
        try:
            found = _last_read[store] = key, Model.from_bytes(texts.model(store, key))
        except ValueError as error:
            raise StoreError(f"{store.path}: {error}; run `sortal categorize` again") from None
    return found[1]

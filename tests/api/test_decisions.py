"""Whatever is done to a knowledge base, each decision either stands or is shown as lapsed."""

import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from sortal import KnowledgeBase
from sortal.errors import InputError
from tests.api.test_review import ANIMALS, table
from tests.trees import assert_sound

picks = st.integers(0, 60)


class Review(RuleBasedStateMachine):
    """Keeps its own account of what each decision asks for, as a test of the rows of `tree` and `members`."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.kb = KnowledgeBase(Path(self.folder.name, "zoo.kb"))
        self.kb.ingest(table(Path(self.folder.name, "zoo.csv"), ANIMALS), id="id")
        self.kb.cluster(k=4, full=True)
        self.asked, self.added = {}, 0

    def teardown(self):
        self.kb.close()
        self.folder.cleanup()

    def concept(self, pick):
        tree = self.kb.tree()
        return tree[pick % len(tree)].concept

    def members(self, concept):
        with suppress(InputError):
            return {row.case for row in self.kb.members(concept=concept)}
        return set()

    def decide(self, command, arguments, holds, **options):
        with suppress(InputError):
            row = command(*arguments, **options)
            assert row.active
            self.asked[row.decision] = holds

    @rule(pick=picks)
    def rename(self, pick):
        label = f"name {len(self.kb.revisions())}"
        self.decide(
            self.kb.rename, (self.concept(pick), label), lambda rows: label in {r.label for r in rows}
        )

    @rule(pick=picks, other=picks | st.just(0))
    def move_concept(self, pick, other):
        pair = self.concept(pick), self.concept(other)
        self.decide(self.kb.move, pair, lambda rows: pair in {row[:2] for row in rows})

    @rule(name=st.sampled_from(sorted(ANIMALS)), pick=picks)
    def move_case(self, name, pick):
        concept = self.concept(pick)
        # If the concept goes, the case follows it to its successor.
        self.decide(self.kb.move, (name, concept), lambda rows: name in (self.members(concept) or [name]))

    @rule(pick=picks, other=picks)
    def merge(self, pick, other):
        first = self.concept(pick)
        self.decide(self.kb.merge, (first, self.concept(other)), lambda rows: bool(self.members(first)))

    @rule(pick=picks)
    def split(self, pick):
        concept = self.concept(pick)
        self.decide(self.kb.split, [concept], lambda rows: True, cases=[min(self.members(concept))])

    @rule(pick=picks)
    def undo(self, pick):
        if self.asked:
            self.kb.undo(number := sorted(self.asked)[pick % len(self.asked)])
            del self.asked[number]

    @rule(k=st.integers(2, 5), depth=st.none() | st.integers(1, 3))
    def cluster(self, k, depth):
        self.relearn(lambda: self.kb.cluster(k=k, max_depth=depth))

    @rule(like=st.sampled_from(sorted(ANIMALS)))
    def update(self, like):
        self.added += 1
        self.kb.ingest(
            table(Path(self.folder.name, f"{self.added}.csv"), {f"new{self.added}": ANIMALS[like]})
        )
        self.relearn(self.kb.update)

    def relearn(self, learn):
        """Learning ends no decision about concepts that still have members to tell them from the top."""
        before = {row.decision for row in self.kb.decisions() if row.active and " under " in row.summary}
        learn()
        for row in self.kb.decisions():
            assert row.active or row.decision not in before or "is gone" in row.reason, row

    @invariant()
    def each_stands_or_has_lapsed(self):
        assert_sound(self.kb.hierarchy())
        rows, decisions = self.kb.tree(), self.kb.decisions()
        assert [row.decision for row in decisions] == sorted(self.asked)
        for row in decisions:
            assert self.asked[row.decision](rows) if row.active else row.reason, row


TestReview = Review.TestCase
TestReview.settings = settings(max_examples=15, stateful_step_count=12)


def depth(kb):
    tree = kb.hierarchy()
    return max(len(list(tree.lineage(id))) for id in tree.concepts) - 1


def test_a_concept_moved_to_the_top_stays_there(kb):
    kb.demo()
    top, *rest = kb.tree()
    moved = next(row for row in rest if row.parent != top.concept)
    kb.move(moved.concept, top.concept)
    kb.cluster()
    assert kb.tree(concept=moved.concept)[0].parent == top.concept
    kb.move(moved.concept, next(r.concept for r in kb.tree()[1:] if r.concept != moved.concept))
    first, second = kb.decisions()
    assert (first.active, second.active) == (False, True)
    assert first.reason.startswith("it is now under") and first.reason.endswith("after decision 2")


def test_the_greatest_depth_holds_after_a_merge_and_a_move(kb, tmp_path):
    kb.ingest(table(tmp_path / "zoo.csv", ANIMALS), id="id")
    kb.cluster(k=5, full=True)
    category = {row.case: row.category for row in kb.members()}
    kb.merge(category["cat"], category["cod"])
    kb.move("duck", category["cat"])
    for most in (2, 1):
        kb.cluster(k=5, full=True, max_depth=most)
        assert depth(kb) <= most
        assert all(row.active for row in kb.decisions())


def test_a_correction_counts_the_cases_as_they_now_are(kb, tmp_path):
    """What was read for one correction is kept for the next, but not past a change."""
    kb.ingest(table(tmp_path / "zoo.csv", ANIMALS), id="id")
    kb.cluster(k=3)
    fish = kb.explain("cod").category
    kb.move("duck", fish)
    kb.ingest(table(tmp_path / "more.csv", {"duck": ANIMALS["cod"]}))
    kb.update()
    kb.move("duck", fish)
    assert {item.probability for item in kb.explain(fish).defining} == {1}

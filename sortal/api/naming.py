"""Better names on request, from a language model. Nothing else in sortal needs one."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from sortal.api import lookup, review
from sortal.api.definitions import explained
from sortal.errors import InputError, SortalError
from sortal.kb.store import Store
from sortal.kb.store.decisions import read_decisions
from sortal.progress import log, tracked
from sortal.reasoners.explanation import consulting
from sortal.wording import Wording, counted

ANSWER_SECONDS = 120
KEY_VARIABLE = "SORTAL_API_KEY"


class NameRow(NamedTuple):
    """What was sent about a concept, and its label now. Without a new name, the definition is empty."""

    concept: str
    before: str
    label: str
    definition: str
    prompt: str


def name(
    store: Store,
    server: str | Callable[[str], Any] | None = None,
    *,
    model: str | None = None,
    all: bool = False,
    again: bool = False,
    dry_run: bool = False,
    timeout: float = ANSWER_SECONDS,
    hierarchy: str | int | None = None,
) -> list[NameRow]:
    """Ask for a name and a one-sentence definition of the natural categories and those above, or of `all`.

    `server` is the address of an OpenAI-compatible server, whose key is taken from SORTAL_API_KEY. Or it is
    a function from a prompt to a name and a definition, as a pair or as JSON. A person's names stay, and so
    do a model's unless it is asked `again`. A `dry_run` sends nothing, and gives the prompts.
    """
    from sortal.chat import Chat

    if not 0 < timeout < float("inf"):
        raise InputError(f"the timeout is a number of seconds above 0, not {timeout}")
    if server is None and not dry_run:
        raise InputError("give the address of a server, such as --url http://localhost:11434/v1")
    ask = (
        Chat(server, model, os.environ.get(KEY_VARIABLE), timeout, consulting.SCHEMA)
        if isinstance(server, str)
        else server
    )
    with store.reading():
        revision = lookup.latest(store, hierarchy)
        tree = explained(store, revision)
        wording = Wording(store.vocabulary())
        iris = store.concept_iris(revision)
        kept = {d.label for d in read_decisions(store, revision.name) if not (d.model and again)}
        kept.update(store.tree(revision, state=True).state.get("examples", ()))
    categories = tree.categories()
    rows = {
        id: NameRow(iris[id], c.label, c.label, "", consulting.prompt(tree, id, wording))
        for id, c in tree.concepts.items()
        if c.parent and c.label not in kept and (all or categories[id] in (None, id))
    }
    if ask is None or dry_run or not rows:
        return list(rows.values())

    log.info(
        "Sending %s the label, statements and typical members' names of %s; --dry-run shows every word.",
        ask.host if isinstance(ask, Chat) else "your function",
        counted(len(rows), "concept"),
    )
    answers, failure = {}, None
    try:
        for id, row in tracked("Asking for names", rows.items(), len(rows)):
            if answer := consulting.understood(ask(row.prompt)):
                answers[id] = answer
    except SortalError as error:
        failure = error
    finally:
        # Answers cost time or money, so those that came are kept whatever stops the rest.
        author = model or (ask.name if isinstance(ask, Chat) else getattr(ask, "__name__", "a function"))
        taken = review.take_names(store, revision.name, answers, author) if answers else set()
    if failure:
        raise type(failure)(
            f"{failure}. Kept {counted(len(taken), 'name')}; running it again asks for the rest"
        )
    if unused := len(rows) - len(taken):
        log.warning(
            "%s kept the old label, as the answer had no usable name or one that is taken.",
            counted(unused, "concept"),
        )
    return [
        row._replace(label=answers[id][0], definition=answers[id][1]) if id in taken else row
        for id, row in rows.items()
    ]

"""serve."""

import webbrowser
from threading import Thread
from typing import Annotated

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.serve import DEFAULT_PORT, QUERY_SECONDS
from sortal.cli.common import DEFAULT_KB, KbOption

commands = typer.Typer()


@commands.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = DEFAULT_PORT,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Stop a query after this long.")
    ] = QUERY_SECONDS,
    browse: Annotated[bool, typer.Option("--open", help="Open the explorer in a browser.")] = False,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Serve the explorer and a read-only SPARQL endpoint on 127.0.0.1."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.serve(port, timeout=timeout, ready=_browse if browse else None)


def _browse(address: str) -> None:
    # Some browsers do not return until they are closed.
    Thread(target=webbrowser.open, args=[address], daemon=True).start()

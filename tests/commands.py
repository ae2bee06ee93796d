"""Commands, run in this process."""

from typer.testing import CliRunner

from sortal.cli import app


def run(kb, *arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--kb", str(kb.store.path)])

"""The list of commands.

`salvo --help` imports every module named here, so each imports grpc, pydantic, rich and the SDK
inside its command's function, never at the top.
"""

import atexit
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from salvo.cli.commands.account import account
from salvo.cli.commands.bots.arena import arena
from salvo.cli.commands.bots.bot import bot
from salvo.cli.commands.bots.house import house
from salvo.cli.commands.bots.score import score
from salvo.cli.commands.competitions.ladder import ladder
from salvo.cli.commands.competitions.tournament import tournament
from salvo.cli.commands.operating.admin import admin
from salvo.cli.commands.operating.backup import backup, restore
from salvo.cli.commands.operating.host import host
from salvo.cli.commands.operating.load import load
from salvo.cli.commands.operating.serve import serve
from salvo.cli.commands.playing.coach import coach
from salvo.cli.commands.playing.demo import demo
from salvo.cli.commands.playing.fleet import fleet
from salvo.cli.commands.playing.matches import export, matches
from salvo.cli.commands.playing.play import play
from salvo.cli.commands.playing.replay import replay
from salvo.cli.commands.playing.rules import rules
from salvo.cli.commands.playing.verify import verify
from salvo.cli.commands.playing.watch import watch
from salvo.cli.commands.rows.row_command import row_command
from salvo.cli.failure import reported


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _keep_examples_whole(self)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["typed"] = tuple(args)
        with reported(ctx.meta["typed"]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with reported(ctx.meta["typed"]):
            return super().invoke(ctx)


def _keep_examples_whole(command: Any) -> None:
    """A wrapped example could not be copied, and \\b is how Typer is told to leave a paragraph alone."""
    command.help = command.help.replace("Example: ", "\b\nExample: ")
    for child in getattr(command, "commands", {}).values():
        _keep_examples_whole(child)


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    demo,
    play,
    watch,
    row_command(matches),
    score,
    arena,
    replay,
    coach,
    verify,
    export,
    serve,
    backup,
    restore,
    house,
    host,
    load,
):
    app.command()(_command)
app.add_typer(account)
app.add_typer(admin)
app.add_typer(bot)
app.add_typer(fleet)
app.add_typer(rules)
app.add_typer(tournament)
app.add_typer(ladder)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("salvo", version("salvo-arena"))
        raise typer.Exit


@app.callback()
def _salvo(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Battleship for bots and people: host matches, play them and watch them.

    Example: salvo demo
    """


def main() -> None:
    atexit.register(gc.freeze)  # Freeing every module by itself would take a quarter of a short command.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # Or gRPC prints a line for each failed handshake.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A program at the other end of a pipe needs each line at once, and no locale may stop a game.
            stream.reconfigure(line_buffering=True, errors="replace")
    app(prog_name="salvo")

"""`salvo bot`: the commands of a bot's author, each in a module of its own."""

import typer

from salvo.cli.commands.bots.check import check
from salvo.cli.commands.bots.new import new
from salvo.cli.commands.bots.run import run

bot = typer.Typer(
    name="bot",
    no_args_is_help=True,
    help="Write, check and run a bot of your own.\n\nExample: salvo bot run my_bot.py --against house:hunter",
)
bot.command()(new)
bot.command()(check)
bot.command()(run)

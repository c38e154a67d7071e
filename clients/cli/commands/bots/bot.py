"""`salvo bot`: the commands of a bot's author, each in a module of its own."""

import typer

from salvo.cli.commands.bots import hosted
from salvo.cli.commands.bots.check import check
from salvo.cli.commands.bots.new import new
from salvo.cli.commands.bots.run import run
from salvo.cli.commands.bots.submit import submit
from salvo.cli.commands.rows.row_command import row_command
from salvo.cli.drawing.hosted_bots import logs_page, versions_page

bot = typer.Typer(
    name="bot",
    no_args_is_help=True,
    help="Write, check, run and hand in a bot.\n\nExample: salvo bot run my_bot.py --against house:hunter",
)
bot.command()(new)
bot.command()(check)
bot.command()(run)
bot.command()(submit)
bot.command()(row_command(hosted.versions, draw=versions_page))
bot.command()(row_command(hosted.use, draw=versions_page))
bot.command()(row_command(hosted.stop, draw=versions_page))
bot.command()(row_command(hosted.download))
bot.command()(row_command(hosted.logs, draw=logs_page))

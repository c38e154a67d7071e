"""`salvo bot run`: a bot plays on a server. Whatever the bot prints stays out of the JSON."""

import json
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.failure import Failure, Status, end_as_on_ctrl_c
from salvo.cli.text import plain

if TYPE_CHECKING:
    from salvo.sdk import BotError, View

MAX_CONCURRENCY = 10_000


def run(
    bot: Annotated[
        str,
        typer.Argument(metavar="BOT", help="house:NAME, path/to/file.py[:Class] or package.module:Class."),
    ],
    against: Annotated[
        str | None, typer.Option(metavar="WHO", help="Challenge this player. Otherwise accept challenges.")
    ] = None,
    rules: options.OptionalRulesOption = None,
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after this many; 1 with --against.")
    ] = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=MAX_CONCURRENCY, metavar="N", help="Games at once, with --against.")
    ] = 1,
    private: options.PrivateOption = False,
    name: options.NameOption = None,
    placement_time: options.PlacementTimeOption = None,
    shot_time: options.ShotTimeOption = None,
    reserve: options.ReserveOption = None,
    on_timeout: options.OnTimeoutOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Play a bot on a server. Exits with 1 if the bot crashed or moved illegally.

    Example: salvo bot run my_bot.py --against house:hunter --games 10
    """
    import asyncio
    from contextlib import aclosing

    from salvo.cli.lobby import wait_for_house_bot
    from salvo.cli.sign_in import act_as, signed_in
    from salvo.sdk import Runner
    from salvo.sdk._loader import UnloadableBot, load_bot
    from salvo.server.engine.clock import FOR_BOTS

    clock = options.time_control(FOR_BOTS, placement_time, shot_time, reserve, on_timeout)
    if not against and (clock or private or concurrency > 1):
        raise Failure("The challenger sets the clocks, --private and --concurrency, so they need --against.")
    policy = _Policy(rules and options.preset(rules).name, against, games)
    tally = _Tally(as_json)

    async def play() -> None:
        kind = load_bot(bot)
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            await act_as(client, name, "bot", default=kind.__name__)
            async with Runner(client, kind, accept=policy.accepts, on_error=tally.add_error) as runner:
                if against:
                    await wait_for_house_bot(client, against)
                    records = runner.challenge(
                        against,
                        rules=policy.rules or options.DEFAULT_RULES,
                        games=games or 1,
                        concurrency=concurrency,
                        time_control=clock,
                        private=private,
                    )
                else:
                    records = runner.records()
                    print(f"{client.player} is waiting for challenges. Ctrl-C stops it.", file=sys.stderr)
                async with aclosing(records):
                    async for record in records:
                        tally.add_game(record, client.player)
                        if tally.games == games:
                            break

    end_as_on_ctrl_c()
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            asyncio.run(play())
    except UnloadableBot as error:
        raise Failure(str(error)) from None
    finally:
        if tally.games > 1:
            print(f"Won {tally.wins} of {tally.games} games.", file=sys.stderr if as_json else sys.stdout)
    if tally.errors:
        raise typer.Exit(Status.NO)


class _Policy:
    """Accepts only challenges that the bot will stay to finish."""

    def __init__(self, rules: str | None, against: str | None, games: int | None) -> None:
        self.rules = rules
        self._against = against
        self._games = games
        self._accepted: set[str] = set()

    def accepts(self, view: "View") -> bool:
        if self._against or self.rules not in (None, view.rules.name):
            return False
        if self._games is None:
            return True
        if len(self._accepted) < self._games:
            self._accepted.add(view.match_id)
        return view.match_id in self._accepted


class _Tally:
    def __init__(self, as_json: bool) -> None:
        self.games = self.wins = self.errors = 0
        self._as_json = as_json
        self._output = sys.stdout

    def add_game(self, record: dict[str, Any], player: str) -> None:
        seat = record["players"].index(player)
        self.games += 1
        self.wins += record["winner"] == seat
        print(json.dumps(record) if self._as_json else plain(_summary(record, seat)), file=self._output)

    def add_error(self, error: "BotError") -> None:
        self.errors += 1
        print(plain(f"The bot resigns match {error.view.match_id}: {error}"), file=sys.stderr)


def _summary(record: dict[str, Any], seat: int) -> str:
    outcome = {seat: "beat", 1 - seat: "lost to", None: "had no result against"}[record["winner"]]
    shots = sum(shot["seat"] == seat for shot in record["shots"])
    return (
        f"Match {record['id']}: {record['players'][seat]} {outcome} {record['players'][1 - seat]} "
        f"({record['reason'].replace('_', ' ')}) after {shots} shots."
    )

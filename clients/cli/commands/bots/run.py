"""`salvo bot run`: a bot plays on a server. Whatever the bot prints stays out of the JSON."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.inputs.params import ParamOption, params_of
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo.sdk import Client, Rules, Runner, View

MAX_CONCURRENCY = 10_000
ACCEPTING_CONCURRENCY = 10


def run(
    bot: Annotated[
        str,
        typer.Argument(
            metavar="BOT", help="house:NAME, path/to/file.py[:Class], package.module:Class or exec:COMMAND."
        ),
    ],
    against: Annotated[
        str | None, typer.Option(metavar="WHO", help="Challenge this player. Otherwise accept challenges.")
    ] = None,
    ladder: Annotated[bool, typer.Option("--ladder", help="Keep playing rated games.")] = False,
    tournament: options.TournamentOption = None,
    rules: options.OptionalRulesOption = None,
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after this many; 1 with --against.")
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MAX_CONCURRENCY,
            metavar="N",
            help=f"Most games at once: 1 with --against or --ladder, else {ACCEPTING_CONCURRENCY}.",
        ),
    ] = None,
    accept: Annotated[
        str | None,
        typer.Option(
            metavar="WHO",
            help="Whose challenges to accept: anyone, nobody, or names with commas. "
            "Nobody's with --against, --ladder or --tournament, else anyone's.",
        ),
    ] = None,
    min_shot_time: Annotated[
        float | None, options.duration_option("--min-shot-time", "Decline less time for each shot.")
    ] = None,
    version: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL",
            help="The code's version. With --ladder or --tournament, its hash by default.",
        ),
    ] = None,
    param: ParamOption = None,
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
    """Play a bot on a server. Exits with 1 if the bot crashed, got stuck or moved illegally.

    The first Ctrl-C or SIGTERM finishes the running games, and the second resigns them.
    Without --against or --games, the bot waits out any stop of the server.

    Example: salvo bot run my_bot.py --against house:hunter --games 10
    """
    import asyncio

    from salvo.cli.commands.bots.run_printer import RunPrinter
    from salvo.cli.commands.bots.run_prints import labelled_prints
    from salvo.cli.commands.bots.run_rating import rating_shown
    from salvo.cli.commands.bots.stopping import stopped_by_signals
    from salvo.cli.session.entrant import check_played_under, enter, see_through
    from salvo.cli.session.links import MatchLinks
    from salvo.cli.session.match_search import wait_for_house_bot
    from salvo.cli.session.offered_rules import check_offered, offered_rules
    from salvo.cli.session.sign_in import act_as, signed_in
    from salvo.sdk import Runner
    from salvo.sdk._connection.client import connection_of
    from salvo.sdk._loading.loader import UnloadableBot, load_bot
    from salvo.sdk._loading.version import version_of
    from salvo.sdk._running.bot_call import blocking_calls_interrupted
    from salvo.sdk._running.runner import ended_match, report_stuck_calls
    from salvo.server.engine.clock import FOR_BOTS

    purposes = bool(against) + ladder + bool(tournament)
    if purposes > 1:
        raise Failure("Give only one of --against, --ladder and --tournament.")
    if tournament and games:
        raise Failure("A tournament decides how many games are played, so --games does not go with it.")
    clock = options.time_control(FOR_BOTS, placement_time, shot_time, reserve, on_timeout)
    if not against and (clock or private):
        raise Failure("The challenger sets the clocks and --private, so they need --against.")
    from_file = options.rules_of(rules) if rules and options.names_a_file(rules) else None
    rules = from_file.name if from_file else rules and options.rules_name(rules)
    accept = "nobody" if purposes and accept is None else accept
    accepts = _policy(accept, against, from_file or rules, min_shot_time or 0)
    at_once = concurrency or (1 if against or ladder else ACCEPTING_CONCURRENCY)
    params = params_of(param)
    printer = RunPrinter(bot, params, as_json)

    async def play() -> None:
        kind = load_bot(bot, online=True, params=params)
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client, AsyncExitStack() as stack:
            stack.enter_context(blocking_calls_interrupted())
            if rules and not from_file:
                await offered_rules(client, rules)  # Or it would wait for ever under a misspelt name.
            elif from_file and ladder:
                await check_offered(client, from_file)
            elif from_file and tournament:
                await check_played_under(client, tournament, from_file)
            await act_as(client, name, "bot", default=kind.__name__)
            links = await MatchLinks.of(client)
            if ladder or tournament:
                await _check_is_bot(client)
            if label := version or (version_of(bot, kind, params) if ladder or tournament else ""):
                await client.create_player(client.player, version=label)
            if against:
                await wait_for_house_bot(client, against)
            if not (against or games):
                connection_of(client).replicas.patience = math.inf
            runner = Runner(
                client,
                kind,
                accept=accepts,
                on_error=printer.add_error,
                concurrency=at_once,
                games=None if purposes else games,
            )
            report_stuck_calls(runner)
            async with runner, stopped_by_signals(runner), asyncio.TaskGroup() as tasks:
                records, series = runner.records(), None
                if against:
                    asked = runner.challenge(
                        against,
                        rules=from_file or rules or options.DEFAULT_RULES,
                        games=games or 1,
                        concurrency=at_once,
                        time_control=clock,
                        private=private,
                    )
                    series = tasks.create_task(_finish_after(_drain(asked), runner))
                elif ladder:
                    ladder_rules = rules or options.DEFAULT_RULES
                    tell(
                        f"{client.player}, version {label}, joins the {ladder_rules} ladder. Ctrl-C stops it."
                    )
                    await stack.enter_async_context(
                        rating_shown(client, ladder_rules, label, lambda: printer.rated_games)
                    )
                    rated = runner.ladder(ladder_rules, games=games, concurrency=at_once, on_notice=tell)
                    series = tasks.create_task(_finish_after(_drain(rated), runner))
                elif tournament:
                    await enter(client, tournament)
                    series = tasks.create_task(_finish_after(see_through(client, tournament), runner))
                else:
                    tell(f"{client.player} is waiting for challenges. Ctrl-C stops it.")
                async for record in records:
                    printer.add_game(record, client.player, ended_match(runner, record["id"]))
                    links.tell(record["id"], ended=True)
                if series and tournament:  # After Ctrl-C the tournament goes on without this bot.
                    series.cancel()
            if series and not series.cancelled() and (refusal := series.result()):
                raise refusal

    end_as_on_ctrl_c()
    try:
        with labelled_prints(as_json):
            asyncio.run(play())
    except UnloadableBot as error:
        raise Failure(str(error)) from None
    finally:
        printer.show_totals()
    if printer.errors:
        raise typer.Exit(ExitStatus.NO)


async def _check_is_bot(client: "Client") -> None:
    players = (await client.get_account()).players
    if any(each.name == client.player and each.kind == "person" for each in players):
        raise Failure(f"{client.player} is a person's name. Give the bot one of its own with --name.")


async def _drain(records: AsyncIterator[Any]) -> None:
    async for _ in records:
        pass


async def _finish_after(series: Awaitable[None], runner: "Runner") -> Exception | None:
    """The series' refusal is returned, not raised, so that the bot's other games are played out first."""
    from salvo.sdk import Refusal

    try:
        await series
    except (Refusal, Failure) as refusal:
        return refusal
    finally:
        runner.finish()
    return None


def _policy(
    accept: str | None, against: str | None, rules: "Rules | str | None", least_seconds: float
) -> Callable[["View"], bool]:
    if accept is None:
        accept = "nobody" if against else "anyone"
    names = {name.strip().lower() for name in accept.split(",")}
    if "" in names or (len(names) > 1 and names & {"anyone", "nobody"}):
        raise Failure("--accept takes anyone, nobody, or players' names with commas between them.")

    from salvo.server.engine.clock import FOR_PEOPLE

    def accepts(view: "View") -> bool:
        opponent, clock = view.opponent.lower(), view.time_control
        # A stranger could otherwise hold one of the bot's places for a day by walking away.
        brisk = all(asked <= most for asked, most in zip(clock[:3], FOR_PEOPLE[:3], strict=True))
        return (
            names != {"nobody"}
            and (brisk if names == {"anyone"} else opponent in names)
            # Two bots that challenge each other could each wait for the other to have room.
            and opponent != (against or "").lower()
            and rules in (None, view.rules, view.rules.name)
            and clock.shot_ms >= round(least_seconds * 1000)
        )

    return accepts

"""`salvo bot submit`. Whatever can be found wrong with the files is found before the server is called."""

import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli import options
from salvo.cli.commands.bots.hosted import fault_rows
from salvo.cli.drawing.hosted_bots import fault_lines
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.inputs.params import ParamOption, params_of
from salvo.cli.session.offered_rules import offered_name
from salvo.cli.text import one_line, tell

if TYPE_CHECKING:
    from salvo.v1.hosting_pb2 import BotVersion, HostedBot


def submit(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The bot's file, folder or zip.")],
    name: Annotated[
        str,
        typer.Option("--name", envvar="SALVO_NAME", metavar="NAME", help="The hosted player, new or not."),
    ],
    run: Annotated[
        str,
        typer.Option(
            metavar="BOT", help='The bot among the files, such as bot.py:Pilot or "exec:node bot.js".'
        ),
    ] = "",
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rules",
            envvar="SALVO_RULES",
            metavar="RULES",
            autocompletion=options.rule_set_names,
            help="A rule set that it plays. Repeat it for more. Without it: as before, or classic.",
        ),
    ] = None,
    ladder: Annotated[
        bool | None,
        typer.Option("--ladder/--no-ladder", help="Play on the ladder. Without either: as before, or not."),
    ] = None,
    param: ParamOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Hand in a bot for the service to run.

    It waits for the trial games, and exits with 1 if the bot fails them.

    Example: salvo bot submit my_bot.py --name ada-bot --ladder
    """
    import asyncio

    from salvo._bundles import BundleError, entry_point, pack
    from salvo.cli.session.bundles import after_trial, upload, version_named
    from salvo.cli.session.rpcs import rpcs
    from salvo.cli.session.sign_in import signed_in
    from salvo.v1.hosting_pb2 import VERSION_STATE_ACCEPTED

    params = [f"{key}={value}" for key, value in params_of(param).items()]
    try:
        bundle = pack(path)
        run = entry_point(bundle, run)
    except BundleError as error:
        raise Failure(str(error)) from None

    async def hand_in() -> tuple["HostedBot", "BotVersion"]:
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            rule_sets = [await offered_name(client, each) for each in rules or ()]
            upload_id, chunk_count = await upload(client, bundle)
            made = await rpcs(client).submit(
                name=name,
                upload_id=upload_id,
                chunk_count=chunk_count,
                run=run,
                params=params,
                rules=rule_sets,
                ladder=ladder,
            )
            tell(one_line(f"Handed in {run} as version {made.version} of {made.bot.name}."))
            bot = await after_trial(client, made.bot.name, made.version)
            return bot, version_named(bot, made.version)

    bot, version = asyncio.run(hand_in())
    accepted, faults = version.state == VERSION_STATE_ACCEPTED, fault_rows(version.faults)
    if as_json:
        print(
            json.dumps({"name": bot.name, "version": version.version, "accepted": accepted, "faults": faults})
        )
    else:
        print(one_line(_acceptance(bot, version) if accepted else _rejection(bot, version)), flush=True)
    if not accepted:
        tell("\n".join([*fault_lines(faults), "", *_advice(path, bot, version)]))
        raise typer.Exit(ExitStatus.NO)


def _acceptance(bot: "HostedBot", version: "BotVersion") -> str:
    passed = f"Version {version.version} passed its trial."
    if bot.stopped or bot.version != version.version:
        return f"{passed} To have it play: salvo bot use {bot.name} {version.version}"
    where = "on the ladder, in tournaments and" if bot.ladder else "in tournaments and"
    return f"{passed} {bot.name} now plays {', '.join(version.rules)} {where} when challenged."


def _rejection(bot: "HostedBot", version: "BotVersion") -> str:
    before = f" Version {bot.version} plays on." if bot.version and not bot.stopped else ""
    return f"Version {version.version} FAILED its trial.{before}"


def _advice(path: Path, bot: "HostedBot", version: "BotVersion") -> list[str]:
    lines = [f"See what it printed with:\n  salvo bot logs {bot.name}"]
    check = ["salvo", "bot", "check", str(path), "--sandbox", "--run", version.run]
    check += [f"--param={each}" for each in version.params]
    lines += ["Run the same trial yourself with:"]
    lines += [f"  {shlex.join([*check, '--rules', rules])}" for rules in version.rules]
    if path.is_file() and path.suffix.lower() != ".zip":
        lines += [f"Only {one_line(path.name)} was handed in. If it needs other files, hand in their folder."]
    return lines

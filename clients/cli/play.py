"""`salvo play`: a person plays. This finds the match and offers rematches; `line_game` plays each one."""

import json
import re
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from salvo.cli import options
from salvo.cli.failure import Failure, Status, end_as_on_ctrl_c

if TYPE_CHECKING:
    from salvo.cli.keyboard import Keyboard
    from salvo.sdk import Client, Fleet

DEFAULT_OPPONENT = "house:hunter"


def play(
    against: Annotated[
        str | None, typer.Option(metavar="WHO", help=f"The player to challenge; {DEFAULT_OPPONENT} if none.")
    ] = None,
    invite: Annotated[bool, typer.Option("--invite", help="Make a code for a friend to join with.")] = False,
    join: Annotated[str | None, typer.Option(metavar="CODE", help="Take up a friend's invitation.")] = None,
    ladder: Annotated[bool, typer.Option("--ladder", help="Queue for one rated game.")] = False,
    tournament: options.TournamentOption = None,
    new: Annotated[bool, typer.Option("--new", help="Start a match even if one is unfinished.")] = False,
    private: options.PrivateOption = False,
    rules: options.OptionalRulesOption = None,
    fleet_file: Annotated[
        str | None, typer.Option("--fleet", metavar="FILE", help="Place this fleet without asking.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the record of each finished game to this file.")
    ] = None,
    name: options.NameOption = None,
    placement_time: options.PlacementTimeOption = None,
    shot_time: options.ShotTimeOption = None,
    reserve: options.ReserveOption = None,
    on_timeout: options.OnTimeoutOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
) -> None:
    """Play against a bot or a friend, or resume an unfinished match.

    Example: salvo play --rules russian --against house:hunter
    """
    import asyncio

    from salvo.cli.entrant import play_through
    from salvo.cli.files import read_fleet_file
    from salvo.cli.keyboard import Keyboard
    from salvo.cli.lobby import wait_for_house_bot, waiting_match
    from salvo.cli.sign_in import act_as, signed_in
    from salvo.cli.text import plain, tell
    from salvo.sdk import Phase
    from salvo.server.engine.clock import FOR_PEOPLE

    if bool(against) + invite + bool(join) + ladder + bool(tournament) > 1:
        raise Failure("Give only one of --against, --invite, --join, --ladder and --tournament.")
    clock = options.time_control(FOR_PEOPLE, placement_time, shot_time, reserve, on_timeout)
    if (ladder or tournament) and (clock or private):
        raise Failure("A ladder or a tournament has its own clocks, and its matches are never --private.")
    rule_set = options.preset(rules or options.DEFAULT_RULES)
    if (join or tournament) and fleet_file and not rules:
        way = "--join" if join else "--tournament"
        raise Failure(f"With {way}, --fleet needs --rules too: the file is checked before the match starts.")
    fleet = read_fleet_file(fleet_file, rule_set) if fleet_file else None
    wanted_rules = rule_set.name if rules or fleet else None

    async def find_match(client: "Client") -> str:
        if join:
            return (await client.accept(invitation_code=join)).id
        match = None if new or invite else await waiting_match(client, wanted_rules, against, fleet)
        if match and not (ladder and match.phase is Phase.CHALLENGE):
            if match.phase is not Phase.CHALLENGE:
                print("Resuming your unfinished match. To start another instead, add --new.")
            elif against and match.terms.challenger != match.seat:
                await client.accept(match.id)
            return match.id
        if ladder:
            tell(f"Waiting for an opponent on the {rule_set.name} ladder. Ctrl-C leaves the queue.")
            match_id = await client.queue(rule_set.name, on_notice=tell)
            assert match_id, "only a timeout ends the wait without a match"
            return match_id
        opponent = "" if invite else against or DEFAULT_OPPONENT
        await wait_for_house_bot(client, opponent)
        match = await client.challenge(opponent, rules=rule_set.name, time_control=clock, private=private)
        if invite:
            way = f"--server {server}" + (f" --tls-ca {tls_ca.name}" if tls_ca else " --tls" if tls else "")
            print(plain(f"Your friend joins with: salvo play {way} --join {match.invitation_code}"))
        return match.id

    async def run(records: TextIO | None) -> None:
        async with signed_in(server, token, tls=tls, ca_file=tls_ca) as client:
            await act_as(client, name, "person")
            keyboard = Keyboard()
            play_game = partial(_play_game, client, keyboard, fleet, records)
            if tournament:
                await play_through(client, tournament, play_game)
                return
            match_id = await find_match(client)
            while await play_game(match_id) and not ladder and await _wants_rematch(keyboard):
                match_id = (await client.rematch(match_id)).id

    end_as_on_ctrl_c()
    with _open_records(record) if record else nullcontext() as records:
        asyncio.run(run(records))


def _open_records(path: Path) -> TextIO:
    """Opened before the game, so that no one plays it only to learn that it cannot be saved."""
    if path.is_file():
        with path.open("rb") as file:
            if not re.match(rb'\s*(\{\s*"format"|\Z)', file.read(4096)):
                raise Failure(f"{path} is not a file of JSON lines of match records. Name another file.")
    return path.open("a", encoding="utf-8")


async def _play_game(
    client: "Client", keyboard: "Keyboard", fleet: "Fleet | None", records: TextIO | None, match_id: str
) -> bool:
    """False if the person leaves before the end."""
    from salvo.cli.line_game import LineGame
    from salvo.sdk import Phase
    from salvo.server.engine.record import match_record

    match = await LineGame(client, keyboard, await client.get_match(match_id), fleet).play()
    if match.phase is Phase.WITHDRAWN:
        raise typer.Exit(Status.NO)
    if records and match.phase is Phase.ENDED:
        print(json.dumps(match_record(match)), file=records, flush=True)
    return match.phase is Phase.ENDED


async def _wants_rematch(keyboard: "Keyboard") -> bool:
    from salvo.cli.line_game import LEAVING

    prompt = "Type rematch or quit"
    while (line := await keyboard.line(prompt)) is None or line.lower() != "rematch":
        if line is None or line.lower() in LEAVING:
            return False
        if not keyboard.is_terminal:
            prompt = ""  # A script cannot know how many shots it will need, and the rest are dropped.
    return True

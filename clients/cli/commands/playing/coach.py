"""`salvo coach`: choosing the games and the player. One game is reviewed, and several give habits."""

import json
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from salvo.cli import options
from salvo.cli.commands.playing.game_source import SourceArgument, games_in, no_such_game
from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.text import tell

if TYPE_CHECKING:
    from salvo._analysis.coach import GameGrade
    from salvo.cli.drawing.appearance import Appearance
    from salvo.server.engine.records.record import Record

MOST_GAMES = 200
MOST_CHANCES = 50_000_000
"""Habits need every heat map at once, so large seas get fewer games."""


def coach(
    source: SourceArgument,
    game: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only this game of the file.")] = None,
    at: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show only shot N, on its heat map.")
    ] = None,
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whom to coach; only their games count.")
    ] = None,
    habits: Annotated[bool, typer.Option("--habits", help="Give habits, even with --json.")] = False,
    ascii: options.AsciiOption = False,
    cyrillic: options.CyrillicOption = False,
    plain: options.PlainOption = False,
    name: options.NameOption = None,
    server: options.ServerOption = options.DEFAULT_SERVER,
    token: options.TokenOption = None,
    tls: options.TlsOption = False,
    tls_ca: options.TlsCaOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Grade a game's shots, or find costly habits in many games.

    Example: salvo coach games.jsonl --game 3
    """
    import asyncio

    from salvo.cli.drawing.appearance import Appearance
    from salvo.cli.session.grading import grade_each

    if at and (as_json or habits):
        raise Failure("--at shows one shot, so it does not go with --json or --habits.")
    end_as_on_ctrl_c()
    games = games_in(source, name, server, token, tls=tls, ca_file=tls_ca)
    records, appearance = _chosen(games, source, game, player), Appearance.chosen(ascii, cyrillic)
    first = list(islice(records, 2))
    if at and first[1:]:
        raise Failure(f"{source} has several games, so --at needs --game.")
    if habits or (first[1:] and not as_json):
        _tell_habits(chain(first, records), player, appearance, as_json)
    elif first[1:]:
        asyncio.run(grade_each(chain(first, records), _print_json))
    else:
        from salvo._analysis.coach import grade

        if at and at > (last := len(first[0].shots)):
            raise Failure(f"This game has {last} shots, so there is no shot {at}.")
        if as_json:
            _print_json(grade(first[0]))
        else:
            _review(grade(first[0]), player, at, appearance, plain=plain, keys=source != "-")


def _chosen(games: Iterable[Any], source: str, game: int | None, player: str | None) -> Iterator["Record"]:
    """The finished games that were asked for; at least one."""
    from salvo.cli.inputs.record_file import record_in
    from salvo.server.engine.records.verify import Discrepancy, verify_play

    count = finished = unfinished = 0
    others: set[str] = set()
    for count, data in enumerate(islice(games, game), 1):
        if game and count != game:
            continue
        record = record_in(data, source, count)
        if player and player not in record.players:
            others.update(record.players)
        elif record.reason is None:
            unfinished += 1
        else:
            try:
                verify_play(record)
            except Discrepancy as wrong:
                raise Failure(f"{source}, game {count}: {wrong}", ExitStatus.NO) from None
            finished += 1
            yield record
    if game and count < game:
        raise no_such_game(source, game, count)
    if unfinished and not finished:
        raise Failure("The coach grades only games that have ended, and here none has.", ExitStatus.NO)
    if not finished:
        names = ", ".join(map(repr, sorted(others)[:8])) + ", and more" * (len(others) > 8)
        raise Failure(f"{str(player)[:64]!r} did not play here. The players are {names}.")
    if unfinished:
        tell(f"Unfinished games left out: {unfinished:,}.")


def _seats(record: "Record") -> tuple[int, ...]:
    """The seats worth coaching. The target of `salvo score` misses on purpose."""
    from salvo.sdk._arena.series import TARGET

    return (0,) if record.players[1] == TARGET and not record.timing else (0, 1)


def _print_json(grade: "GameGrade") -> None:
    print(json.dumps(grade.as_json()))


def _review(
    grade: "GameGrade",
    player: str | None,
    at: int | None,
    appearance: "Appearance",
    *,
    plain: bool,
    keys: bool,
) -> None:
    import asyncio

    from salvo.cli.drawing.appearance import has_screen
    from salvo.cli.drawing.coaching import Review
    from salvo.cli.lines.coach_lines import CoachLines
    from salvo.cli.lines.keyboard import Keyboard

    review, record = Review(grade), grade.record
    seat = record.players.index(player) if player else int(record.winner == 0 and len(_seats(record)) == 2)
    lines = CoachLines(review, seat, appearance)
    if at:
        lines.show(at)
    elif not (keys and grade.shots and sys.stdin.isatty() and sys.stdout.isatty()):
        lines.tell_whole_game((seat,) if player else _seats(record))
    elif plain or not has_screen():
        tell(f"{review.heading()}.")
        asyncio.run(lines.converse(Keyboard()))
    else:
        from salvo.cli.screens.coach_page import CoachApp

        asyncio.run(CoachApp(review, seat, appearance).occupy_terminal())


def _tell_habits(
    records: Iterable["Record"], player: str | None, appearance: "Appearance", as_json: bool
) -> None:
    import asyncio

    from salvo._analysis.coach import habits
    from salvo.cli.drawing.coaching import habit_lines
    from salvo.cli.drawing.progress import progress
    from salvo.cli.session.grading import grade_each

    latest, grades = _latest(records), list["GameGrade"]()
    with progress(len(latest), str) as advance:

        def keep(grade: "GameGrade") -> None:
            grades.append(grade)
            advance()

        asyncio.run(grade_each(latest, keep))
    played = Counter(
        name for record in latest for name in dict.fromkeys(record.players[: len(_seats(record))])
    )
    coached = [player] if player else [name for name in played if played[name] == max(played.values())]
    found = [habits(grades, name) for name in coached]
    if as_json:
        print("\n".join(json.dumps(each.as_json()) for each in found))
    else:
        print("\n\n".join("\n".join(habit_lines(each, appearance)) for each in found))
        tell("\nAdd --game N to go through one game, or --player NAME to choose whom to coach.")


def _latest(records: Iterable["Record"]) -> deque["Record"]:
    def chances(record: "Record") -> int:
        return len(record.shots) * len(record.rules.sea.cells)

    latest: deque[Record] = deque()
    held = total = 0
    for record in records:
        latest.append(record)
        held, total = held + chances(record), total + 1
        while len(latest) > MOST_GAMES or held > MOST_CHANCES:
            held -= chances(latest.popleft())
    if total > len(latest):
        tell(f"These habits are from the last {len(latest)} of {total:,} games.")
    return latest

"""What the commands that play with no server share: their options, and a run with its progress and faults.

Only the results go to standard output. A file that is asked for is tried before
the first game, and keeps its old contents until there is a game to put in it.
"""

import secrets
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from salvo.cli.commands.bots.stoppable_games import StoppableGames
from salvo.cli.drawing.progress import progress
from salvo.cli.failure import ExitStatus, Failure, end_as_on_ctrl_c
from salvo.cli.options import duration_option
from salvo.cli.text import plain

if TYPE_CHECKING:
    from salvo.sdk._arena.series import ArenaGame, ArenaSeries
    from salvo.sdk._arena.tally import BotTally
    from salvo.server.engine.clock import TimeControl

MOST_GAMES = 10_000_000
_MOST_WORKERS = 256
_FAULTS_SHOWN = 3
_SLOW_GAMES_BORNE = 3

BotArgument = Annotated[
    str,
    typer.Argument(metavar="BOT", help="house:NAME, file.py[:Class], package.module:Class or exec:COMMAND."),
]
SeedOption = Annotated[
    int | None, typer.Option(min=0, max=2**63 - 1, metavar="K", help="Repeat a run. Otherwise one is drawn.")
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, max=_MOST_WORKERS, metavar="N", help="Processes; one for each core.")
]
ShotTimeOption = Annotated[float | None, duration_option("--shot-time", "The longest that a shot may take.")]
RecordsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write each game's record here, one to a line.")
]
ReportOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page of charts here.")]


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        print(f"Repeat this run with --seed {seed}.", file=sys.stderr)
    return seed


def clock(shot_time: float | None) -> "TimeControl":
    from salvo.server.engine.clock import FOR_BOTS

    if shot_time is None:
        return FOR_BOTS
    if not 0.001 <= shot_time <= 3600:
        raise Failure("--shot-time is from 1ms to 1h.")
    shot_ms = round(shot_time * 1000)
    # Placing may include starting a program or loading a model.
    return FOR_BOTS._replace(placement_ms=max(shot_ms, 10_000), shot_ms=shot_ms, reserve_ms=0)


def played(
    all_series: Iterable["ArenaSeries"],
    total: int | None,
    workers: int | None,
    score: Callable[[], str] = str,
) -> Generator["ArenaGame", None, None]:
    """The games in order, with progress on standard error. Close it to stop early."""
    from salvo.sdk._arena.pool import cores, play
    from salvo.sdk._loading.loader import UnloadableBot

    end_as_on_ctrl_c()
    try:
        with progress(total, score) as advance, closing(play(all_series, workers or cores())) as games:
            for game in games:
                yield game
                advance()
    except UnloadableBot as error:
        raise Failure(str(error)) from None


@contextmanager
def measured(
    all_series: Iterable["ArenaSeries"],
    total: int | None,
    workers: int | None,
    records: Path | None,
    score: Callable[[], str],
) -> Iterator[StoppableGames]:
    """The games until Ctrl-C, with their records saved, and their first faults and `score` shown."""
    from salvo.cli.commands.bots.faults import report

    faults: Counter[str] = Counter()
    to_play, to_watch = tee(series._replace(records=bool(records)) for series in all_series)
    series_of_games = (series for series in to_watch for _ in series.numbers)

    def watched(games: Iterable["ArenaGame"]) -> Iterator["ArenaGame"]:
        file, slow = None, 0
        for count, (game, series) in enumerate(zip(games, series_of_games, strict=False), 1):
            if records:
                file = file or stack.enter_context(records.open("w", encoding="utf-8"))
                print(game.record, file=file)
            for seat, kind, error in game.faults:
                faults[series.players[seat]] += 1
                slow += kind == "slow"
                if faults[series.players[seat]] <= _FAULTS_SHOWN:
                    report(error, series.bots[seat], series.all_params[seat])
                if kind == "slow" and slow > max(_SLOW_GAMES_BORNE, count / 10):
                    raise Failure(
                        f"Time ran out in {slow} of {count} games, so the run stopped. "
                        f"Mend {series.bots[seat]}, or raise --shot-time.",
                        ExitStatus.NO,
                    )
            yield game

    with ExitStack() as stack:
        games = stack.enter_context(closing(played(to_play, total, workers, score)))
        with StoppableGames(games, watched) as run:
            yield run
    for name, count in faults.items():
        shown = f" The first {_FAULTS_SHOWN} are shown above." if count > _FAULTS_SHOWN else ""
        print(plain(f"Games in which {name} failed: {count:,}.{shown}"), file=sys.stderr)


def conclude(run: StoppableGames, tallies: Iterable["BotTally"]) -> None:
    """End with the status that a measurement has earned, once its results are out."""
    if run.stopped:
        raise typer.Exit(ExitStatus.INTERRUPTED)
    if any(tally.errors for tally in tallies):
        raise typer.Exit(ExitStatus.NO)

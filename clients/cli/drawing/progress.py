"""A count of games done, on standard error: a bar on a terminal, and elsewhere a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG_EVERY_SECONDS = 5


@contextmanager
def progress(total: int | None, score: Callable[[], str]) -> Iterator[Callable[[], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

        count = "{task.completed:,.0f} " + (f"of {total:,} games" if total else "games")
        timer = TimeRemainingColumn() if total else TimeElapsedColumn()
        console = Console(stderr=True, soft_wrap=True)
        with Progress(
            BarColumn(),
            count,
            timer,
            "{task.description}",
            console=console,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task("", total=total)
            yield lambda: bar.update(task, advance=1, description=score())
        return
    games, logged = 0, time.monotonic()

    def log() -> None:
        nonlocal games, logged
        games += 1
        if time.monotonic() - logged > _LOG_EVERY_SECONDS:
            logged = time.monotonic()
            count = f"{games:,} of {total:,} games" if total else f"{games:,} games"
            print(", ".join(filter(None, [count, score()])), file=sys.stderr)

    yield log

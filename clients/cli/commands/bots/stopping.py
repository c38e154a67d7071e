"""Stopping bots in two steps: the first signal finishes their games, and the second resigns them."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from salvo.cli.failure import ExitStatus, Failure
from salvo.sdk import Runner

RESIGN_SECONDS = 5


@asynccontextmanager
async def stopped_by_signals(*runners: Runner) -> AsyncIterator[None]:
    """For a block that ends when the runners have finished. Resigning ends the command as interrupted."""
    loop, signals = asyncio.get_running_loop(), 0

    def hear() -> None:
        nonlocal signals
        signals += 1
        if signals == 1:
            for runner in runners:
                runner.finish()
            _say("Finishing the running games, and taking no new ones. Ctrl-C or SIGTERM again resigns them.")
        elif not patience.expired():
            for runner in runners:
                runner.resign()
            patience.reschedule(loop.time() + (RESIGN_SECONDS if signals == 2 else 0))
            _say("Resigning the running games.")

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    if before[signal.SIGHUP] is signal.SIG_IGN:  # As under nohup.
        del before[signal.SIGHUP]
    try:
        async with asyncio.timeout(None) as patience:
            for number in before:
                loop.add_signal_handler(number, hear)
            yield
    except TimeoutError:
        if not patience.expired():
            raise
        raise Failure(
            "Some games could not be resigned, and their clocks run on.", ExitStatus.INTERRUPTED
        ) from None
    finally:
        for number, handler in before.items():
            loop.remove_signal_handler(number)
            signal.signal(number, handler)
    if signals > 1:
        raise Failure("", ExitStatus.INTERRUPTED)


def _say(message: str) -> None:
    with suppress(OSError):  # The signal may mean that the terminal has gone.
        print(message, file=sys.stderr)

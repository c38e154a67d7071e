"""How a command ends when it cannot finish: one message on standard error, and an exit status.

Only a fault in Salvo itself, or in a user's bot, shows a traceback.
"""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from types import FrameType

import typer

from salvo.cli.text import one_line, plain


class ExitStatus(IntEnum):
    NO = 1
    WRONG_CALL = 2
    UNREACHABLE = 3
    # What a shell reports for a command that SIGINT or SIGPIPE ended.
    INTERRUPTED = 130
    PIPE_CLOSED = 141


_STATUS_OF_CODE = {
    "ILLEGAL_FLEET": ExitStatus.NO,
    "LIMIT_REACHED": ExitStatus.NO,
    "BENCHED": ExitStatus.NO,
    "MATCH_OVER": ExitStatus.NO,
    "UNAVAILABLE": ExitStatus.UNREACHABLE,
    "OVERLOADED": ExitStatus.UNREACHABLE,
    "STORE_FULL": ExitStatus.UNREACHABLE,
    "TOO_SLOW": ExitStatus.UNREACHABLE,
    "INTERNAL": ExitStatus.UNREACHABLE,
}


class Failure(Exception):
    """Ends the command with `message`, which says what happened and what to do."""

    def __init__(self, message: str, status: int = ExitStatus.WRONG_CALL) -> None:
        super().__init__(message)
        self.status = status


def end_as_on_ctrl_c() -> None:
    """Let SIGTERM and a closed terminal unwind the command as Ctrl-C does, so that it tidies up."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)  # asyncio puts its own here while it runs.
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, interrupt)


@contextmanager
def reported(arguments: Sequence[str]) -> Iterator[None]:
    """Turn whatever a user can cause into a message and an exit status."""

    def shown(message: str) -> str:
        for argument in arguments:  # A line break in a file's name is not one of the message's own.
            message = message.replace(argument, one_line(argument))
        return plain(message)

    try:
        yield
        sys.stdout.flush()
    except BaseException as error:
        cause = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        failure = _failure_of(cause)
        if failure is None:
            if hasattr(error, "format_message") and hasattr(error, "message"):  # Typer prints its own errors.
                error.message = shown(error.message)
            raise
        if str(failure):
            print("salvo:", shown(str(failure)), file=sys.stderr)
        raise typer.Exit(int(failure.status)) from None


def _failure_of(error: BaseException) -> Failure | None:
    from salvo.server.engine.records.verify import Discrepancy
    from salvo.server.engine.refusal import Refusal

    match error:
        case Failure():
            return error
        case Refusal():
            return Failure(str(error), _STATUS_OF_CODE.get(error.code, ExitStatus.WRONG_CALL))
        case Discrepancy():
            return Failure(one_line(str(error)), ExitStatus.NO)
        case KeyboardInterrupt():
            return Failure("", ExitStatus.INTERRUPTED)
        case BrokenPipeError():
            # Python flushes standard output once more as it exits, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return Failure("", ExitStatus.PIPE_CLOSED)
        case UnicodeEncodeError(object=text, reason="surrogates not allowed"):
            return Failure(f"{text[:40]!r} has bytes that are not text in this terminal's encoding.")
        case OSError(strerror=str(reason)):
            return Failure(one_line(f"{error.filename}: {reason}." if error.filename else f"{reason}."))
    return None

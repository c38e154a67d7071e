"""Keeping one damaged record, or one damaged match, from stopping the rest of a competition.

Nothing is deleted for being damaged. It is named in the replica's log once, counted, and passed over.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

import structlog

from salvo.server import metrics
from salvo.server.engine.refusal import Code, Refusal

_log = structlog.get_logger()
Parts = TypeVarTuple("Parts")
Record = TypeVar("Record")
_UNREADABLE = ValueError, TypeError, LookupError, AttributeError


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Refuse a record that cannot be read, by its name."""
    try:
        yield
    except _UNREADABLE as failure:
        _report(what, repr(failure))
        raise Refusal(Code.INTERNAL, f"The store's record of {what} is damaged.") from None


def if_sound(what: str, decode: Callable[[*Parts], Record], *parts: *Parts) -> Record | None:
    """None for a record that cannot be read. One in a newer format is still refused."""
    try:
        return decode(*parts)
    except _UNREADABLE as failure:
        _report(what, repr(failure))
        return None


@contextmanager
def contained(what: str) -> Iterator[None]:
    """Give up the work on one thing if it fails. Losing the store is everyone's trouble, so it is raised."""
    try:
        yield
    except Exception as failure:
        if isinstance(failure, Refusal) and failure.code is Code.UNAVAILABLE:
            raise
        _report(what, repr(failure))


@lru_cache(maxsize=1024)
def _report(what: str, cause: str) -> None:
    metrics.PASSED_OVER.inc()
    _log.error("passed over in a competition", what=what, cause=cause[:200])

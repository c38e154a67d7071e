"""Turning an upload into a bundle. A stranger's zip is opened in another process, never in the replica."""

import asyncio
import signal
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple, NoReturn

from salvo._bundles import BundleError, BundleLimits, clean, entry_point, version_of
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.worker import Worker

_MOST_AT_ONCE = 2
_MOST_WAITING = 200
_MOST_WAITING_OF_AN_ACCOUNT = 8
_LONGEST_SECONDS = 30


class Cleaned(NamedTuple):
    bundle: bytes
    run: str
    version: str


class Cleaning:
    def __init__(self, limits: BundleLimits) -> None:
        self.limits = limits
        self._worker = Worker("reading hand-ins", most_jobs=_MOST_AT_ONCE)
        self._places = asyncio.Semaphore(_MOST_AT_ONCE)
        self._waiting: Counter[str] = Counter()

    @asynccontextmanager
    async def turn(self, account: str, *, unlimited: bool) -> AsyncIterator[None]:
        """An upload is in memory only during its turn."""
        if self._waiting.total() >= _MOST_WAITING or (
            self._waiting[account] >= _MOST_WAITING_OF_AN_ACCOUNT and not unlimited
        ):
            raise Refusal(Code.OVERLOADED, "Too many hand-ins are waiting. Try again shortly.", 1)
        self._waiting[account] += 1
        try:
            async with self._places:
                yield
        finally:
            self._waiting -= Counter([account])

    async def clean(self, upload: bytes, file_name: str, run: str, params: Sequence[str]) -> Cleaned:
        try:
            return await self._worker.run(
                _cleaned, upload, file_name, run, params, self.limits, _LONGEST_SECONDS
            )
        except BundleError as error:
            raise Refusal(Code.BAD_REQUEST, str(error)) from None

    def close(self) -> None:
        self._worker.close()


class _Overdue(BaseException):
    """Not an Exception, which a reader of zips or of source might take for a flaw in one file."""


def _cleaned(
    upload: bytes, file_name: str, run: str, params: Sequence[str], limits: BundleLimits, cpu_seconds: float
) -> Cleaned:
    def give_up(*_: object) -> NoReturn:
        raise _Overdue

    signal.signal(signal.SIGPROF, give_up)
    try:
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            bundle = clean(upload, file_name, limits)
            run = entry_point(bundle, run)
            return Cleaned(bundle, run, version_of(bundle, run, params))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _Overdue:
        raise BundleError(
            f"The upload could not be read within {cpu_seconds:g} s. Make it smaller."
        ) from None

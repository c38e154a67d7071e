"""Waiting on a ladder for rated games, one ticket at a time.

A wait ends with a match or with the ticket taken back, and the server says which, unless it is abandoned.
A notice is passed on once, however many renewals or tickets in a row repeat it.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from salvo.sdk._connection.connection import Connection
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.refusal import Code, Refusal

# A ticket lapses after 10 s. A client that attends hears of its match at once, and any other has to ask.
RENEW_SECONDS = 3.0
ASK_SECONDS = 1.0
FAREWELL_SECONDS = 1.0


def log_notice(notice: str) -> None:
    logging.getLogger("salvo.sdk").warning("The ladder says: %r", notice)


class LadderWaiter:
    """`client_id` names the attending client that is to get the matches, which must `stir` when it does."""

    def __init__(
        self, connection: Connection, rules: str, on_notice: Callable[[str], object], client_id: str = ""
    ) -> None:
        self._rpcs = Rpcs(connection)
        self._rules = rules
        self._on_notice = on_notice
        self._client_id = client_id
        self._one_ticket = asyncio.Lock()
        self._stirred = asyncio.Event()
        self._closed = False
        self._deadline: asyncio.Timeout | None = None
        self._told: str | Code = ""

    def stir(self) -> None:
        """Ask now whether the ticket has been paired."""
        self._stirred.set()

    def close(self) -> None:
        self._closed = True
        self.stir()

    def abandon(self) -> None:
        """Stop waiting for a server that is away. The ticket lapses by itself."""
        self.close()
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(0)

    async def next_match(self) -> str | None:
        """The id of a rated match, already in placement. None if the queue was closed in time."""
        async with self._one_ticket:
            if self._closed:
                return None
            ticket = secrets.token_hex(16)
            try:
                return await self._hold(ticket)
            except Refusal as refusal:
                # The ticket may have been paired between its last renewal and a benching.
                if refusal.code is Code.BENCHED:
                    with suppress(Refusal):
                        if match_id := await self._leave(ticket):
                            return match_id
                raise
            except asyncio.CancelledError:
                with suppress(Refusal, TimeoutError):
                    if match_id := await asyncio.wait_for(self._leave(ticket), FAREWELL_SECONDS):
                        self._on_notice(f"It was too late to leave the queue: match {match_id} has begun.")
                raise

    async def _hold(self, ticket: str) -> str | None:
        try:
            async with asyncio.timeout(None) as self._deadline:
                return await self._wait(ticket) or await self._leave(ticket)
        except TimeoutError:
            return None
        finally:
            self._deadline = None

    async def _wait(self, ticket: str) -> str | None:
        join = partial(self._rpcs.join_queue, rules=self._rules, request_id=ticket, client_id=self._client_id)
        hindered = False
        while not self._closed:
            self._stirred.clear()
            pause = RENEW_SECONDS if self._client_id else ASK_SECONDS
            try:
                answer = (await join()).ticket
            except Refusal as refusal:
                if not refusal.retry_after:
                    raise
                # Its words may count down, so the code says whether it is news.
                self._tell(refusal.code, f"{refusal.message} Waiting to queue again.")
                hindered = True
                # An operator can lift a benching early, so that wait is taken in steps.
                benched = refusal.code is Code.BENCHED
                pause = min(pause, refusal.retry_after) if benched else refusal.retry_after
            else:
                if answer.match_id:
                    self._told = self._told if hindered else ""
                    return answer.match_id
                if answer.notice:
                    self._tell(answer.notice, answer.notice)
                    hindered = True
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stirred.wait(), pause)
        return None

    def _tell(self, subject: str | Code, notice: str) -> None:
        if subject != self._told:
            self._told = subject
            self._on_notice(notice)

    async def _leave(self, ticket: str) -> str | None:
        return (await self._rpcs.leave_queue(rules=self._rules, request_id=ticket)).match_id or None

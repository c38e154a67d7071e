"""The log of what has been done to competitions, accounts and tokens, and by whom. It is kept for good."""

import json
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.damage import if_sound
from salvo.server.store.lists import newest_first
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.overdraft import write_even_if_full

ACTS = keys.directory("acts")  # list of JSON, oldest first
LONGEST_REASON = 200


class Act(NamedTuple):
    time_ms: int
    by: str
    act: str
    subject: str
    reason: str

    def encoded(self) -> str:
        return json.dumps(self._asdict())


def checked_reason(reason: str) -> str:
    if not reason.strip() or len(reason) > LONGEST_REASON or not reason.isprintable():
        raise Refusal(Code.BAD_REQUEST, f"Give a reason: one line of up to {LONGEST_REASON} characters.")
    return reason.strip()


class Acts:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, act: Act, *, needs_room: bool = False) -> None:
        """Call this before the act itself, so that nothing is ever done without a trace.

        An act that `needs_room` is one that a full store refuses, so there it is not logged either.
        """
        command = "RPUSH", ACTS, act.encoded()
        if needs_room:
            await self._store.call(keys.DIRECTORY, *command)
        else:
            await write_even_if_full(self._store, keys.DIRECTORY, *command)

    async def page(self, size: int, end: int | None) -> tuple[list[Act], int]:
        stored, older = await newest_first(self._store, ACTS, size, end)
        return [act for each in stored if (act := if_sound("an act", _act, each))], older


def _act(stored: str) -> Act:
    return Act(**json.loads(stored))

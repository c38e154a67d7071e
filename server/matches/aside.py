"""What is set aside: a match whose log is damaged, a filing that keeps failing, or a key of the wrong type.

The list is in the store, so every replica refuses the same matches, and its
entries stay until an operator voids or retries them.
"""

from collections.abc import Callable

import structlog

from salvo.server import metrics
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.loading import NEWER
from salvo.server.store.matches.damage import Casualty, Damage, Kind
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat

_log = structlog.get_logger()
RETRY_SECONDS = 5
_PUT_OFF_MS = 30_000


class Aside:
    def __init__(self, store: Store, clock: ServiceClock) -> None:
        self.matches: dict[str, Casualty] = {}
        self.on_change: list[Callable[[Casualty], None]] = []
        """Told of each thing that has come onto the store's list, or left it."""
        self._damage = Damage(store)
        self._clock = clock
        self._listed: set[Casualty] = set()
        self._fresh: set[Casualty] | None = None
        self._changes: bytes | None = b"unknown"
        self._edits = 0
        clock.on_beat.append(self._apply)
        store.on_break.append(self._doubt)

    def add(self, name: str, kind: Kind, cause: str) -> None:
        casualty = Casualty(name, kind, cause, self._clock.now())
        if kind == "match":
            self.matches[name] = casualty
            self._note_edit()
        _log.error("set aside", kind=kind, name=name, cause=cause)
        in_background(self._damage.add(casualty))

    def refusal(self, match_id: str) -> Refusal:
        if self.matches[match_id].cause == NEWER:
            return Refusal(
                Code.NEWER_FORMAT, f"Match {match_id} was stored by a newer Salvo. Upgrade this server."
            )
        message = f"Match {match_id} is damaged, and is set aside until an operator retries or voids it."
        return Refusal(Code.INTERNAL, message, RETRY_SECONDS)

    async def put_off(self, match_id: str, count: int | None = None) -> None:
        """Put off its deadline, or with `count` its filing, unless a newer replica may be able to take it."""
        if (casualty := self.matches.get(match_id)) and casualty.cause != NEWER:
            await self._damage.put_off(match_id, count, self._clock.now() + _PUT_OFF_MS)

    async def remove(self, name: str, credit: tuple[int, int] | None = None) -> None:
        """A match that plays on is let through only by the heartbeat that also brings its credit."""
        await self._damage.remove(name, credit)
        self._note_edit()
        self._clock.hurry()
        if credit is None:
            self.matches.pop(name, None)

    async def look(self) -> None:
        """Read the list if it has changed. The heartbeat that follows puts it into effect."""
        edits = self._edits
        if (changes := await self._damage.changes()) != self._changes:
            listed = await self._damage.listed()
            if edits == self._edits:
                self._fresh, self._changes = set(listed), changes

    def _note_edit(self) -> None:
        """A list that was read before this replica's own change would undo that change."""
        self._edits += 1
        self._fresh = None
        self._doubt()

    def _doubt(self) -> None:
        self._changes = b"unknown"

    def _apply(self, _: Beat) -> None:
        if self._fresh is None:
            return
        # What this replica set aside may have come onto the list and left it since the last look.
        changed = (self._fresh ^ self._listed) | (set(self.matches.values()) - self._fresh)
        self._listed, self._fresh = self._fresh, None
        # Each replica finds out for itself whether a log is too new for it.
        self.matches = {
            it.name: it
            for it in self._listed
            if it.kind == "match" and (it.cause != NEWER or it.name in self.matches)
        }
        metrics.SET_ASIDE.set(len(self._listed))
        for casualty in changed:
            for callback in self.on_change:
                callback(casualty)

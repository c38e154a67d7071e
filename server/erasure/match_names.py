"""Replacing names in a match's log and in its record in the archive.

Only the two opening events name anyone, and no commitment covers a name, so the match still verifies.
"""

from collections.abc import Iterable

from google.protobuf.message import DecodeError

from salvo.server.matches import packing
from salvo.server.store.erasure.items import Item, Items
from salvo.server.store.erasure.plans import Plan
from salvo.v1.events_pb2 import Event


class MatchNames:
    def __init__(self, items: Items, plan: Plan) -> None:
        self._items, self._plan = items, plan

    def players_in(self, opening: Iterable[bytes]) -> set[str]:
        """Those of the plan's players that sit in a match."""
        found: set[str] = set()
        for stored in opening:
            try:
                event = Event.FromString(stored)
            except DecodeError:
                found |= {self._plan.subject} if self._plan.is_in(stored) else set()
            else:
                found.update(filter(self._plan.concerns, (*event.created.players, *event.accepted.players)))
        return found

    async def clear_log(self, key: bytes, opening: list[bytes]) -> bool:
        """Whether there was anything to change, here and below."""
        changed = False
        for index, stored in enumerate(opening):
            if self.players_in([stored]) and (new := self._renamed_event(stored)) != stored:
                at = b"%d" % index
                await self._items.replace(key, "list", Item(at, stored), Item(at, new))
                changed = True
        return changed

    async def clear_record(self, key: bytes, record: bytes) -> bool:
        if record[:1] > bytes([packing.FORMAT]):
            raise packing.NewerFormat
        if not self._plan.is_in(packing.legible(record)):
            return False
        try:
            new = packing.with_outline(record, self._rename)
        except Exception:  # No one can read it, so the name is all that it still gives.
            await self._items.delete(key)
            return True
        if new != record:
            await self._items.replace(key, "string", Item(b"", record), Item(b"", new))
        return new != record

    async def clear_damaged(self, key: bytes) -> bool:
        """What was kept for the operator to look at goes whole if it holds a name."""
        async for field, value in self._items.of(key, await self._items.kind(key)):
            if self._plan.is_in(b" ".join((field, value, packing.legible(value)))):
                await self._items.delete(key)
                return True
        return False

    def _renamed_event(self, stored: bytes) -> bytes:
        try:
            event = Event.FromString(stored)
        except DecodeError:
            return b"damaged"
        return event.SerializeToString() if self._rename(event) else stored

    def _rename(self, event: Event) -> bool:
        players = event.created.players or event.accepted.players
        renamed = list(map(self._plan.name, players))
        if changed := renamed != list(players):
            if versions := event.created.versions:
                versions[:] = list(map(self._plan.version, players, versions))
            players[:] = renamed
        return changed

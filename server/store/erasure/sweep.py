"""Replacing a plan's names in one key. Each change is one step, and finds nothing to do when repeated."""

import re

from google.protobuf.message import DecodeError

from salvo.server.store import keys
from salvo.server.store.erasure.items import Item, Items
from salvo.server.store.erasure.places import QUEUE, Change, Place, new_key, places
from salvo.server.store.erasure.plans import Plan


class Sweep:
    def __init__(self, items: Items, plan: Plan) -> None:
        self._items, self._plan, self._places = items, plan, places(plan)

    async def clear(self, key: bytes) -> bool:
        """Whether there was anything to change."""
        _, rest = keys.split(key)
        target = new_key(self._plan, key, rest)
        if target is None:
            await self._items.delete(key)
            return True
        changed = [await self._clear_items(key, it) for it in self._places if re.fullmatch(it.key, rest)]
        if target != key:
            await self._items.move(key, target)
        return any(changed) or target != key

    async def leave_queue(self, key: bytes) -> None:
        """Clear the key only if it is a ladder's queue, from which new games could come."""
        if re.fullmatch(QUEUE, keys.split(key)[1]):
            await self.clear(key)

    async def _clear_items(self, key: bytes, place: Place) -> bool:
        kind, changed = await self._items.kind(key), False
        async for old in self._items.of(key, kind):
            if place.only in (None, old.field):
                new = Item(self._changed(old.field, place.field), self._changed(old.value, place.value))
                if place.own_value and self._plan.concerns(old.field.decode(errors="replace")):
                    new = new._replace(value=self._changed(new.value, place.own_value))
                if new != old:
                    removed = bool(old.field) and not new.field
                    await self._items.replace(key, kind, old, None if removed else new, place.revised)
                    changed = True
        return changed

    def _changed(self, stored: bytes, change: Change | None) -> bytes:
        try:
            return change(stored) if change else stored
        except (ValueError, TypeError, LookupError, AttributeError, DecodeError):
            # A damaged record stays, as damaged as it was, but without the names.
            return self._plan.text(stored.decode(errors="surrogateescape")).encode(errors="surrogateescape")

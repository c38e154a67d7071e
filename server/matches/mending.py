"""Mending what is set aside. Every step can be repeated."""

import asyncio
from random import SystemRandom

from salvo.server.chores import in_background
from salvo.server.engine.commands import Void
from salvo.server.engine.decide import decide
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.soundness import half_done
from salvo.server.matches import entries
from salvo.server.matches.aside import RETRY_SECONDS, Aside
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import Commits
from salvo.server.matches.loading import Loaded, load
from salvo.server.store.matches.damage import PARTITION_OF_KEY, Casualty, Damage
from salvo.server.store.matches.logs import LEASE_MS
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import GRACE_MS, SILENCE_MS


class Mending:
    def __init__(self, store: Store, aside: Aside, commits: Commits, clock: ServiceClock) -> None:
        self._damage = Damage(store)
        self._aside = aside
        self._commits = commits
        self._clock = clock
        aside.on_change.append(self._changed)

    async def check_keys(self) -> None:
        """Move away any key that many matches share and that has the wrong type, and make it again."""
        for key in await self._damage.move_damaged_keys():
            self._aside.add(key, "key", "it had the wrong type, so it was moved away and made again")
            in_background(self._rebuild(PARTITION_OF_KEY[key]))

    async def listed(self) -> list[Casualty]:
        return await self._damage.listed()

    async def retry(self, casualty: Casualty) -> None:
        name, credit = casualty.name, None
        if casualty.kind == "key":
            await self._rebuild(PARTITION_OF_KEY[name])
        else:
            if fault := (await self._load(name)).fault:
                message = f"The log of match {name} is still damaged: {fault}. Repair it, or void the match."
                raise Refusal(Code.WRONG_PHASE, message)
            now = self._clock.now()
            if casualty.kind == "match":
                self._clock.require_upgrade("Crediting a match for its time set aside")
                credit = casualty.time_ms - SILENCE_MS, now + RETRY_SECONDS * 1000 + GRACE_MS
            await self._damage.take_up(name, now + LEASE_MS)  # By then its credit is known everywhere.
        await self._aside.remove(name, credit)

    async def end_if_aside(self, match_id: str) -> bool:
        """Keep the sound start of a damaged log, ended as void. With no sound start, no log is left."""
        if match_id not in self._aside.matches:
            return False
        steps = (await self._load(match_id)).steps
        if steps and half_done(steps[-1].state):
            steps.pop()
        events = [step.stored for step in steps]
        for event in decide(steps[-1].state, Void(), self._clock.now(), SystemRandom()) if steps else ():
            events.append(entries.to_stored(len(events) + 1, event))
        await self._damage.replace_log(match_id, events)
        await self._aside.remove(match_id)
        return True

    async def _load(self, match_id: str) -> Loaded:
        log = await self._damage.whole_log(match_id)
        return Loaded([], "its key is not a list") if log is None else load(match_id, None, 0, log)

    async def _rebuild(self, partition: int) -> None:
        async for ids in self._damage.matches_in(partition):
            now = self._clock.now()
            await asyncio.gather(*(self._damage.take_up(each, now, unless_filed=True) for each in ids))

    def _changed(self, casualty: Casualty) -> None:
        """Wakes may have been missed meanwhile, and the store may have forgotten whom to wake."""
        cache = self._commits.cache
        if casualty.kind == "key":
            partition = PARTITION_OF_KEY.get(casualty.name)
            touched = [cached for cached in cache.values() if cached.partition == partition]
        else:
            touched = [cache[casualty.name]] if casualty.name in cache else []
        for cached in touched:
            cached.wakes_on = ""
        self._commits.catch_up([cached.id for cached in touched])

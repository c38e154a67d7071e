"""The rules that a server plays: the presets, those that admins have named, and a challenge's own.

A name stands for one rule set for good, so that ladders, tournaments and hosted bots need only the name.
Only the presets are known to be quick to lay out. Other fleets are checked and drawn off the event loop.
"""

import asyncio
from random import SystemRandom
from weakref import WeakValueDictionary

from salvo.server.caller import Caller
from salvo.server.engine.layouts import check_room, random_fleet
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import DEFAULT_RULES, ORIGINAL_RULES, PRESETS, Rules
from salvo.server.engine.ship import Fleet
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.acts import Act
from salvo.server.store.damage import contained
from salvo.server.store.matches.rule_sets import RuleSets
from salvo.server.store.redis.connection import Store
from salvo.server.worker import Worker

MOST_ADDED = 50
_MOST_REMEMBERED = 256


class Rulebook:
    def __init__(self, store: Store, clock: ServiceClock) -> None:
        self._stored = RuleSets(store)
        self._clock = clock
        self._named = dict(PRESETS)
        self._with_room: dict[Rules, None] = {}
        self._checking: set[str] = set()
        self._turns: WeakValueDictionary[Rules, asyncio.Lock] = WeakValueDictionary()
        # A check takes far longer than a layout, and no match may wait behind one.
        self._checker = Worker("checking rule sets", most_jobs=4)
        self._drawer = Worker("drawing fleets", most_jobs=200)
        store.on_break.append(self._forget)

    def close(self) -> None:
        self._checker.close()
        self._drawer.close()

    def known(self) -> list[Rules]:
        """What this replica has read so far."""
        return list(self._named.values())

    async def all(self) -> list[Rules]:
        """The presets, and then the others by name. One that cannot be read is left out."""
        found = list(PRESETS.values())
        for name in await self._stored.names():
            with contained(f"the rule set {name}"):
                found.append(await self.named(name))
        return found

    async def named(self, name: str) -> Rules:
        """In any letter case. No name stands for the default."""
        if rules := await self._find(name[:64].strip().lower() if name else DEFAULT_RULES.name):
            return rules
        choice = ", ".join([*PRESETS, *await self._stored.names()])
        raise Refusal(Code.UNKNOWN_RULES, f"There is no rule set {name[:40]!r}. Choose {choice}.")

    def require_upgrade(self, rules: Rules) -> None:
        """Refuse to start anything under rules that a live replica would misplay."""
        if rules not in ORIGINAL_RULES:
            self._clock.require_upgrade(f"Play under the {rules.name} rules")

    async def check_name(self, rules: Rules) -> None:
        if await self._find(rules.name) not in (None, rules):
            message = f"This server has other rules called {rules.name}, and they never change."
            raise Refusal(Code.NAME_TAKEN, f"{message} Give these another name.")

    async def check(self, caller: Caller, rules: Rules) -> None:
        """Refuse rules that have the name of others, or whose fleet has too little room."""
        await self.check_name(rules)
        # A burst of challenges under the same rules needs only the first one's check.
        async with self._turns.setdefault(rules, asyncio.Lock()):
            if self._named.get(rules.name) != rules and rules not in self._with_room:
                await self._check_room(caller, rules)

    async def add(self, caller: Caller, rules: Rules) -> None:
        """Adding the same rules again changes nothing."""
        self._clock.require_upgrade("Adding a rule set")
        await self.check(caller, rules)
        act = Act(self._clock.now(), caller.account, "add_rules", rules.name, "")
        if rules.name not in PRESETS and not await self._stored.add(rules, MOST_ADDED, act):
            raise Refusal(Code.LIMIT_REACHED, f"A server has at most {MOST_ADDED} rule sets of its own.")
        await self.check_name(rules)  # Another admin may have taken the name meanwhile.

    async def draw_fleet(self, rules: Rules) -> Fleet:
        return _draw(rules) if rules in PRESETS.values() else await self._drawer.run(_draw, rules)

    async def _find(self, name: str) -> Rules | None:
        if name not in self._named and (rules := await self._stored.get(name)):
            self._named[name] = rules
        return self._named.get(name)

    async def _check_room(self, caller: Caller, rules: Rules) -> None:
        if caller.account in self._checking and not caller.unlimited:
            message = "The server is still checking other rules of yours. Try again shortly."
            raise Refusal(Code.OVERLOADED, message, 1)
        self._checking.add(caller.account)
        try:
            await self._checker.run(check_room, rules)
        except ValueError as error:
            raise Refusal(Code.BAD_REQUEST, str(error)) from None
        finally:
            self._checking.discard(caller.account)
        self._with_room[rules] = None
        if len(self._with_room) > _MOST_REMEMBERED:
            del self._with_room[next(iter(self._with_room))]

    def _forget(self) -> None:
        """A store that comes back may be another."""
        self._named = dict(PRESETS)


def _draw(rules: Rules) -> Fleet:
    return random_fleet(rules, SystemRandom())

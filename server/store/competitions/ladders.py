"""Each ladder's settings and seasons. They change as a whole, and only from the state that was read."""

import json
from typing import Any, NamedTuple

from salvo.server.engine.clock import FOR_BOTS, FOR_PEOPLE, TimeControl, TimeoutPolicy
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script

LADDERS = keys.directory("ladders")  # hash: a ladder's name -> its settings
_SWAP = script(__name__, "ladder_swap")
_FORMAT = 1


def packed(*values: object) -> str:
    return json.dumps([_FORMAT, *values], separators=(",", ":"))


def unpacked(stored: bytes) -> list[Any]:
    found, *values = json.loads(stored)
    if found > _FORMAT:
        message = f"This ladder is stored in format {found}, and this server reads {_FORMAT}. Upgrade it."
        raise Refusal(Code.NEWER_FORMAT, message)
    return list(values)


class LadderId(NamedTuple):
    rules: str
    people: bool

    def __str__(self) -> str:
        return f"{self.rules}/{'people' if self.people else 'bots'}"

    def key(self, part: str) -> bytes:
        return keys.directory(f"ladder:{self}:{part}")


class SeasonId(NamedTuple):
    ladder: LadderId
    number: int

    def __str__(self) -> str:
        """The `competition` of the season's matches."""
        return f"ladder:{self.ladder}/{self.number}"

    @classmethod
    def parse(cls, competition: str) -> "SeasonId":
        rules, kind, number = competition.removeprefix("ladder:").split("/")
        return cls(LadderId(rules, kind == "people"), int(number))

    def key(self, part: str) -> bytes:
        return self.ladder.key(f"{self.number}:{part}")


class Season(NamedTuple):
    """`closes_ms` is 0 while no end is set."""

    number: int
    name: str
    opens_ms: int
    closes_ms: int


class Ladder(NamedTuple):
    """`stored` is what the store held when this was read, for a script to check that it still does."""

    id: LadderId
    time_control: TimeControl
    paused: bool = False
    seasons: tuple[Season, ...] = ()
    stored: bytes = b""


class Ladders:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, ladder: LadderId) -> Ladder:
        stored = await self._store.call(keys.DIRECTORY, "HGET", LADDERS, str(ladder))
        if stored is None:
            usual = FOR_PEOPLE if ladder.people else FOR_BOTS
            return Ladder(ladder, usual._replace(policy=TimeoutPolicy.FORFEIT))
        (placement, shot, reserve, policy), paused, seasons = unpacked(stored)
        control = TimeControl(placement, shot, reserve, TimeoutPolicy(policy))
        return Ladder(ladder, control, paused, tuple(Season(*season) for season in seasons), stored)

    async def save(self, ladder: Ladder) -> bool:
        """False if the ladder has changed since it was read."""
        arguments = str(ladder.id), ladder.stored, packed(ladder.time_control, ladder.paused, ladder.seasons)
        return bool(await self._store.run(keys.DIRECTORY, _SWAP, (LADDERS,), arguments))

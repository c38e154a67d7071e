"""Tournaments as they are stored: JSON for the tournament, and for each of its rounds.

A change is saved only if nothing else was saved since it was read, so two replicas never disagree.
"""

import asyncio
import json
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.plays import ORIGINAL, needed_for
from salvo.server.store.competitions.tournaments import NEVER, Tournaments
from salvo.server.store.damage import contained, decoding
from salvo.server.tournaments.series import Series
from salvo.server.tournaments.tournament import Format, Round, Schedule, Stage, Terms, Tournament

_FORMAT = 2
# Format 2 adds these fields. They are written only where they are set, so that a tournament that needs none
# stays in format 1, which earlier releases can run. Rules that they do not know need format 2 as well.
_ADDED = frozenset({"closed", "one_per_account", "paused", "corrected", "disqualified", "late"})
_FORMAT_1_SERIES = Series._fields.index("awarded")


class SavedTournament(NamedTuple):
    """`results` are the marks of games that have ended and may not be in the schedule yet, by match id."""

    tournament: Tournament
    schedule: Schedule
    revision: bytes
    results: dict[str, str]


class TournamentStorage:
    def __init__(self, stored: Tournaments) -> None:
        self._stored = stored
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn(self, name: str) -> asyncio.Lock:
        """Only spares work: one replica's own changes queue here instead of undoing each other's reads."""
        return self._turns.setdefault(name.lower(), asyncio.Lock())

    async def find(self, name: str) -> Tournament | None:
        head = await self._stored.head(name)
        with decoding(f"the tournament {name}"):
            return _tournament(head) if head else None

    async def get(self, name: str) -> Tournament:
        if tournament := await self.find(name):
            return tournament
        raise _unknown(name)

    async def page(self, size: int, end: int | None) -> tuple[list[Tournament], int]:
        async def readable(name: str) -> Tournament | None:
            with contained(f"the tournament {name}"):
                return await self.get(name)
            return None

        names, older = await self._stored.names(size, end)
        return [each for each in await asyncio.gather(*map(readable, names)) if each], older

    async def read(self, name: str) -> SavedTournament:
        found = await self._stored.read(name)
        if found is None:
            raise _unknown(name)
        with decoding(f"the tournament {name}"):
            return SavedTournament(
                _tournament(found.head), tuple(map(_round, found.rounds)), found.revision, found.results
            )

    async def add(self, tournament: Tournament, most: int) -> bool:
        terms = tournament.terms
        return await self._stored.add(terms.name, _head(tournament), terms.starts_ms or NEVER, most)

    async def save(self, read: SavedTournament, tournament: Tournament, schedule: Schedule) -> bool:
        """The schedule has taken in the results that were read. False means: read again."""
        rounds = {
            index: json.dumps(list(map(_shortest, pairings)), separators=(",", ":"))
            for index, pairings in enumerate(schedule)
            if (pairings,) != read.schedule[index : index + 1]
        }
        due: int | None = None
        if tournament.stage is Stage.REGISTRATION:
            due = tournament.terms.starts_ms or NEVER
        elif tournament.stage is Stage.RUNNING or any(it.playing for each in schedule for it in each):
            due = 0
        name = tournament.terms.name
        return await self._stored.save(name, read.revision, _head(tournament), rounds, read.results, due)


def _unknown(name: str) -> Refusal:
    return Refusal(Code.NOT_FOUND, f"There is no tournament {name[:40]!r}. See: salvo tournament list")


def _head(tournament: Tournament) -> str:
    head, terms = (
        {field: value for field, value in part._asdict().items() if value or field not in _ADDED}
        for part in (tournament, tournament.terms)
    )
    released = needed_for(tournament.terms.rules) == ORIGINAL
    return json.dumps(
        {"format": 1 if released and _ADDED.isdisjoint(head | terms) else 2, **head, "terms": terms}
    )


def _shortest(series: Series) -> tuple[object, ...]:
    return series if series.awarded or series.annulled else series[:_FORMAT_1_SERIES]


def _tournament(head: bytes) -> Tournament:
    fields = json.loads(head)
    if (format := fields.pop("format")) > _FORMAT:
        raise Refusal(
            Code.NEWER_FORMAT,
            f"A tournament is stored in format {format}, and this server reads up to {_FORMAT}. Upgrade it.",
        )
    terms = fields["terms"]
    placement, shot, reserve, policy = terms["time_control"]
    terms["time_control"] = TimeControl(placement, shot, reserve, TimeoutPolicy(policy))
    terms["format"] = Format(terms["format"])
    fields["terms"], fields["stage"] = Terms(**terms), Stage(fields["stage"])
    fields["entrants"], fields["left"] = tuple(fields["entrants"]), tuple(fields["left"])
    fields["disqualified"] = tuple(fields.get("disqualified", ()))
    return Tournament(**fields)


@lru_cache(maxsize=256)
def _round(stored: bytes) -> Round:
    return tuple(
        Series._make(tuple(part) if isinstance(part, list) else part for part in series)
        for short in json.loads(stored)
        for series in [[*short, (), ()] if len(short) == _FORMAT_1_SERIES else short]
    )

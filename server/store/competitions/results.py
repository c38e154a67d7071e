"""Rated results, kept for good, and the counts that follow from them.

A season's counts are always those of its results that are not voided.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Literal, NamedTuple

from salvo.server.engine.events import Reason
from salvo.server.store import keys
from salvo.server.store.acts import ACTS
from salvo.server.store.competitions.ladders import SeasonId, packed, unpacked
from salvo.server.store.competitions.rulings import RULINGS
from salvo.server.store.competitions.tables import counted_in
from salvo.server.store.damage import if_sound
from salvo.server.store.lists import newest_first
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import named_script

FORFEITS_TO_BENCH = 5
_FIRST_BENCHING_MS, _LONGEST_BENCHING_MS = 60_000, 3_600_000
_CHUNK = 200

_RECORD = named_script(__name__, "ladder_record")
_VOID = named_script(__name__, "ladder_void")
_RESTORE = named_script(__name__, "ladder_restore")
_AMEND = named_script(__name__, "ladder_amend")
_RESULTS = keys.directory("ladders:results")  # hash: match id -> its result
_VOIDED = keys.directory("ladders:voided")  # set: match ids
# hash: match id -> why its result is void: "m" for the match itself, and "0" or "1" for a seat's player
_GROUNDS = keys.directory("ladders:grounds")
_OF_ALL_SEASONS = {"results": _RESULTS, "voided": _VOIDED, "grounds": _GROUNDS}


class RatedResult(NamedTuple):
    """Pairs are indexed by seat."""

    match_id: str
    season: SeasonId
    players: tuple[str, str]
    versions: tuple[str, str]
    first: int
    winner: int
    reason: Reason
    ended_ms: int
    voided: bool = False


class Conduct(NamedTuple):
    """A game that is played out ends both seats' runs of forfeits. `reason` is given if this one benches."""

    ending: Literal["played", "forfeit", ""]
    reason: str = ""


class Results:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def record(
        self, result: RatedResult, owners: Sequence[str], paired_ms: int, conduct: Conduct, now: int
    ) -> bool:
        """False if the result was recorded before. `owners` is indexed by seat."""
        season, (script_keys, arguments) = result.season, _counting(result)
        script_keys |= {
            "matches": _matches(season, ""),
            "forfeits": season.key("forfeits"),
            "rulings": RULINGS,
            "acts": ACTS,
        }
        for side, seat in _sides(result):
            script_keys[f"{side}_matches"] = _matches(season, result.players[seat])
            script_keys[f"{side}_seasons"] = _seasons(result.players[seat])
            arguments[f"{side}_owner"] = owners[seat]
        arguments |= {
            "result": _stored(result),
            "season": str(season),
            "paired": paired_ms,
            "now": now,
            "ending": conduct.ending,
            "reason": conduct.reason,
            "most_forfeits": FORFEITS_TO_BENCH,
            "shortest": _FIRST_BENCHING_MS,
            "longest": _LONGEST_BENCHING_MS,
        }
        return bool(await self._store.run_named(keys.DIRECTORY, _RECORD, script_keys, arguments))

    async def amend(self, result: RatedResult) -> None:
        """Put this in the place of the result that is kept for its match."""
        script_keys, arguments = _counting(result)
        arguments |= {"result": _stored(result), "seat": result.winner}
        await self._store.run_named(keys.DIRECTORY, _AMEND, script_keys, arguments)

    async def void(self, result: RatedResult, player: str = "") -> bool:
        """Void it on account of one of its players, or else by itself. False if it was voided before."""
        script_keys, arguments = _counting(result)
        arguments["ground"] = result.players.index(player) if player else "m"
        return bool(await self._store.run_named(keys.DIRECTORY, _VOID, script_keys, arguments))

    async def restore(self, result: RatedResult, player: str, owners: Mapping[str, str]) -> bool:
        """Undo the voiding on account of `player`, or with none every voiding. True if it counts again."""
        script_keys, arguments = _counting(result)
        arguments |= {"withdrawn": _withdrawn(result, player), "ended": result.ended_ms}
        arguments |= {f"{side}_owner": owners[result.players[seat]] for side, seat in _sides(result)}
        return bool(await self._store.run_named(keys.DIRECTORY, _RESTORE, script_keys, arguments))

    async def restorable(self, results: Sequence[RatedResult], player: str) -> list[RatedResult]:
        """Those that `restore` would count again."""
        if not (voided := [result for result in results if result.voided]):
            return []
        grounds = await self._store.call(keys.DIRECTORY, "HMGET", _GROUNDS, *(it.match_id for it in voided))
        return [
            result
            for result, standing in zip(voided, grounds, strict=True)
            if set((standing or b"").decode()) <= set(_withdrawn(result, player))
        ]

    async def void_ahead(self, match_id: str) -> bool:
        """Void a rated match whose result may have yet to come."""
        done = await self._store.run_named(keys.DIRECTORY, _VOID, _OF_ALL_SEASONS, {"id": match_id})
        return bool(done) if done >= 0 else any([await self.void(each) for each in await self.of([match_id])])

    async def of(self, match_ids: Sequence[str]) -> list[RatedResult]:
        """The results of those of the matches that have one that can be read."""
        if not match_ids:
            return []
        found, voided = await asyncio.gather(
            self._store.call(keys.DIRECTORY, "HMGET", _RESULTS, *match_ids),
            self._store.call(keys.DIRECTORY, "SMISMEMBER", _VOIDED, *match_ids),
        )
        kept = (each for each in zip(match_ids, found, voided, strict=True) if each[1])
        return [result for each in kept if (result := if_sound(f"the result of {each[0]}", _result, *each))]

    async def page(
        self, season: SeasonId, player: str, size: int, end: int | None
    ) -> tuple[list[RatedResult], int]:
        """The results before position `end`, newest first, and the next page's `end`, or 0."""
        ids, older = await newest_first(self._store, _matches(season, player), size, end)
        return await self.of(ids), older

    async def all_of(self, player: str, only: SeasonId | None = None) -> AsyncIterator[list[RatedResult]]:
        """A player's results in one season, or on every ladder and in every season, a chunk at a time."""
        stored = await self._store.call(keys.DIRECTORY, "SMEMBERS", _seasons(player))
        for season in [only] if only else [SeasonId.parse(each.decode()) for each in stored]:
            end = None
            while end != 0:
                results, end = await self.page(season, player, _CHUNK, end)
                yield results

    async def head_to_head(self, season: SeasonId, player: str) -> dict[str, list[int]]:
        """Wins and losses, by opponent."""
        found = await self._store.call(keys.DIRECTORY, "HGETALL", _rivals(season, player))
        records: dict[str, list[int]] = {}
        for field, games in zip(found[::2], found[1::2], strict=True):
            records.setdefault(field[1:].decode(), [0, 0])[field.startswith(b"-")] = int(games)
        return records


def _stored(result: RatedResult) -> str:
    return packed(str(result.season), *result[2:-1])


def _result(match_id: str, stored: bytes, voided: int) -> RatedResult:
    season, players, versions, first, winner, reason, ended_ms = unpacked(stored)
    seats = tuple(players), tuple(versions)
    return RatedResult(
        match_id, SeasonId.parse(season), *seats, first, winner, Reason(reason), ended_ms, bool(voided)
    )


def _withdrawn(result: RatedResult, player: str) -> str:
    return str(result.players.index(player)) if player else "m01"


def _sides(result: RatedResult) -> list[tuple[str, int]]:
    return [("winner", result.winner), ("loser", 1 - result.winner)]


def _counting(result: RatedResult) -> tuple[dict[str, bytes], dict[str, Argument]]:
    """The keys and arguments that recording and voiding share."""
    script_keys = _OF_ALL_SEASONS | counted_in(result.season)._asdict()
    arguments: dict[str, Argument] = {"id": result.match_id}
    for side, seat in _sides(result):
        script_keys[f"{side}_rivals"] = _rivals(result.season, result.players[seat])
        arguments |= {side: result.players[seat], f"{side}_version": result.versions[seat]}
    return script_keys, arguments


def _matches(season: SeasonId, player: str) -> bytes:
    """List: the ids of a player's matches, or with no name of everyone's, oldest first."""
    return season.key(f"matches:{player}")


def _rivals(season: SeasonId, player: str) -> bytes:
    """Hash: "+opponent" -> wins, and "-opponent" -> losses."""
    return season.key(f"rivals:{player}")


def _seasons(player: str) -> bytes:
    """Set: the seasons in which the player has results."""
    return keys.directory(f"ladders:seasons:{player}")

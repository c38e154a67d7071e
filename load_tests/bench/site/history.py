"""Fills an empty store with players and archived ladder games, through the server's own store classes.

Playing them all would take too long. The engine plays a few hundred, and each stored game is one of those
under its own id, players and date. The logs are not stored, as if they had expired.
"""

import asyncio
import time
from random import Random
from typing import NamedTuple

from salvo.server.engine.clock import FOR_BOTS, FOR_PEOPLE
from salvo.server.engine.commands import Accept, Command, ConfirmFleet, Fire
from salvo.server.engine.decide import decide
from salvo.server.engine.events import Created, Event, Reason
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import apply, begin
from salvo.server.engine.rules import CLASSIC
from salvo.server.matches import entries, packing
from salvo.server.store import keys
from salvo.server.store.accounts.directory import Conditions, Directory, StoredPlayer
from salvo.server.store.competitions.ladders import Ladder, LadderId, Ladders, Season, SeasonId
from salvo.server.store.competitions.results import Conduct, RatedResult, Results
from salvo.server.store.format import Secret, open_format
from salvo.server.store.matches.archive import Archive
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.steps import Listing
from salvo.server.store.redis.connection import Store
from salvo.v1 import events_pb2

REGULARS = 30
"""The first players. One of them plays in every tenth game."""

_SEASON = SeasonId(LadderId("classic", False), 1)
_PLAYED = 200
_AT_ONCE = 200
_YEAR_MS = 365 * 86_400_000


class History(NamedTuple):
    """Bytes are for one game. `key_bytes` is its record as the store holds it, with the key and padding."""

    players: list[str]
    matches: list[str]
    record_bytes: list[int]
    key_bytes: float
    all_bytes: float


async def write_history(url: str, players: int, games: int) -> History:
    store = Store(url)
    holding = asyncio.create_task(store.keep_connected())
    try:
        await store.up.wait()
        await open_format(store, Secret())
        return await _write(store, players, games)
    finally:
        holding.cancel()
        await asyncio.wait([holding])


async def _write(store: Store, player_count: int, games: int) -> History:
    rng, opens = Random(1), int(time.time() * 1000) - _YEAR_MS
    directory, archive, results = Directory(store), Archive(store), Results(store)
    inboxes = Inboxes(store, _YEAR_MS)
    await Ladders(store).save(Ladder(_SEASON.ladder, FOR_BOTS, seasons=(Season(1, "first", opens, 0),)))
    names = [f"bot-{rng.getrandbits(16):04x}-{number}" for number in range(player_count)]
    players = [StoredPlayer(name, name, False) for name in names]
    for start in range(0, player_count, _AT_ONCE):
        some = players[start : start + _AT_ONCE]
        await asyncio.gather(*(directory.add_account(player, None, Conditions()) for player in some))
    played = [packing.split(_play(rng, slow=number % 4 == 0)) for number in range(min(games, _PLAYED))]
    ids = ["".join(rng.choices(keys.ID_ALPHABET, k=keys.ID_LENGTH)) for _ in range(games)]

    async def add(number: int) -> int:
        one = rng.randrange(REGULARS) if number % 10 == 0 else rng.randrange(player_count)
        seats = players[one], players[(one + rng.randrange(1, player_count)) % player_count]
        pair, began = (seats[0].name, seats[1].name), opens + number * (_YEAR_MS - 86_400_000) // games
        outline, shots = played[number % len(played)]
        _recast(outline, pair, began)
        record, winner, ended = packing.join(outline, shots), outline[-1].ended.winner, outline[-1].time_ms
        result = RatedResult(ids[number], _SEASON, pair, ("", ""), 0, winner, Reason.FLEET_SUNK, ended)
        await asyncio.gather(
            archive.put(ids[number], record, None, even_if_full=False),
            results.record(result, pair, began, Conduct("played"), ended),
            *(inboxes.list_match(each, Listing(ids[number], began, True, ended)) for each in (None, *seats)),
        )
        return len(record)

    before, sizes = await _used_memory(store), []
    for start in range(0, games, _AT_ONCE):
        sizes += await asyncio.gather(*map(add, range(start, min(games, start + _AT_ONCE))))
    growth = await _used_memory(store) - before
    held = [
        await store.call(keys.partition_of_match(match_id), "MEMORY", "USAGE", keys.archived(match_id))
        for match_id in ids[:_PLAYED]
    ]
    return History(names, ids, sizes, sum(held) / len(held), growth / games)


def _play(rng: Random, *, slow: bool) -> list[bytes]:
    """The log of a game of random shots. Each takes up to 10 s if it is `slow`, or else up to 50 ms."""
    control, players = FOR_PEOPLE if slow else FOR_BOTS, ("one", "other")
    terms = Created("", CLASSIC, control, players, first=0, rated=True, competition=str(_SEASON))
    log = [Event(0, terms)]
    match = begin(log[0])

    def do(command: Command) -> None:
        nonlocal match
        for event in decide(match, command, log[-1].time_ms + rng.randrange(10_000 if slow else 50), rng):
            log.append(event)
            match = apply(match, event)

    do(Accept(players[1]))
    for seat in (0, 1):
        do(ConfirmFleet(seat, random_fleet(CLASSIC, rng)))
    while not match.outcome:
        open_squares = CLASSIC.sea.everything & ~match.sides[match.turn].closed
        do(Fire(match.turn, (rng.choice(CLASSIC.sea.cells_of(open_squares)),)))
    return [entries.to_stored(number, event) for number, event in enumerate(log, 1)]


def _recast(outline: list[events_pb2.Event], players: tuple[str, str], began: int) -> None:
    outline[0].created.players[:] = outline[1].accepted.players[:] = players
    shift = began - outline[0].time_ms
    for event in outline:
        event.time_ms += shift


async def _used_memory(store: Store) -> int:
    stats = await store.call(keys.DIRECTORY, "MEMORY", "STATS")
    named = dict(zip(stats[::2], stats[1::2], strict=True))
    return int(named[b"total.allocated"] - named[b"aof.buffer"] - named[b"clients.normal"])

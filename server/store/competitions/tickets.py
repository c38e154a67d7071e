"""A ladder's queue, and the live games that came out of it.

A request's fate, a match or a cancellation, is settled once. From pairing
until its result is kept, a game has an arrangement here, from which any
replica can make its match.
"""

import asyncio
import json
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.ladders import LADDERS, Ladder, LadderId, SeasonId, packed, unpacked
from salvo.server.store.competitions.rulings import ACCOUNT_RULINGS, RULINGS
from salvo.server.store.damage import if_sound
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.overdraft import write_even_if_full
from salvo.server.store.redis.scripts import named_script, script

LAPSE_MS = 10_000
MOST_VERSIONS = 100
_FATE_MS = 3_600_000
_CANCELLED_MS = 60_000
_START_WITHIN_MS = 2000
_CHECK_EVERY_MS = 300_000
_RETRY_MS = 10_000
_OPPONENTS_REMEMBERED = 8

_JOIN = script(__name__, "ladder_join")
_LEAVE = script(__name__, "ladder_leave")
_WAITING = script(__name__, "ladder_waiting")
_ARRANGE = named_script(__name__, "ladder_arrange")
_STARTED = script(__name__, "ladder_started")
_RELEASE = script(__name__, "ladder_release")
_LIVE = keys.directory("ladders:live")  # hash: match id -> its arrangement
_CHECKS = keys.directory("ladders:checks")  # sorted set: the same ids, by when to check on them
_MADE = keys.directory("ladders:started")  # set: those whose match has been made


class Ticket(NamedTuple):
    """`stored` is empty for a house bot or a hosted one, which is seated without asking."""

    player: StoredPlayer
    request_id: str = ""
    client: str = ""
    since_ms: int = 0
    stored: bytes = b""


class Habits(NamedTuple):
    """`firsts` is how many more games a player has opened than answered. `recent` starts with the latest."""

    live: int
    firsts: int
    recent: tuple[str, ...]


class Arrangement(NamedTuple):
    """Pairs are indexed by seat, and seat 0 fires first."""

    match_id: str
    season: SeasonId
    time_control: TimeControl
    players: tuple[str, str]
    versions: tuple[str, str]
    clients: tuple[str, str]
    paired_ms: int


class Tickets:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def join(self, ladder: LadderId, season: int, ticket: Ticket, now: int) -> tuple[str, int]:
        """The request's match if it has one, and otherwise the player's live games. `season` may be 0."""
        name, owner, version = ticket.player.name, ticket.player.account, ticket.player.version
        script_keys = (
            *_queue(ladder),
            _fate(ladder, name, ticket.request_id),
            _playing(ladder),
            SeasonId(ladder, season).key(f"versions:{name}"),  # set
        )
        stored = packed(ticket.request_id, ticket.client, owner, version)
        arguments = name, stored, now, now + LAPSE_MS, version, MOST_VERSIONS if season else 0
        try:
            outcome, *detail = await self._store.run(keys.DIRECTORY, _JOIN, script_keys, arguments)
        except Refusal as refusal:
            # A request that was paired before the store filled up must still learn of its match.
            if refusal.code is Code.STORE_FULL and (
                match_id := await self.leave(ladder, name, ticket.request_id, for_good=False)
            ):
                return match_id, 0
            raise
        if outcome == b"versions":
            message = (
                f"A player has at most {MOST_VERSIONS} versions in a season. Play one that you have used."
            )
            raise Refusal(Code.LIMIT_REACHED, message)
        if outcome == b"waiting":
            return "", int(detail[0])
        if not detail[0]:
            raise Refusal(Code.BAD_REQUEST, "This request_id's ticket was cancelled. Use a new one.")
        return detail[0].decode(), 0

    async def leave(self, ladder: LadderId, player: str, request_id: str, *, for_good: bool) -> str:
        """The request's match, if it is too late. `for_good` also stops a join that is still on its way."""
        script_keys = *_queue(ladder), _fate(ladder, player, request_id)
        arguments = player, request_id, _CANCELLED_MS if for_good else 0
        return str((await self._store.run(keys.DIRECTORY, _LEAVE, script_keys, arguments)).decode())

    async def count(self, ladder: LadderId, now: int) -> int:
        return int(await self._store.call(keys.DIRECTORY, "ZCOUNT", _queue(ladder)[1], f"({now}", "+inf"))

    async def waiting(self, ladder: LadderId, now: int) -> list[Ticket]:
        found = await self._store.run(keys.DIRECTORY, _WAITING, _queue(ladder), (now,))
        tickets = (
            if_sound(f"a ticket for {ladder}", _ticket, ladder, name, stored)
            for name, stored in zip(found[::2], found[1::2], strict=True)
        )
        return [ticket for ticket in tickets if ticket]

    async def playing(self, ladder: LadderId, players: Sequence[str]) -> list[int]:
        """Each player's live games."""
        live = await self._store.call(keys.DIRECTORY, "HMGET", _playing(ladder), *players)
        return [int(games or 0) for games in live]

    async def habits(self, ladder: LadderId, players: Sequence[str]) -> list[Habits]:
        live, stored = await asyncio.gather(
            self.playing(ladder, players),
            self._store.call(keys.DIRECTORY, "HMGET", _habits(ladder), *players),
        )
        words = [(each or b"0").decode().split() for each in stored]
        return [Habits(games, int(own[0]), tuple(own[1:])) for games, own in zip(live, words, strict=True)]

    async def arrange(self, ladder: Ladder, game: Arrangement, seats: Sequence[tuple[Ticket, int]]) -> bool:
        """False if anything has changed since it was read. Each ticket comes with its most live games."""
        tickets, lapses = _queue(ladder.id)
        script_keys = {
            "ladders": LADDERS,
            "rulings": RULINGS,
            "account_rulings": ACCOUNT_RULINGS,
            "live": _LIVE,
            "checks": _CHECKS,
            "tickets": tickets,
            "lapses": lapses,
            "playing": _playing(ladder.id),
            "habits": _habits(ladder.id),
        }
        arguments: dict[str, Argument] = {
            "ladder": str(ladder.id),
            "settings": ladder.stored,
            "id": game.match_id,
            "arrangement": packed(str(game.season), *game[2:]),
            "now": game.paired_ms,
            "check": game.paired_ms + _START_WITHIN_MS,
            "keep": _FATE_MS,
            "remembered": _OPPONENTS_REMEMBERED,
        }
        for seat, (ticket, most) in enumerate(seats):
            script_keys[f"fate{seat}"] = _fate(ladder.id, ticket.player.name, ticket.request_id)
            arguments[f"account{seat}"] = ticket.player.account.lower()
            arguments[f"player{seat}"] = ticket.player.name
            arguments[f"version{seat}"] = ticket.player.version
            arguments[f"ticket{seat}"] = ticket.stored
            arguments[f"most{seat}"] = most
        return bool(await self._store.run_named(keys.DIRECTORY, _ARRANGE, script_keys, arguments))

    async def live(self, match_id: str) -> Arrangement | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", _LIVE, match_id)
        return if_sound(f"the arrangement of {match_id}", _arrangement, match_id, stored) if stored else None

    async def few_live(self, most: int) -> list[str]:
        """The ids of the live games, or none if there are more than `most`."""
        found = await self._store.call(keys.DIRECTORY, "ZRANGE", _CHECKS, 0, most)
        return [match_id.decode(errors="replace") for match_id in found] if len(found) <= most else []

    async def live_of(self, player: str, season: SeasonId | None = None) -> list[str]:
        found, cursor, quoted = set[str](), b"0", json.dumps(player).encode()
        while True:
            cursor, some = await self._store.call(keys.DIRECTORY, "HSCAN", _LIVE, cursor, "COUNT", 500)
            pairs = zip(some[::2], some[1::2], strict=True)
            ids = [match_id.decode(errors="replace") for match_id, stored in pairs if quoted in stored]
            games = await asyncio.gather(*map(self.live, ids))
            found.update(
                game.match_id
                for game in games
                if game and player in game.players and season in (None, game.season)
            )
            if cursor == b"0":
                return sorted(found)

    async def has_started(self, match_id: str) -> bool:
        return bool(await self._store.call(keys.DIRECTORY, "SISMEMBER", _MADE, match_id))

    async def started(self, match_id: str, now: int) -> None:
        await self._store.run(
            keys.DIRECTORY, _STARTED, (_LIVE, _CHECKS, _MADE), (match_id, now + _CHECK_EVERY_MS)
        )

    async def due(self, now: int, most: int) -> list[str]:
        """Live games that should have been started by now, or that no one has heard of for long."""
        found = await self._store.call(keys.DIRECTORY, "ZRANGE", _CHECKS, 0, now, "BYSCORE", "LIMIT", 0, most)
        return [match_id.decode(errors="replace") for match_id in found]

    async def put_off(self, match_id: str, now: int) -> None:
        """Check a game later, so that those that cannot be checked never crowd out the others."""
        await write_even_if_full(
            self._store, keys.DIRECTORY, "ZADD", _CHECKS, "XX", now + _RETRY_MS, match_id
        )

    async def release(self, match_id: str, ladder: LadderId, players: Sequence[str]) -> None:
        script_keys = _LIVE, _CHECKS, _MADE, _playing(ladder)
        await self._store.run(keys.DIRECTORY, _RELEASE, script_keys, (match_id, *players))


def _ticket(ladder: LadderId, name: bytes, stored: bytes) -> Ticket:
    since, rest = stored.split(b" ", 1)
    request_id, client, owner, version = map(str, unpacked(rest))
    player = StoredPlayer(name.decode(), owner, ladder.people, version)
    return Ticket(player, request_id, client, int(since), stored)


def _arrangement(match_id: str, stored: bytes) -> Arrangement:
    season, (placement, shot, reserve, policy), players, versions, clients, paired_ms = unpacked(stored)
    control = TimeControl(placement, shot, reserve, TimeoutPolicy(policy))
    return Arrangement(
        match_id, SeasonId.parse(season), control, tuple(players), tuple(versions), tuple(clients), paired_ms
    )


def _queue(ladder: LadderId) -> tuple[bytes, bytes]:
    """A hash of player -> "since ticket", and a sorted set of the players by when their tickets lapse."""
    return ladder.key("tickets"), ladder.key("lapses")


def _fate(ladder: LadderId, player: str, request_id: str) -> bytes:
    """String: the request's match id, or nothing if it was cancelled."""
    return ladder.key(f"fate:{player}:{request_id.encode().hex()}")


def _playing(ladder: LadderId) -> bytes:
    """Hash: player -> its live games."""
    return ladder.key("playing")


def _habits(ladder: LadderId) -> bytes:
    """Hash: player -> "firsts opponent opponent ..."."""
    return ladder.key("habits")

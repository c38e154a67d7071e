"""Hosted bots. A record is replaced only if it is as it was read, and its player changes in the same step."""

import math
from collections.abc import Callable
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import StoredPlayer, encoded_player
from salvo.server.store.damage import decoding, if_sound
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import named_script
from salvo.server.store.submissions import places
from salvo.server.store.submissions.deadline import closed
from salvo.server.store.submissions.records import StoredBot, decoded, encoded

_HAND_IN = named_script(__name__, "hand_in")
_CHANGE = named_script(__name__, "change_bot")
_MOST_ATTEMPTS = 20


class AccountLimits(NamedTuple):
    players: int
    bots: int
    hand_ins: int  # In an hour.


class Bots:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, name: str) -> StoredBot | None:
        return (await self._read(name))[1]

    async def all(self) -> list[StoredBot]:
        """Every hosted bot, by name. A damaged record is passed over."""
        return _sound(await self._store.call(keys.DIRECTORY, "HVALS", places.BOTS))

    async def of_account(self, account: str) -> list[StoredBot]:
        names = await self._store.call(keys.DIRECTORY, "SMEMBERS", places.bots_of(account))
        return _sound(await self._store.call(keys.DIRECTORY, "HMGET", places.BOTS, *names)) if names else []

    async def hand_in(
        self,
        blank: StoredBot,
        with_version: Callable[[StoredBot], StoredBot],
        stage_id: str,
        limits: AccountLimits,
        by: str,
    ) -> StoredBot:
        """Give the staged bundle to the version that `with_version` puts first. A new bot is `blank`."""
        for _ in range(_MOST_ATTEMPTS):
            stored, found = await self._read(blank.name)
            before = found or blank
            if before.account != blank.account:
                raise _taken(blank.name)
            bot = with_version(before)
            if bot == before:
                return bot
            dropped = [each.version for each in before.versions if not bot.find(each.version)]
            script_keys = {
                "bots": places.BOTS,
                "players": keys.PLAYERS,
                "meta": keys.META,
                "own_bots": places.bots_of(bot.account),
                "own_players": keys.of_account(bot.account, "players"),
                "hand_ins": places.hand_ins(bot.account),
                "staged": places.staged(stage_id),
                "bundle": places.bundle(bot.name, bot.versions[0].version),
                **{f"dropped{n}": places.bundle(bot.name, each) for n, each in enumerate(dropped, 1)},
                **_deadline_keys(bot, by),
            }
            arguments = _replacing(stored, bot) | {f"most_{k}": most for k, most in limits._asdict().items()}
            outcome, *rest = await self._store.run_named(keys.DIRECTORY, _HAND_IN, script_keys, arguments)
            if outcome == b"in":
                return decoded(rest[0])
            if outcome != b"changed":
                raise _refusal(outcome, rest, bot.name, limits)
        raise _busy()

    async def change(
        self,
        name: str,
        changed: Callable[[StoredBot], StoredBot],
        trial: tuple[str, bytes] = ("", b""),
        by: str = "",
    ) -> StoredBot:
        """Replace a bot's record. `trial` is a version and its packed log, kept if the record changes."""
        for _ in range(_MOST_ATTEMPTS):
            stored, before = await self._read(name)
            if before is None:
                raise no_such_bot(name)
            if (bot := changed(before)) == before:
                return bot
            script_keys = {
                "bots": places.BOTS,
                "players": keys.PLAYERS,
                "bundle": places.bundle(name, trial[0]),
                **_deadline_keys(bot, by),
            }
            arguments = _replacing(stored, bot) | {"trial": trial[1]}
            outcome, *rest = await self._store.run_named(keys.DIRECTORY, _CHANGE, script_keys, arguments)
            if outcome == b"done":
                return bot
            if outcome == b"closed":
                raise closed(rest[0])
        raise _busy()

    async def _read(self, name: str) -> tuple[bytes, StoredBot | None]:
        stored = await self._store.call(keys.DIRECTORY, "HGET", places.BOTS, name[:64].lower())
        with decoding(f"the hosted bot {name[:64]}"):
            return stored or b"", decoded(stored) if stored else None


def no_such_bot(name: str) -> Refusal:
    return Refusal(Code.NOT_FOUND, f"You have no hosted bot {name[:40]!r}.")


def _sound(records: list[bytes | None]) -> list[StoredBot]:
    bots = (if_sound("a hosted bot", decoded, stored) for stored in records if stored)
    return sorted(filter(None, bots), key=lambda bot: bot.name.lower())


def _deadline_keys(bot: StoredBot, by: str) -> dict[str, bytes]:
    """The deadline binds a bot's owner, but not an admin who acts for them or a trial that ends late."""
    return {"deadline": places.DEADLINE, "extension": places.extension(by)} if by == bot.account else {}


def _replacing(stored: bytes, bot: StoredBot) -> dict[str, Argument]:
    player = StoredPlayer(bot.name, bot.account, False, bot.version, hosted=True)
    return {"name": bot.name.lower(), "before": stored, "bot": encoded(bot), "player": encoded_player(player)}


def _refusal(outcome: bytes, rest: list[int], name: str, limits: AccountLimits) -> Refusal:
    match outcome:
        case b"taken":
            return _taken(name)
        case b"closed":
            return closed(rest[0])
        case b"unstaged":
            return Refusal(Code.UNAVAILABLE, "The store lost the bundle before it was handed in. Try again.")
        case b"wait":
            wait = f"Try again in {math.ceil(rest[0] / 60_000)} min."
            message = f"An account may hand in {limits.hand_ins} times an hour. {wait}"
            return Refusal(Code.LIMIT_REACHED, message, rest[0] / 1000)
    full = f"{limits.bots} hosted bots" if outcome == b"bots" else f"{limits.players} players"
    return Refusal(
        Code.LIMIT_REACHED, f"An account has at most {full}. Hand in under the name of one of them."
    )


def _taken(name: str) -> Refusal:
    return Refusal(Code.NAME_TAKEN, f"Someone else has the name {name}. Choose another.")


def _busy() -> Refusal:
    return Refusal(Code.OVERLOADED, "Too many calls are changing this bot at once. Try again.", 1)

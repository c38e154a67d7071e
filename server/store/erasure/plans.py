"""The plan of a replacement of names. It is stored from the first step to the last, so any replica can go on.

There is one plan at a time. While it is stored, its old and new names are reserved and belong to no player.
"""

import hmac
import json
import re
import secrets
from collections.abc import Mapping
from functools import cached_property

from pydantic import BaseModel, Field

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.accounts.directory import NO_ONE, StoredPlayer, encoded_player
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import named_script
from salvo.server.store.submissions import places, records

_FORMAT = 1
_BEGIN = named_script(__name__, "begin")
_FINISH = named_script(__name__, "finish")
_PLAN = keys.directory("erasure")  # hash: "plan", and the records of its players and bots meanwhile
_RESERVED = encoded_player(NO_ONE)


class Plan(BaseModel, frozen=True):
    """`names` gives the new name of each player that is concerned, which may be the same as its old one.

    `subject` is the player that was asked for. `details` are a person's real name and the like.
    """

    format: int = _FORMAT
    erasing: bool
    subject: str
    account: str
    names: Mapping[str, str]
    details: tuple[str, ...] = ()
    salt: str = Field(default_factory=secrets.token_hex)

    @property
    def new_account(self) -> str:
        return self.name(self.account)

    def concerns(self, name: str) -> bool:
        return name.lower() in self._new

    def name(self, name: str) -> str:
        return self._new.get(name.lower(), name)

    def lower(self, name: str) -> str:
        """The same, for a place that keeps names in lower case."""
        return self.name(name).lower() if self.concerns(name) else name

    def version(self, player: str, label: str) -> str:
        """A label can hold any part of a name, so all of an erased player's go. They stay distinct."""
        if not (label and self.erasing and self.concerns(player)):
            return label
        return hmac.digest(self.salt.encode(), label.encode(), "sha256")[:6].hex()

    def text(self, text: str) -> str:
        """Free text, with the old names and the details replaced where they stand as words."""
        # New names are matched too, and kept, since one such as "ada." can hold an old one.
        known = {new.lower(): new for new in self.names.values()} | self._new
        return self._words.sub(lambda found: known.get(found[0].lower(), self.new_account), text)

    def is_in(self, damaged: bytes) -> bool:
        """Whether an old name is anywhere in bytes whose structure is lost."""
        return any(old.lower().encode() in damaged.lower() for old in self._replaced)

    @cached_property
    def _new(self) -> dict[str, str]:
        return {old.lower(): new for old, new in self.names.items()}

    @cached_property
    def _replaced(self) -> list[str]:
        return [old for old, new in self.names.items() if old != new]

    @cached_property
    def _words(self) -> re.Pattern[str]:
        sought = *self._replaced, *map(self.name, self._replaced), *self.details
        words = "|".join(map(re.escape, sorted(sought, key=len, reverse=True)))
        # "ada" is not a word of "ada-2", which is someone else's name, nor of the ladder "ada/bots".
        return re.compile(rf"(?a:(?<!\w)(?<!\w[.:-]))(?:{words})(?a:(?![./-]?\w))", re.IGNORECASE)


class Plans:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def unfinished(self) -> Plan | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", _PLAN, "plan")
        if stored and json.loads(stored)["format"] > _FORMAT:
            raise Refusal(Code.NEWER_FORMAT, "A newer Salvo began an erasure. Upgrade this one.")
        return Plan.model_validate_json(stored) if stored else None

    async def begin(self, plan: Plan) -> None:
        """Store the plan and take its players out of play. An erased account's tokens end with that."""
        script_keys = _shared_keys() | {
            "tokens": keys.TOKENS,
            "own_tokens": keys.of_account(plan.account, "tokens"),
        }
        arguments: dict[str, Argument] = {"plan": plan.model_dump_json(), "reserved": _RESERVED}
        match await self._store.run_named(keys.DIRECTORY, _BEGIN, script_keys, arguments):
            case b"busy":
                raise Refusal(Code.OVERLOADED, "Another erasure or renaming has just begun. Try again.", 1)
            case b"taken":
                name = plan.name(plan.subject)
                raise Refusal(Code.NAME_TAKEN, f"Someone else has the name {name}. Choose another.")

    async def finish(self, plan: Plan) -> None:
        """Bring the players back under their new names, and delete the plan."""
        flat = await self._store.call(keys.DIRECTORY, "HGETALL", _PLAN)
        kept = dict(zip(flat[::2], flat[1::2], strict=True))
        players, bots = {}, {}
        for old, new in plan.names.items():
            if stored := kept.get(f"player:{old.lower()}".encode()):
                player = StoredPlayer(**json.loads(stored))._replace(name=new, account=plan.new_account)
                hosted, version = player.hosted and not plan.erasing, plan.version(old, player.version)
                players[new.lower()] = encoded_player(player._replace(hosted=hosted, version=version))
            if stored := kept.get(f"bot:{old.lower()}".encode()):
                bot = records.decoded(stored)._replace(name=new, account=plan.new_account)
                bots[new.lower()] = records.encoded(bot)
        arguments = {"plan": plan.model_dump_json(), "players": json.dumps(players), "bots": json.dumps(bots)}
        await self._store.run_named(keys.DIRECTORY, _FINISH, _shared_keys(), arguments)


def _shared_keys() -> dict[str, bytes]:
    return {"plan": _PLAN, "players": keys.PLAYERS, "bots": places.BOTS, "meta": keys.META}

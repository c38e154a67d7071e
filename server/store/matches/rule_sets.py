"""The rule sets that admins have added. None is ever changed or removed, so what was read stays true."""

from google.protobuf.message import DecodeError

from salvo._wire.game import decode_rules, encode_rules
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules
from salvo.server.store import keys
from salvo.server.store.acts import ACTS, Act
from salvo.server.store.damage import decoding
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.scripts import script
from salvo.v1 import game_pb2

RULE_SETS = keys.directory("rule_sets")  # hash: name -> a byte for the format, and a Rules message
_ADD = script(__name__, "add_rule_set")
_FORMAT = 1


class RuleSets:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def names(self) -> list[str]:
        names = await self._store.call(keys.DIRECTORY, "HKEYS", RULE_SETS)
        return sorted(name.decode(errors="replace") for name in names)

    async def get(self, name: str) -> Rules | None:
        stored = await self._store.call(keys.DIRECTORY, "HGET", RULE_SETS, name)
        with decoding(f"the rule set {name}"):
            return None if stored is None else _unpacked(name, stored)

    async def add(self, rules: Rules, most: int, act: Act) -> bool:
        """False if there are `most` others. A name that is taken keeps its rules."""
        stored = bytes([_FORMAT]) + encode_rules(rules).SerializeToString()
        arguments = rules.name, stored, most, act.encoded()
        return bool(await self._store.run(keys.DIRECTORY, _ADD, (RULE_SETS, ACTS), arguments))


def _unpacked(name: str, stored: bytes) -> Rules:
    if stored[0] > _FORMAT:
        message = f"The rule set {name} is in format {stored[0]}, and this server reads {_FORMAT}."
        raise Refusal(Code.NEWER_FORMAT, f"{message} Upgrade it.")
    try:
        return decode_rules(game_pb2.Rules.FromString(stored[1:]))
    except DecodeError as error:
        raise ValueError(str(error)) from None

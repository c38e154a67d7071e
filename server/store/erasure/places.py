"""Every place in the store that holds a name, apart from the logs and the archive.

A name can be any word, even "classic" or "1", so each place says where in it a name stands.
A new key that holds a name needs a line here.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from salvo.server.store import keys
from salvo.server.store.erasure.plans import Plan
from salvo.server.store.submissions.bot_logs import packed
from salvo.v1.hosting_pb2 import BotLog

Change = Callable[[bytes], bytes]
"""Gives a field or a value with its names replaced. An empty field removes the item."""
_LADDER = r"ladder:[^:]+"
_SEASON = rf"{_LADDER}:\d+"
QUEUE = rf"{_LADDER}:(tickets|lapses)"


class Place(NamedTuple):
    """`key` matches a key after its partition. `only` limits the place to one field of a hash.

    `own_value` is a further change to the value, where the field is one of the plan's players.
    """

    key: str
    field: Change | None = None
    value: Change | None = None
    own_value: Change | None = None
    only: bytes | None = None
    revised: bool = False


def places(plan: Plan) -> list[Place]:
    name, text = plan.name, plan.text

    def drop(field: bytes) -> bytes:
        return b"" if plan.concerns(field.decode().split(" ")[0]) else field

    def names(some: list[str]) -> list[str]:
        return list(map(name, some))

    def row(parts: list[Any]) -> list[Any]:
        return [name(parts[0]), plan.version(*parts[:2]), *parts[2:]]

    def entry(field: bytes) -> bytes:
        player, *version = field.decode().split(" ")
        return " ".join((name(player), *(plan.version(player, each) for each in version))).encode()

    def result(parts: list[Any]) -> list[Any]:
        players, versions = parts[2:4]
        return [*parts[:2], names(players), list(map(plan.version, players, versions)), *parts[4:]]

    def rated_version(stored: bytes) -> bytes:
        player, version, owner, time = stored.decode().split(" ")
        # A game that ended while its player was out of the directory has the player as its owner.
        owner = plan.new_account if plan.concerns(player) else name(owner)
        return " ".join((name(player), plan.version(player, version), owner, time)).encode()

    def bot_log(stored: bytes) -> bytes:
        log = BotLog.FromString(stored[1:])
        log.text = text(log.text)
        for fault in log.faults:
            fault.message = text(fault.message)
        return stored if log == BotLog.FromString(stored[1:]) else packed(log)

    def tournament(head: dict[str, Any]) -> dict[str, Any]:
        entrants, left = head["entrants"], head["left"]
        erased = {seed for seed, each in enumerate(entrants) if plan.erasing and plan.concerns(each)}
        if head["stage"] == "registration":
            entrants = [each for seed, each in enumerate(entrants) if seed not in erased]
        elif head["stage"] == "running" and erased:
            left = sorted({*left, *erased})
        return head | {"entrants": names(entrants), "left": left, "winner": name(head["winner"])}

    first_word, lower = _words(name, slice(1)), _words(plan.lower, slice(1))
    benched_version = _json(version=partial(plan.version, plan.subject))
    own = drop if plan.erasing else lower
    return [
        Place("players", value=_json(account=name)),
        Place("accounts", field=own),
        Place("account:[^:]+:(players|bots)", field=lower),
        Place("tokens", value=_json(account=name, label=text)),
        Place("invitations", value=_json(label=text)),
        Place("acts", value=_json(by=name, subject=lambda it: " ".join(names(it.split(" "))), reason=text)),
        Place("(account-)?rulings", field=lower, value=_json(reason=text), own_value=benched_version),
        Place("roster", field=own, value=_json(account=name)),
        Place("roster:signed_in", field=own),
        Place("hosts:leases", field=drop),
        Place("bot:[^:]+:logs", value=bot_log),
        Place("ladders:results", value=_in_json(result)),
        Place(QUEUE, field=drop),
        Place(f"{_LADDER}:playing", field=drop),
        Place(f"{_LADDER}:habits", field=first_word, value=_words(name, slice(1, None))),
        Place(f"{_SEASON}:(entries|forfeits|turns)", field=entry),
        Place(f"{_SEASON}:roster", value=rated_version),
        Place(f"{_SEASON}:tally", value=_json_item(3, lambda rows: list(map(row, rows))), only=b"table"),
        Place(f"{_SEASON}:rivals:.+", field=lambda field: field[:1] + first_word(field[1:])),
        Place(f"{_SEASON}:history:.+", value=_json_item(2, row)),
        Place("tournament:.+", value=_in_json(tournament), only=b"head", revised=True),
    ]


def new_key(plan: Plan, key: bytes, rest: str) -> bytes | None:
    """What a key becomes, or None if it is to go. `rest` is the key after its partition."""
    if plan.erasing and (found := re.fullmatch(rf"{_SEASON}:versions:(.+)", rest)):
        return None if plan.concerns(found[1]) else key
    if found := re.fullmatch(rf"({_SEASON}:(?:matches|rivals|history|versions)|ladders:seasons):(.+)", rest):
        return keys.directory(f"{found[1]}:{plan.name(found[2])}")
    if found := re.fullmatch("(account|bot):([^:]+):(.+)", rest):
        if plan.erasing and plan.concerns(found[2]) and found[3] != "players":
            return None
        return keys.directory(f"{found[1]}:{plan.lower(found[2])}:{found[3]}")
    if (found := re.fullmatch("player:([^:]+):ended", rest)) and plan.concerns(found[1]):
        return keys.inbox(plan.new_account, plan.name(found[1]), "ended")
    for passing in (
        rf"(?:player|{_LADDER}:fate):([^:]+):[^:]*",
        "(?:seats|challenges):(.+)",
        "withdrawals:([^:]+):(.+)",
    ):
        if (found := re.fullmatch(passing, rest)) and any(map(plan.concerns, found.groups())):
            return None
    return key


def _words(change: Callable[[str], str], which: slice) -> Change:
    def changed(stored: bytes) -> bytes:
        words = stored.decode().split(" ")
        words[which] = map(change, words[which])
        return " ".join(words).encode()

    return changed


def _json(**changes: Callable[[Any], object]) -> Change:
    return _in_json(
        lambda old: old | {key: change(old[key]) for key, change in changes.items() if key in old}
    )


def _json_item(index: int, change: Callable[[Any], object]) -> Change:
    return _in_json(lambda old: [*old[:index], change(old[index]), *old[index + 1 :]])


def _in_json(change: Callable[[Any], object]) -> Change:
    def changed(stored: bytes) -> bytes:
        old = json.loads(stored)
        return stored if (new := change(old)) == old else json.dumps(new, separators=(",", ":")).encode()

    return changed

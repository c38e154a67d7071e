"""The roster: who is behind each account of a class. What it knows of a person is for admins alone.

A newcomer's token is a keyed hash of the import's request, so a retry gets it and the store never holds it.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from salvo._wire.tokens import hash_of
from salvo.server.accounts.names import checked_request_id
from salvo.server.accounts.tokens import USUAL_SCOPES, new_grant, token_from
from salvo.server.caller import Caller
from salvo.server.classes.handles import shuffled_handles
from salvo.server.classes.matching import ListedPerson, matched
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.classes.people import Newcomer, People, StoredPerson
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.format import Secret
from salvo.server.store.submissions.bots import Bots

MOST_PEOPLE = 2000
_MOST_ATTEMPTS = 10


class Person(NamedTuple):
    """`players` leaves out the account's own. `failing` is for a failed last hand-in, or a benched bot."""

    account: str
    name: str
    email: str
    id: str
    players: list[str]
    signed_in: bool
    last_hand_in_ms: int
    failing: bool


class Roster:
    def __init__(
        self, stored: People, bots: Bots, rulings: Rulings, clock: ServiceClock, secret: Secret
    ) -> None:
        self._rulings = rulings
        self._clock = clock
        self._stored = stored
        self._bots = bots
        self._secret = secret

    async def people(self) -> list[Person]:
        roster, signed_in, bots = await asyncio.gather(
            self._stored.all(), self._stored.signed_in(), self._bots.all()
        )
        versions = [(bot.account, version) for bot in bots for version in bot.versions]
        last = dict(sorted(versions, key=lambda pair: pair[1].submitted_ms))
        players = await self._stored.players([each.account for each in roster])
        failing = {account for account, version in last.items() if version.state == "failed"}
        failing |= await self._benched_for_faults([player for own in players for player in own])
        return [
            Person(
                account=each.account,
                name=each.name,
                email=each.email,
                id=each.id,
                players=[player.name for player in own],
                signed_in=bool(own) or each.account.lower() in signed_in,
                last_hand_in_ms=last[each.account].submitted_ms if each.account in last else 0,
                failing=each.account in failing,
            )
            for each, own in zip(roster, players, strict=True)
        ]

    async def _benched_for_faults(self, players: list[StoredPlayer]) -> set[str]:
        """The accounts of those that the service itself has benched."""
        rulings, now = await self._rulings.of([player.name for player in players]), self._clock.now()
        return {
            player.account
            for player, ruling in zip(players, rulings, strict=True)
            if ruling and ruling.until_ms and ruling.holds(now, player.version)
        }

    async def note_sign_in(self, account: str) -> None:
        await self._stored.note_sign_in(account)

    async def import_rows(
        self, caller: Caller, rows: Sequence[ListedPerson], request_id: str
    ) -> list[tuple[StoredPerson, str]]:
        """Each row's person, with a token if this request made the account."""
        _check_size(len(rows))
        request = caller.token_hash, checked_request_id(request_id)
        import_id = self._secret.digest("import", *request)[:8].hex()

        def token(person: StoredPerson) -> str:
            if person.import_id != import_id:
                return ""
            return token_from(self._secret.digest("roster", person.account, *request))

        for attempt in range(_MOST_ATTEMPTS):
            changes, roster = await self._stored.changes(), await self._stored.all()
            known = matched(rows, roster)
            _check_size(len(roster) + known.count(None))
            handles = shuffled_handles(attempt)
            taken = await self._stored.taken(handles)
            free = [handle for handle in handles if handle not in taken]
            if len(free) < known.count(None):
                continue
            start = roster[-1].position + 1 if roster else 0
            people = [
                person or StoredPerson(free.pop(), row.name, row.email, row.id, position, import_id)
                for position, (row, person) in enumerate(zip(rows, known, strict=True), start)
            ]
            newcomers = [_newcomer(each, token(each)) for each in people if each.position >= start]
            updated = set(filter(None, known)).difference(roster)
            if await self._stored.save(changes, newcomers, list(updated), caller.account):
                return [(person, token(person)) for person in people]
        raise Refusal(Code.OVERLOADED, "Too many calls are changing the roster at once. Try again.", 1)


def _check_size(people: int) -> None:
    if people > MOST_PEOPLE:
        message = f"A roster holds at most {MOST_PEOPLE:,} people, and this would make {people:,}."
        raise Refusal(Code.BAD_REQUEST, f"{message} Nothing was imported.")


def _newcomer(person: StoredPerson, token: str) -> Newcomer:
    return Newcomer(person, hash_of(token), new_grant(token, person.account, USUAL_SCOPES, "roster"))

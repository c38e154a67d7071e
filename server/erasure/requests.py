"""An admin's requests to erase an account or to take a name away.

The work goes on in the background, so a request says whether it has finished, and is repeated until then.
"""

import asyncio
import secrets
from contextlib import suppress

from salvo.server.accounts.names import OPERATOR, checked_player_name
from salvo.server.caller import HOUSE
from salvo.server.chores import in_background
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.erasure.replacing import Replacing
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.acts import Act, Acts, checked_reason
from salvo.server.store.classes.people import People
from salvo.server.store.erasure.plans import Plan, Plans
from salvo.server.store.redis.connection import Store

_WAIT_SECONDS = 2
_SHORTEST_DETAIL = 4  # A student number such as "7" would match too much that is not about its holder.


class Erasure:
    def __init__(self, store: Store, clock: ServiceClock, directory: Directory, replacing: Replacing) -> None:
        self._plans, self._acts, self._people = Plans(store), Acts(store), People(store)
        self._clock = clock
        self._directory = directory
        self._replacing = replacing
        self._work: asyncio.Task[None] | None = None

    async def erase(self, account: str, by: str, reason: str) -> tuple[Plan, bool]:
        """The plan, and whether it has been carried out."""
        reason = checked_reason(reason)
        if not (plan := await self._unfinished(account, erasing=True)):
            player = await self._player(account, "account")
            if player.name != player.account:
                message = f"There is no account {player.name}. That is a player of {player.account}."
                raise Refusal(Code.NOT_FOUND, message)
            players = await self._directory.players_of(player.account)
            names = {each.name: _anonymous("erased") for each in players}
            details = await self._details(player.account)
            plan = Plan(
                erasing=True, subject=player.name, account=player.account, names=names, details=details
            )
            await self._begin(plan, by, reason)
        return plan, await self._go_on(plan)

    async def rename(self, name: str, new_name: str, by: str, reason: str) -> tuple[Plan, bool]:
        reason, new_name = checked_reason(reason), checked_player_name(new_name or _anonymous("player"))
        if not (plan := await self._unfinished(name, erasing=False)):
            player = await self._player(name, "player")
            if await self._directory.current_player(new_name):
                raise Refusal(Code.NAME_TAKEN, f"Someone else has the name {new_name}. Choose another.")
            # An account's name says where the lists of all its players are kept.
            others = await self._directory.players_of(player.name)
            names = {each.name: each.name for each in others} | {player.name: new_name}
            plan = Plan(erasing=False, subject=player.name, account=player.account, names=names)
            await self._begin(plan, by, reason)
        return plan, await self._go_on(plan)

    async def _unfinished(self, subject: str, *, erasing: bool) -> Plan | None:
        """This request's plan, if it has begun. Another's is finished first."""
        self._clock.require_upgrade("Erasing or renaming")
        plan = await self._plans.unfinished()
        if plan is None or (plan.subject.lower(), plan.erasing) == (subject.lower(), erasing):
            return plan
        if not await self._go_on(plan):
            raise Refusal(Code.OVERLOADED, "An earlier erasure or renaming is being finished. Try again.", 1)
        return None

    async def _player(self, name: str, what: str) -> StoredPlayer:
        player = await self._directory.current_player(name[:64])
        if player is None:
            message = f"There is no {what} {name[:40]!r}. If it was erased or renamed, that is complete."
            raise Refusal(Code.NOT_FOUND, message)
        if player.account == HOUSE or player.name == OPERATOR:
            raise Refusal(Code.FORBIDDEN, f"{player.name} is the service's own, and stays as it is.")
        return player

    async def _details(self, account: str) -> tuple[str, ...]:
        people = await self._people.all()
        known = (part for it in people if it.account == account for part in (it.name, it.email, it.id))
        return tuple(part for part in known if len(part.encode()) >= _SHORTEST_DETAIL)

    async def _begin(self, plan: Plan, by: str, reason: str) -> None:
        act = "erase" if plan.erasing else "rename"
        await self._acts.add(Act(self._clock.now(), by, act, plan.name(plan.subject), plan.text(reason)))
        await self._plans.begin(plan)

    async def _go_on(self, plan: Plan) -> bool:
        if self._work is None or self._work.done():
            self._work = in_background(self._replacing.carry_out(plan))
        work = self._work
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(work), _WAIT_SECONDS)
        if await self._plans.unfinished() == plan:
            return False
        await asyncio.shield(work)  # All that is left is for the replicas to notice.
        return True


def _anonymous(word: str) -> str:
    return f"{word}-{secrets.token_hex(5)}"

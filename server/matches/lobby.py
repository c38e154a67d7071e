"""Getting two players into a match: challenges, invitation codes and rematches.

Whatever takes a seat passes admission first.
"""

import asyncio
import secrets
from random import SystemRandom
from typing import NamedTuple

from salvo.server.caller import Caller
from salvo.server.engine.clock import FOR_BOTS, FOR_PEOPLE, Outages, TimeControl, TimeoutPolicy
from salvo.server.engine.commands import Accept
from salvo.server.engine.decide import Events, decide
from salvo.server.engine.events import Created, Event
from salvo.server.engine.match import Match, Phase
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules
from salvo.server.matches.admission import Admission, challenged_in_vain
from salvo.server.matches.cached import Ask, CachedMatch
from salvo.server.matches.commits import Commits, no_events
from salvo.server.matches.filing import Filing
from salvo.server.matches.ids import Ids
from salvo.server.matches.rulebook import Rulebook
from salvo.server.matches.seats import seat_among, seated
from salvo.server.store.accounts.directory import Directory

_RNG = SystemRandom()
_HOUR_MS = 3_600_000
_CLOCK_LIMITS = {"placement_ms": (100, _HOUR_MS), "shot_ms": (50, _HOUR_MS), "reserve_ms": (0, 24 * _HOUR_MS)}


class Proposal(NamedTuple):
    """A challenge as it was asked for. `clock` holds the parts of the time control that were given."""

    opponent: str
    rules: Rules
    clock: dict[str, int]
    policy: TimeoutPolicy | None
    private: bool
    request_id: str


def time_control(default: TimeControl, given: dict[str, int], policy: TimeoutPolicy | None) -> TimeControl:
    for part, value in given.items():
        least, most = _CLOCK_LIMITS[part]
        if not least <= value <= most:
            raise Refusal(Code.BAD_REQUEST, f"{part} is {value}, and must be from {least} to {most}.")
    placement, shot, reserve = (given.get(part, getattr(default, part)) for part in _CLOCK_LIMITS)
    return TimeControl(placement, shot, reserve, policy or default.policy)


def _accept(match: Match, caller: Caller, now: int, outages: Outages) -> Events:
    credited = ((match.since, now),) if caller.player.hosted else outages
    return decide(match, Accept(caller.player.name), now, _RNG, credited)


class Lobby:
    def __init__(
        self,
        admission: Admission,
        commits: Commits,
        filing: Filing,
        directory: Directory,
        ids: Ids,
        rulebook: Rulebook,
    ) -> None:
        self._admission = admission
        self._commits = commits
        self._filing = filing
        self._directory = directory
        self._ids = ids
        self._rulebook = rulebook

    async def challenge(self, caller: Caller, proposal: Proposal, client: str) -> tuple[CachedMatch, str]:
        """The new match, and its invitation code if it has no opponent yet."""
        caller.check_can_play(proposal.rules.name)
        self._rulebook.require_upgrade(proposal.rules)
        me, opponent = caller.player, None
        cause = (me.name, proposal.request_id or secrets.token_hex(16))
        if proposal.opponent:
            opponent = await self._directory.player(proposal.opponent)
            if opponent is None:
                raise Refusal(Code.NOT_FOUND, f"There is no player called {proposal.opponent[:40]!r}.")
            if opponent.name == me.name:
                raise Refusal(
                    Code.BAD_REQUEST, "A player cannot meet itself. Add a second player to your account."
                )
        code = "" if opponent else self._ids.invitation_code(*cause)
        match_id = self._ids.match("challenge", *cause) if opponent else self._ids.match_of_code(code)
        default = FOR_PEOPLE if me.person or opponent is None or opponent.person else FOR_BOTS
        terms = Created(
            match_id,
            proposal.rules,
            time_control(default, proposal.clock, proposal.policy),
            (me.name, opponent.name if opponent else ""),
            private=proposal.private,
        )
        barred_until = await self._admission.barred_until(caller, opponent)

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            if state is None:
                if now < barred_until:
                    raise challenged_in_vain(terms.players[1], barred_until - now)
                return (Event(now, terms),)
            if (state.terms.rules, state.terms.time_control) != (terms.rules, terms.time_control) or (
                opponent and state.terms.players != terms.players
            ):
                raise Refusal(Code.BAD_REQUEST, "This request_id made a different challenge. Use a new one.")
            return ()

        return await self._take_seat(caller, match_id, ask, client), code

    async def accept(self, caller: Caller, match_id: str, code: str, client: str) -> CachedMatch:
        if bool(match_id) == bool(code):
            raise Refusal(Code.BAD_REQUEST, "Give either a match id or an invitation code.")
        match_id = match_id or self._ids.match_of_code(code)

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            if not code:
                state, _ = seated(state, match_id, caller)
            elif state is None:
                raise Refusal(Code.NOT_FOUND, "No invitation has this code. It may have expired.")
            caller.check_can_play(state.terms.rules.name)
            return _accept(state, caller, now, outages)

        return await self._take_seat(caller, match_id, ask, client, challenging=False)

    async def rematch(self, caller: Caller, last_id: str, client: str) -> CachedMatch:
        match_id = self._ids.match("rematch", last_id)
        played, offer = await asyncio.gather(*(self._commits.do(it, no_events) for it in (last_id, match_id)))
        last, seat = seated(played.state, last_id, caller)
        if last.phase is not Phase.ENDED:
            raise Refusal(Code.WRONG_PHASE, "Only a match that has ended can have a rematch.")
        self._rulebook.require_upgrade(last.terms.rules)
        await self._rulebook.check_name(last.terms.rules)
        first = last.terms.first
        terms = Created(
            match_id,
            last.terms.rules,
            last.terms.time_control,
            last.terms.players,
            challenger=seat,
            first=None if first is None else 1 - first,
            private=last.terms.private,
            rematch_of=last_id,
        )

        def ask(state: Match | None, now: int, outages: Outages) -> Events:
            if state is None:
                return (Event(now, terms),)
            if state.terms.challenger == seat:
                return ()
            return _accept(state, caller, now, outages)

        return await self._take_seat(caller, match_id, ask, client, challenging=offer.state is None)

    async def _take_seat(
        self, caller: Caller, match_id: str, ask: Ask, client: str, *, challenging: bool = True
    ) -> CachedMatch:
        async with self._admission.seat(caller, match_id, challenging=challenging):
            cached = await self._commits.do(match_id, ask, {caller.player.name: client})
            if cached.state is not None:
                self._commits.whereabouts.note(cached, seat_among(cached.state.terms.players, caller), "call")
            await self._filing.done(match_id)
        return cached

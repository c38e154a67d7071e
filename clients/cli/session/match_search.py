"""Finding an opponent or a match. One that waits for a person comes before a new one, if it fits."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import NamedTuple

from salvo.cli.failure import Failure
from salvo.cli.options import DEFAULT_OPPONENT
from salvo.cli.session.offered_rules import check_offered
from salvo.sdk import Client, Code, Fleet, MatchSummary, Phase, Refusal, Rules, TimeControl
from salvo.sdk.house import BOTS

_HOUSE_START_SECONDS = 10


class Wishes(NamedTuple):
    """The game that a person asks for, by the options of `salvo play` or in its lobby."""

    rules: Rules
    rules_named: bool = False
    against: str | None = None
    invite: bool = False
    join: str | None = None
    ladder: bool = False
    tournament: str | None = None
    new: bool = False
    private: bool = False
    clock: TimeControl | None = None
    fleet: Fleet | None = None
    way_in: str = ""  # The options with which a friend reaches the same server, each after a space.

    @property
    def names_opponent(self) -> bool:
        return bool(self.against or self.invite or self.join or self.ladder or self.tournament)

    def check(self) -> None:
        if bool(self.against) + self.invite + bool(self.join) + self.ladder + bool(self.tournament) > 1:
            raise Failure("Give only one of --against, --invite, --join, --ladder and --tournament.")
        if (self.ladder or self.tournament) and (self.clock or self.private):
            raise Failure("A ladder or a tournament has its own clocks, and its matches are never --private.")

    def join_command(self, code: str) -> str:
        return f"salvo play{self.way_in} --join {code}"


class FoundMatch(NamedTuple):
    id: str
    code: str = ""
    resumed: bool = False


async def find_match(client: Client, wishes: Wishes, tell: Callable[[str], object]) -> FoundMatch:
    if wishes.join:
        return FoundMatch(await _join(client, wishes.join))
    match = None if wishes.new or wishes.invite else await waiting_match(client, wishes)
    if match and not (wishes.ladder and match.phase is Phase.CHALLENGE):
        if match.phase is Phase.CHALLENGE and wishes.against and match.terms.challenger != match.seat:
            await client.accept(match.id)
        return FoundMatch(match.id, resumed=match.phase is not Phase.CHALLENGE)
    if wishes.ladder:
        await check_offered(client, wishes.rules)
        tell(f"Waiting for an opponent on the {wishes.rules.name} ladder. Ctrl-C leaves the queue.")
        match_id = await client.queue(wishes.rules.name, on_notice=tell)
        assert match_id, "only a timeout ends the wait without a match"
        return FoundMatch(match_id)
    opponent = "" if wishes.invite else wishes.against or DEFAULT_OPPONENT
    await wait_for_house_bot(client, opponent)
    match = await client.challenge(
        opponent, rules=wishes.rules, time_control=wishes.clock, private=wishes.private
    )
    return FoundMatch(match.id, match.invitation_code)


async def _join(client: Client, code: str) -> str:
    try:
        return (await client.accept(invitation_code=code)).id
    except Refusal as refusal:
        if refusal.code is Code.FORBIDDEN and "your own challenge" in refusal.message:
            hint = "To take the other seat yourself, join as a second player: add --name NAME."
            raise Refusal(refusal.code, f"{refusal.message} {hint}") from None
        raise


async def wait_for_house_bot(client: Client, opponent: str) -> None:
    """On a new store the house bots sign up a moment after the server starts to answer."""
    prefix, _, name = opponent.lower().partition(":")
    give_up = time.monotonic() + _HOUSE_START_SECONDS
    while prefix == "house" and name in BOTS:
        try:
            async with aclosing(client.list_matches(opponent, ended=True)) as matches:
                await anext(matches, None)
                return
        except Refusal as refusal:
            if refusal.code is not Code.NOT_FOUND:
                raise
        if time.monotonic() > give_up:
            raise Failure(
                f"This server runs no {opponent}. Its operator can start the bots with salvo house."
            )
        await asyncio.sleep(0.1)


async def open_matches(client: Client) -> list[MatchSummary]:
    """The player's unfinished games and open challenges, newest first.

    An invitation's code is shown only once, so there is nothing to go back to, and it is left out.
    """
    async with aclosing(client.list_matches(client.player)) as matches:
        return [
            match
            async for match in matches
            if match.seat is not None
            and match.phase not in (Phase.ENDED, Phase.WITHDRAWN)
            and match.players[1 - match.seat]
        ]


async def waiting_match(client: Client, wishes: Wishes) -> MatchSummary | None:
    """The player's newest unfinished game, or else open challenge, that fits whatever was named."""
    challenge = None
    for match in await open_matches(client):
        seat = match.seat or 0
        if wishes.rules_named and wishes.rules != match.terms.rules:
            continue
        if wishes.against and wishes.against.lower() != match.players[1 - seat].lower():
            continue
        if match.phase is Phase.CHALLENGE:
            challenge = challenge or match
        else:
            placed = (await client.get_match(match.id))[-1].state.sides[seat].placed
            if not wishes.fleet or not placed or set(placed.fleet) == set(wishes.fleet):
                return match
    return challenge

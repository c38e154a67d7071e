"""Joining and leaving a ladder's queue. A caller always learns whether its request has a match."""

import asyncio
from datetime import UTC, datetime

from salvo.server.caller import HOUSE
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder import seasons
from salvo.server.ladder.games import Games
from salvo.server.ladder.matchmaking import MOST_LIVE, Matchmaking
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.competitions.ladders import Ladder, LadderId
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tickets import Ticket, Tickets
from salvo.server.store.redis.connection import Store


class LadderQueue:
    def __init__(
        self, store: Store, matchmaking: Matchmaking, games: Games, directory: Directory, clock: ServiceClock
    ) -> None:
        self._tickets, self._rulings = Tickets(store), Rulings(store)
        self._matchmaking = matchmaking
        self._games = games
        self._directory = directory
        self._clock = clock

    async def join(self, player: StoredPlayer, rules: str, request_id: str, client: str) -> tuple[str, str]:
        """The request's match, or else why it cannot have one just now, if there is a reason."""
        if player.account == HOUSE:
            raise Refusal(
                Code.FORBIDDEN, "House bots do not queue. The ladder seats them when it needs them."
            )
        ladder, current, (ruling,) = await asyncio.gather(
            self._matchmaking.with_a_season(LadderId(rules, player.person)),
            self._directory.current_player(player.name),
            self._rulings.of([player.name]),
        )
        player, now = current or player, self._clock.now()
        if ruling and ruling.holds(now, player.version):
            match_id, live = await self._tickets.leave(ladder.id, player.name, request_id, for_good=False), 0
            if not match_id:
                raise ruling.refusal(player.name, now)
        else:
            season, ticket = seasons.current(ladder, now), Ticket(player, request_id, client)
            match_id, live = await self._tickets.join(ladder.id, season.number if season else 0, ticket, now)
        if match_id:
            await self._games.ensure_started(match_id)
            return match_id, ""
        self._matchmaking.note_ticket(ladder.id)
        return "", _notice(ladder, live, now)

    async def leave(self, player: StoredPlayer, rules: str, request_id: str) -> str:
        """The request's match, if it is too late."""
        ladder = LadderId(rules, player.person)
        if match_id := await self._tickets.leave(ladder, player.name, request_id, for_good=True):
            await self._games.ensure_started(match_id)
        return match_id


def _notice(ladder: Ladder, live: int, now: int) -> str:
    if ladder.paused:
        return "The ladder is paused."
    if seasons.current(ladder, now) is None:
        if coming := next((season for season in ladder.seasons if season.opens_ms > now), None):
            opens = datetime.fromtimestamp(coming.opens_ms / 1000, UTC)
            return f"No season is open. The season {coming.name} opens on {opens:%Y-%m-%d at %H:%M} UTC."
        return "No season is open."
    if live >= MOST_LIVE:
        return f"You have {MOST_LIVE} live games on this ladder, and get the next when one ends."
    return ""

"""Pairing passes. There is no scheduler: a replica makes them while it is being asked for games.

A ticket lapses unless its client keeps asking, so some replica always is.
Hosted bots ask for nothing, so each replica looks at them once a second. A
pass works on what it read, and the store refuses each game whose ticket,
ruling or ladder has changed since.
"""

import asyncio
import random
import secrets
import time
from collections.abc import Callable, Sequence

from salvo._analysis.ratings import ANCHOR_RATING
from salvo.server import metrics
from salvo.server.caller import HOUSE
from salvo.server.chores import in_background
from salvo.server.engine.match import Match
from salvo.server.ladder import seasons
from salvo.server.ladder.games import Games
from salvo.server.ladder.hosted import HostedEntrants
from salvo.server.ladder.pairing import Seeker, pair
from salvo.server.ladder.standings import Standings
from salvo.server.matches.attendance import Attendance
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.ids import Ids
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.competitions.ladders import Ladder, LadderId, Ladders, SeasonId
from salvo.server.store.competitions.leases import Lease
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tables import RatingRow
from salvo.server.store.competitions.tickets import LAPSE_MS, Arrangement, Habits, Ticket, Tickets
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat

MOST_LIVE = 8
_MOST_LIVE_FOR_THE_HOUSE = 64
_NEVER_SEATED = HOUSE, f"{HOUSE}:sonar"  # The account itself, and a bot whose shots cost too much CPU.
_UNRATED_DEVIATION = 500.0
_FIRM_GAMES, _FIRM_DEVIATION = 200, 30.0
_ENOUGH_GAMES, _REST_MS = 1000, 60_000
_PEOPLE_WAIT_MS = 5000
_STARTED_AT_ONCE = 50
_BEHIND_SECONDS = 0.25
_LEASE_SECONDS = 2
_GATHER_SECONDS = 0.05
_IDLE_SECONDS = 0.25
_REST_PER_WORK = 4
_LOOK_AT_HOSTED_MS = 1000
_FIRST_SEASON = "first"


class Matchmaking:
    def __init__(
        self,
        store: Store,
        games: Games,
        standings: Standings,
        directory: Directory,
        attendance: Attendance,
        clock: ServiceClock,
        ids: Ids,
        lag: Callable[[], float],
        hosted: HostedEntrants,
    ) -> None:
        self._store = store
        self._ladders, self._tickets, self._rulings = Ladders(store), Tickets(store), Rulings(store)
        self._games = games
        self._standings = standings
        self._directory = directory
        self._attendance = attendance
        self._clock = clock
        self._ids = ids
        self._lag = lag
        self._rng = random.Random()
        self._asked: dict[LadderId, float] = {}
        self._hosted = hosted
        self._hosted_ladders: list[LadderId] = []
        self._looked_ms = 0
        self._looking: asyncio.Task[None] | None = None
        clock.on_beat.append(self._on_beat)

    async def with_a_season(self, ladder_id: LadderId) -> Ladder:
        while not (ladder := await self._ladders.get(ladder_id)).seasons:
            await self._ladders.save(seasons.opened(ladder, _FIRST_SEASON, 0, 0, self._clock.now()))
        return ladder

    async def note_over(self, match: Match, _ended_ms: int) -> None:
        """The end of a rated game may have freed seats on the hosts."""
        if match.terms.rated:
            self._pair_hosted()

    def _on_beat(self, beat: Beat) -> None:
        if abs(beat.now - self._looked_ms) >= _LOOK_AT_HOSTED_MS and (
            not self._looking or self._looking.done()
        ):
            self._looked_ms, self._looking = beat.now, in_background(self._look_at_hosted())

    async def _look_at_hosted(self) -> None:
        self._hosted_ladders = await self._hosted.refresh()
        await asyncio.gather(*map(self.with_a_season, self._hosted_ladders))
        self._pair_hosted()

    def _pair_hosted(self) -> None:
        self._rng.shuffle(self._hosted_ladders)  # The first to be paired takes the free seats.
        for ladder in self._hosted_ladders:
            self.note_ticket(ladder)

    def note_ticket(self, ladder: LadderId) -> None:
        if ladder not in self._asked:
            in_background(self._keep_pairing(ladder))
        self._asked[ladder] = time.monotonic()

    async def _keep_pairing(self, ladder: LadderId) -> None:
        lease, rest = Lease(self._store, f"pair:{ladder}"), _GATHER_SECONDS
        try:
            while time.monotonic() - self._asked[ladder] < LAPSE_MS / 1000:
                await asyncio.sleep(rest)
                started = time.monotonic()
                # Running matches come first: a replica that is behind with them starts no more.
                if self._lag() > _BEHIND_SECONDS or not await lease.take(_LEASE_SECONDS):
                    continue
                try:
                    left = await self._pass(ladder)
                finally:
                    took = time.monotonic() - started
                    await lease.end_in(0)
                metrics.PAIRING_SECONDS.observe(took)
                if not left and self._asked[ladder] < started:
                    return
                least = _IDLE_SECONDS if self._asked[ladder] < started - _IDLE_SECONDS else _GATHER_SECONDS
                rest = min(max(least, took * _REST_PER_WORK), _LEASE_SECONDS)
        finally:
            del self._asked[ladder]

    async def _pass(self, ladder_id: LadderId) -> int:
        """Start the games that can be started, and return how many tickets still wait."""
        ladder, now = await self._ladders.get(ladder_id), self._clock.now()
        season = seasons.current(ladder, now)
        if season is None or ladder.paused:
            return await self._tickets.count(ladder_id, now)
        season_id = SeasonId(ladder_id, season.number)
        waiting, hosted = await asyncio.gather(
            self._tickets.waiting(ladder_id, now), self._hosted.call_up(season_id, now)
        )
        if not waiting and len(hosted.tickets) == len(hosted.resting):
            return 0
        tickets = {
            ticket.player.name: ticket
            for ticket in (*waiting, *hosted.tickets, *await self._house(ladder.id.rules))
        }
        habits, rulings, table = await asyncio.gather(
            self._tickets.habits(ladder_id, list(tickets)),
            self._rulings.of(list(tickets)),
            self._standings.table(season_id, wait=False),
        )
        rows = {row.name: row for row in table.rows if row.current}
        seekers, house, spare = list[Seeker](), list[Seeker](), list[Seeker]()
        for (name, ticket), own, ruling in zip(tickets.items(), habits, rulings, strict=True):
            if own.live < _most_live(ticket) and not (ruling and ruling.holds(now, ticket.player.version)):
                seeker = _seeker(ticket, own, rows.get(name), now)
                if ticket.stored and _rests(ticket, rows.get(name), seeker.waited_ms):
                    continue
                (house if seeker.owner == HOUSE else seekers).append(seeker)
                if seeker.owner == HOUSE and own.live <= 1:
                    spare.append(seeker)
        if ladder_id.people and all(now - each.since_ms < _PEOPLE_WAIT_MS for each in waiting):
            house = []  # People would rather meet each other, and never queue in the same instant.
        pairs = pair(seekers, house, self._rng)
        pairs += self._house_game(spare, rows) if pairs else ()
        games = hosted.affordable([(tickets[one.name], tickets[other.name]) for one, other in pairs])
        left = len(waiting)
        for start in range(0, len(games), _STARTED_AT_ONCE):
            some = games[start : start + _STARTED_AT_ONCE]
            left -= sum(await asyncio.gather(*(self._seat(ladder, *seats) for seats in some)))
        return left

    async def _house(self, rules: str) -> list[Ticket]:
        bots = [
            player for player in await self._directory.players_of(HOUSE) if player.name not in _NEVER_SEATED
        ]
        present = await asyncio.gather(*(self._attendance.is_present(bot, rules) for bot in bots))
        return [Ticket(bot) for bot, here in zip(bots, present, strict=True) if here]

    def _house_game(self, spare: Sequence[Seeker], rows: dict[str, RatingRow]) -> list[tuple[Seeker, Seeker]]:
        """A game between house bots that have time for it, while one's rating is not yet firm."""
        unsure = [
            bot
            for bot in spare
            if bot.deviation > _FIRM_DEVIATION
            and (bot.name not in rows or rows[bot.name].games < _FIRM_GAMES)
        ]
        if not unsure or len(spare) < 2:
            return []
        one = self._rng.choice(unsure)
        other = self._rng.choice([bot for bot in spare if bot is not one])
        return [(one, other) if one.firsts <= other.firsts else (other, one)]

    async def _seat(self, ladder: Ladder, first: Ticket, second: Ticket) -> int:
        """Start a game, and return how many tickets it took from the queue."""
        hosted = [ticket.player for ticket in (first, second) if ticket.player.hosted]
        if not all([await self._hosted.still_plays(player, ladder.id) for player in hosted]):
            return 0
        now = self._clock.now()
        if (season := seasons.current(ladder, now)) is None:
            return 0
        game = Arrangement(
            self._ids.match("ladder", secrets.token_hex(16)),
            SeasonId(ladder.id, season.number),
            ladder.time_control,
            (first.player.name, second.player.name),
            (first.player.version, second.player.version),
            (first.client, second.client),
            now,
        )
        if not await self._tickets.arrange(
            ladder, game, [(each, _most_live(each)) for each in (first, second)]
        ):
            return 0
        for ticket in (first, second):
            if ticket.stored:
                metrics.LADDER_WAIT_SECONDS.observe(max(0, now - ticket.since_ms) / 1000)
        await self._games.start(game)
        await asyncio.gather(*(self._hosted.note_paired(player, game.season, now) for player in hosted))
        return bool(first.stored) + bool(second.stored)


def _rests(ticket: Ticket, row: RatingRow | None, waited_ms: int) -> bool:
    """More games tell little about a version that has many, and each takes room in the store."""
    known = row is not None and row.version == ticket.player.version and row.games >= _ENOUGH_GAMES
    return known and waited_ms < _REST_MS


def _most_live(ticket: Ticket) -> int:
    if ticket.player.hosted:
        return 1
    return MOST_LIVE if ticket.stored else _MOST_LIVE_FOR_THE_HOUSE


def _seeker(ticket: Ticket, habits: Habits, row: RatingRow | None, now: int) -> Seeker:
    """A new version starts from its player's last rating, and is as uncertain as a newcomer."""
    name, owner, version = ticket.player.name, ticket.player.account, ticket.player.version
    deviation = (row.high - row.low) / 4 if row and row.version == version else _UNRATED_DEVIATION
    rating, waited_ms = row.rating if row else ANCHOR_RATING, max(0, now - ticket.since_ms)
    return Seeker(name, owner, rating, deviation, waited_ms, habits.recent, habits.firsts)

"""Hosted bots on the ladders. They hold no tickets: each pairing pass calls up those whose turn it is.

A bot has one live game on a ladder, and all together no more than the live hosts can serve.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.hosts.leases import Leases
from salvo.server.ladder import seasons
from salvo.server.ladder.pairing import PATIENCE_MS
from salvo.server.ladder.rota import IdleBot, called_up
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.ladders import LadderId, Ladders, SeasonId
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.competitions.tickets import MOST_VERSIONS, Ticket, Tickets
from salvo.server.store.competitions.turns import Turns
from salvo.server.store.redis.connection import Store
from salvo.server.store.submissions.bots import Bots
from salvo.server.store.submissions.records import StoredBot, StoredVersion

_SEATS_OF_A_GAME = 2


class CallUp(NamedTuple):
    """`resting` names the bots that play only if an opponent wants them. `seats` are free on the hosts."""

    tickets: Sequence[Ticket] = ()
    resting: frozenset[str] = frozenset()
    seats: int = 0

    def affordable(self, pairs: Sequence[tuple[Ticket, Ticket]]) -> list[tuple[Ticket, Ticket]]:
        """The first pairs that the hosts have seats for, without those that neither side wants."""
        kept, free = [], self.seats
        for pair in pairs:
            needed = sum(ticket.player.hosted for ticket in pair)
            wanted = any(
                ticket.stored or (ticket.player.hosted and ticket.player.name not in self.resting)
                for ticket in pair
            )
            if not needed or (wanted and needed <= free):
                kept.append(pair)
                free -= needed
        return kept


class HostedEntrants:
    def __init__(self, store: Store, bots: Bots, leases: Leases) -> None:
        self._tickets, self._rulings, self._turns = Tickets(store), Rulings(store), Turns(store)
        self._ladders = Ladders(store)
        self._bots = bots
        self._leases = leases
        self._entered: dict[LadderId, list[StoredPlayer]] = {}
        self._ready: list[StoredBot] = []
        self._names: list[str] = []
        self._seats = 0

    async def refresh(self) -> list[LadderId]:
        """Read which bots the hosts are running, and return the ladders that they play on."""
        hosts = await self._leases.hosts()
        bots, running = await asyncio.gather(self._bots.all(), self._leases.running()) if hosts else ([], ())
        entered: dict[LadderId, list[StoredPlayer]] = {}
        self._ready = [bot for bot in bots if bot.name in running]
        for bot in self._ready:
            if bot.ladder:
                player = StoredPlayer(bot.name, bot.account, False, bot.version, hosted=True)
                for rules in rules_played(bot):
                    entered.setdefault(LadderId(rules, people=False), []).append(player)
        self._entered, self._names = entered, [bot.name for bot in bots]
        self._seats = _SEATS_OF_A_GAME * sum(host.most_games for host in hosts)
        return list(entered)

    def ready(self, rules: str) -> list[str]:
        """The hosted bots that took challenges at the last refresh, on a ladder or not."""
        return [bot.name for bot in self._ready if rules in rules_played(bot)]

    async def call_up(self, season: SeasonId, now: int) -> CallUp:
        if not (players := {player.name: player for player in self._entered.get(season.ladder, ())}):
            return CallUp()
        ladders, names, share = list(self._entered), self._names, self._seats
        live = await asyncio.gather(*(self._tickets.playing(ladder, names) for ladder in ladders))
        here = dict(zip(names, live[ladders.index(season.ladder)], strict=True))
        seats = share - sum(map(sum, live))
        if seats < _SEATS_OF_A_GAME:
            return CallUp()
        rulings, turns = await asyncio.gather(
            self._rulings.of(list(players)), self._turns.of(season, list(players))
        )
        idle = [
            IdleBot(bot.name, bot.account, taken.games.get(bot.version, 0), taken.paired_ms)
            for bot, ruling, taken in zip(players.values(), rulings, turns, strict=True)
            if not here[bot.name] and not (ruling and ruling.holds(now, bot.version))
        ]
        called = called_up(idle, seats, now)
        # Pairing starts with whoever has waited longest, so a bot's place in the rota is given as a wait.
        tickets = [
            Ticket(players[bot.name], since_ms=now - bot.is_due(now) * PATIENCE_MS * (len(called) - place))
            for place, bot in enumerate(called)
        ]
        return CallUp(tickets, frozenset(bot.name for bot in called if not bot.is_due(now)), seats)

    async def check_room(self, name: str, version: StoredVersion, now: int) -> None:
        """Refuse a hand-in past a season's limit. The few versions that a bot already keeps may all play."""
        for rules in version.rules:
            ladder = await self._ladders.get(LadderId(rules, people=False))
            if season := seasons.current(ladder, now):
                (taken,) = await self._turns.of(SeasonId(ladder.id, season.number), [name])
                if version.version not in taken.games and len(taken.games) >= MOST_VERSIONS:
                    raise Refusal(
                        Code.LIMIT_REACHED,
                        f"{name} has played {MOST_VERSIONS} versions on the {rules} ladder, "
                        "the most in a season. Hand this one in under another name, or with --no-ladder.",
                    )

    async def still_plays(self, player: StoredPlayer, ladder: LadderId) -> bool:
        """Its owner may have stopped or changed it since the last refresh."""
        bot = await self._bots.get(player.name)
        return bool(
            bot and bot.ladder and bot.version == player.version and ladder.rules in rules_played(bot)
        )

    async def note_paired(self, player: StoredPlayer, season: SeasonId, now: int) -> None:
        await self._turns.note(season, player.name, player.version, now)


def rules_played(bot: StoredBot) -> Sequence[str]:
    """The rule sets in which a bot takes new games."""
    return bot.rules if bot.version and not bot.stopped else ()

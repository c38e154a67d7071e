"""A tournament among the roster's hosted bots. It is checked before it is made, and a retry finishes it."""

import asyncio

from salvo.server.classes.entries import chosen_bots
from salvo.server.classes.roster import Roster
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.submissions.bots import Bots
from salvo.server.store.submissions.deadline import HandInDeadline
from salvo.server.store.submissions.records import StoredBot
from salvo.server.tournaments.progress import FEWEST_ENTRANTS
from salvo.server.tournaments.requests import MOST_ENTRANTS, TournamentRequests
from salvo.server.tournaments.tournament import Stage, Terms, Tournament

_MOST_NAMED = 10


class ClassTournament:
    def __init__(
        self,
        roster: Roster,
        bots: Bots,
        deadline: HandInDeadline,
        rulings: Rulings,
        requests: TournamentRequests,
        clock: ServiceClock,
    ) -> None:
        self._roster = roster
        self._bots = bots
        self._deadline = deadline
        self._rulings = rulings
        self._requests = requests
        self._clock = clock

    async def hold(self, by: str, terms: Terms) -> tuple[Tournament, list[str]]:
        """The tournament, and what its organiser should know of the entries."""
        if terms.starts_ms:
            raise Refusal(
                Code.BAD_REQUEST, "A tournament of the roster starts at once, and takes no start time."
            )
        entrants, notices = await self._entrants(terms.rules)
        if len(entrants) < FEWEST_ENTRANTS:
            count = f"The roster has {len(entrants)} with a hosted bot that can play {terms.rules}."
            raise Refusal(Code.WRONG_PHASE, f"A tournament needs two students. {count}")
        if len(entrants) > (most := MOST_ENTRANTS[terms.format]):
            count = f"{len(entrants)} students have a bot, and this format takes {most}."
            raise Refusal(Code.LIMIT_REACHED, f"{count} A Swiss takes {max(MOST_ENTRANTS.values())}.")
        tournament = await self._requests.create(by, terms._replace(closed=True, one_per_account=True))
        if tournament.stage is Stage.REGISTRATION:
            for bot in entrants:
                await self._bots.change(bot.name, lambda it: it._replace(stopped=False))
            players = [
                StoredPlayer(bot.name, bot.account, False, bot.version, hosted=True) for bot in entrants
            ]
            await self._requests.enter(terms.name, players, by)
        elif tournament.stage is not Stage.RUNNING:
            raise Refusal(Code.NAME_TAKEN, f"{tournament.terms.name} is over. Give the new one another name.")
        return await self._requests.start(by, terms.name), notices

    async def _entrants(self, rules: str) -> tuple[list[StoredBot], list[str]]:
        accounts = {person.account for person in await self._roster.people()}
        bots = [bot for bot in await self._bots.all() if bot.account in accounts]
        if waiting := [bot.name for bot in bots if any(each.wanted for each in bot.on_trial)]:
            message = f"Hand-ins are still on trial: {_listed(waiting)}."
            raise Refusal(Code.WRONG_PHASE, f"{message} Try again once a host has tried them.")
        # Seeds are public, so the roster's order would tell who is behind a bot.
        chosen = sorted(chosen_bots(bots, rules).values(), key=lambda bot: bot.name.lower())
        now, rulings = self._clock.now(), await self._rulings.of([bot.name for bot in chosen])
        barred = [
            bot.name for bot, it in zip(chosen, rulings, strict=True) if it and it.holds(now, bot.version)
        ]
        entrants = [bot for bot in chosen if bot.name not in barred]
        closing = await asyncio.gather(*(self._deadline.closes_ms(account) for account in sorted(accounts)))
        named = {
            f"Left out, with no accepted bot for {rules}": sorted(accounts - {it.account for it in chosen}),
            "Left out, as benched or banned": barred,
            "Started again": [bot.name for bot in entrants if bot.stopped],
            "Hand-ins are still open, so these can change their bots": [
                account for account, at in zip(sorted(accounts), closing, strict=True) if not 0 < at <= now
            ],
        }
        return entrants, [f"{what}: {_listed(names)}." for what, names in named.items() if names]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more

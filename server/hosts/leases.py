"""Leases: each hosted bot, and each trial, is given to one live host.

A bot leaves a live host only between games. Two hosts that both believe they have a bot do no harm,
since a match's log takes each move once.
"""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.hosts.sharing import MOST_TRIALS, held, share_of_bots, to_take
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.hosts.roll import MOST_HOSTS, Holding, LiveHost, Roll, RollCall
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.submissions.bots import Bots
from salvo.server.store.submissions.records import StoredBot, StoredVersion

_LARGEST_CAPACITY = 10_000
_NOBODY = Holding("")


class Leased(NamedTuple):
    name: str
    version: StoredVersion


class HostingState(NamedTuple):
    """`waiting` counts the bots that should play and that no live host has."""

    hosts: int
    running: int
    waiting: int
    trials: int


class Leases:
    def __init__(self, roll: Roll, bots: Bots, inboxes: Inboxes) -> None:
        self._roll = roll
        self._bots = bots
        self._inboxes = inboxes

    async def hosts(self) -> list[LiveHost]:
        return list((await self._roll.call()).hosts.values())

    async def running(self) -> set[str]:
        """The names of the bots that a live host has."""
        return _running(await self._roll.call())

    async def state(self) -> HostingState:
        roll, bots = await asyncio.gather(self._roll.call(), self._bots.all())
        running = _running(roll)
        waiting = [bot for bot in bots if bot.playing and not bot.stopped and bot.name not in running]
        return HostingState(len(roll.hosts), len(running), len(waiting), len(_trials(bots)))

    async def is_leased(self, name: str, version: str) -> bool:
        """Whether some host has been given the bot, or this version's trial."""
        leases = (await self._roll.call()).leases
        return name in leases or _trial_of(name, version) in leases

    async def renew(self, asking: LiveHost) -> tuple[list[Leased], list[Leased]]:
        """Keep a host on the roll, and return all the bots and trials that it now holds."""
        for field, count in (("most_bots", asking.most_bots), ("most_games", asking.most_games)):
            if not 1 <= count <= _LARGEST_CAPACITY:
                message = f"{field} is {count}, and must be from 1 to {_LARGEST_CAPACITY}."
                raise Refusal(Code.BAD_REQUEST, message)
        roll = await self._roll.call(asking)
        if (host := roll.hosts.get(asking.id)) is None:
            raise Refusal(Code.LIMIT_REACHED, f"A service has at most {MOST_HOSTS} hosts.")
        every = await self._bots.all()
        bots, trials = await self._to_run(every, roll), _trials(every)
        share = share_of_bots(host, roll, len(bots))
        changes: dict[str, Holding | None] = dict.fromkeys(roll.leases.keys() - bots.keys() - trials.keys())
        if len(mine := held(host, roll, bots)) > share:
            idle = await self._idle(bots[name] for name in mine)
            changes |= dict.fromkeys(idle[: len(mine) - share], _NOBODY)
        # A bot that has had a host may have games waiting, so it goes first.
        names = sorted(bots, key=lambda name: name not in roll.leases)
        changes |= dict.fromkeys(to_take(host, roll, names, share), Holding(host.id))
        changes |= dict.fromkeys(to_take(host, roll, list(trials), MOST_TRIALS), Holding(host.id, True))
        roll = roll._replace(leases=await self._roll.swap(roll.leases, changes))
        roll = await self._clear([bots[name] for name in held(host, roll, bots)], roll)
        ready = [bots[name] for name in held(host, roll, bots) if roll.leases[name].cleared]
        return (
            [Leased(bot.name, version) for bot in ready if (version := bot.playing)],
            [trials[trial] for trial in held(host, roll, trials)],
        )

    async def leave(self, host_id: str) -> None:
        await self._roll.strike(host_id)

    async def _to_run(self, bots: list[StoredBot], roll: RollCall) -> dict[str, StoredBot]:
        """A bot that is stopped keeps its lease until its games are played out."""
        done = await self._idle(bot for bot in bots if bot.stopped and bot.name in roll.leases)
        return {
            bot.name: bot
            for bot in bots
            if bot.playing and bot.name not in done and (not bot.stopped or bot.name in roll.leases)
        }

    async def _idle(self, bots: Iterable[StoredBot]) -> list[str]:
        players = list(map(_player, bots))
        busy = await asyncio.gather(*map(self._inboxes.has_matches, players))
        return [player.name for player, is_busy in zip(players, busy, strict=True) if not is_busy]

    async def _clear(self, bots: list[StoredBot], roll: RollCall) -> RollCall:
        """Take the matches of newly leased bots from the hosts before: a frozen one keeps its streams open.

        A bot that had a client is left for the next renewal. The client may have been this host's
        own, from an earlier lease, and a host attends afresh only after it has been without the bot.
        """
        new = [bot for bot in bots if not roll.leases[bot.name].cleared]
        attended = await asyncio.gather(*(self._inboxes.dismiss_all(_player(bot)) for bot in new))
        changes = {
            bot.name: roll.leases[bot.name]._replace(cleared=True)
            for bot, had_client in zip(new, attended, strict=True)
            if not had_client
        }
        return roll._replace(leases=await self._roll.swap(roll.leases, changes))


def _player(bot: StoredBot) -> StoredPlayer:
    return StoredPlayer(bot.name, bot.account, person=False)


def _trial_of(name: str, version: str) -> str:
    return f"{name} {version}"


def _trials(bots: list[StoredBot]) -> dict[str, Leased]:
    """The trials still to be done, oldest first."""
    trials = [Leased(bot.name, version) for bot in bots for version in bot.on_trial]
    trials.sort(key=lambda trial: trial.version.submitted_ms)
    return {_trial_of(trial.name, trial.version.version): trial for trial in trials}


def _running(roll: RollCall) -> set[str]:
    return {work for work, lease in roll.leases.items() if lease.host in roll.hosts and " " not in work}

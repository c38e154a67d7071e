"""Players and an operator that call the ladder with nothing but the generated stubs."""

import asyncio
import secrets

from salvo.v1 import accounts_pb2, ladder_pb2
from support.access import call
from support.waiting import until
from support.wire import CLASSIC, Wire, fleet, play_out

PEOPLE = {"kind": accounts_pb2.PLAYER_KIND_PERSON}
_CALLS = ladder_pb2.DESCRIPTOR.services_by_name["LadderService"].methods_by_name


class Entrant(Wire):
    def __getattr__(self, rpc):
        return (lambda **fields: call(self, rpc, **fields)) if rpc in _CALLS else super().__getattr__(rpc)

    def at(self, address):
        return Entrant(address, self.name, self.token)

    async def join(self, request_id):
        return (await self.JoinQueue(request_id=request_id)).ticket

    async def paired(self, request_id=None):
        """The match of a ticket, once it has one."""
        request_id = request_id or secrets.token_hex(8)

        async def match_id():
            return (await self.join(request_id)).match_id

        return await until(match_id)

    async def standings(self, **fields):
        return list((await self.ListStandings(page_size=100, **fields)).standings)

    async def scores(self, **fields):
        """Games and wins, by name."""
        return {row.name: (row.games, row.wins) for row in await self.standings(**fields)}

    async def queued(self):
        ladders = (await self.ListLadders()).ladders
        return sum(ladder.queued for ladder in ladders)

    async def acts(self, count):
        return [
            (act.by, act.act, act.subject, act.reason) for act in (await self.ListActs(page_size=count)).acts
        ]


async def meet(one, other):
    """A rated match between the only two in the queue."""
    mine, theirs = await asyncio.gather(one.paired(), other.paired())
    assert mine == theirs
    return mine


async def beat(winner, loser):
    match_id = await meet(winner, loser)
    await loser.Resign(match_id=match_id)
    return match_id


async def rated_game(winner, loser):
    """A rated match that is played to its end."""
    match_id = await meet(winner, loser)
    for player in (winner, loser):
        await player.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
    events = await winner.events(match_id)
    if events[1].accepted.players[events[4].battle_started.first] != winner.name:
        await loser.Fire(match_id=match_id, at="J1")
    await play_out(match_id, winner, loser)
    return match_id

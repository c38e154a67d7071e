"""An organiser and its tournament, through the generated stubs alone."""

import secrets

from salvo.v1 import accounts_pb2
from salvo.v1 import tournaments_pb2 as pb
from support.access import call
from support.waiting import until
from support.wire import Wire

ROUND_ROBIN = pb.TOURNAMENT_FORMAT_ROUND_ROBIN
SWISS = pb.TOURNAMENT_FORMAT_SWISS
KNOCKOUT = pb.TOURNAMENT_FORMAT_SINGLE_ELIMINATION


async def attending(address):
    """A player that turns up, and makes no move unless it is told to."""
    player = await Wire.new(address)
    player.stream = player.play()
    await player.stream.ask(attend={"client_id": "attending"})
    return player


class Cup:
    """`await cup.Start()` calls StartTournament for this tournament."""

    def __init__(self, organiser):
        self.organiser, self.name = organiser, f"cup-{secrets.token_hex(4)}"

    @classmethod
    async def open(cls, address, format, entrants=(), **terms):
        cup = cls(await Wire.new(address, scopes=[accounts_pb2.SCOPE_ADMIN, accounts_pb2.SCOPE_LOAD]))
        await cup.create(format=format, **terms)
        for entrant in entrants:
            await cup.Enter(player=getattr(entrant, "name", entrant))
        return cup

    async def create(self, **terms):
        return await call(self.organiser, "CreateTournament", terms={"name": self.name, **terms})

    def __getattr__(self, verb):
        async def ask(by=self.organiser, **fields):
            return (await call(by, f"{verb}Tournament", name=self.name, **fields)).tournament

        return ask

    async def table(self):
        return list((await call(self.organiser, "ListEntrants", name=self.name)).entrants)

    async def pairings(self):
        return list((await call(self.organiser, "ListPairings", name=self.name, page_size=100)).pairings)

    async def over(self):
        async def ended():
            tournament = await self.Get()
            return tournament.phase >= pb.TOURNAMENT_PHASE_FINISHED and tournament

        return await until(ended, 60)

    async def game(self, pairing, number):
        """The id of a pairing's game, once its match exists. Both count from 0."""

        async def made():
            series = (await self.pairings())[pairing]
            live = (await self.organiser.ListMatches(player=series.players[0])).matches
            return {*series.match_ids[number : number + 1]} & {match.id for match in live}

        return (await until(made, 60)).pop()

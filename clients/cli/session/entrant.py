"""A player's part in a tournament: entering it, and noticing that there is nothing more to play.

The games themselves arrive as assigned matches, so the player must be attending before it enters.
"""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.session.offered_rules import check_offered
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell
from salvo.sdk import Client, Rules
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.stream import PlayerStream
from salvo.v1 import tournaments_pb2 as pb

Tell = Callable[[str], object]

ASK_SECONDS = 1.0
# The table can be many pages long, so it is read when the round changes and otherwise only this seldom.
ASKS_BETWEEN_TABLES = 10

_OVER = (pb.TOURNAMENT_PHASE_FINISHED, pb.TOURNAMENT_PHASE_CANCELLED)


async def check_played_under(client: Client, name: str, rules: Rules) -> None:
    """Refuse a file's rules unless they are the tournament's."""
    terms = (await rpcs(client).get_tournament(name=name)).tournament.terms
    if terms.rules != rules.name:
        raise Failure(
            f"{terms.name} is played under {terms.rules} rules, not {rules.name}. Leave out --rules."
        )
    await check_offered(client, rules)


async def enter(client: Client, name: str, tell: Tell = tell) -> None:
    """A player that is already in it may come back after the start."""
    tournament = (await rpcs(client).get_tournament(name=name)).tournament
    if tournament.phase == pb.TOURNAMENT_PHASE_REGISTRATION or not await _own_line(client, name):
        await rpcs(client).enter_tournament(name=name)
    if tournament.phase not in _OVER:
        tell(f"{client.player} is entered in {tournament.terms.name}, and waits for its games.")


async def see_through(client: Client, name: str, tell: Tell = tell) -> None:
    """Return when the tournament is over or the player is out, having said which."""
    seen_round = None
    for asks in itertools.count():
        tournament = (await rpcs(client).get_tournament(name=name)).tournament
        title = tournament.terms.name
        if tournament.phase == pb.TOURNAMENT_PHASE_CANCELLED:
            raise Failure(f"{title} was cancelled.", ExitStatus.NO)
        if tournament.phase in _OVER or tournament.round != seen_round or asks % ASKS_BETWEEN_TABLES == 0:
            seen_round, line = tournament.round, await _own_line(client, name)
            if line and tournament.phase in _OVER:
                place = f"{client.player} is ranked {line.rank} of {tournament.entrants}"
                place = f"{client.player} is disqualified" if line.disqualified else place
                tell(f"{title} is over, and {tournament.winner or 'no one'} won. {place}.")
                return
            if not line or line.out:
                tell(f"{client.player} is out of {title}.")
                return
        await asyncio.sleep(ASK_SECONDS)


async def play_through(
    client: Client, name: str, play: Callable[[str], Awaitable[bool]], tell: Tell = tell
) -> None:
    """Attend for a person, and `play` each of the tournament's games. It gives False if the person leaves."""
    assigned: asyncio.Queue[str] = asyncio.Queue()
    stream = PlayerStream(connection_of(client), assigned.put_nowait)
    async with asyncio.TaskGroup() as tasks:
        attending = tasks.create_task(stream.run())
        await stream.attending.wait()
        await enter(client, name, tell)
        following = tasks.create_task(see_through(client, name, tell))
        following.add_done_callback(lambda _: assigned.put_nowait(""))
        while match_id := await assigned.get():
            match = (await client.get_match(match_id))[-1].state
            ours = match.terms.competition.lower() == f"tournament:{name.lower()}"
            if ours and not match.outcome and not await play(match_id):
                break
        attending.cancel()
        following.cancel()


async def _own_line(client: Client, name: str) -> pb.Entrant | None:
    async with aclosing(rpcs(client).list_entrants(name=name)) as table:
        async for line in table:
            if line.name == client.player:
                return line
    return None

"""Players whose bots can be held in mid-game, and which note all that each bot instance is shown."""

import math
import secrets
from itertools import pairwise

from salvo.sdk import Bot, Client, Runner, Ship, Shot, TimeControl, TimeoutPolicy
from salvo.server.engine.records.record import match_record
from support.waiting import until
from support.wire import CLASSIC, squares

PATIENT = TimeControl(100_000, 100_000, 0, TimeoutPolicy.FORFEIT)
FLEET = [Ship.parse(at) for at in CLASSIC]


def shot_time(milliseconds):
    return PATIENT._replace(shot_ms=milliseconds)


class Crew:
    """One player. Every crew lays the same fleet and knows it, so whoever fires first wins in 17 shots.

    Its bots think for as long as they have fired `hold_at` shots or more.
    """

    def __init__(self, client, hold_at=math.inf):
        self.client, self.name, self.hold_at = client, client.player, hold_at
        self.bots, self.errors, self.held = [], [], set()

    @classmethod
    async def sign_up(cls, stack, address, hold_at=math.inf):
        client = await stack.enter_async_context(Client(address))
        name = f"bot-{secrets.token_hex(4)}"
        await client.create_account(name)
        client.player = name
        return cls(client, hold_at)

    async def twin(self, stack, address, hold_at=math.inf):
        """Another client of the same player."""
        client = Client(address, self.client.token, player=self.name)
        return Crew(await stack.enter_async_context(client), hold_at)

    def runner(self, **options):
        crew = self

        class Gunner(Bot):
            def __init__(self):
                self.views, self.aimed, self.results = [], [], []
                crew.bots.append(self)

            async def place(self, view):
                return FLEET

            async def fire(self, view):
                self.views.append(view)
                crew.held.add((view.match_id, len(view.shots)))
                await until(lambda: len(view.shots) < crew.hold_at, 100)
                left = set(squares(*CLASSIC)) & set(map(str, view.open_cells))
                self.aimed.append(self.rng.choice(sorted(left)))
                return self.aimed[-1]

            async def on_result(self, view):
                self.results.append(view)

        return Runner(self.client, Gunner, on_error=self.errors.append, **options)

    async def holding(self, matches=1):
        """The ids of the matches in which a bot is being held, once there are this many."""

        def held():
            return [match_id for match_id, fired in self.held if fired == self.hold_at]

        await until(lambda: len(held()) >= matches)
        return held()

    def release(self):
        self.hold_at = math.inf

    async def challenge(self, opponent, games=1, time_control=PATIENT):
        async with self.runner() as runner:
            return await collect(runner, opponent, games, time_control)

    async def events(self, match_id):
        return [update.event for update in await self.client.get_match(match_id)]

    async def time_left(self, match_id):
        """Seconds on the running clock, as the server has it now."""
        return (await self.client.get_match(match_id))[-1].time_left

    async def clock_falls_to(self, match_id, seconds):
        async def fallen():
            return await self.time_left(match_id) < seconds

        await until(fallen)

    async def shots(self, match_id):
        return [event.fact for event in await self.events(match_id) if isinstance(event.fact, Shot)]

    async def check_played_out(self, records):
        """The records are the store's, and each bot saw its own shots land, one by one, in one history."""
        assert records and self.errors == []
        for record in records:
            assert record["reason"] == "fleet_sunk"
            assert record == match_record((await self.client.get_match(record["id"]))[-1].state)
        for bot in self.bots:
            for (before, after), aimed in zip(pairwise(bot.views), bot.aimed, strict=False):
                assert (after.shots[:-1], str(after.shots[-1].cell)) == (before.shots, aimed)
                assert after.enemy_shots[:-1] == before.enemy_shots


async def collect(runner, opponent, games=1, time_control=PATIENT):
    games = runner.challenge(opponent.name, games=games, concurrency=games, time_control=time_control)
    return [record async for record in games]


async def battle(one, other, time_control=PATIENT):
    """A match set up by plain calls: its id, the crew that fires first, and the other."""
    match_id = (await one.client.challenge(other.name, time_control=time_control)).id
    await other.client.accept(match_id)
    for crew in (one, other):
        await crew.client.confirm_fleet(match_id, FLEET)
    first = (await one.client.get_match(match_id))[-1].state.terms.first
    return (match_id, other, one) if first else (match_id, one, other)

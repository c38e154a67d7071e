import asyncio

from salvo.host.warm import WarmPlaces


class Resident:
    def __init__(self, playing=False):
        self.playing, self.running = playing, False

    async def move(self, places):
        async with places.held(self):
            self.running = True

    async def end_process(self):
        self.running = False


async def test_a_bot_between_games_gives_way_before_one_in_mid_game():
    places, bots = WarmPlaces(3), [Resident(playing=True), Resident(), Resident(), Resident()]
    for bot in bots:
        await bot.move(places)
    assert [bot.running for bot in bots] == [True, False, True, True]


async def test_a_bot_waits_for_a_place_until_a_game_ends():
    places, first, second = WarmPlaces(1, quiet_seconds=3600), Resident(playing=True), Resident()
    await first.move(places)
    waiting = asyncio.create_task(second.move(places))
    await asyncio.sleep(0)
    await first.move(places)
    assert (first.running, second.running) == (True, False)
    first.playing = False
    places.look_again()
    await waiting
    assert (first.running, second.running) == (False, True)


async def test_a_quiet_game_gives_way_but_a_bot_that_is_thinking_never_does():
    places, bots = WarmPlaces(2, quiet_seconds=0.01), [Resident(playing=True) for _ in range(3)]
    await bots[0].move(places)
    async with places.held(bots[0]):
        await bots[1].move(places)
        await bots[2].move(places)
    assert [bot.running for bot in bots] == [True, False, True]


async def test_a_crowd_takes_turns_within_the_limit():
    places, bots, most = WarmPlaces(4), [Resident() for _ in range(50)], 0

    async def play(bot):
        nonlocal most
        bot.playing = True
        for _ in range(5):
            await bot.move(places)
            most = max(most, sum(each.running for each in bots))
            await asyncio.sleep(0)
        bot.playing = False
        places.look_again()

    await asyncio.gather(*map(play, bots))
    assert most == 4

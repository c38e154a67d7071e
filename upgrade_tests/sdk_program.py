"""A program written against the first release's SDK. Each release's Python runs it, so it never changes.

It takes a server's address, and prints the record of each game that its bots play.
"""

import asyncio
import json
import sys

from salvo.sdk import Bot, Client, Code, Phase, Reason, Refusal, Runner
from salvo.sdk.house import Hunter


class FirstOpen(Bot):
    def fire(self, view):
        return view.open_cells[0]


async def plain_calls(ada, bob):
    match = await ada.challenge("sdk-bob")
    assert (await bob.accept(match.id)).phase is Phase.PLACEMENT
    fleet = await ada.draw_fleet("classic")
    for player in (ada, bob):
        await player.confirm_fleet(match.id, fleet)
    first, second = (bob, ada) if (await ada.get_match(match.id))[-1].turn else (ada, bob)
    shot = await first.fire(match.id, fleet[0].cells[0])
    try:
        await first.fire(match.id, fleet[0].cells[1])
        raise AssertionError("a shot out of turn was taken")
    except Refusal as refusal:
        assert refusal.code is Code.NOT_YOUR_TURN
    await second.resign(match.id)
    view = [update async for update in first.follow(match.id)][-1].view
    assert (view.won, view.reason, view.shots) == (True, Reason.RESIGNED, (shot,))


async def show(records):
    async for record in records:
        print(json.dumps(record))


async def main(address):
    async with Client(address) as ada, Client(address) as bob:
        await ada.create_account("sdk-ada")
        await bob.create_account("sdk-bob")
        assert {"classic", "russian", "salvo"} <= {rules.name for rules in await ada.list_rules()}
        await plain_calls(ada, bob)
        async with Runner(ada, FirstOpen) as runner, Runner(bob, Hunter):
            for rules in ("classic", "russian", "salvo"):
                await show(runner.challenge("sdk-bob", rules=rules, games=2))
            await show(runner.ladder(games=1))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))

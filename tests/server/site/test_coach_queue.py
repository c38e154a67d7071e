"""Who is graded next, and who is refused."""

import asyncio

import pytest

from salvo.server.engine.refusal import Code
from salvo.server.site.coach_queue import MOST_GAMES, MOST_OF_A_NETWORK, Asker, CoachQueue


async def served(queue, *askers):
    """The accounts in the order of their turns, when all ask at once; then each refusal."""
    order = []

    async def ask(asker):
        async with queue.turn(asker):
            order.append(asker.account)
            place = len(order)
            await asyncio.sleep(0)
            assert len(order) == place, "two had the coach at once"

    outcomes = await asyncio.gather(*map(ask, askers), return_exceptions=True)
    return order, [outcome for outcome in outcomes if outcome]


async def test_a_stranger_with_many_accounts_holds_up_another_address_for_one_game():
    flood = [Asker("far", f"stranger{n}") for n in range(MOST_OF_A_NETWORK)]
    order, refused = await served(CoachQueue(), *flood, Asker("near", "ada"))
    assert order[:2] == ["stranger0", "ada"] and len(order) == len(flood) + 1 and not refused


async def test_readers_at_one_address_take_turns():
    ada, bob = Asker("school", "ada"), Asker("school", "bob")
    assert await served(CoachQueue(), ada, ada, bob, bob) == (["ada", "bob", "ada", "bob"], [])


@pytest.mark.parametrize(
    ("askers", "cause"),
    [
        ([Asker("far", "ada")] * 3, "2 games for you"),
        ([Asker("far", "")] * 3, "have not signed in"),
        ([Asker("far", str(n)) for n in range(MOST_OF_A_NETWORK + 1)], "8 games for your address"),
        ([Asker(str(n), "") for n in range(MOST_GAMES + 1)], "64 games"),
    ],
)
async def test_one_game_too_many_is_refused_until_there_is_room(askers, cause):
    queue = CoachQueue()
    order, [refusal] = await served(queue, *askers)
    assert len(order) == len(askers) - 1
    assert refusal.code is Code.LIMIT_REACHED and cause in refusal.message and refusal.retry_after
    assert await served(queue, askers[-1]) == ([askers[-1].account], [])


async def test_a_failure_passes_the_turn_on():
    queue = CoachQueue()
    with pytest.raises(ZeroDivisionError):
        async with queue.turn(Asker("far", "ada")):
            waiting = asyncio.create_task(served(queue, Asker("near", "bob")))
            for _ in range(3):
                await asyncio.sleep(0)
            raise ZeroDivisionError
    assert await waiting == (["bob"], [])

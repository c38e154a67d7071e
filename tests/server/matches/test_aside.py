"""A list of what is set aside that was read earlier never undoes what the replica has done since."""

import asyncio

import pytest

from salvo.server.matches.aside import Aside
from salvo.server.matches.clock import ServiceClock
from salvo.server.store import keys
from salvo.server.store.matches.damage import Casualty, Damage
from support.stores import connected

MATCH = "a" * keys.ID_LENGTH


@pytest.fixture
def url(new_store):
    with new_store() as url:
        yield url


def beat(clock):
    for callback in clock.on_beat:
        callback(None)


async def test_a_voided_match_is_not_set_aside_again_by_the_next_heartbeat(url):
    async with connected(url) as store:
        aside = Aside(store, clock := ServiceClock(store))
        await Damage(store).add(Casualty(MATCH, "match", "garbage", 1))
        await aside.look()
        await aside.remove(MATCH)
        beat(clock)
        assert MATCH not in aside.matches


@pytest.mark.parametrize("still_reading", [False, True])
async def test_a_match_that_was_just_set_aside_is_not_let_through_by_the_next_heartbeat(url, still_reading):
    async with connected(url) as store:
        aside = Aside(store, clock := ServiceClock(store))
        looking = asyncio.create_task(aside.look())
        await (Damage(store).changes() if still_reading else looking)
        aside.add(MATCH, "match", "garbage")
        await looking
        beat(clock)
        assert MATCH in aside.matches
        await aside.look()
        beat(clock)
        assert MATCH in aside.matches

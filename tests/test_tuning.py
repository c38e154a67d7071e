import asyncio
import gc
import weakref

import pytest

from salvo._tuning import collect_seldom


class Cycle:
    def __init__(self):
        self.itself = self


async def test_cycles_are_collected_once_they_pile_up_and_the_collector_is_given_back():
    collecting, freed = asyncio.create_task(collect_seldom(lambda: 0, lambda: 0)), asyncio.Event()
    await asyncio.sleep(0)
    weakref.finalize(Cycle(), freed.set)
    for _ in range(100_000):
        Cycle()
    assert not freed.is_set()
    await freed.wait()
    collecting.cancel()
    await asyncio.wait([collecting])
    assert gc.isenabled()


@pytest.mark.parametrize(("matches", "streams"), [(5000, 0), (0, 700)])
async def test_objects_that_the_load_explains_cause_no_collection_until_it_has_gone(matches, streams):
    looked, freed = asyncio.Event(), asyncio.Event()

    def count_matches():
        looked.set()
        return matches

    collecting = asyncio.create_task(collect_seldom(count_matches, lambda: streams))
    await asyncio.sleep(0)
    weakref.finalize(Cycle(), freed.set)
    for _ in range(100_000):
        Cycle()
    await looked.wait()
    assert not freed.is_set()
    matches = streams = 0
    await freed.wait()
    collecting.cancel()
    await asyncio.wait([collecting])

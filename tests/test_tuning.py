import asyncio
import gc
import weakref

from salvo._tuning import collect_seldom


class Cycle:
    def __init__(self):
        self.itself = self


async def test_cycles_are_collected_once_they_pile_up_and_the_collector_is_given_back():
    collecting, freed = asyncio.create_task(collect_seldom()), asyncio.Event()
    await asyncio.sleep(0)
    weakref.finalize(Cycle(), freed.set)
    for _ in range(100_000):
        Cycle()
    assert not freed.is_set()
    await freed.wait()
    collecting.cancel()
    await asyncio.wait([collecting])
    assert gc.isenabled()

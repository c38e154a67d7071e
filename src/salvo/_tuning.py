"""Keeping threads and the garbage collector out of an event loop's way, in Salvo's own processes only."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

_LOOK_SECONDS = 0.1
_FEWEST_NEW_OBJECTS = 50_000
_OBJECTS_FOR_A_MATCH, _OBJECTS_FOR_A_STREAM = 40, 300  # About twice what each holds.


async def collect_seldom(matches: Callable[[], int], streams: Callable[[], int]) -> None:
    """Until cancelled, collect cycles only when the objects have doubled, and the load does not explain it.

    Matches hold no cycles, so a collection walks them all for nothing, which stops the loop for over a second
    with 100,000 of them. `matches` and `streams` say how many the process holds.
    """
    gc.disable()
    gc.freeze()  # What start-up made is there to stay.
    try:
        most = _FEWEST_NEW_OBJECTS
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            explained = matches() * _OBJECTS_FOR_A_MATCH + streams() * _OBJECTS_FOR_A_STREAM
            if gc.get_count()[0] > max(most, explained):
                gc.collect()
                most = max(_FEWEST_NEW_OBJECTS, len(gc.get_objects()))
    finally:
        gc.unfreeze()
        gc.enable()


def defer_other_threads() -> None:
    """Have this process's other threads, and those that they start, wait for a core instead of seizing one.

    gRPC wakes a thread for every message. Where cores are short, each wake would otherwise preempt the
    loop, which costs a quarter of the CPU with a connection for each seat. Their share is unchanged.
    """
    if sys.platform != "linux":
        return
    with suppress(OSError):  # A sandbox may hide the list.
        for thread in set(map(int, os.listdir("/proc/self/task"))) - {threading.get_native_id()}:
            with suppress(OSError):  # The thread has ended, or a sandbox forbids it.
                if os.sched_getscheduler(thread) == os.SCHED_OTHER:
                    os.sched_setscheduler(thread, os.SCHED_BATCH, os.sched_param(0))

"""Waiting on conditions. Each returns the condition's first true value."""

import asyncio
import inspect
import time


def wait_until(condition, seconds=30):
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, f"still false after {seconds} s: {condition}"
        time.sleep(0.02)
    return value


async def until(condition, seconds=30):
    """`condition` may be plain or async."""
    give_up = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < give_up, f"still false after {seconds} s: {condition}"
        await asyncio.sleep(0.02)

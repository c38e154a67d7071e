"""The search for the most matches that pass: double until a trial fails, then halve the gap to a tenth.

The answer is always a size that was tried and passed, never one that was inferred.
"""

from collections.abc import Awaitable, Callable

_CLOSE_ENOUGH = 0.1


async def most_matches(passes: Callable[[int], Awaitable[bool]], first: int, most: int) -> int:
    """0 if even one match fails."""
    good, bad, size = 0, most + 1, first
    while True:
        if await passes(size):
            good = size
        else:
            bad = size
        if good == most or (bad <= most and bad - good <= max(1, good * _CLOSE_ENOUGH)):
            return good
        size = min(2 * good, most) if bad > most else (good + bad) // 2

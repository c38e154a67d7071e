"""Games that wait for the coach. Networks take turns, and within a network its readers do.

So however many games one stranger asks for, a reader elsewhere waits for only one of them.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from salvo.server.engine.refusal import Code, Refusal

MOST_GAMES = 64
MOST_OF_A_NETWORK = 8
MOST_OF_A_READER = 2
_RETRY_SECONDS = 3


class Asker(NamedTuple):
    """Readers who have not signed in have no `account`, so those of one network count as one."""

    network: str
    account: str


class _Place(NamedTuple):
    asker: Asker
    called: asyncio.Event


class CoachQueue:
    def __init__(self) -> None:
        self._places: list[_Place] = []  # The first is being graded.

    @asynccontextmanager
    async def turn(self, asker: Asker) -> AsyncIterator[None]:
        """Wait for the coach, and keep it for the block. Refuses at once if there is no room."""
        self._check_room(asker)
        self._places.append(place := _Place(asker, asyncio.Event()))
        try:
            self._places[0].called.set()
            await place.called.wait()
            yield
        finally:
            self._places.remove(place)
            if place.called.is_set() and self._places:
                self._places.sort(key=lambda it: (it.asker.network == asker.network, it.asker == asker))
                self._places[0].called.set()

    def _check_room(self, asker: Asker) -> None:
        askers = [place.asker for place in self._places]
        if askers.count(asker) >= MOST_OF_A_READER:
            whose = "for you" if asker.account else "for readers at your address who have not signed in"
            message = f"The coach is already grading {MOST_OF_A_READER} games {whose}."
        elif sum(each.network == asker.network for each in askers) >= MOST_OF_A_NETWORK:
            message = f"The coach is already grading {MOST_OF_A_NETWORK} games for your address."
        elif len(askers) >= MOST_GAMES:
            message = f"The coach already has {MOST_GAMES} games to grade."
        else:
            return
        raise Refusal(Code.LIMIT_REACHED, message, _RETRY_SECONDS)

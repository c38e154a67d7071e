"""Games against one opponent, one after another: a challenge, and then rematches.

Each game holds a place from before it is asked for. A match that the store loses is asked for again.
"""

from collections.abc import Awaitable, Callable, Iterator
from typing import NamedTuple

from salvo.sdk._admission import Admission
from salvo.sdk._stream import Stream
from salvo.server.engine.events import Withdrawn
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import matches_pb2 as pb

MOST_LOST_IN_A_ROW = 3


class Series(NamedTuple):
    """`play` sees a match through, and gives None if the server has lost it."""

    stream: Stream
    admission: Admission
    ask: Callable[[], pb.ChallengeRequest]
    play: Callable[[str], Awaitable[Match | None]]

    async def run(self, to_play: Iterator[int], on_end: Callable[[Match], object]) -> Refusal | None:
        """Play while games remain and the runner takes new ones. Returns the refusal that stops it sooner."""
        match, holder = None, object()
        try:
            for _ in to_play:
                if not await self.admission.wait(holder):
                    break
                match = await self._next_game(match)
                on_end(match)
                self.admission.release(holder)
        except Refusal as refusal:
            return None if self.admission.closed else refusal
        finally:
            self.admission.release(holder)
        return None

    async def _next_game(self, last: Match | None) -> Match:
        match_id = await self._rematch(last) if last else ""
        for _ in range(MOST_LOST_IN_A_ROW):  # A store that fails over can lose a whole match.
            if match := await self.play(match_id or await self._challenge()):
                break
            match_id = ""
        else:
            raise Refusal(Code.NOT_FOUND, f"The server has lost {MOST_LOST_IN_A_ROW} matches in a row.")
        if isinstance(match.outcome, Withdrawn):
            opponent = match.terms.players[1 - match.terms.challenger]
            raise Refusal(Code.MATCH_OVER, f"The challenge to {opponent} is closed: {match.outcome.reason}.")
        return match

    async def _challenge(self) -> str:
        return (await self.stream.call(pb.Command(challenge=self.ask()))).challenge.match.id

    async def _rematch(self, last: Match) -> str:
        try:
            reply = await self.stream.call(pb.Command(rematch=pb.RematchRequest(match_id=last.terms.id)))
        except Refusal as refusal:
            # The last game has expired, or the store lost its end.
            if refusal.code in (Code.NOT_FOUND, Code.WRONG_PHASE):
                return ""
            raise
        return reply.rematch.match.id

"""Grading matches for the site, in processes that do nothing else, so that no page or shot waits for it.

Only one who has just been given a match can be given its review, so what is kept here needs no guard of
its own. A game cannot be interrupted, so those that can take far longer than others wait in another lane.
"""

import asyncio
from collections import OrderedDict

from aiohttp import web

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import PRESETS
from salvo.server.site.coach_queue import Asker, CoachQueue
from salvo.server.site.review import review_of
from salvo.server.worker import Worker
from salvo.v1 import game_pb2, matches_pb2

MOST_KEPT_BYTES = 16 << 20
PATIENCE_SECONDS = 5
MOST_SQUARES_OF_A_SMALL_SEA = 144

_Key = tuple[str, bytes]


class Coaching:
    def __init__(self) -> None:
        self._lanes = {
            lane: (CoachQueue(), Worker("grading games", most_jobs=1))
            for lane in ("preset", "small", "large")
        }
        self._grading: dict[_Key, asyncio.Task[bytes]] = {}
        self._kept: OrderedDict[_Key, bytes] = OrderedDict()
        self._kept_bytes = 0

    async def respond(self, answer: matches_pb2.GetMatchResponse, asker: Asker) -> web.Response:
        """The match's review, or status 202 if it is not ready soon. Its grading then goes on."""
        if answer.match.phase != game_pb2.PHASE_ENDED:
            raise Refusal(Code.WRONG_PHASE, "The coach grades only games that have ended.")
        key = answer.match.id, answer.match.ended.SerializeToString()
        if review := self._kept.get(key):
            self._kept.move_to_end(key)
        else:
            if key not in self._grading:
                self._grading[key] = asyncio.create_task(self._grade(key, answer, asker))
            done, _ = await asyncio.wait([self._grading[key]], timeout=PATIENCE_SECONDS)
            if not done:
                return web.json_response({"waiting": True}, status=202)
            review = done.pop().result()
        headers = {"Content-Encoding": "gzip", "Cache-Control": "no-store"}
        return web.Response(body=review, content_type="application/json", headers=headers)

    async def close(self, _: web.Application) -> None:
        for task in self._grading.values():
            task.cancel()
        for _queue, worker in self._lanes.values():
            worker.close()

    async def _grade(self, key: _Key, answer: matches_pb2.GetMatchResponse, asker: Asker) -> bytes:
        queue, worker = self._lanes[_lane_for(answer.match.terms.rules)]
        try:
            async with queue.turn(asker):
                review = self._kept[key] = await worker.run(review_of, answer)
        finally:
            del self._grading[key]
        self._kept_bytes += len(review)
        while self._kept_bytes > MOST_KEPT_BYTES:
            self._kept_bytes -= len(self._kept.popitem(last=False)[1])
        return review


def _lane_for(rules: game_pb2.Rules) -> str:
    if rules.name in PRESETS:
        return "preset"
    return "small" if rules.width * rules.height <= MOST_SQUARES_OF_A_SMALL_SEA else "large"


COACHING = web.AppKey("coaching", Coaching)


def add_coaching(app: web.Application) -> None:
    app[COACHING] = Coaching()
    app.on_shutdown.append(app[COACHING].close)

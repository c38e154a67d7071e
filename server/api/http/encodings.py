"""Messages as JSON. The gate takes and gives protobuf's bytes, whatever the client speaks.

JSON is translated in Python, on the loop that takes everyone's shots. So long messages have a rate of their
own, which a move is too short to wait for, and an event is translated once for all of its spectators.
"""

import asyncio
from functools import lru_cache
from typing import Any

from google.protobuf import json_format

from salvo.server.accounts.origin import Origin
from salvo.server.accounts.tokens import Tokens
from salvo.server.api.quotas import Rate
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.events_pb2 import Event
from salvo.v1.matches_pb2 import PlayResponse

_FREE_BYTES = 1024
_BYTES_A_SECOND = 100_000
_LONGEST_WAIT_SECONDS = 5
_USUAL_EVENT_BYTES = 64


class Json:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._rate = Rate(_BYTES_A_SECOND)

    async def read(self, origin: Origin, message_class: Any, text: str | bytes) -> bytes:
        """An unknown field is refused, since in JSON it is most often a misspelt one."""
        await self._pace(origin, len(text))
        try:
            return bytes(json_format.Parse(text, message_class()).SerializeToString())
        except (json_format.ParseError, ValueError) as error:
            cause = " ".join(ascii(str(error))[1:-1].split("\\n"))[:300]
            message = f"The JSON is not a valid {message_class.__name__}: {cause}"
            raise Refusal(Code.BAD_REQUEST, message) from None

    async def write(self, origin: Origin, message_class: Any, data: bytes) -> str:
        await self._pace(origin, len(data))
        return _text(message_class.FromString(data))

    async def write_frame(self, origin: Origin, data: bytes) -> str:
        frame, before = PlayResponse.FromString(data), _event_text.cache_info().misses
        events = ", ".join([_event_text(event.SerializeToString()) for event in frame.events])
        frame.ClearField("events")
        rest = _text(frame) if frame.ByteSize() else "{}"
        await self._pace(origin, (_event_text.cache_info().misses - before) * _USUAL_EVENT_BYTES)
        return f'{{"events": [{events}]{"" if rest == "{}" else ", "}{rest[1:]}' if events else rest

    async def _pace(self, origin: Origin, size: int) -> None:
        if size <= _FREE_BYTES:
            return
        key = await self._payer(origin)
        wait = self._rate.spend(key, size)
        if wait > _LONGEST_WAIT_SECONDS:
            self._rate.spend(key, -size)
            message = f"You are over {_BYTES_A_SECOND:,} bytes a second in JSON. Use protobuf."
            raise Refusal(Code.LIMIT_REACHED, message, wait - _LONGEST_WAIT_SECONDS)
        await asyncio.sleep(wait)

    async def _payer(self, origin: Origin) -> str:
        """An account has a rate of its own, or a stranger behind the same proxy could hold up its games."""
        try:
            return f"account {(await self._tokens.caller(origin.headers['authorization'], '')).account}"
        except Refusal:
            return f"address {origin.network}"


def _text(message: Any) -> str:
    return json_format.MessageToJson(message, indent=None)


@lru_cache(maxsize=8192)
def _event_text(event: bytes) -> str:
    return _text(Event.FromString(event))

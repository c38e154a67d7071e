from types import SimpleNamespace

import pytest

from salvo.server.accounts.origin import Origin
from salvo.server.api.gate import LARGEST_REQUEST
from salvo.server.api.http.encodings import Json
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1.matches_pb2 import FireRequest

ACCOUNTS = {"Bearer ada": "ada", "Bearer eve": "eve"}


async def caller(authorization, player):
    if authorization not in ACCOUNTS:
        raise Refusal(Code.UNAUTHENTICATED, "No such token.")
    return SimpleNamespace(account=ACCOUNTS[authorization])


@pytest.mark.parametrize("flooder", ["", "Bearer made-up", "Bearer eve"])
async def test_a_flood_of_long_json_stops_neither_short_calls_nor_another_account_there(monkeypatch, flooder):
    monkeypatch.setattr("salvo.server.api.http.encodings._LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr("salvo.server.api.quotas.time", SimpleNamespace(monotonic=lambda: 1024.0))
    json = Json(SimpleNamespace(caller=caller))

    async def square(authorization, length):
        origin = Origin("127.0.0.1", {"authorization": authorization})
        return FireRequest.FromString(await json.read(origin, FireRequest, '{"at": "A1"}'.ljust(length))).at

    with pytest.raises(Refusal, match="bytes a second in JSON"):
        for _ in range(1000):
            await square(flooder, LARGEST_REQUEST)
    assert await square(flooder, 0) == "A1"
    assert await square("Bearer ada", LARGEST_REQUEST) == "A1"

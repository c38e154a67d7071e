import time

import aiohttp
import pytest

from salvo.server.local import LocalReplica
from salvo.v1 import errors_pb2
from salvo.v1 import matches_pb2 as pb
from support.web import Port, ask, bearer, code_of, ending
from support.wire import battle, placing

JSON, PROTO = "salvo.v1.json", "salvo.v1.proto"


async def test_a_seat_fires_in_json_and_an_anonymous_spectator_sees_no_fleet(port, pair):
    match_id, first, _ = await battle(*pair)
    async with port.socket(JSON, f"bearer.{first.token}") as seat, port.socket() as spectator:
        assert seat.protocol == JSON
        _, own = await ask(seat, follow={"matchId": match_id})
        standing, seen = await ask(spectator, follow={"matchId": match_id})
        assert "A1-E1" in str(own)
        assert "A1-E1" not in str(seen)
        assert "seat" not in standing["follow"]
        await ask(seat, fire={"matchId": match_id, "at": "J10"})
        while not (frame := await spectator.receive_json(timeout=30)):
            pass
        assert frame["events"][0]["shot"]["at"] == "J10"
        refused, _ = await ask(spectator, fire={"matchId": match_id, "at": "A1"})
        assert code_of(refused["error"]) == "UNAUTHENTICATED"


async def test_a_seat_fires_in_protobuf(port, pair):
    match_id, first, _ = await battle(*pair)
    async with port.socket("salvo.v1.proto", headers=bearer(first.token)) as socket:
        reply = await _answered(socket, fire={"match_id": match_id, "at": "A1"})
        assert reply.fire.event.shot.at == "A1"


async def test_the_address_names_the_player_but_never_the_token(port, pair):
    ada, bob = pair
    async with port.socket(query=f"?player={bob.name}", headers=bearer(ada.token)) as socket:
        assert await ending(socket) == ("FORBIDDEN", 1008)
    async with port.socket(query=f"?token={ada.token}") as socket:
        reply, _ = await ask(socket, challenge={})
        assert code_of(reply["error"]) == "UNAUTHENTICATED"


async def test_revoking_a_token_ends_its_socket_and_no_spectators(port, pair):
    match_id, *_ = await battle(*pair)
    issued = await pair[0].CreateToken()
    async with port.socket() as spectator, port.socket(headers=bearer(issued.token)) as socket:
        await ask(spectator, follow={"matchId": match_id})
        await ask(socket, follow={"matchId": match_id})
        await pair[0].RevokeToken(id=issued.grant.id)
        assert await ending(socket) == ("UNAUTHENTICATED", 1008)
        assert "follow" in (await ask(spectator, follow={"matchId": match_id}))[0]


@pytest.mark.parametrize("message", ["{", '{"comands": []}', b"binary"])
async def test_a_bad_message_ends_the_stream_with_its_cause(port, message):
    async with port.socket() as socket:
        await (socket.send_str if isinstance(message, str) else socket.send_bytes)(message)
        assert await ending(socket) == ("BAD_REQUEST", 1008)


async def test_a_message_that_is_too_large_ends_the_stream(port):
    async with port.socket() as socket:
        await socket.send_str(" " * 20_000)
        while (message := await socket.receive(30)).type is aiohttp.WSMsgType.TEXT:
            pass
        assert message.data == 1009


async def test_a_ping_is_answered(port):
    async with port.socket(autoping=False) as socket:
        await socket.ping(b"there?")
        while (message := await socket.receive(30)).type is aiohttp.WSMsgType.TEXT:
            pass
        assert (message.type, message.data) == (aiohttp.WSMsgType.PONG, b"there?")


async def test_a_socket_without_a_known_subprotocol_is_refused_and_its_token_not_logged(port, web_replica):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="400"):
        await port.socket("bearer.salvo_secret")
    assert "salvo_secret" not in web_replica.log.read_text()


async def test_the_handshake_of_firefox_is_accepted(port):
    headers = {
        "Connection": "keep-alive, Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
        "Sec-WebSocket-Protocol": JSON,
    }
    async with port.session.get(f"{port.url}/v1/play", headers=headers) as response:
        assert response.status == 101


async def test_a_socket_says_what_it_plays_in_its_address(port, pair):
    follow = {"matchId": await placing(*pair, rules="volley")}
    async with port.socket() as older, port.socket(query="?plays=2") as newer:
        assert code_of((await ask(older, follow=follow))[0]["error"]) == "UNKNOWN_RULES"
        assert "follow" in (await ask(newer, follow=follow))[0]


async def test_every_idle_socket_gets_heartbeats_in_its_own_encoding(port, pair):
    async with port.socket() as text, port.socket(PROTO, headers=bearer(pair[0].token)) as binary:
        assert await text.receive_str(timeout=30) == "{}"
        assert await binary.receive_bytes(timeout=30) == b""


async def test_a_short_message_that_is_not_protobuf_ends_the_stream(port, pair):
    async with port.socket(PROTO, headers=bearer(pair[0].token)) as socket:
        await _answered(socket, draw_fleet={})
        await socket.send_bytes(b"\xff")
        assert (await _replies(socket))[0].error.code == errors_pb2.ERROR_CODE_BAD_REQUEST
        await socket.receive(30)
        assert socket.close_code == 1008


async def test_lone_shots_are_held_to_the_allowance_and_answered_in_order(session, store_url, ada):
    flags = "--web", "127.0.0.1:0", "--account-commands", "100"
    with LocalReplica(*flags, redis=store_url, house=False) as replica:
        async with Port(session, replica.web_url).socket(PROTO, headers=bearer(ada.token)) as socket:
            await _answered(socket, draw_fleet={})
            started, tags = time.monotonic(), []
            for tag in range(1, 301):
                await _send(socket, id=tag, fire={"match_id": "none", "at": "A1"})
            while len(tags) < 300:
                tags += [reply.id for reply in await _replies(socket)]
            assert tags == list(range(1, 301))
            assert time.monotonic() - started > 0.7  # About 210 are within the burst.


async def _send(socket, **command):
    await socket.send_bytes(pb.PlayRequest(commands=[command]).SerializeToString())


async def _replies(socket):
    while not (replies := pb.PlayResponse.FromString(await socket.receive_bytes(timeout=30)).replies):
        pass
    return replies


async def _answered(socket, **request):
    await _send(socket, id=1, **request)
    return (await _replies(socket))[0]

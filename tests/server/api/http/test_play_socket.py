import aiohttp
import pytest

from salvo.v1 import matches_pb2 as pb
from support.web import ask, bearer, code_of, ending
from support.wire import battle, placing

JSON = "salvo.v1.json"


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
        shot = pb.Command(id=7, fire=pb.FireRequest(match_id=match_id, at="A1"))
        await socket.send_bytes(pb.PlayRequest(commands=[shot]).SerializeToString())
        while not (data := await socket.receive_bytes(timeout=30)):
            pass
        assert pb.PlayResponse.FromString(data).replies[0].fire.event.shot.at == "A1"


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

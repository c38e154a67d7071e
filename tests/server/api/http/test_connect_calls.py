import asyncio
import base64

import pytest

from salvo.server.api.gate import LARGEST_REQUEST
from salvo.v1 import accounts_pb2, admin_pb2, errors_pb2, ladder_pb2, matches_pb2, tournaments_pb2
from support.wire import battle

JSON = {"Content-Type": "application/json"}


async def test_a_shot_in_json_is_seen_over_grpc(port, pair):
    match_id, first, second = await battle(*pair)
    answer = await port.call("MatchService/Fire", first.token, match_id=match_id, at="A1")
    assert answer["event"]["shot"]["at"] == (await second.events(match_id))[-1].shot.at == "A1"


async def test_a_call_in_protobuf_is_answered_in_protobuf(port, pair):
    headers = {"Content-Type": "application/proto"}
    response = await port.post("AccountService/GetAccount", pair[0].token, headers, data=b"")
    assert accounts_pb2.GetAccountResponse.FromString(await response.read()).name == pair[0].name


async def test_a_refusal_is_a_connect_error_that_holds_salvos_own(port, pair):
    response = await port.post("MatchService/GetMatch", pair[0].token, json={"matchId": "none"})
    body = await response.json()
    error = errors_pb2.Error.FromString(base64.b64decode(body["details"][0]["value"] + "=="))
    assert (response.status, body["code"], error.code) == (404, "not_found", errors_pb2.ERROR_CODE_NOT_FOUND)


async def test_every_plain_call_is_served_and_only_public_reading_needs_no_token(port):
    files = accounts_pb2, admin_pb2, ladder_pb2, matches_pb2, tournaments_pb2
    services = [service for file in files for service in file.DESCRIPTOR.services_by_name.values()]
    admitted = {
        rpc.name
        for service in services
        for rpc in service.methods
        if not rpc.server_streaming
        and await port.call(f"{service.name}/{rpc.name}") != (401, "UNAUTHENTICATED")
    }
    assert admitted == {
        *("CreateAccount", "ProveService", "GetServer", "ListRules", "GetMatch", "ListMatches"),
        *("ListLadders", "ListStandings", "GetRating", "ListHeadToHead", "ListResults", "ListReadyBots"),
        *("GetTournament", "ListTournaments", "ListEntrants", "ListPairings"),
    }


async def test_a_wrong_token_is_not_taken_for_none(port):
    assert await port.call("MatchService/ListMatches", "salvo_wröng") == (401, "UNAUTHENTICATED")


@pytest.mark.parametrize("open_to_anyone", [True, False])
async def test_a_private_match_looks_like_none_to_an_anonymous_reader(port, pair, open_to_anyone):
    challenge = await pair[0].Challenge(opponent="" if open_to_anyone else pair[1].name, private=True)
    assert await port.call("MatchService/GetMatch", matchId=challenge.match.id) == (404, "NOT_FOUND")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not a valid GetMatchRequest"),
        (b"\xff", "not a valid GetMatchRequest"),
        (b"7", "not a valid GetMatchRequest"),
        (b'{"\\ud800": 1}', "not a valid GetMatchRequest"),
        (b"[" * 5000, "not a valid GetMatchRequest"),
        (b'{"macth": "x"}', "macth"),
        (b" " * (LARGEST_REQUEST + 1), f"at most {LARGEST_REQUEST} bytes"),
    ],
    ids=["cut short", "not text", "a number", "half a character", "deep", "misspelt", "too long"],
)
async def test_a_bad_body_is_refused_with_its_cause(port, body, cause):
    response = await port.post("MatchService/GetMatch", headers=JSON, data=body)
    assert response.status == 400
    assert cause in (await response.json())["message"]


async def test_a_form_and_an_unknown_call_are_refused(port):
    assert (await port.post("AccountService/CreateAccount", data={"name": "ada"})).status == 415
    assert (await port.post("MatchService/Follow", json={})).status == 404


async def test_a_malformed_request_stays_out_of_the_log(port, web_replica):
    reader, writer = await asyncio.open_connection(*web_replica.web_address.split(":"))
    writer.write(b"GET / HTTP/1.1\r\nAuthorization : Bearer salvo_secret\r\n\r\n")
    assert b" 400 " in await reader.readline()
    writer.close()
    assert "salvo_secret" not in web_replica.log.read_text()


async def test_the_service_proves_itself_with_the_port_that_was_dialled(port, pair, web_replica):
    [grant] = (await pair[0].ListTokens()).grants
    proof = await port.call(
        "AccountService/ProveService", account=pair[0].name, tokenId=grant.id, nonce="n" * 16
    )
    assert proof["address"] == web_replica.web_address

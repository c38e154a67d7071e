"""Every RPC in proto/ is walked, so a new one is covered as soon as it is declared."""

import grpc
import pytest

from salvo._wire.errors import decode_refusal
from salvo._wire.statuses import refusal_of
from salvo._wire.tokens import id_of
from salvo.v1 import accounts_pb2, matches_pb2
from support.access import METHODS, call
from support.wire import CLASSIC, Wire, battle, fleet, refused

OPEN_TO_ANYONE = {"CreateAccount", "GetServer", "ListRules", "ProveService"}
COMMANDS = matches_pb2.Command.DESCRIPTOR.oneofs_by_name["request"].fields


async def outcome(wire, rpc, **fields):
    try:
        await call(wire, rpc, **fields)
    except grpc.aio.AioRpcError as error:
        return refusal_of(error).code
    return "OK"


def aimed_at(message, **targets):
    targets |= {"at": "A1", "fleet": fleet(*CLASSIC)}
    return {name: value for name, value in targets.items() if name in message.fields_by_name}


@pytest.mark.parametrize("token", ["none", "unknown", "revoked"])
async def test_without_a_live_token_only_the_open_rpcs_answer(server, ada, token):
    await ada.RevokeToken(id=id_of(ada.token))
    caller = Wire(server.address, ada.name, {"none": "", "unknown": "salvo_x", "revoked": ada.token}[token])
    assert {rpc for rpc in METHODS if await outcome(caller, rpc) != "UNAUTHENTICATED"} == OPEN_TO_ANYONE


@pytest.mark.parametrize("private", [True, False])
async def test_a_stranger_changes_nothing_and_sees_no_private_match(server, ada, private):
    bob, eve = await Wire.new(server.address), await Wire.new(server.address)
    match_id, *_ = await battle(ada, bob, private=private)
    before, targets = await ada.events(match_id), {"match_id": match_id, "id": id_of(ada.token)}
    allowed = set()
    for rpc, method in METHODS.items():
        fields = aimed_at(method.input_type, account=ada.name, **targets)
        if method.containing_service.name in ("AdminService", "ClassService"):
            assert await outcome(eve, rpc, **fields) == "FORBIDDEN", rpc
        elif fields.keys() & targets:
            code = await outcome(eve, rpc, **fields)
            assert code in ("OK", "FORBIDDEN", "NOT_FOUND"), rpc
            allowed |= {rpc} if code == "OK" else set()
        if rpc not in OPEN_TO_ANYONE:
            assert await outcome(Wire(server.address, ada.name, eve.token), rpc, **fields) == "FORBIDDEN", rpc
    assert allowed == (set() if private else {"GetMatch", "Follow", "DrawFleet"})

    stream, allowed = eve.play(), set()
    for command in COMMANDS:
        if "match_id" in (fields := aimed_at(command.message_type, match_id=match_id)):
            reply = await stream.ask(**{command.name: fields})
            allowed |= set() if reply.HasField("error") else {command.name}
    stream.call.cancel()
    assert allowed - {"unfollow"} == (set() if private else {"follow", "draw_fleet"})
    assert bool(stream.events) != private
    assert await ada.events(match_id) == before


async def test_a_token_that_may_only_read_can_only_read(server, ada):
    reader = Wire(server.address, ada.name, (await ada.CreateToken(scopes=[accounts_pb2.SCOPE_READ])).token)
    allowed = {rpc for rpc in METHODS if await outcome(reader, rpc) != "FORBIDDEN"} - OPEN_TO_ANYONE
    assert {rpc for rpc in allowed if not rpc.startswith(("Get", "List"))} == {"Follow", "Play"}
    assert "ListTokens" not in allowed
    stream = reader.play()
    for command in COMMANDS:
        code = decode_refusal((await stream.ask(**{command.name: {}})).error).code
        assert (code == "FORBIDDEN") == (command.name not in ("follow", "unfollow")), command.name
    stream.call.cancel()
    with refused("FORBIDDEN"):
        await reader.CreateToken()

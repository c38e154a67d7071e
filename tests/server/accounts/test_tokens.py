import asyncio

import pytest

from salvo._wire.tokens import id_of
from salvo.v1.accounts_pb2 import SCOPE_ACCOUNT, SCOPE_ADMIN, SCOPE_LOAD, SCOPE_PLAY, SCOPE_READ
from support.access import call
from support.wire import Wire, placing, refused

REQUEST_ID = "0123456789abcdef"


async def test_a_token_grants_no_more_than_it_has(server, ada):
    made = await ada.CreateToken(scopes=[SCOPE_ACCOUNT], label="my laptop")
    assert (made.grant.scopes, made.grant.label) == ([SCOPE_READ, SCOPE_ACCOUNT], "my laptop")
    lesser = Wire(server.address, ada.name, made.token)
    with refused("FORBIDDEN"):
        await lesser.CreateToken(scopes=[SCOPE_PLAY])
    with refused("FORBIDDEN"):
        await lesser.RotateToken(id=id_of(ada.token))
    with refused("BAD_NAME"):
        await ada.CreateToken(label="=1+1")


async def test_rotating_ends_the_old_token_and_can_be_retried(server, ada):
    old = await ada.CreateToken(scopes=[SCOPE_PLAY], label="bot", request_id=REQUEST_ID)
    assert (await ada.CreateToken(scopes=[SCOPE_PLAY], label="bot", request_id=REQUEST_ID)).token == old.token
    await Wire(server.address, ada.name, old.token).GetAccount()
    new = await ada.RotateToken(id=old.grant.id, request_id=REQUEST_ID)
    assert await ada.RotateToken(id=old.grant.id, request_id=REQUEST_ID) == new
    assert (await Wire(server.address, ada.name, new.token).GetAccount()).scopes == old.grant.scopes
    assert {each.id: each.label for each in (await ada.ListTokens()).grants} == {
        id_of(ada.token): "",
        new.grant.id: "bot",
    }
    with refused("UNAUTHENTICATED"):
        await Wire(server.address, ada.name, old.token).GetAccount()


async def test_an_account_with_its_most_tokens_can_still_rotate(ada):
    made = await asyncio.gather(*(ada.CreateToken() for _ in range(99)))
    with refused("LIMIT_REACHED"):
        await ada.CreateToken()
    await ada.RotateToken(id=made[0].grant.id)
    assert len((await ada.ListTokens()).grants) == 100


@pytest.mark.parametrize("ending", ["RevokeToken", "RotateToken"])
async def test_a_revoked_tokens_streams_end_on_every_replica(server, modes, ada, ending):
    match_id = await placing(ada, await Wire.new(server.address))
    made, streams = await ada.CreateToken(), []
    for address in (server.address, modes["closed"]):
        holder = Wire(address, ada.name, made.token)
        streams += [holder.play().call, holder.Follow(match_id=match_id)]
    spared = ada.at(modes["closed"]).play()
    await asyncio.gather(*(stream.read() for stream in streams))
    await call(ada, ending, id=made.grant.id)
    for stream in streams:
        with refused("UNAUTHENTICATED"):
            async with asyncio.timeout(20):
                while await stream.read() is not None:
                    pass
    assert (await spared.ask(follow={"match_id": match_id})).HasField("follow")
    spared.call.cancel()


async def test_what_local_mode_hands_out_holds_only_in_local_mode(server, modes, ada):
    admin = await Wire.new(server.address, scopes=[SCOPE_ADMIN])
    issued = await call(admin, "IssueToken", account=ada.name, scopes=[SCOPE_PLAY])
    for name, token in (
        (admin.name, admin.token),
        (admin.name, (await admin.CreateToken()).token),
        (ada.name, (await ada.RotateToken(id=issued.grant.id)).token),
    ):
        await Wire(server.address, name, token).GetAccount()
        with refused("UNAUTHENTICATED"):
            await Wire(modes["open"], name, token).GetAccount()
    await ada.at(modes["open"]).GetAccount()
    assert "every local caller is trusted" in server.log.read_text()


async def test_the_operator_issues_and_revokes_any_token(modes, operator, ada):
    made = await call(operator, "IssueToken", account=ada.name.upper(), scopes=[SCOPE_LOAD])
    assert (await Wire(modes["open"], ada.name, made.token).GetAccount()).scopes == [SCOPE_READ, SCOPE_LOAD]
    await call(operator, "RevokeAccountToken", account=ada.name, id=id_of(ada.token))
    assert list((await call(operator, "ListAccountTokens", account=ada.name)).grants) == [made.grant]
    with refused("NOT_FOUND"):
        await call(operator, "IssueToken", account="house:hunter")
    with refused("UNAUTHENTICATED"):  # That replica was not given the operator's token.
        await operator.at(modes["open"]).GetAccount()

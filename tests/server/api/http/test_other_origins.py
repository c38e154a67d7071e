import aiohttp
import pytest

from support.web import ask, ending
from support.wire import Wire

FOREIGN = {"Origin": "https://elsewhere.example"}


@pytest.mark.parametrize(
    ("host", "status"),
    [("elsewhere.example", 403), ("127.0.0.1.example:80", 403), ("localhost:1", 200), ("[::1]:1", 200)],
)
async def test_host_must_name_this_server(port, host, status):
    assert (await port.post("AccountService/GetServer", headers={"Host": host}, json={})).status == status


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "null", "http://127.0.0.1:1"])
async def test_another_origin_gets_nothing_without_a_token(port, origin):
    headers = {"Origin": origin}
    assert await port.call("AccountService/CreateAccount", "", headers, name="eve") == (403, "FORBIDDEN")
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await port.socket(headers=headers)


async def test_a_made_up_token_opens_nothing_to_another_origin(port):
    answer = await port.call("AccountService/CreateAccount", "made-up", FOREIGN, name="eve")
    assert answer == (401, "UNAUTHENTICATED")
    async with port.socket("salvo.v1.json", "bearer.made-up", headers=FOREIGN) as socket:
        assert await ending(socket) == ("UNAUTHENTICATED", 1008)


async def test_any_page_may_use_a_token_of_its_own(port, pair):
    async with port.session.options(f"{port.url}/salvo.v1.MatchService/Fire", headers=FOREIGN) as preflight:
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        assert "Access-Control-Allow-Credentials" not in preflight.headers
    response = await port.post("AccountService/GetAccount", pair[0].token, FOREIGN, json={})
    assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (200, "*")
    async with port.socket("salvo.v1.json", f"bearer.{pair[0].token}", headers=FOREIGN) as socket:
        assert "challenge" in (await ask(socket, challenge={"opponent": pair[1].name}))[0]


async def test_local_modes_extra_scopes_never_go_to_a_page(port, web_replica):
    own = {"Origin": port.url}
    answer = await port.call("AccountService/CreateAccount", "", own, name="eve", scopes=["SCOPE_ADMIN"])
    assert answer == (403, "FORBIDDEN")
    admin = await Wire.new(web_replica.address, scopes=["SCOPE_ADMIN"])
    await admin.channel.close()
    assert "accounts" in await port.call("AdminService/ListAccounts", admin.token)
    assert await port.call("AdminService/ListAccounts", admin.token, own) == (403, "FORBIDDEN")
    async with port.session.post(f"{port.url}/play/guest") as response:
        [name] = response.cookies
    cookie = {"Cookie": f"{name}={admin.token}"}
    assert await port.call("AdminService/ListAccounts", "", cookie) == (403, "FORBIDDEN")


async def test_the_cookie_serves_the_sites_own_pages_and_no_others(port):
    async with port.session.post(f"{port.url}/play/guest") as response:
        [(name, cookie)] = response.cookies.items()
    own = {"Cookie": f"{name}={cookie.value}", "Origin": port.url}
    assert (await port.call("AccountService/GetAccount", "", own))["name"].startswith("guest-")
    assert await port.call("AccountService/GetAccount", "", own | FOREIGN) == (403, "FORBIDDEN")
    assert await port.call("AccountService/GetAccount", "made-up", own | FOREIGN) == (401, "UNAUTHENTICATED")
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await port.socket(headers=own | FOREIGN)

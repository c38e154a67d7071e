import pytest

from salvo.v1 import accounts_pb2
from support.stores import client_of
from support.wire import Wire, refused


async def test_creating_an_account_can_be_retried_by_its_maker_alone(server, second_server):
    request_id = "0123456789abcdef-ada"
    ada = await Wire.new(server.address, request_id=request_id)
    assert (await Wire.new(second_server.address, name=ada.name, request_id=request_id)).token == ada.token
    for other_id in ("", "0123456789abcdef-eve"):
        with refused("NAME_TAKEN"):
            await Wire.new(server.address, name=ada.name.upper(), request_id=other_id)


@pytest.mark.parametrize(
    "name",
    [
        "\x1b[31mred",
        "<b>x</b>",
        "[bold]",
        "=1+1",
        "-x",
        "house:density",
        "House",
        "house-density",
        "\u0430da",
        "x" * 33,
        "a b",
        "a\n",
    ],
)
async def test_a_name_that_could_mislead_is_refused(ada, name):
    with refused("BAD_NAME"):
        await ada.CreateAccount(name=name)
    with refused("BAD_NAME"):
        await ada.CreatePlayer(name=name)


async def test_a_token_speaks_only_for_its_accounts_players(server, ada, bob):
    await ada.CreatePlayer(name=f"{ada.name}-bot", version="1")
    await ada.CreatePlayer(name=f"{ada.name}-bot", version="2")
    assert [(player.name, player.version) for player in (await ada.GetAccount()).players] == [
        (ada.name, ""),
        (f"{ada.name}-bot", "2"),
    ]
    match = (await Wire(server.address, f"{ada.name}-bot", ada.token).Challenge()).match
    assert match.players[0] == f"{ada.name}-bot"
    with refused("NAME_TAKEN"):
        await bob.CreatePlayer(name=f"{ada.name}-bot")
    for name in (f"{ada.name}-bot", "house:hunter"):
        with refused("FORBIDDEN"):
            await Wire(server.address, name, bob.token).Challenge()
    for token in ("", "salvo_unknown"):
        with refused("UNAUTHENTICATED"):
            await Wire(server.address, ada.name, token).Challenge()


async def test_an_unknown_scope_is_refused(server):
    with refused("BAD_REQUEST"):
        await Wire.new(server.address, scopes=[accounts_pb2.SCOPE_LOAD, 99])


async def test_the_store_never_holds_a_token(store_url, ada):
    store = client_of(store_url)
    held = repr([(key, store.hgetall(key)) for key in store.scan_iter(_type="hash")])
    assert ada.name in held
    assert ada.token not in held

"""Commands through the HTTP port, and the links that they print."""

import json
import re

import pytest

from salvo.cli.session.credentials import read_credentials
from salvo.cli.session.links import MatchLinks
from salvo.cli.session.sign_in import signed_in
from salvo.load.chaos.relay import Relay
from salvo.sdk import Client
from support.command import salvo as salvo_process


@pytest.fixture
def address(user, web_server, monkeypatch):
    address = web_server.web_url.replace("http", "ws", 1)
    monkeypatch.setenv("SALVO_SERVER", address)
    return address


def test_one_account_serves_both_ports_of_a_local_server(salvo, user, web_server, address):
    for server in (web_server.address, address):
        assert json.loads(salvo("account", "show", "--json", "--server", server).stdout)["name"] == user
    (saved,) = read_credentials()
    assert {*saved.servers} == {web_server.address, address.removeprefix("ws://")}


async def test_a_tunnel_to_the_http_port_is_not_given_a_saved_token(user, address):
    relay = Relay()
    relay.target_port = int(address.rpartition(":")[2])
    await relay.open()
    try:
        async with signed_in(address, None) as direct, signed_in(f"ws://{relay.address}", None) as relayed:
            assert relayed.token != direct.token
    finally:
        relay.close()


def test_a_bots_game_is_linked_beside_its_record_and_after_watching(salvo, web_server, address):
    salvo("bot", "new", "mine.py")
    done = salvo_process("bot", "run", "mine.py", "--against", "house:random", "--json")
    match_id = json.loads(done.stdout)["id"]
    link = f"Replay: {web_server.web_url}/matches/{match_id}\n"
    assert link in done.stderr
    watched = salvo("watch", match_id)
    assert watched.stderr == link and "http" not in watched.stdout


def test_a_persons_game_is_linked_as_it_starts_and_ends(web_server, address, fleet_file):
    done = salvo_process("play", "--plain", "--fleet", fleet_file, input="resign\nyes\nquit\n")
    assert re.search(rf"Watch: ({web_server.web_url}/matches/\w+)\nReplay: \1\n", done.stderr)


async def test_a_server_without_a_site_has_no_links(server, capsys):
    async with Client(server.address) as client:
        (await MatchLinks.of(client)).tell("m1", ended=True)
    assert capsys.readouterr() == ("", "")


def test_a_load_test(address):
    report = json.loads(salvo_process("load", "--matches", 4, "--seconds", 1, "--json").stdout)
    assert report["matches_finished"] >= 4 and not report["errors"]

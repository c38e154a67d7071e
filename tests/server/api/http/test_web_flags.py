import asyncio
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress

import aiohttp
import pytest

from salvo.server.local import LocalReplica
from salvo.server.settings import Settings
from support.waiting import wait_until
from support.web import Port, ask, ending

WEB = "--web", "127.0.0.1:0"


def test_only_local_mode_opens_the_port_unasked():
    assert Settings().serves_web
    assert not Settings(web="off").serves_web
    assert not Settings(registration="open").serves_web
    assert Settings(registration="open", web="0.0.0.0:80", plaintext=True).serves_web


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"web": "0.0.0.0:80", "plaintext": True}, "needs --registration"),
        ({"web": "0.0.0.0:80", "registration": "open"}, "needs either --tls-cert"),
        ({"web": "8051"}, "not HOST:PORT"),
        ({"web_url": "example.org"}, "not a site's address"),
        ({"web_url": "https://example.org/a?b"}, "not a site's address"),
        ({"web_url": "https://example.org:99999"}, "not a site's address"),
    ],
)
def test_an_unsafe_or_malformed_setting_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**settings)


async def test_a_members_site_under_a_path_with_tls(store_url, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=salvo -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    flags = "--tls-cert", str(certificate), "--tls-key", str(key), "--web-readers", "members"
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate))
    with LocalReplica(
        *WEB, *flags, "--web-url", "https://example.org/salvo/", redis=store_url, house=False
    ) as replica:
        async with aiohttp.ClientSession(connector=connector) as session:
            for path in ("", "/salvo"):
                port = Port(session, f"https://{replica.web_address}{path}")
                public = {"Host": "example.org", "Origin": "https://example.org"}
                server = await port.call("AccountService/GetServer", "", public)
                assert server == {"webUrl": "https://example.org/salvo", "registration": "local"}
                assert await port.call("MatchService/ListMatches") == (401, "UNAUTHENTICATED")
                async with port.socket() as socket:
                    assert await ending(socket) == ("UNAUTHENTICATED", 1008)


async def test_anonymous_readers_have_a_limit_of_their_own_and_are_told_of_a_stop(store_url, session, pair):
    with LocalReplica(*WEB, "--anonymous-commands", "40", redis=store_url, house=False) as replica:
        port = Port(session, replica.web_url)
        answers = await asyncio.gather(*(port.post("MatchService/ListMatches", json={}) for _ in range(8)))
        assert {answer.status for answer in answers} == {200, 429}
        assert all("Retry-After" in answer.headers for answer in answers if answer.status == 429)
        assert (await port.post("MatchService/ListMatches", pair[0].token, json={})).ok
        async with port.socket() as socket:
            assert "follow" not in (await ask(socket, follow={"matchId": "none"}))[0]
            assert "salvo_http_connections 0" not in replica.read_metrics(30)
            replica.process.terminate()
            assert await ending(socket) == ("UNAVAILABLE", 1013)


def test_the_port_takes_half_of_a_replicas_connections(tmp_path, store_url):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nulimit -n 200 && exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)

    def is_served():
        client = clients.enter_context(socket.create_connection(replica.web_address.split(":"), timeout=30))
        with suppress(ConnectionError):
            client.sendall(b"GET /v1/play HTTP/1.1\r\nHost: localhost\r\n\r\n")
            return bool(client.recv(1))
        return False

    with (
        LocalReplica(*WEB, redis=store_url, house=False, python=str(python)) as replica,
        ExitStack() as clients,
    ):
        assert [is_served() for _ in range(55)] == [True] * 50 + [False] * 5
        clients.close()
        wait_until(is_served)

import subprocess

import pytest

from salvo.sdk import Client, Refusal
from salvo.server.api.grpc.tls import server_credentials
from salvo.server.local import LocalReplica
from support.command import objects, salvo


def certificate(folder, name):
    """It names `localhost` alone, and not the address that the server listens on."""
    pair = folder / f"{name}.pem", folder / f"{name}.key"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
    outputs = ["-addext", "subjectAltName=DNS:localhost", "-out", pair[0], "-keyout", pair[1]]
    subprocess.run([*request.split(), *outputs], check=True, capture_output=True)
    return pair


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return [certificate(tmp_path_factory.mktemp("tls"), name) for name in ("own", "other")]


@pytest.fixture(scope="module")
def secure(pairs):
    with LocalReplica("--tls-cert", str(pairs[0][0]), "--tls-key", str(pairs[0][1])) as replica:
        yield replica.address.replace("127.0.0.1", "localhost")


def test_a_bot_plays_the_house_and_a_load_runs_over_tls(secure, pairs, monkeypatch):
    monkeypatch.setenv("SALVO_SERVER", secure)
    done = salvo("bot", "run", "house:random", "--against", "house:hunter", "--json", "--tls-ca", pairs[0][0])
    assert objects(done)[0]["reason"] == "fleet_sunk"
    monkeypatch.setenv("SALVO_TLS_CA", str(pairs[0][0]))
    assert objects(salvo("load", "--matches", 1, "--seconds", 0, "--json"))[0]["matches_finished"] == 1


async def test_a_client_that_cannot_trust_the_server_is_told_why(secure, pairs):
    for options, cause in (
        ({}, "expect TLS"),
        ({"tls": True}, "(?i)verif.*--tls-ca"),
        ({"ca_file": pairs[1][0]}, "(?i)verif"),
    ):
        # gRPC tells only of the last address that it tried, and localhost has two.
        async with Client(secure.replace("localhost", "127.0.0.1"), patience=0, **options) as client:
            with pytest.raises(Refusal, match=cause):
                await client.list_rules()
    async with Client(secure, patience=0) as client:
        with pytest.raises(Refusal, match="add --tls"):
            await client.list_rules()
    with pytest.raises(Refusal, match="no certificate in PEM"):
        Client(secure, ca_file=pairs[0][1])


def test_a_bad_certificate_or_key_is_named(pairs):
    (own, own_key), (_, other_key) = pairs
    for files, cause in (
        ((own_key, own_key), "--tls-cert.*no certificate"),
        ((own, own), "--tls-key.*no private key"),
        ((own, other_key), "is not the key of"),
    ):
        with pytest.raises(ValueError, match=cause):
            server_credentials(*files)

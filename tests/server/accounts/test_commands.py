import json
import secrets

import grpc
import pytest
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.cli.session.credentials import read_credentials
from salvo.cli.session.sign_in import signed_in
from salvo.v1 import accounts_pb2, accounts_pb2_grpc, matches_pb2, matches_pb2_grpc
from support.access import OPERATOR_TOKEN


def run(words, *more, status=0, input=None):
    """In this process, since these tests run many commands. The answer is the rows, or the error."""
    done = CliRunner().invoke(app, [*words.split(), *more, "--json"], input=input, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stderr if status else [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def name(monkeypatch):
    monkeypatch.setenv("LOGNAME", name := f"u{secrets.token_hex(4)}")
    return name


def test_an_operator_invites_someone_who_then_manages_their_tokens(modes, monkeypatch, name):
    monkeypatch.setenv("SALVO_SERVER", modes["invitation"])
    assert "--invitation CODE" in run("account show", status=2)
    assert run("account login", input=OPERATOR_TOKEN + "\n")[0]["name"] == "operator"
    assert OPERATOR_TOKEN not in repr(read_credentials())
    [invitation] = run("admin invite --uses 2 --expires 1h")
    [first] = run("account create", name, "--invitation", invitation["code"])
    assert [each["uses_left"] for each in run("admin invitations") if each["id"] == invitation["id"]] == [1]
    run("admin uninvite", invitation["id"])

    [new] = run("account rotate")
    assert run("account show") == [{**first, "token_id": new["id"]}]
    [bot] = run("account issue --label bot")
    assert bot["scopes"] == ["read", "play"]
    assert "'account'" in run("account tokens --token", bot["token"], status=2)
    [bot] = run("account rotate", bot["id"])
    assert {each["id"]: each["current"] for each in run("account tokens")} == {
        new["id"]: True,
        bot["id"]: False,
    }
    run("account revoke", bot["id"])
    assert "UNAUTHENTICATED" in run("account players --token", bot["token"], status=2)
    assert [each["name"] for each in run("account players")] == [name]


def test_a_second_account_leaves_a_way_back_to_the_first(server, monkeypatch, name):
    monkeypatch.setenv("SALVO_SERVER", server.address)
    [first] = run("account show")
    said = CliRunner().invoke(app, ["account", "create", f"{name}-2"]).stderr
    assert f"salvo account use {name} goes back" in said
    assert run("account show")[0]["name"] == f"{name}-2"
    assert f"Saved accounts: {name}-2, {name}." in run("account use nobody", status=2)
    assert run("account use", name.upper()) == run("account show") == [first]
    assert run("account use", f"{name}-2")[0]["name"] == f"{name}-2"


def test_the_token_in_use_is_revoked_only_by_force(server, monkeypatch, name):
    monkeypatch.setenv("SALVO_SERVER", server.address)
    [own] = run("account show")
    run("account issue --scopes play")
    assert "only an operator can let you back in" in run("account revoke", own["token_id"], status=2)
    run("account issue --scopes play,account")
    assert "signs you out" in run("account revoke", own["token_id"], status=2)
    assert run("account show") == [own]
    assert run("account revoke --force", own["token_id"]) == [{"revoked": own["token_id"]}]
    assert "no longer accepts" in run("account use", name, status=2)


def test_in_local_mode_admin_needs_no_prior_step(server, monkeypatch, name):
    monkeypatch.setenv("SALVO_SERVER", server.address)
    [made] = run("admin create", name)
    assert {"name": name, "kind": "person"} in run("admin accounts")
    [issued] = run("admin issue", name, "--scopes", "load")
    run("admin revoke", name, run("account show --token", made["token"])[0]["token_id"])
    assert [each["id"] for each in run("admin tokens", name)] == [issued["id"]]
    assert "no scope 'root'" in run("admin issue", name, "--scopes", "root", status=2)
    assert "read,load" in CliRunner().invoke(app, ["admin", "tokens", name]).stdout


class OtherService(accounts_pb2_grpc.AccountServiceServicer, matches_pb2_grpc.MatchServiceServicer):
    """Not the service that issued the saved token, though it has that one's answers passed on to it."""

    def __init__(self, true_service):
        self.true_service, self.heard = true_service, []

    async def ProveService(self, request, context):
        self.heard += context.invocation_metadata()
        return await self.true_service.ProveService(request)

    async def ListRules(self, request, context):
        self.heard += context.invocation_metadata()
        return matches_pb2.ListRulesResponse()

    async def GetAccount(self, request, context):
        self.heard += context.invocation_metadata()
        return accounts_pb2.GetAccountResponse()

    async def CreateAccount(self, request, context):
        self.heard += context.invocation_metadata()
        return accounts_pb2.CreateAccountResponse(token="another")


async def test_a_saved_token_is_not_sent_to_another_service_on_loopback(server, ada, name):
    async with signed_in(server.address, None) as client:
        saved = client.token
    other, listener = OtherService(ada.accounts), grpc.aio.server()
    accounts_pb2_grpc.add_AccountServiceServicer_to_server(other, listener)
    matches_pb2_grpc.add_MatchServiceServicer_to_server(other, listener)
    port = listener.add_insecure_port("127.0.0.1:0")
    await listener.start()
    try:
        async with signed_in(f"127.0.0.1:{port}", None) as client:
            assert client.token == "another"
    finally:
        await listener.stop(None)
    assert other.heard and saved not in repr(other.heard)

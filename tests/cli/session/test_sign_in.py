import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from salvo.cli.failure import Failure
from salvo.cli.session.credentials import Credential, credentials_path, editing_credentials, read_credentials
from salvo.cli.session.sign_in import act_as, signed_in
from salvo.server.local import LocalReplica
from support.command import running, salvo


async def account_on(address, **options):
    async with signed_in(address, None, **options) as client:
        return await client.get_account()


def test_commands_that_start_together_share_one_private_account(user):
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: salvo("watch", "nothing", status=2), range(3)))
    [saved] = read_credentials()
    assert saved.account == user
    assert stat.S_IMODE(credentials_path().stat().st_mode) == 0o600
    assert all(saved.token not in run.stdout + run.stderr for run in runs)


def test_a_given_token_is_never_replaced(user, monkeypatch):
    monkeypatch.setenv("SALVO_TOKEN", "wrong")
    assert "UNAUTHENTICATED" in salvo("play", status=2).stderr
    assert not credentials_path().exists()


async def test_a_name_is_made_valid_and_gets_a_suffix_if_taken(server, user, monkeypatch):
    monkeypatch.setenv("LOGNAME", f"_{user} Ада\\x")
    assert (await account_on(server.address)).name == f"{user}-x"
    credentials_path().unlink()
    assert (await account_on(server.address)).name.startswith(f"{user}-x-")


async def test_a_token_that_a_local_server_has_forgotten_is_replaced(server, user):
    with editing_credentials() as credentials:
        credentials.append(Credential([server.address], "old", "forgotten", []))
    assert (await account_on(server.address)).name == user
    assert [each.account for each in read_credentials()] == [user, "old"]


async def test_replicas_of_one_service_share_a_token(server, store_url, user):
    await account_on(server.address)
    with LocalReplica(redis=store_url, house=False) as other:
        assert (await account_on(other.address)).name == user
    assert [set(each.servers) for each in read_credentials()] == [{server.address, other.address}]


async def test_extra_scopes_get_an_account_of_their_own(server, user):
    assert "load" in (await account_on(server.address, scopes=["load"])).scopes
    own = await account_on(server.address)
    assert own.name == user and "load" not in own.scopes


async def test_a_default_name_that_is_taken_gets_the_same_suffix_each_time(server, user):
    for _ in range(2):
        async with signed_in(server.address, None) as client:
            await act_as(client, None, "bot", default=user)
            assert client.player == f"{user}.{user}"


@pytest.mark.parametrize(("content", "cause"), [(json.dumps({"format": 2}), "newer Salvo"), ("{", "damaged")])
def test_a_file_that_is_not_understood_is_left_alone(content, cause):
    credentials_path().parent.mkdir(parents=True)
    credentials_path().write_text(content)
    with pytest.raises(Failure, match=cause), editing_credentials():
        pass
    assert credentials_path().read_text() == content


def test_house_signs_itself_in():
    with LocalReplica(house=False) as replica, running("house", "--server", replica.address):
        done = salvo("bot", "run", "house:random", "--against", "house:hunter", "--server", replica.address)
        assert "fleet sunk" in done.stdout

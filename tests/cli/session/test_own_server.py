import asyncio
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, contextmanager

import platformdirs
import pytest

from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.session.own_server import server_for_play
from salvo.cli.session.sign_in import signed_in
from salvo.sdk import Client, Phase, TimeControl, TimeoutPolicy
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import is_in_use, private_store, try_lock
from support.command import running
from support.waiting import until

ANOTHER_TERMINAL = """
import asyncio, sys
from salvo.cli.session.own_server import server_for_play

async def play():
    async with server_for_play(None, sys.argv[1]) as address:
        print(address, flush=True)
        await asyncio.Event().wait()

asyncio.run(play())
"""


@pytest.fixture
def default():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"127.0.0.1:{free.getsockname()[1]}"


@pytest.fixture
def data_dir():
    return platformdirs.user_data_path("salvo")


@contextmanager
def another_terminal(default):
    with subprocess.Popen([sys.executable, "-c", ANOTHER_TERMINAL, default], stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline().decode().strip() == default
            yield other
        finally:
            other.kill()


async def test_a_named_server_is_used_as_it_is(default, data_dir):
    async with server_for_play("example.test:1", default) as address:
        assert address == "example.test:1"
    assert not data_dir.exists()


async def test_a_server_on_the_default_address_is_used_without_a_word(server, data_dir, capsys):
    async with server_for_play(None, server.address) as address:
        assert address == server.address and not is_in_use(data_dir)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("given", ["tls", "token"])
async def test_no_server_is_started_for_tls_or_a_token(given, server, default, data_dir):
    with pytest.raises(Failure, match=f"--{given} .*none answers at {default}.*--server"):
        async with server_for_play(None, default, **{given: True}):
            pass
    assert not data_dir.exists()
    async with server_for_play(None, server.address, **{given: True}) as address:
        assert address == server.address and not is_in_use(data_dir)


@pytest.mark.parametrize("named", [True, False])
def test_an_invitation_names_the_server_only_if_its_host_did(named, user, server, monkeypatch):
    """A guest who names the local server would not take it over when the host's terminal closes."""
    if not named:
        monkeypatch.delenv("SALVO_SERVER")
    moved = f"from salvo.cli import options; options.DEFAULT_SERVER = {server.address!r}"
    run = "import runpy; runpy.run_module('salvo.cli', run_name='__main__')"
    monkeypatch.setattr("support.command.SALVO", [sys.executable, "-c", f"{moved}; {run}"])
    with running("play", "--invite") as host:
        assert host.expect("salvo play(.*) --join")[1] == f" --server {server.address}" * named


async def test_a_game_outlives_its_terminal_with_its_account_and_its_time(default, data_dir, capsys):
    with another_terminal(default):
        async with signed_in(default, None) as client:
            account = await client.get_account()
            clock = TimeControl(60_000, 60_000, 0, TimeoutPolicy.FORFEIT)
            match = await client.challenge("house:random", time_control=clock)

            async def my_turn():
                now = (await client.get_match(match.id))[-1]
                return now.state.phase is Phase.BATTLE and now.state.turn == now.seat

            async def accepted():
                return (await client.get_match(match.id))[-1].state.phase is Phase.PLACEMENT

            await until(accepted)
            await client.confirm_fleet(match.id, await client.draw_fleet())
            await until(my_turn)
    await until(lambda: not is_in_use(data_dir))
    closed = asyncio.get_running_loop().time()
    capsys.readouterr()

    still_shutting_down = (data_dir / "store/owner.lock").open("rb")
    assert try_lock(still_shutting_down)
    asyncio.get_running_loop().call_later(0.3, still_shutting_down.close)
    async with server_for_play(None, default) as address, signed_in(address, None) as client:
        down_ms = 1000 * (asyncio.get_running_loop().time() - closed)
        assert (await client.get_account()).name == account.name
        fired = await client.fire(match.id, "E5")
        [shot] = [each.event for each in await client.get_match(match.id) if each.event.fact == fired]
    assert shot.credited_ms >= down_ms
    assert capsys.readouterr().err == f"Starting a local server on {default}. Games are kept in {data_dir}.\n"
    assert not is_in_use(data_dir)


async def test_two_terminals_share_a_server_and_the_last_one_keeps_it(capsys):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        default = f"127.0.0.1:{stranger.getsockname()[1]}"
        async with AsyncExitStack() as first, AsyncExitStack() as second:
            address, same = await asyncio.gather(
                *(each.enter_async_context(server_for_play(None, default)) for each in (first, second))
            )
            assert address == same != default
            async with Client(address) as client:
                await client.create_account("ada")
                await first.aclose()
                assert (await client.get_account()).name == "ada"
    [line] = capsys.readouterr().err.splitlines()
    assert f"on {address}, since another program has {default}" in line


async def test_a_salvo_serve_that_has_the_data_folder_is_found_on_its_own_port(default, data_dir):
    with LocalReplica(data_dir=data_dir, house=False) as replica:
        async with server_for_play(None, default) as address:
            assert address == replica.address


async def test_a_data_folder_that_is_never_given_up_is_named(default, data_dir, monkeypatch):
    monkeypatch.setattr("salvo.cli.session.own_server._STOP_SECONDS", 0.3)
    with private_store(data_dir), pytest.raises(Failure, match=f"using {data_dir}.*--server"):
        async with server_for_play(None, default):
            pass


async def test_without_a_store_it_says_how_to_install_one(default, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(Failure, match="Salvo needs Valkey") as failure:
        async with server_for_play(None, default):
            pass
    assert failure.value.status == ExitStatus.UNREACHABLE

"""A replica among what it did not choose: its working folder, its environment and its limit on open files."""

import asyncio
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

from salvo._wire.address import is_loopback, split_address
from salvo.server.local import LocalReplica
from support.waiting import wait_until
from support.wire import Wire

HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


async def the_house_plays(replica):
    ada = await Wire.new(f"127.0.0.1:{split_address(replica.address)[1]}")
    challenge = await ada.Challenge(opponent="house:random")
    await asyncio.wait_for(ada.wait_for(challenge.match.id, "fleet_confirmed"), 30)


async def test_the_house_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('the wrong random')")
    monkeypatch.chdir(tmp_path)
    with LocalReplica() as replica:
        await the_house_plays(replica)


def test_the_arenas_workers_import_nothing_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit('the wrong signal')")
    monkeypatch.chdir(tmp_path)
    command = [
        Path(sys.executable).with_name("salvo"),
        "arena",
        "house:random",
        "house:hunter",
        "--games",
        "2",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and "the wrong signal" not in done.stderr, done.stderr


def test_every_module_that_runs_as_a_child_is_started_in_the_one_safe_way():
    root = Path(__file__).parents[2]
    sources = [
        file for folder in ("server", "clients", "load_tests") for file in (root / folder).rglob("*.py")
    ]
    unsafe = re.compile(r'(executable|python),\s+"-m"')
    assert sources and [file for file in sources if unsafe.search(file.read_text())] == []


async def test_the_house_reaches_its_replica_past_any_proxy(monkeypatch):
    listen = "salvo.localhost:0"  # It resolves to loopback, but a client takes it for any other host.
    assert not is_loopback(listen)
    with socket.create_server(("127.0.0.1", 0)) as silent_proxy:
        for name in ("http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent_proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        with LocalReplica("--listen", listen, "--registration", "open", "--plaintext") as replica:
            await the_house_plays(replica)


def is_served(address, stack):
    client = stack.enter_context(socket.create_connection(split_address(address), timeout=10))
    try:
        client.sendall(HTTP2_GREETING)
        return bool(client.recv(1))
    except ConnectionError:
        return False


def test_connections_may_pass_the_soft_limit_and_are_refused_short_of_the_hard_one(tmp_path, store_url):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nulimit -Sn 64 && ulimit -Hn 200 && exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    with LocalReplica(redis=store_url, house=False, python=str(python)) as replica, ExitStack() as clients:
        assert [is_served(replica.address, clients) for _ in range(220)] == [True] * 100 + [False] * 120
        with closing(HTTPConnection(replica.metrics_address, timeout=10)) as probe:
            probe.request("GET", "/readyz")
            assert probe.getresponse().status == 200
        assert '"most_connections": 100' in replica.log.read_text()
        clients.close()
        wait_until(lambda: is_served(replica.address, clients))

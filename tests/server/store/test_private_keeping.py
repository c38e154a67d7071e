"""The private store is kept running, and its folder is opened by a program that can read it."""

import json
import os
import shutil
import signal
import sys

import pytest
import redis

from salvo.server.local import LocalReplica
from salvo.server.store.local.private import StoreMissing, private_store
from support.waiting import until, wait_until
from support.wire import Wire, battle, play_out


def store_pid(replica):
    lines = [json.loads(line) for line in replica.log.read_text().splitlines() if '"serving"' in line]
    try:
        with redis.Redis.from_url(lines[0]["store"]) as client:
            return client.ping() and client.info("server")["process_id"]
    except redis.RedisError:
        return None


async def test_a_killed_store_is_started_again_and_the_match_goes_on(tmp_path):
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        ada = await Wire.new(replica.address)
        match = await battle(ada, await Wire.new(replica.address))
        os.kill(store_pid(replica), signal.SIGKILL)
        await until(lambda: "the private store is running again" in replica.log.read_text())
        await until(lambda: "\nsalvo_store_up 1" in replica.read_metrics(10))
        await play_out(*match)
        assert (await ada.events(match[0]))[-1].HasField("ended")
    assert replica.process.returncode == 0


def test_serve_exits_and_says_why_when_the_store_cannot_start_again(tmp_path):
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        (tmp_path / "store/appendonlydir/appendonly.aof.manifest").write_text("damaged\n")
        os.kill(store_pid(replica), signal.SIGKILL)
        assert replica.process.wait(30) == 3
        log = replica.log.read_text()
    assert "Invalid AOF manifest" in log and "Traceback" not in log, log


def test_serve_exits_when_the_store_keeps_stopping(tmp_path):
    with LocalReplica(data_dir=tmp_path, house=False) as replica:
        for restarts in range(5):
            wait_until(lambda restarts=restarts: replica.log.read_text().count("running again") == restarts)
            os.kill(store_pid(replica), signal.SIGKILL)
        assert replica.process.wait(30) == 3
        assert "stopped 5 times within 60 s" in replica.log.read_text()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts just the named programs on PATH, in the place of those before."""
    real = {name: shutil.which(f"{name}-server") for name in ("redis", "valkey")}
    folder, sleep = tmp_path / "bin", shutil.which("sleep")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def only(**programs):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "sleep").symlink_to(sleep)
        for name, program in programs.items():
            (folder / f"{name}-server").write_text(f'#!/bin/sh\nexec "{real[program]}" "$@"\n')
            (folder / f"{name}-server").chmod(0o755)

    return only


def open_and_count(data_dir):
    """Which program opens the folder, and how many times the folder has been opened."""
    with private_store(data_dir) as url, redis.Redis.from_url(url) as client:
        return client.info("server").get("server_name", "redis"), client.incr("opened")


def test_a_folder_keeps_its_program_when_another_is_found_first(install, tmp_path):
    install(redis="redis")
    assert open_and_count(tmp_path) == ("redis", 1)
    install(redis="redis", valkey="valkey")
    assert open_and_count(tmp_path) == ("redis", 2)


def test_a_program_that_has_left_the_path_is_still_used(install, tmp_path, monkeypatch):
    install(valkey="valkey")
    open_and_count(tmp_path)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert open_and_count(tmp_path) == ("valkey", 2)


def test_a_program_that_is_gone_is_named_and_nothing_is_lost(install, tmp_path):
    install(valkey="valkey")
    open_and_count(tmp_path)
    install(redis="redis")
    with pytest.raises(StoreMissing, match=r"written by Valkey \d+\.\d+.*bin/valkey-server") as refusal:
        open_and_count(tmp_path)
    assert "--fix" not in str(refusal.value)
    install(redis="valkey")  # Some systems install Valkey under Redis' name.
    assert open_and_count(tmp_path) == ("valkey", 2)


def test_a_folder_with_no_note_is_opened_by_whichever_program_can(install, tmp_path):
    install(valkey="valkey")
    open_and_count(tmp_path)
    (tmp_path / "store/program.json").unlink()
    install(valkey="redis", redis="valkey")  # The one that cannot read it comes first.
    assert open_and_count(tmp_path) == ("valkey", 2)


def test_a_damaged_note_is_replaced_and_a_newer_one_refused(tmp_path):
    open_and_count(tmp_path)
    note = tmp_path / "store/program.json"
    note.write_text("")
    assert open_and_count(tmp_path)[1] == 2
    note.write_text(json.dumps({**json.loads(note.read_text()), "format": 2}))
    with pytest.raises(StoreMissing, match="newer Salvo"):
        open_and_count(tmp_path)


@pytest.mark.parametrize("variable", ["LANG", "LC_ALL"])
def test_the_store_starts_under_a_locale_that_is_not_installed(install, tmp_path, monkeypatch, variable):
    install(valkey="valkey")
    # Redis from 7.2 makes this call, and exits if it fails. Neither program of these tests does.
    check = f"{sys.executable} -c \"import locale; locale.setlocale(locale.LC_COLLATE, '')\" && exec"
    program = tmp_path / "bin/valkey-server"
    program.write_text(program.read_text().replace("exec", f'[ "$1" = --version ] || {check}', 1))
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv(variable, "xx_XX.UTF-8")
    assert open_and_count(tmp_path) == ("valkey", 1)

"""The private store, the search for its program, and children that end with their parent."""

import fcntl
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
import redis

from salvo._child import child_process
from salvo.server.store.local.private import StoreMissing, find_store_binary, private_store
from support.waiting import wait_until

OWNER = """
import pathlib, signal, sys
from salvo.server.store.local.private import private_store
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with private_store(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def ask(url, *command):
    with redis.Redis.from_url(url, decode_responses=True) as client:
        return client.execute_command(*command)


def store_pid(url):
    return ask(url, "INFO")["process_id"]


def socket_of(url):
    return Path(unquote(url.removeprefix("unix://")))


def store_runs(data_dir):
    with (data_dir / "store" / "store.lock").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def another_owner(data_dir):
    command = [sys.executable, "-c", OWNER, data_dir]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as owner:
        yield owner, owner.stdout.readline().strip()


@pytest.fixture
def data_dir():
    # pytest's own folders can be too long for a socket, which is a case of its own below.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def test_the_store_is_durable_and_for_its_owner_alone(data_dir):
    with private_store(data_dir) as url, redis.Redis.from_url(url, decode_responses=True) as client:
        wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "port": "0"}
        wanted |= {"save": "", "rdbcompression": "no"}
        assert client.config_get(*wanted) == wanted
        assert socket_of(url).stat().st_mode & 0o777 == 0o600
        assert (data_dir / "store").stat().st_mode & 0o777 == 0o700
    assert not store_runs(data_dir)


@pytest.mark.parametrize("name", ["plain", 'a "b" #c?d=%20 $é', "long " * 40], ids=["plain", "odd", "long"])
def test_data_and_url_survive_a_restart(data_dir, name):
    with private_store(data_dir / name) as first:
        ask(first, "SET", "shot", "E5")
        assert socket_of(first).parent.stat().st_mode & 0o777 == 0o700
    with private_store(data_dir / name) as second:
        assert (second, ask(second, "GET", "shot")) == (first, "E5")


def test_a_write_survives_the_store_being_killed(data_dir):
    with private_store(data_dir) as url:
        ask(url, "SET", "shot", "E5")
        os.kill(store_pid(url), signal.SIGKILL)
    with private_store(data_dir) as url:
        assert ask(url, "GET", "shot") == "E5"


def test_the_url_comes_only_once_a_long_log_is_loaded(data_dir):
    with private_store(data_dir):
        pass
    (log,) = data_dir.glob("store/appendonlydir/*.incr.aof")
    log.write_bytes(b"*2\r\n$4\r\nINCR\r\n$5\r\nshots\r\n" * 300_000)
    with private_store(data_dir) as url:
        assert ask(url, "GET", "shots") == "300000"


def test_a_socket_folder_that_others_can_enter_is_refused(data_dir):
    long = data_dir / ("long" * 40)
    with private_store(long) as url:
        folder = socket_of(url).parent
    folder.mkdir()
    folder.chmod(0o755)
    with pytest.raises(StoreMissing, match="not a folder of yours alone"), private_store(long):
        pass
    folder.rmdir()


def test_a_second_owner_is_told_how_to_join(data_dir):
    with private_store(data_dir) as url:
        pid = store_pid(url)
        with pytest.raises(StoreMissing) as refusal, private_store(data_dir):
            pass
        assert f"--redis {url} " in str(refusal.value)
        assert store_pid(url) == pid


def test_the_store_ends_when_its_owner_is_killed(data_dir):
    with another_owner(data_dir) as (owner, _):
        assert store_runs(data_dir)
        owner.kill()
    wait_until(lambda: not store_runs(data_dir))


def test_ctrl_c_reaches_only_the_owner(data_dir):
    with another_owner(data_dir) as (owner, url):
        os.killpg(owner.pid, signal.SIGINT)
        assert owner.stdout.readline() == "interrupted\n"
        assert os.getsid(store_pid(url)) != os.getsid(owner.pid)


def test_an_orphan_is_replaced_and_its_data_kept(data_dir):
    with another_owner(data_dir) as (owner, url):
        ask(url, "SET", "shot", "E5")
        orphan = store_pid(url)
        # Freezing the store's group and waking only the store leaves it with nothing to end it.
        os.killpg(orphan, signal.SIGSTOP)
        os.kill(orphan, signal.SIGCONT)
        owner.kill()
    try:
        assert store_pid(url) == orphan
        with private_store(data_dir) as url:
            assert store_pid(url) != orphan
            assert ask(url, "GET", "shot") == "E5"
    finally:
        os.killpg(orphan, signal.SIGKILL)


def test_a_damaged_log_is_reported_and_left_as_it_is(data_dir):
    with private_store(data_dir):
        pass
    (log,) = data_dir.glob("store/appendonlydir/*.incr.aof")
    log.write_text("not a command\n")
    with pytest.raises(StoreMissing, match="Bad file format"), private_store(data_dir):
        pass
    assert log.read_text() == "not a command\n"


def test_a_file_is_no_data_folder(data_dir):
    (data_dir / "file").touch()
    with pytest.raises(StoreMissing, match="Not a directory"), private_store(data_dir / "file"):
        pass


def test_a_child_keeps_its_own_exit_status_and_output():
    command = [sys.executable, "-c", "import sys; print(sys.argv[1]); sys.exit(7)", "a $b 'c'"]
    with child_process(command, stdout=subprocess.PIPE) as child:
        assert (child.stdout.read(), child.wait()) == (b"a $b 'c'\n", 7)


def test_a_child_that_ignores_sigterm_is_killed(monkeypatch):
    monkeypatch.setattr("salvo._child._GRACE_SECONDS", 0.05)
    with child_process(["sh", "-c", "trap '' TERM; echo; exec sleep 60"], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
    assert child.returncode == -signal.SIGKILL


@pytest.fixture
def real_binary():
    return find_store_binary()


@pytest.fixture
def put_on_path(real_binary, tmp_path, monkeypatch):
    """Empties PATH and the cache folder, once the real program has been found."""
    for variable in ["PATH", "HOME", "XDG_CACHE_HOME"]:
        monkeypatch.setenv(variable, str(tmp_path))

    def put(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return put


@pytest.mark.parametrize(("tool", "line"), [("apt-get", "install redis-server"), ("brew", "install valkey")])
def test_with_no_program_the_install_line_fits_the_system(put_on_path, tool, line):
    put_on_path(tool)
    with pytest.raises(StoreMissing, match=f"{tool} {line}"):
        find_store_binary()


def test_an_old_redis_is_refused(put_on_path):
    put_on_path("redis-server", "echo Redis server v=6.0.16")
    with pytest.raises(StoreMissing, match="redis-server is too old"):
        find_store_binary()


def test_conda_installs_once_and_says_so(put_on_path, real_binary, capsys):
    put_on_path(
        "conda",
        f'while [ "$1" != --prefix ]; do shift; done; mkdir -p "$2/bin"; '
        f'ln -s "{real_binary}" "$2/bin/valkey-server"',
    )
    assert find_store_binary() == find_store_binary() != real_binary
    assert capsys.readouterr().err.count("Installing conda-forge's valkey-server") == 1


def test_a_failed_install_shows_its_cause(put_on_path):
    put_on_path("conda", "echo No route to the channel >&2; exit 1")
    with pytest.raises(StoreMissing, match="No route to the channel"):
        find_store_binary()

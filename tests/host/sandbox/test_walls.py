import json
import os
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from salvo.host.sandbox import Limits, confined, environment, explain, probe_bot
from support.sandbox import needs_sandbox

HERE = Path(__file__).parent


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.fixture
def bystander(cell):
    """A process of the bot's own user, which ends when the test does."""
    with cell.start("cat", walls=False) as process:
        yield process
        assert process.communicate("unharmed")[0] == "unharmed"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    program = tmp_path_factory.mktemp("compiled") / "walls"
    subprocess.run(["cc", "-pthread", "-o", program, HERE / "walls.c"], check=True)
    return program


def was_called(listener):
    return bool(select.select([listener], [], [], 0)[0])


def probe(cell, listener, walls):
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", 0))
        targets = (cell.canary, listener.getsockname()[1], datagrams.getsockname()[1], 256 << 20)
        bot = cell.run(
            cell.python, shutil.copy(probe_bot.__file__, cell.folder), *map(str, targets), walls=walls
        )
        assert bot.stderr == ""
        assert was_called(listener) == was_called(datagrams) == (not walls)
    return json.loads(bot.stdout)


@needs_sandbox
def test_every_wall_stops_a_python_bot(cell, listener):
    assert set(probe(cell, listener, walls=True).values()) == {True}
    assert cell.canary.read_text() == "a fleet"


@needs_sandbox
def test_without_the_sandbox_the_same_bot_gets_through(cell, listener):
    held = {attempt for attempt, stopped in probe(cell, listener, walls=False).items() if stopped}
    # No ordinary user may signal root's process.
    assert held == ({"signal its host"} if cell.user else set())


@needs_sandbox
def test_every_wall_stops_a_node_bot(cell, listener, bystander):
    (cell.folder / "data").write_text("weights")
    shutil.copy(HERE / "walls.js", cell.folder)
    node = shutil.which("node")
    if cell.user:
        node = public_copy(Path(node).resolve(), cell.canary.parent / "node")
    bot = cell.run(node, "walls.js", *map(str, (cell.canary, listener.getsockname()[1], bystander.pid)))
    assert json.loads(bot.stdout or "null") == {
        **dict.fromkeys(("read its bundle", "worker"), "done"),
        **dict.fromkeys(("read", "write"), "EACCES"),
        **dict.fromkeys(("connect", "spawn", "signal"), "EPERM"),
    }, bot.stderr
    assert cell.canary.read_text() == "a fleet"
    assert not was_called(listener)


def public_copy(program, prefix):
    """The program, or if only root can reach it, a copy with the libraries that are beside it."""
    if all(folder.stat().st_mode & 0o001 for folder in program.parents):
        return str(program)
    for file in (program, *program.parents[1].glob("lib/*.so*")):
        (prefix / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, prefix / file.parent.name, follow_symlinks=False)
    return str(prefix / program.parent.name / program.name)


@needs_sandbox
def test_every_wall_stops_a_compiled_bot(cell, compiled, bystander):
    (cell.folder / "data").write_text("weights")
    shutil.copy(compiled, cell.folder)
    bot = cell.run("./walls", str(cell.canary), str(bystander.pid))
    outcomes = dict(line.split(": ") for line in bot.stdout.splitlines())
    assert bot.returncode == 0
    assert {name: outcome for name, outcome in outcomes.items() if outcome != "Operation not permitted"} == {
        **dict.fromkeys(("read its bundle", "signal itself", "wake a thread"), "done"),
        **dict.fromkeys(("read", "write", "read from a thread"), "Permission denied"),
        **dict.fromkeys(("clone3", "io_uring"), "Function not implemented"),
        "memory": "Cannot allocate memory",
    }
    assert (cell.canary.read_text(), (cell.folder / "data").read_text()) == ("a fleet", "weights")


@needs_sandbox
def test_a_bot_inherits_no_token_file_or_privilege(cell):
    script = "import os; print(dict(os.environ), flush=True); input()"
    with (
        cell.canary.open() as secret,
        cell.start(
            cell.python, "-c", script, env={"SALVO_TOKEN": "secret"}, pass_fds=[secret.fileno()]
        ) as bot,
    ):
        assert bot.stdout.readline() == f"{environment()}\n"
        status = Path(f"/proc/{bot.pid}/status").read_text()
        assert "CapPrm:\t0000000000000000" in status
        assert "NoNewPrivs:\t1" in status
        assert sorted(os.listdir(f"/proc/{bot.pid}/fd")) == ["0", "1", "2"]


@needs_sandbox
@pytest.mark.parametrize(
    ("attempt", "advice"),
    [
        ("open('../canary')", "read only its own bundle"),
        ("import subprocess; subprocess.run(['true'])", "start or signal another process"),
        ("bytearray(300 << 20)", "more memory"),
    ],
)
def test_an_author_is_told_what_is_not_allowed(cell, attempt, advice):
    assert advice in explain(cell.run(cell.python, "-c", attempt).stderr)


def test_an_ordinary_mistake_is_not_blamed_on_the_sandbox():
    assert explain("IndexError: list index out of range") is None
    assert explain("NameError: name 'shapePermutations' is not defined") is None


@needs_sandbox
def test_numpy_the_sdk_threads_and_an_event_loop_work_inside(tmp_path):
    script = """
import asyncio, numpy, salvo.sdk.house
weights = numpy.memmap("weights", dtype="u1", mode="r")
print(asyncio.run(asyncio.to_thread(lambda: numpy.linalg.norm(weights))))
print(salvo.sdk.View.from_picture("c c").odds()[0, 2])
numpy.savetxt("notes", weights)
"""
    (tmp_path / "weights").write_bytes(bytes([3, 4]))
    command = confined([sys.executable, "-c", script], tmp_path, Limits())
    bot = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert bot.stdout == "5.0\n1.0\n"
    assert "may write no file" in explain(bot.stderr)


@needs_sandbox
def test_a_frozen_bot_dies_with_its_host(tmp_path):
    bot = confined(["sh", "-c", "echo $$; kill -STOP $$"], tmp_path, Limits())
    host = ["sh", "-c", '"$@" & read _', "host", *bot]
    with subprocess.Popen(host, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        frozen = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        ended = select.select([parent.stdout], [], [], 30)[0]
        if not ended:
            frozen.kill()
        assert ended

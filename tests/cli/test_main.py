import socket
import subprocess

import pytest

from support.command import SALVO, salvo


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo --rules chess", "no rule set 'chess'"),
        ("score house:hunter --rules autumn", "give their TOML file"),
        ("fleet random --rules autumn", "give their TOML file"),
        ("play --server nowhere", "HOST:PORT"),
        ("play --shot-time soon", "not a time"),
        ("play --invite --against ada", "only one of"),
        ("bot run missing.py", "no file 'missing.py'"),
        ("bot run house:hunter --shot-time 1", "need --against"),
        ("fleet check missing\x1b[2J.txt", r"missing\x1b[2J.txt: No such file"),
    ],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(arguments, cause):
    done = salvo(*arguments.split(), status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_an_absent_server_exits_with_3():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert address in salvo("play", "--server", address, status=3).stderr


def test_a_closed_pipe_is_quiet():
    command = [*SALVO, "fleet", "random", "--count", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)

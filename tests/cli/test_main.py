import socket
import subprocess

import pytest

from salvo.cli.options import parse_duration
from support.command import SALVO, salvo


@pytest.mark.parametrize(("text", "seconds"), [("5", 5), ("500ms", 0.5), ("2m", 120), (" 1.5 S", 1.5)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "-1", "nan", "inf", "1e9", "5 parsecs", "9" * 400])
def test_what_is_no_duration(text):
    with pytest.raises(ValueError, match="not a time"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("demo --rules chess", "no rule set 'chess'"),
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

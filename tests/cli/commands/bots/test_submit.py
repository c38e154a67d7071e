import random
import shlex
from pathlib import Path

import pytest

from salvo.cli.session import bundles
from salvo.server.local import LocalReplica
from salvo.v1.hosting_pb2 import BotLog
from support.bundles import PYTHON_BOT, files_in, written, zipped
from support.command import objects
from support.judging_host import judging_host


@pytest.fixture(scope="module")
def server(new_store):
    with new_store() as url, LocalReplica("--hosting", redis=url, house=False) as replica:
        yield replica


@pytest.fixture
def host(server):
    with judging_host(server.address) as host:
        yield host


@pytest.fixture
def name(user, salvo):
    Path("bot.py").write_bytes(PYTHON_BOT)
    return f"{user}-bot"


@pytest.fixture
def submit(salvo, name):
    return lambda *words, status=0: salvo("bot", "submit", *words, "--name", name, status=status)


def test_a_folder_of_nearly_the_largest_size_comes_back_whole(salvo, submit, name, host):
    files = {"bot.py": PYTHON_BOT, "data/weights.npy": random.Random(0).randbytes(19 << 20)}
    written(Path("mine"), files | {".env": b"TOKEN=1"})
    [made] = objects(submit("mine", "--json"))
    assert made == {"name": name, "version": made["version"], "accepted": True, "faults": []}
    salvo("bot", "download", name)
    assert files_in(Path(f"{name}-{made['version']}")) == files
    assert "exists already" in salvo("bot", "download", name, "--out", "mine", status=2).stderr


def test_a_zip_has_the_version_of_its_files_and_options_carry_over(salvo, submit, name, host):
    first = submit("bot.py", "--ladder", "--rules", "russian", "--rules", "salvo").stdout
    assert "now plays russian, salvo on the ladder" in first
    Path("bot.zip").write_bytes(zipped({"top\\bot.py": PYTHON_BOT, "__MACOSX/._bot.py": b""}))
    assert submit("bot.zip").stdout == first
    assert "ladder" not in submit("bot.py", "--no-ladder").stdout


def test_a_failed_trial_shows_its_fault_and_the_version_before_plays_on(salvo, submit, name, host):
    [good] = objects(submit("bot.py", "--json"))
    host.faults = ["Traceback\nKeyError: \x1b[2J"]
    done = submit("bot.py", "--param", "depth=2", status=1)
    assert f"FAILED its trial. Version {good['version']} plays on." in done.stdout
    assert "Fault: crash\n  Traceback\n  KeyError: \\x1b[2J" in done.stderr
    check = "salvo bot check bot.py --sandbox --run bot.py --param=depth=2 --rules classic"
    assert check in done.stderr
    [bot] = objects(salvo("bot", "versions", name, "--json"))
    assert [each["state"] for each in bot["versions"]] == ["failed", "accepted"]
    assert "failed its trial" in salvo("bot", "use", name, bot["versions"][0]["version"], status=2).stderr


def test_an_owner_stops_a_bot_and_goes_back_to_an_earlier_version(salvo, submit, name, host):
    assert "no hosted bots" in salvo("bot", "versions").stdout
    [old] = objects(submit("bot.py", "--json"))
    [new] = objects(submit("bot.py", "--param", "depth=2", "--json"))
    assert f"{new['version']}  in use" in salvo("bot", "versions").stdout
    start = salvo("bot", "stop", name).stdout.splitlines()[0].partition("To start it: salvo ")[2]
    assert shlex.split(start) == ["bot", "use", name, new["version"]]
    [bot] = objects(salvo("bot", "use", name, old["version"][:8], "--json"))
    assert (bot["version"], bot["stopped"]) == (old["version"], False)
    assert old["version"] in salvo("bot", "use", name, "xyz", status=2).stderr


def test_logs_are_text_and_for_the_owner_alone(salvo, submit, name, host):
    host.text = "warming up\n\x1b]0;title\x07"
    [made] = objects(submit("bot.py", "--json"))
    match_id = "abcdefgh234567"
    host.report(name, BotLog(match_id=match_id, version=made["version"], text="aiming", cut=True))
    shown = salvo("bot", "logs", name).stdout
    assert "\n  warming up\n  \\x1b]0;title\\x07\n" in shown and "\n  aiming\nThe log is cut" in shown
    [log] = objects(salvo("bot", "logs", name, "--match", match_id, "--json"))
    assert (log["match_id"], log["text"]) == (match_id, "aiming")
    salvo("account", "create", f"{name}-rival")
    for command in ("logs", "download", "versions", "stop"):
        assert "NOT_FOUND" in salvo("bot", command, name, status=2).stderr


def test_with_no_host_the_version_is_kept_for_later(salvo, submit, name, monkeypatch):
    monkeypatch.setattr(bundles, "HOST_WAIT_SECONDS", 0)
    assert "is stored, and will have its trial" in submit("bot.py", status=3).stderr
    assert "on trial" in salvo("bot", "versions", name).stdout


def test_bad_files_are_refused_before_signing_in(submit):
    Path("other.py").write_bytes(PYTHON_BOT)
    assert submit("absent.py", status=2).stderr == "salvo: There is no file or folder 'absent.py'.\n"
    assert submit(".", "--run", "a.py", status=2).stderr.startswith("salvo: The bundle has no file 'a.py'.")

"""Scripts rely on the keys of --json. Every such command runs here, and `make baseline` records new keys."""

import json

import pytest
import redis
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.server.local import LocalReplica
from salvo.server.store.keys import OUTBOX
from salvo.server.store.local.private import private_store
from support.command import commands
from support.judging_host import judging_host
from support.waiting import wait_until

CRASHER = """
from salvo.sdk import Bot

class Crasher(Bot):
    def fire(self, view):
        raise RuntimeError
"""
RULES = 'name = "autumn"\nwidth = 6\nheight = 5\nfleet = [{name = "sloop", length = 2}]'
# Their keys are a match record's, or are data.
NOT_ENTERED = {"faults[].position", "errors_by_kind", "capacity.trials[].errors_by_kind"}
WITH_JSON = [
    path[1:] for path, command in commands() if any("--json" in each.opts for each in command.params)
]


def keys(value, path=""):
    if isinstance(value, list):
        for each in value:
            yield from keys(each, f"{path}[]")
    elif isinstance(value, dict) and path not in NOT_ENTERED:
        for key, each in value.items():
            yield (inner := f"{path}.{key}".lstrip("."))
            yield from keys(each, inner)


class Script:
    """Runs commands, and notes the keys that each has printed."""

    def __init__(self):
        self.lines, self.heard = set(), set()

    def __call__(self, line, status=0, input=None):
        words = line.split()
        done = CliRunner().invoke(app, [*words, "--json"], input=input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        rows = [json.loads(each) for each in done.stdout.splitlines()]
        [path] = [path for path in WITH_JSON if tuple(words[: len(path)]) == path]
        name = " ".join(
            ["salvo", *path, *(word for word in words if word in ("--pairings", "--capacity", "--habits"))]
        )
        self.lines |= {f"{name}: {key}" for row in rows for key in keys(row)}
        self.heard |= {path} if rows else set()
        return rows


def offline(run, folder):
    [drawn] = run("fleet random")
    run("fleet check -", input=json.dumps(drawn["fleet"]))
    run("fleet check -", input="A1-A5", status=1)
    run("rules list")
    run("rules check -", input="width = 4", status=1)
    run("score house:hunter --games 2 --workers 1")
    run(f"arena house:hunter house:random --games 2 --seed 1 --workers 1 --records {folder / 'two.jsonl'}")
    run(f"coach {folder / 'two.jsonl'} --game 1")
    run(f"coach {folder / 'two.jsonl'} --habits")
    (folder / "crasher.py").write_text(CRASHER)
    run(f"bot check {folder / 'crasher.py'} --rules classic --workers 1 --shot-time 1m", status=1)


def accounts(run):
    run("account create ada")
    run("admin rules add -", input=RULES)
    for line in ("account show", "account use ada", "account players", "account tokens", "account rotate"):
        run(line)
    run(f"account revoke {run('account issue')[0]['id']}")
    run(f"account login --token {run('account issue --scopes play,account')[0]['token']}")
    for line in ("admin create bob", "admin accounts", "admin tokens bob", "admin status"):
        run(line)
    run(f"admin revoke bob {run('admin issue bob')[0]['id']}")
    run("admin rename bob --to robert --reason test")
    run("admin erase robert --reason test --yes")
    [invitation] = run("admin invite")
    run("admin invitations")
    run(f"admin uninvite {invitation['id']}")


def ladders(run):
    run("admin season open spring --reason test")
    run("admin clock --shot-time 1m --reason test")
    [record] = run("bot run house:hunter --name ada-bot --ladder --games 1")
    wait_until(
        lambda: all(run("ladder player ada-bot")[0][key] for key in ("history", "head_to_head", "recent"))
    )
    for line in ("ladder show", "ladder results", "ladder list", "ladder seasons", "export --ladder"):
        run(line)
    run("verify -", input=json.dumps(run(f"replay {record['id']}")[0]))
    for act in ("pause", "resume", "season close", "bench ada-bot", "ban ada-bot", "readmit ada-bot"):
        run(f"admin {act} --reason test")
    for how in ("--dry-run", "", "--undo"):
        run(f"admin void --player ada-bot --reason test {how}")
    run("admin players ada")
    run("admin log")


def tournaments(run):
    run("tournament create cup --games 99")
    run("tournament enter cup ada house:random house:hunter")
    for line in ("leave cup", "start cup", "list", "show cup"):
        run(f"tournament {line}")
    wait_until(lambda: run("matches") and run("tournament show cup --pairings"))
    for line in ("pause cup", "resume cup"):
        run(f"tournament {line}")
    for act, more in (("set-result", "house:hunter 1-0"), ("replay", "house:hunter"), ("disqualify", "")):
        run(f"tournament {act} cup house:random {more} --reason test")
    run("tournament create plate")
    run("tournament cancel plate --reason test")


def hosted_bots(run, address, folder):
    (folder / "hosted.py").write_text(CRASHER)
    with judging_host(address) as host:
        host.faults = ["RuntimeError"]
        run(f"bot submit {folder / 'hosted.py'} --name hosted", status=1)
        run("bot logs hosted")
        host.faults = []
        [made] = run(f"bot submit {folder / 'hosted.py'} --name hosted --param depth=1")
    for line in ("versions hosted", "stop hosted", f"use hosted {made['version']}"):
        run(f"bot {line}")
    run(f"bot download hosted --out {folder / 'fetched'}")


def roster(run):
    run("admin roster import -", input="Name,Email,Student number\nDi,di@example.org,007\n")
    for line in ("roster show", "grades", "grades --tournament cup", "deadline none --reason test"):
        run(f"admin {line}")


def damage(run, store_url):
    with redis.Redis.from_url(store_url) as store:
        store.set(OUTBOX[1], "text")
    [aside] = wait_until(lambda: run("admin status")[0]["set_aside"])
    run(f"admin retry {aside['name']} --reason test")


@pytest.mark.timeout(300)
def test_json_keeps_its_keys(snapshot, tmp_path, monkeypatch):
    run = Script()
    offline(run, tmp_path)
    with private_store(tmp_path / "data") as store_url, LocalReplica("--hosting", redis=store_url) as replica:
        monkeypatch.setenv("SALVO_SERVER", replica.address)
        accounts(run)
        ladders(run)
        tournaments(run)
        roster(run)
        hosted_bots(run, replica.address, tmp_path)
        damage(run, store_url)
        run("load --matches 1 --seconds 0")
        run("load --matches 1 --seconds 0.2 --capacity --max-p99 0.001ms", status=1)
    # The demo prints what export does, and needs a server of its own.
    assert set(WITH_JSON) - run.heard == {("demo",)}, "run each command that has --json in this test"
    snapshot("json_keys.txt", sorted(run.lines))

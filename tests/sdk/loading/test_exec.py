"""Programs as bots: the protocol, each way to break it, and the processes that must not remain."""

import json
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from random import Random

import pytest

from salvo.sdk import Runner, TimeControl, TimeoutPolicy, View
from salvo.sdk._game.conduct import checked_fleet, new_bot
from salvo.sdk._loading.loader import UnloadableBot, load_bot
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.events import Accepted, Created, Event
from salvo.server.engine.layouts import random_fleet
from salvo.server.engine.match import replay
from salvo.server.engine.records.record import fleet_json
from salvo.server.engine.rules import CLASSIC
from support.waiting import wait_until

MANUAL = (Path(__file__).parents[3] / "docs/any-language.md").read_text()
FACTS = Created("m", CLASSIC, FOR_BOTS, ("ada", "bob")), Accepted(("ada", "bob"))
MATCH = replay(Event(0, fact) for fact in FACTS)
VIEW = View(MATCH, 0)
ANSWER = """echo '{"at": "E5"}'"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(script):
    """The folder makes each test's command its own, and so its processes."""
    return "exec:" + shlex.join(["sh", "-c", script, str(Path.cwd())])


loaded = cache(load_bot)


def bot(script, seed=1, memory=None):
    return new_bot(loaded(shell(script)), seed, {} if memory is None else memory)


def answering(answer):
    return f"while read -r line; do echo {shlex.quote(json.dumps(answer))}; done"


def family_is_gone():
    pids = Path("pids").read_text().split()
    assert len(pids) == 2
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True, text=True)
    return all(state.startswith("Z") for state in states.stdout.split())


def test_a_request_has_the_documented_keys_and_a_seed_that_repeats(capfd):
    script = f'while read -r line; do echo "$line" >&2; {ANSWER}; done'
    assert [bot(script, seed).fire(VIEW) for seed in (1, 1, 2)] == ["E5"] * 3
    first, again, other = map(json.loads, capfd.readouterr().err.splitlines())
    assert first == again and first["seed"] != other["seed"]
    assert (first["protocol"], first["type"], first["game"], first["time_left"]) == (1, "fire", "m/0", 10)
    for table, keys in (("request", first), ("view", first["view"])):
        rows = MANUAL.partition(f"| key of a {table} |")[2].partition("\n\n")[0]
        named = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.+?) \|", rows, re.MULTILINE)))
        assert sorted(named) == sorted(keys)


def test_a_program_may_place_its_fleet_and_keep_notes():
    fleet, memory = random_fleet(CLASSIC, Random(3)), {"old": 1}
    placer = bot(answering({"fleet": fleet_json(fleet), "memory": {"new": 2}}), memory=memory)
    assert (checked_fleet(placer.place(VIEW), VIEW), memory) == (fleet, {"new": 2})
    assert len(checked_fleet(bot(answering({})).place(VIEW), VIEW)) == 5


@pytest.mark.parametrize(
    ("hook", "answer", "cause"),
    [
        ("fire", {"at": [4, 4]}, 'not like {"at": "E5"}'),
        ("fire", {"at": "E5", "memory": 3}, "memory 3 is not a JSON object"),
        ("place", {"fleet": ["A1-A5"]}, "Write it like"),
        ("place", {"fleet": [{"at": "A1-B2"}]}, "not a straight run"),
    ],
)
def test_an_answer_of_the_wrong_shape_names_its_cause(hook, answer, cause):
    with pytest.raises(ChildProcessError, match=cause):
        getattr(bot(answering(answer)), hook)(VIEW)


@pytest.mark.parametrize(
    ("fault", "seconds", "cause"),
    [
        ("wait", 1, "gave no answer in 1.0 s"),
        ("exit 7", 10, "exited with status 7"),
        ("kill -9 $$", 10, "was killed by signal 9"),
        ("yes hello", 10, "printed 'hello', which is not a JSON object"),
        (r"printf '{}\n{}\n'; wait", 10, "more than one line"),
        ("cat /dev/zero", 10, "more than 1,048,576 bytes"),
    ],
)
def test_a_faulty_process_is_killed_with_its_children_and_replaced(fault, seconds, cause):
    first_time = f"trap '' TERM; sleep 60 & echo $$ $! >pids; read -r line; {fault}"
    script = f"if [ ! -e pids ]; then {first_time}; fi; while read -r line; do {ANSWER}; done"
    with pytest.raises(ChildProcessError, match=cause):
        bot(script).fire(View(MATCH, 0, seconds))
    wait_until(family_is_gone)
    assert bot(script).fire(VIEW) == "E5"


def test_a_process_that_dies_between_requests_costs_no_game():
    script = f"read -r line; sleep 0 & echo $$ $! >pids; {ANSWER}"
    assert bot(script).fire(VIEW) == "E5"
    wait_until(family_is_gone)
    assert bot(script).fire(VIEW) == "E5"


def test_nothing_outlives_a_parent_that_is_killed_outright():
    code = "import sys; from salvo.sdk._loading.program import Program; Program(sys.argv[1:]).ask({}, 60)"
    script = "sleep 60 & echo $$ $! >new; mv new pids; wait"
    with subprocess.Popen([sys.executable, "-c", code, "sh", "-c", script]) as parent:
        try:
            wait_until(Path("pids").exists)
            assert not family_is_gone()
        finally:
            parent.kill()
    wait_until(family_is_gone)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (" ", "needs a command"),
        ("node 'bot.js", "No closing quotation"),
        ("no-such-program bot.py", "no such program"),
        ("./plain", "not executable"),
        ("my-bot", "Try ./my-bot"),
        ("./my-bot", "interpreter '/no/such/shell' is missing"),
    ],
)
def test_a_command_that_cannot_start_is_refused_at_once(command, cause):
    Path("plain").touch()
    Path("my-bot").write_text("#!/no/such/shell\n")
    Path("my-bot").chmod(0o755)
    with pytest.raises(UnloadableBot, match=cause):
        load_bot(f"exec:{command}")


async def test_the_manuals_bot_plays_on_while_a_hung_process_loses_its_one_game(sign_up):
    Path("bot.js").write_text(re.search(r"```js\n(.*?)```", MANUAL, re.DOTALL)[1])
    kind, errors = load_bot(shell("mkdir hung 2>&- && exec sleep 60; exec node bot.js"), online=True), []
    clock = TimeControl(4_000, 30_000, 0, TimeoutPolicy.FORFEIT)
    async with Runner(await sign_up(), kind, on_error=errors.append) as runner:
        games = runner.challenge("house:random", games=3, concurrency=3, time_control=clock)
        records = [record async for record in games]
    assert sorted(record["reason"] for record in records) == ["fleet_sunk", "fleet_sunk", "resigned"]
    [error] = errors
    assert "gave no answer" in str(error)

import asyncio
import json
import os
import re
import sys
from signal import SIGINT, SIGTERM

import psutil
import pytest
from typer.testing import CliRunner

from salvo.cli.commands.bots.run import _policy
from salvo.cli.main import app
from salvo.cli.session.match_search import wait_for_house_bot
from salvo.cli.session.sign_in import signed_in
from salvo.sdk import Client, View
from salvo.sdk.house import BOTS
from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.events import Created, Event
from salvo.server.engine.match import begin
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from support.command import objects, running, salvo

FIRST_OPEN = """
from salvo.sdk import Bot

class FirstOpen(Bot):
    def fire(self, view):
        print("thinking")
        return view.open_cells[0]
"""


def test_a_bot_plays_a_series_and_its_prints_stay_out_of_the_json(user, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_OPEN)
    command = "bot", "run", tmp_path / "mine.py", "--against", "house:random", "--json"
    done = salvo(*command, "--games", 5, "--concurrency", 2, "--rules", "russian")
    records = objects(done)
    assert len({record["id"] for record in records}) == 5
    assert {(record["rules"], record["reason"]) for record in records} == {("russian", "fleet_sunk")}
    assert "thinking" in done.stderr
    assert records[0]["players"][0].startswith("FirstOpen")
    assert objects(salvo(*command))[0]["players"] == records[0]["players"]


@pytest.mark.parametrize(
    "command",
    [("bot", "run", "house:hunter", "--against", "house:random"), ("play", "--against", "house:random")],
)
def test_a_private_match_is_hidden_from_all_but_its_players(user, server, command):
    own = "--name", f"{user}-a"
    match_id = re.search(r"Match (\w+)", salvo(*command, *own, "--private", input="ok\nresign\n").stdout)[1]

    def replay(*more):
        return CliRunner().invoke(app, ["replay", match_id, "--json", *more], catch_exceptions=False)

    assert json.loads(replay(*own).stdout)["id"] == match_id
    assert CliRunner().invoke(app, ["account", "create", f"{user}-stranger"]).exit_code == 0
    refused = replay()
    assert (refused.exit_code, refused.stdout) == (2, "") and "NOT_FOUND" in refused.stderr
    assert CliRunner().invoke(app, ["export", "--player", f"{user}-a"]).stdout == ""


def test_a_file_that_a_bot_leaves_open_is_written_at_the_end(user, tmp_path):
    opening = 'NOTES = open(__file__ + ".txt", "w")\nNOTES.write("kept")\n'
    (tmp_path / "mine.py").write_text(opening + FIRST_OPEN)
    salvo("bot", "run", tmp_path / "mine.py", "--against", "house:random")
    assert (tmp_path / "mine.py.txt").read_text() == "kept"


def test_a_crash_shows_the_bots_own_line_and_exits_with_1(user, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_OPEN.replace("[0]", "[100]"))
    done = salvo("bot", "run", tmp_path / "mine.py", "--against", "house:random", status=1)
    assert "view.open_cells[100]" in done.stderr
    assert "lost to house:random (resigned)" in done.stdout


def test_without_an_opponent_it_accepts_challenges_in_its_rules(user):
    with running(
        "bot", "run", "house:hunter", "--name", f"{user}-a", "--games", 2, "--rules", "salvo"
    ) as host:
        host.expect("waiting for challenges")
        challenge = "bot", "run", "house:random", "--against", f"{user}-a", "--rules"
        assert "declined" in salvo(*challenge, "classic", status=1).stderr
        assert "of 2 games" in salvo(*challenge, "salvo", "--games", 2).stdout
        assert host.status() == 0


HELD = """
import os, time
from salvo.sdk import Bot

class Held(Bot):
    def fire(self, view):
        print("thinking")
        while not os.path.exists(__file__ + ".go"):
            time.sleep(0.01)
        return view.open_cells[0]
"""


@pytest.mark.parametrize(("second", "status", "reason"), [(None, 0, "fleet sunk"), (SIGINT, 130, "resigned")])
def test_one_signal_finishes_the_game_and_two_resign_it(user, tmp_path, second, status, reason):
    (tmp_path / "held.py").write_text(HELD)
    with running("bot", "run", tmp_path / "held.py", "--against", "house:random", "--games", 9) as bot:
        bot.expect("thinking")
        bot.process.send_signal(SIGTERM)
        bot.expect("Finishing the running games")
        if second:
            bot.process.send_signal(second)
        else:
            (tmp_path / "held.py.go").touch()
        assert bot.status() == status
        assert re.findall(r"\((.*)\) after \d+ shots\. \S+ s charged, \S+ s thinking", bot.text) == [reason]


async def test_the_house_finishes_its_game_at_one_signal_and_resigns_it_at_two():
    with LocalReplica(house=False) as replica, running("house", "--server", replica.address) as house:
        async with Client(replica.address) as ada:
            await ada.create_account("ada")
            last = f"house:{list(BOTS)[-1]}"
            await wait_for_house_bot(ada, last)
            updates = ada.follow((await ada.challenge(last)).id)
            while not (await anext(updates)).state.sides[1].placed:
                pass
            house.process.send_signal(SIGTERM)
            house.expect("Finishing the running games")
            refused = [update async for update in ada.follow((await ada.challenge(last)).id)]
            assert refused[-1].state.outcome.reason == "declined"
            house.process.send_signal(SIGTERM)
            ending = [update async for update in updates][-1].view
            assert (ending.won, ending.reason, house.status()) == (True, "resigned", 130)


def test_a_ladder_bot_outwaits_its_patience_and_says_so(new_store):
    hurried = (
        "from salvo.sdk import Client; Client.__init__.__kwdefaults__['patience'] = 0.1; "
        "from salvo.sdk._running import outage_notice; outage_notice.SILENCE_SECONDS = 1; "
        "import salvo.cli.__main__"
    )
    with new_store() as url, LocalReplica(redis=url, house=False) as first:
        command = "bot", "run", "house:hunter", "--ladder", "--server", first.address
        with running(*command, program=[sys.executable, "-c", hurried]) as bot:
            bot.expect("joins the classic ladder")
            first.stop()
            bot.expect(f"Cannot reach {first.address}. .* waits")
            with LocalReplica("--listen", first.address, redis=url, house=False):
                bot.expect("is back")
            bot.expect("Cannot reach")
            bot.process.send_signal(SIGINT)
            assert bot.status() == 0


def test_the_version_is_declared_and_the_record_has_the_bots_timing(user):
    command = f"bot run house:random --against house:random --name {user}-v --version 1.2 --json"
    record = json.loads(CliRunner().invoke(app, command.split(), catch_exceptions=False).stdout)
    assert record["timing"].keys() == {"charged_ms", "thinking_ms", "waiting_ms"}
    assert record["timing"]["charged_ms"] > 0 and record["seeds"][0] and record["seeds"][1] is None

    async def versions():
        async with signed_in(os.environ["SALVO_SERVER"], None) as client:
            return {player.name: player.version for player in (await client.get_account()).players}

    assert asyncio.run(versions())[f"{user}-v"] == "1.2"


@pytest.mark.parametrize(
    ("accept", "against", "least", "accepted"),
    [
        (None, None, 5, True),
        (None, None, 5.001, False),
        (None, "eve", 0, False),
        ("anyone", "eve", 0, True),
        ("anyone", "bob", 0, False),
        ("nobody", None, 0, False),
        ("eve, BOB", None, 0, True),
        ("eve", None, 0, False),
    ],
)
def test_the_policy_judges_bobs_challenge(accept, against, least, accepted):
    view = View(begin(Event(0, Created("m", CLASSIC, FOR_BOTS, ("Bob", "ada")))), 1)
    assert _policy(accept, against, None, least)(view) is accepted


def test_only_a_named_player_may_ask_for_a_clock_that_lasts_all_day():
    all_day = FOR_BOTS._replace(reserve_ms=86_400_000)
    view = View(begin(Event(0, Created("m", CLASSIC, all_day, ("Bob", "ada")))), 1)
    assert [_policy(accept, None, None, 0)(view) for accept in ("anyone", "bob")] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("exec:no-such-program", "Cannot start"), ("house:random --accept anyone,bob", "--accept takes")],
)
def test_a_wrong_call_exits_with_2(user, arguments, cause):
    done = CliRunner().invoke(app, ["bot", "run", *arguments.split()])
    assert done.exit_code == 2 and cause in done.stderr


def test_a_bot_with_parameters_and_a_process_pool_plays_and_leaves_no_process(user, tmp_path):
    (tmp_path / "pooled.py").write_text("""
import os
from concurrent.futures import ProcessPoolExecutor
from salvo.sdk import Bot

POOL = ProcessPoolExecutor(1)

def think(pick):
    return os.getpid(), pick

class Pooled(Bot):
    pick = 0

    def fire(self, view):
        pid, pick = POOL.submit(think, self.pick).result()
        print(f"worker {pid}")
        return view.open_cells[pick]
""")
    done = salvo(
        "bot", "run", tmp_path / "pooled.py", "--against", "house:random", "--param", "pick=-1", "--json"
    )
    assert next(shot["at"] for shot in objects(done)[0]["shots"] if shot["seat"] == 0) == "J10"
    assert not psutil.pid_exists(int(re.search(r"worker (\d+)", done.stderr)[1]))


def test_a_file_of_rules_goes_with_the_challenge_and_an_unknown_name_is_refused(user, tmp_path):
    rules = tmp_path / "pond.toml"
    rules.write_text(
        'name = "pond"\nwidth = 5\nheight = 4\nshots = 3\n[[fleet]]\nname = "raft"\nlength = 2\n'
    )
    done = salvo("bot", "run", "house:hunter", "--against", "house:random", "--rules", rules, "--json")
    assert [(record["rules"], record["reason"]) for record in objects(done)] == [("pond", "fleet_sunk")]
    assert "no rule set 'pond'" in salvo("bot", "run", "house:hunter", "--rules", "pond", status=2).stderr

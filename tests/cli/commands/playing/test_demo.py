import json
import signal
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from support.command import objects, running, salvo
from support.waiting import wait_until


@pytest.fixture
def leftovers(monkeypatch):
    def find():
        processes = subprocess.run(["ps", "axww"], capture_output=True, text=True, check=True).stdout
        return [*Path(folder).iterdir(), *(line for line in processes.splitlines() if folder in line)]

    with tempfile.TemporaryDirectory() as folder:
        for name in ("TMPDIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            monkeypatch.setenv(name, folder)
        yield find


def test_json_is_one_record_for_each_game(leftovers):
    one, two = objects(salvo("demo", "--json", "--games", 2, "--rules", "salvo"))
    assert one["first"] == 1 - two["first"]
    for record in (one, two):
        assert (record["rules"], record["reason"]) == ("salvo", "fleet_sunk")
        assert record["ships_sunk"][record["winner"]] == 10
    assert leftovers() == []


def test_a_pipe_gets_plain_calls_both_seas_and_the_result():
    shown = salvo("demo", "--rules", "russian").stdout
    for part in ("мимо (miss)", "ранил (hit)", "убил (sunk: battleship)", "wins: the whole fleet is sunk"):
        assert part in shown
    assert shown.count("A B C D E F G H I J") == 2
    assert "\x1b" not in shown


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_it_on_a_terminal_leaves_nothing(leftovers, stop):
    with running("demo", terminal=True) as demo:
        demo.expect("fires at")
        assert leftovers()
        demo.process.send_signal(stop)
        assert demo.status() == 130
        assert "Traceback" not in demo.text
    wait_until(lambda: not leftovers())


@pytest.mark.timeout(360)
def test_web_opens_a_site_with_a_ladder_and_a_tournament_and_leaves_nothing(leftovers, monkeypatch):
    monkeypatch.setenv("BROWSER", "echo opened %s")
    with running("demo", "--web", "--rules", "russian") as demo:
        address = demo.expect(r"http://(127\.0\.0\.1:\d+)")[1]
        demo.expect(f"opened http://{address}")

        def call(method, **request):
            with closing(HTTPConnection(address)) as site:
                site.request(
                    "POST", f"/salvo.v1.{method}", json.dumps(request), {"Content-Type": "application/json"}
                )
                return json.load(site.getresponse())

        def ranked():
            standings = call("LadderService/ListStandings", ladder={"rules": "russian"}).get("standings", [])
            return [each for each in standings if not each["name"].startswith("house:")]

        # Dozens of whole games come first, and they share the cores with other tests.
        wait_until(lambda: call("TournamentService/ListPairings", name="demo-cup").get("pairings"), 240)
        wait_until(lambda: len(ranked()) == 8)
        wait_until(lambda: call("MatchService/ListMatches").get("matches"))
        demo.process.send_signal(signal.SIGINT)
        assert demo.status() == 130
        assert "Traceback" not in demo.text
    wait_until(lambda: not leftovers())


@pytest.mark.parametrize("flags", [["--json"], ["--games", 2]])
def test_web_refuses_the_options_of_printed_games(flags):
    assert flags[0] in salvo("demo", "--web", *flags, status=2).stderr

"""`salvo load` as a user runs it."""

import json
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app
from support.command import salvo

GALE = """
name = "gale"
width = 26
height = 4
ships_may_touch = false
fire_again_on_hit = true
mark_water = true
shots = 30
fleet = [{ name = "sloop", length = 2, count = 4 }]
"""


def salvo_load(*arguments):
    command = [sys.executable, "-m", "salvo.cli", "load", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=90)


@pytest.mark.parametrize(("rules", "ships"), [("classic", 5), ("salvo", 10), ("russian", 10), ("volley", 5)])
def test_the_records_agree_with_the_counts(server, tmp_path, rules, ships):
    file = tmp_path / "records.jsonl"
    run = salvo_load(
        *("--server", server.address, "--rules", rules, "--matches", 7, "--seconds", "200ms"),
        *("--records", file, "--json"),
    )
    assert run.returncode == 0, run.stderr
    summary = json.loads(run.stdout)
    records = [json.loads(line) for line in file.read_text().splitlines()]

    assert set(summary) >= {"shots", "shots_per_second", "matches_finished", "errors", "latency_ms"}
    assert summary["errors"] == 0
    assert summary["matches_finished"] == len({record["id"] for record in records}) == len(records) >= 7
    assert summary["shots"] == sum(len(record["shots"]) for record in records)
    assert 0 < summary["latency_ms"]["p50"] <= summary["latency_ms"]["p99"]
    for record in records:
        assert (record["rules"], record["reason"]) == (rules, "fleet_sunk")
        assert record["ships_sunk"][record["winner"]] == ships


def test_custom_rules_come_from_a_file_and_then_by_their_name(server, tmp_path):
    file = tmp_path / "gale.toml"
    file.write_text(GALE)
    at_the_server = "--server", server.address
    for rules in (file, "gale"):
        run = salvo_load(*at_the_server, "--rules", rules, "--matches", 5, "--seconds", 0, "--json")
        assert run.returncode == 0, run.stderr
        assert json.loads(run.stdout)["matches_finished"] == 5
        salvo("admin", "rules", "add", file, *at_the_server)


def test_with_no_time_each_match_is_played_once_and_summed_up_in_words(server):
    run = salvo_load("--server", server.address, "--matches", 3, "--seconds", 0, "--shot-time", "1m")
    assert run.returncode == 0, run.stderr
    assert "3 matches finished" in run.stdout
    assert "errors: none" in run.stdout


def test_an_unreachable_server_exits_3_and_leaves_the_records_file_alone(tmp_path):
    file = tmp_path / "records.jsonl"
    file.write_text("an earlier run\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = salvo_load("--server", f"127.0.0.1:{deaf.getsockname()[1]}", "--records", file, "--json")
    assert (run.returncode, run.stdout) == (3, "")
    assert "Traceback" not in run.stderr
    assert file.read_text() == "an earlier run\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "--matches 0",
        "--seconds 2d",
        "--shot-time 0",
        "--shot-time 49ms",
        "--shot-time 99d",
        "--rules chess",
        "--rate nan",
        "--rate 5 --think-time 1",
        "--think-time 1h",
        "--shot-time 1 --think-time 1",
        "--resign --seconds 0",
        "--capacity",
        "--capacity --max-p99 1 --rate 5",
        "--spectators 1000 --matches 5000",
    ],
)
def test_a_plan_that_cannot_work_exits_2(server, arguments):
    run = CliRunner().invoke(app, ["load", "--server", server.address, *arguments.split()])
    assert run.exit_code == 2
    assert arguments.split()[0].strip("-") in run.stderr.lower()

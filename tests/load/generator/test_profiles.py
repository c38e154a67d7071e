"""The profiles and their options against a real server."""

import asyncio
import json
import subprocess
import sys

import psutil

from salvo.load.bench.service import sign_up
from salvo.load.generator.plan import Plan
from salvo.load.generator.run import run_load
from salvo.load.generator.tally import LoadTally
from salvo.sdk import Client
from salvo.server.engine.rules import CLASSIC
from salvo.server.local import LocalReplica
from support.command import running, salvo
from support.waiting import until, wait_until


def connections_to(address):
    port = int(address.rpartition(":")[2])
    return {each.laddr for each in psutil.Process().net_connections("tcp") if each.raddr[1:] == (port,)}


async def test_a_crowd_has_a_connection_for_each_seat_and_spectator_and_resigns_without_errors(server):
    plan = Plan(CLASSIC, 6, 0.5, profile="crowd", think_time=60, ramp_up=0.1, spectators=1, resign=True)
    token, tally = await sign_up(server.address), LoadTally()
    before = connections_to(server.address)
    run = asyncio.create_task(run_load([server.address], token, plan, tally))
    await until(lambda: tally.live == 6 and len(connections_to(server.address) - before) == 18)
    await run
    assert not tally.errors
    assert tally.matches_resigned == 6
    assert tally.events_watched == 6 * 6 + tally.shots  # Six events besides its shots make a match.
    assert tally.timeline.window_start >= 0.1


async def test_workers_at_a_fixed_rate_lose_no_shot_to_churn(server):
    kept = []
    plan = Plan(CLASSIC, 5, 0.6, keep=kept.append, rate=100, churn=10, workers=2, resign=True)
    tally = await run_load([server.address], await sign_up(server.address), plan)
    assert not tally.errors
    assert tally.reconnects >= 2
    assert tally.matches_finished == len(kept) >= 5
    assert tally.shots == sum(len(match.shots) for match in kept) > 0


def test_a_terminal_shows_progress_and_workers_end_with_their_parent(server):
    arguments = "--matches", 2, "--workers", 2, "--think-time", 60, "--seconds", 60
    with running("load", "--server", server.address, *arguments, terminal=True) as load:
        load.expect("2 of 2 matches live")
        workers = psutil.Process(load.process.pid).children()
        assert len(workers) == 2
    wait_until(
        lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in workers)
    )


def test_an_ordinary_token_finds_its_limit_and_is_told_which(tmp_path):
    async def register(address):
        async with Client(address) as client:
            return await client.create_account("ada")

    # Room for one match, which is too slow to end and be replaced, and for one run's players only.
    with LocalReplica("--account-matches", "1", "--account-players", "3", house=False) as server:
        token, report = asyncio.run(register(server.address)), tmp_path / "report.html"
        done = salvo(
            *("load", "--server", server.address, "--token", token, "--capacity", "--max-p99", "1m"),
            *("--matches", 1, "--seconds", "300ms", "--think-time", "50ms", "--report", report, "--json"),
        )
    capacity = json.loads(done.stdout)["capacity"]
    assert capacity["matches"] == 1
    assert [(trial["matches"], trial["passed"]) for trial in capacity["trials"]] == [(1, True), (2, False)]
    for text in (done.stderr, report.read_text()):
        assert "at most 1 live matches" in text
        assert "lacks the load scope" in text
    assert report.read_text().count("<svg") == 4


def test_a_missed_threshold_exits_1_and_still_prints_the_figures(server):
    arguments = "--matches", 2, "--seconds", "100ms", "--resign", "--min-rate", 10**8, "--json"
    done = salvo("load", "--server", server.address, *arguments, status=1)
    assert json.loads(done.stdout)["errors"] == 0
    assert "under the 100,000,000 required" in done.stderr


def test_the_open_file_limit_is_raised_as_far_as_the_system_allows():
    script = """
import resource
from salvo.load.generator.groups import allow_connections
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 500))
allow_connections(300)
print(resource.getrlimit(resource.RLIMIT_NOFILE)[0], flush=True)
allow_connections(10**10)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "400\n"
    assert "allows a process 500" in done.stderr

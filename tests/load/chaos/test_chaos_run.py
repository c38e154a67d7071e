import json
import subprocess
import sys
from collections import Counter

from salvo.load.chaos.schedule import FaultKind, rounds_of


def chaos(*flags):
    command = [sys.executable, "-m", "salvo.load.chaos", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_seed_fixes_the_schedule_and_every_round_has_every_kind():
    rounds = rounds_of(39, seed=7)
    assert rounds == rounds_of(39, seed=7) != rounds_of(39, seed=8)
    assert [len(faults) for faults in rounds] == [19, 19, 1]
    assert {fault.kind for fault in rounds[1]} == set(FaultKind)


def test_a_short_run_keeps_the_promises():
    kinds = ["kill", "long_freeze", "kill_store", "flush", "cut_link", "crash_loop", "damage_and_void", "cut"]
    done = chaos("--faults", "8", "--matches", "32", "--seed", "1840", "--only", *kinds)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["faults"] == Counter(kinds)
    assert report["matches"] == 32 + 2  # The crash loop and the damage have a match each.
    assert report["voided"] == 1
    assert report["stalled"] == report["lost_on_time"] == 3
    assert report["saved_by_credit"] > 0
    assert report["watched"] > 0
    assert (report["volley_matches"], report["custom_matches"]) == (12, 6)
    assert report["websocket_seats"] >= 32
    assert min(report["rated_games"], report["tournament_games"], report["tournaments"]) > 0


def test_a_released_replica_needs_its_installation():
    assert "needs --release" in chaos("--only", "release").stderr
    assert "is not a program" in chaos("--release", "no/such/python").stderr


def test_too_few_matches_for_the_faults_are_refused():
    done = chaos("--faults", "10", "--matches", "5")
    assert done.returncode == 2
    assert "--matches is from 20 to 1000" in done.stderr

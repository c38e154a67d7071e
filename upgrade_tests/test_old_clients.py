"""A release's command line and SDK, against today's server."""

import subprocess
from pathlib import Path

import pytest

from support.command import objects
from support.compatible import within
from support.waiting import wait_until

EVERY_SQUARE = "".join(f"{column}{row}\n" for column in "ABCDEFGHIJ" for row in range(1, 11))


@pytest.fixture(scope="module")
def server(new, old):  # Asking for `old` gives each release a server of its own.
    with new.replica() as replica:
        yield replica
        assert "Traceback" not in replica.log.read_text()


@pytest.fixture(autouse=True)
def at_the_server(own_home, server, monkeypatch):
    monkeypatch.setenv("SALVO_SERVER", server.address)


def test_a_program_on_the_old_sdk_plays_every_rule_set_and_the_ladder(old, new, server, tmp_path):
    program = Path(__file__).with_name("sdk_program.py")
    done = subprocess.run([old.python, program, server.address], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    played = [(record["rules"], record["reason"]) for record in objects(done)]
    assert played == [
        (rules, "fleet_sunk") for rules in [*sorted(["classic", "russian", "salvo"] * 2), "classic"]
    ]
    (tmp_path / "games.jsonl").write_text(done.stdout)
    assert [row["verified"] for row in new.rows("verify", tmp_path / "games.jsonl")] == [True] * 7


def test_a_person_plays_and_the_game_is_watched_exported_and_verified(old, new, tmp_path):
    old.salvo("account", "create", "eve", "--kind", "person")
    assert "the whole fleet is sunk" in old.salvo("play", input=f"ok\n{EVERY_SQUARE}").stdout
    (record,) = wait_until(lambda: old.rows("export", "--player", "eve"))
    assert "the whole fleet is sunk" in old.salvo("watch", record["id"]).stdout
    (tmp_path / "today.jsonl").write_text((today := new.salvo("export", "--player", "eve")).stdout)
    assert within([record], objects(today))
    assert [row["verified"] for row in old.rows("verify", tmp_path / "today.jsonl")] == [True]


def test_a_bot_plays_the_ladder_and_a_tournament(old):
    old.salvo("account", "create", "ada", "--kind", "bot")
    run = "bot", "run", "house:hunter", "--name", "ada"
    assert [record["reason"] for record in old.rows(*run, "--ladder", "--games", 2)] == ["fleet_sunk"] * 2
    wait_until(lambda: ("ada", 2) in {(row["name"], row["games"]) for row in old.rows("ladder", "show")})

    old.salvo("tournament", "create", "cup", "--games", 2)
    old.salvo("tournament", "enter", "cup", "ada", "house:random")
    old.salvo("tournament", "start", "cup")
    games = [record["id"] for record in old.rows(*run, "--tournament", "cup")]
    (pairing,) = old.rows("tournament", "show", "cup", "--pairings")
    assert (pairing["finished"], sum(pairing["wins"]), pairing["match_ids"]) == (True, 2, games)


def test_an_operator_looks_at_the_service_manages_a_token_and_loads_it(old, server):
    assert [replica["address"] for replica in old.rows("admin", "status")[0]["replicas"]] == [server.address]
    (account,) = old.rows("admin", "create", "dan")
    (shown,) = old.rows("account", "show", "--token", account["token"])
    old.salvo("admin", "revoke", "dan", shown["token_id"])
    assert "UNAUTHENTICATED" in old.salvo("account", "show", "--token", account["token"], status=2).stderr
    (report,) = old.rows("load", "--matches", 4, "--seconds", 0)
    assert (report["matches_finished"], report["errors"]) == (4, 0)

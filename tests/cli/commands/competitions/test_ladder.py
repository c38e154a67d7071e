"""The ladder through its commands, on a server of its own, since pauses and seasons touch every player."""

import asyncio
import csv
import itertools
from signal import SIGINT
from unittest.mock import AsyncMock, patch

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app
from salvo.cli.session.rpcs import rpcs
from salvo.cli.session.sign_in import signed_in
from salvo.sdk import Bot, Runner
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.queue import LadderWaiter
from salvo.sdk._connection.rpcs import Rpcs
from salvo.sdk.house import BOTS
from salvo.server.local import LocalReplica
from support.command import objects, running
from support.waiting import until, wait_until

DAWDLER = """
from salvo.sdk.house.hunter import Hunter

class Dawdler(Hunter):
    def fire(self, view):
        return self.rng.choice(view.open_cells) if len(view.shots) < 66 else super().fire(view)
"""


@pytest.fixture(scope="module")
def server():
    with LocalReplica("--address-accounts", "1000") as replica:
        yield replica


def salvo(*arguments, status=0, input=None):
    done = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def rows(*arguments):
    return objects(salvo(*arguments, "--json"))


def act(*arguments):
    return rows("admin", *arguments, "--reason", "a test")[0]


def standings(*arguments):
    return {row["name"]: row for row in rows("ladder", "show", *arguments)}


def queued(rules, kind="bot"):
    return next(
        row["queued"] for row in rows("ladder", "list") if (row["rules"], row["kind"]) == (rules, kind)
    )


def counted(name, games, *arguments):
    return wait_until(lambda: (now := standings(*arguments)).get(name, {}).get("games") == games and now)


@pytest.fixture
def forgetful_server(user, monkeypatch):
    with LocalReplica("--keep-matches", "3", "--keep-rated", "3") as replica:
        monkeypatch.setenv("SALVO_SERVER", replica.address)
        yield


def test_the_ladder_finds_the_true_order_and_keeps_it_when_the_matches_expire(
    user, forgetful_server, tmp_path
):
    act("clock", "--shot-time", "30s")
    (tmp_path / "dawdler.py").write_text(DAWDLER)
    run = "bot", "run", tmp_path / "dawdler.py", "--name", f"{user}-bot", "--ladder", "--concurrency", 8
    assert len({record["id"] for record in rows(*run, "--games", 24)}) == 24
    table = counted(f"{user}-bot", 24)
    order = ["house:random", f"{user}-bot", "house:hunter", "house:density", "house:admiral"]
    weakest, entrant, *stronger = (table[name]["rating"] for name in order)
    # The entrant loses nearly every game above it and wins nearly every one below, so these few place it.
    assert weakest < entrant < min(stronger) and table["house:hunter"]["rating"] == 1500
    # The top three take a quarter of their games off each other, so here they are held to their intervals.
    for weaker, better in itertools.combinations(order, 2):
        assert table[weaker]["low"] < table[better]["high"] + 100
    export = "export", "--ladder", "--player", f"{user}-bot"
    wait_until(lambda: salvo(*export).stderr == "Records exported: 0. Expired: 24.\n")
    assert standings()[f"{user}-bot"]["games"] == 24


def test_changed_code_has_its_own_rating_and_its_games_can_be_read_exported_and_voided(user, tmp_path):
    name, bot, here = f"{user}-bot", tmp_path / "first.py", ("--rules", "russian")
    season = act("season", "open", user, *here)
    bot.write_text(DAWDLER)
    first = rows("bot", "run", bot, "--name", name, "--ladder", "--games", 2, "--concurrency", 2, *here)
    old = counted(name, 2, *here)[name]["version"]
    (bot := tmp_path / "second.py").write_text(DAWDLER.replace("66", "0"))
    [last] = rows("bot", "run", bot, "--name", name, "--ladder", "--games", 1, *here)
    new = counted(name, 1, *here)[name]["version"]

    [page] = rows("ladder", "player", name, *here)
    assert [(each["version"], each["games"]) for each in page["versions"]] == [(new, 1), (old, 2)]
    assert sum(each["wins"] + each["losses"] for each in page["head_to_head"]) == 3
    assert page["recent"][0]["id"] == last["id"] and page["recent"][0]["winner"] == last["winner"]
    drawn = salvo("ladder", "player", name, *here).stdout
    assert all(part in drawn for part in ("┤", old, new, last["id"], page["head_to_head"][0]["opponent"]))
    assert [row["id"] for row in rows("ladder", "results", "--player", name, "--last", 1, *here)] == [
        last["id"]
    ]
    sheet = csv.DictReader(salvo("ladder", "show", "--csv", *here).stdout.splitlines())
    assert {row["name"]: row["version"] for row in sheet}[name] == new

    assert act("void", "--match", last["id"]) == {"voided": 1}
    assert act("season", "close", *here)["closes_ms"] >= season["opens_ms"]
    act("season", "open", f"{user}-next", *here)
    assert name not in standings(*here)
    exported = salvo("export", "--ladder", "--season", user, "--player", name, *here)
    assert {record["id"] for record in objects(exported)} == {record["id"] for record in first}
    assert "2 of 2 games verified" in salvo("verify", "-", input=exported.stdout).output
    assert len(objects(salvo("export", "--player", name))) == 3
    assert act("void", "--player", name, "--season", f"{user}-next", *here) == {"voided": 0}
    [closed] = act("void", "--player", name, "--dry-run")["seasons"]
    assert (closed["season_name"], closed["closed"], closed["results"]) == (user, True, 2)
    with patch("salvo.cli.commands.operating.admin_void.at_a_terminal"):
        asked = salvo("admin", "void", "--player", name, "--reason", "a test", input="n\n", status=1)
        assert f"season {user} (closed): 2 voided" in asked.stderr
        assert act("void", "--player", name, "--yes") == {"voided": 2}
    assert act("void", "--player", name, "--undo") == {"restored": 2}
    assert act("void", "--player", name) == {"voided": 2}
    wait_until(lambda: not standings("--season", season["number"], *here).get(name, {}).get("games"))
    newest = rows("admin", "log")[0]
    assert (newest["act"], newest["subject"], newest["reason"]) == ("void", name, "a test")


def test_a_benched_or_banned_bot_is_told_why_and_plays_again_once_readmitted(user, client):
    run = "bot", "run", "house:hunter", "--name", f"{user}-bot", "--rules", "salvo", "--games", 1
    for ruling in ("bench", "ban"):
        salvo("admin", ruling, f"{user}-bot", "--reason", f"Why we {ruling}")
        assert f"Why we {ruling}" in salvo(*run, "--ladder", status=1).stderr
    assert "Banned: Why we ban" in salvo("ladder", "player", f"{user}-bot").stdout
    act("readmit", f"{user}-bot")
    assert f"still plays as {user}-bot" in salvo("admin", "ban", user, "--reason", "Copied").stderr
    act("ban", user, "--account")
    assert "banned until" in salvo(*run, "--ladder", status=1).stderr
    act("readmit", user, "--account")
    assert len(rows(*run, "--ladder", "--version", "v2")) == 1
    assert counted(f"{user}-bot", 1, "--rules", "salvo")[f"{user}-bot"]["version"] == "v2"


@pytest.fixture
async def client(user, server):
    async with signed_in(server.address, None) as client:
        client.player = (await client.create_player(f"{user}-bot")).name
        yield client


async def test_a_runner_tells_of_a_pause_once_and_leaves_the_queue_on_finish(client, monkeypatch):
    monkeypatch.setattr("salvo.sdk._connection.queue.RENEW_SECONDS", 0.01)
    await asyncio.to_thread(act, "pause", "--rules", "salvo")
    assert await client.queue("salvo", timeout=0.05, on_notice=len) is None
    notices, calls = [], AsyncMock(wraps=rpcs(client).join_queue)
    monkeypatch.setattr(Rpcs, "join_queue", calls)
    async with Runner(client, BOTS["hunter"]) as runner:
        games = runner.ladder("salvo", concurrency=3, on_notice=notices.append)
        game = asyncio.ensure_future(anext(games, None))
        await until(lambda: calls.call_count > 3)
        assert await asyncio.to_thread(queued, "salvo") == 1
        runner.finish()
        assert await game is None
        assert await asyncio.to_thread(queued, "salvo") == 0
    assert notices == ["The ladder is paused."]
    await asyncio.to_thread(act, "resume", "--rules", "salvo")


async def test_a_ticket_taken_back_too_late_gives_its_match(client, monkeypatch):
    monkeypatch.setattr("salvo.sdk._connection.queue.ASK_SECONDS", 60)
    queue = LadderWaiter(connection_of(client), "salvo", print)
    waiting = asyncio.create_task(queue.next_match())
    match = await until(lambda: anext(client.list_matches(client.player), None))
    queue.close()
    assert await waiting == match.id
    await client.resign(match.id)


async def test_a_crashing_bot_waits_out_its_benching_and_plays_on(client, monkeypatch):
    class Crasher(Bot):
        def fire(self, view):
            raise RuntimeError

    monkeypatch.setattr("salvo.sdk._connection.queue.RENEW_SECONDS", 0.05)
    notices = []
    async with Runner(client, Crasher, on_error=str) as runner:

        async def play():
            return [record async for record in runner.ladder("salvo", games=7, on_notice=notices.append)]

        playing = asyncio.create_task(play())
        await until(lambda: notices)
        await client.create_player(client.player, version="mended")
        assert len(await playing) == 7
    assert len(notices) == 1 and "forfeited 5 rated games in a row" in notices[0]


def test_a_bot_and_a_person_enter_a_tournament_and_exit_when_it_is_over(user):
    salvo("tournament", "create", user, "--shot-time", "1m", "--placement-time", "1m")
    with (
        running("bot", "run", "house:hunter", "--name", f"{user}-bot", "--tournament", user) as bot,
        running("play", "--tournament", user) as person,
    ):
        bot.expect("is entered")
        person.expect("is entered")
        salvo("tournament", "start", user)
        person.type("resign")
        assert (bot.status(), person.status()) == (0, 0)
        bot.expect(f"{user}-bot won. {user}-bot is ranked 1 of 2")
        person.expect("in a tournament")
    exported = salvo("export", "--tournament", user)
    assert [record["reason"] for record in objects(exported)] == ["resigned"]
    assert exported.stderr == "Records exported: 1. Expired: 0.\n"


def test_a_person_leaves_the_queue_with_ctrl_c_or_plays_one_rated_game(user, server):
    act("pause", "--people")
    with running("play", "--ladder") as game:
        game.expect("paused")
        assert queued("classic", "person") == 1
        game.process.send_signal(SIGINT)
        assert game.status() == 130
    assert queued("classic", "person") == 0
    act("resume", "--people")

    with running("play", "--ladder") as game:
        match_id = game.expect(r"Match (\w+): .*rated")[1]
        [live] = rows("matches", "--player", user)
        assert live["id"] == match_id and match_id in salvo("matches").stdout
        game.type("resign")
        assert game.status() == 0
    assert rows("matches", "--player", user) == []
    assert counted(user, 1, "--people")[user]["wins"] == 0 and user not in standings()
    assert rows("ladder", "player", user)[0]["recent"][0]["id"] == live["id"]

    async def read():
        async with signed_in(server.address, None) as client:
            return {each.name: each.games async for each in client.list_standings(kind="person")}

    assert asyncio.run(read())[user] == 1


async def test_a_list_is_read_to_its_last_page(server):
    async with signed_in(server.address, None, scopes=["admin"]) as client:
        names = [f"paged{number}" for number in range(5)]
        ladder = {"rules": "russian", "kind": "PLAYER_KIND_PERSON"}
        for name in names:
            await rpcs(client).open_season(ladder=ladder, name=name, reason=name)
        reasons = [act.reason async for act in rpcs(client).list_acts(page_size=2)]
    assert [*dict.fromkeys(reasons)][:5] == names[::-1]


def test_the_clock_changes_in_part_and_a_season_takes_dates(user):
    here = "--rules", "salvo", "--people"
    before = act("clock", "--reserve", "7m", *here)
    assert act("clock", "--shot-time", "45", *here) == before | {"reserve_ms": 420_000, "shot_ms": 45_000}
    assert "45 s  420 s" in salvo("ladder", "list").stdout
    later = act(
        "season", "open", "later", "--at", "2200-01-01T02:00+02:00", "--until", "2200-01-02T00:00Z", *here
    )
    assert (later["opens_ms"], later["closes_ms"]) == (7258118400000, 7258204800000)
    assert rows("ladder", "seasons", *here)[-1] == later


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ladder show --season winter", "no season 'winter'"),
        ("ladder show --csv --json", "only one of"),
        ("ladder player nobody-at-all", "nobody-at-all"),
        ("admin pause", "--reason"),
        ("admin clock --reason x", "--shot-time"),
        ("admin void --reason x", "one of --match and --player"),
        ("admin season close --at tomorrow --reason x", "nor a date"),
        ("export", "--ladder, --tournament or --player"),
        ("bot run house:hunter --ladder --against ada", "only one of"),
        ("bot run house:hunter --tournament no-such-cup", "no-such-cup"),
        ("play --ladder --shot-time 5", "its own clocks"),
    ],
)
def test_a_wrong_call_names_its_cause(user, arguments, cause):
    assert cause in salvo(*arguments.split(), status=2).stderr

"""From a hand-in to a finished game, through a real replica, host and sandbox."""

import asyncio
import secrets
import textwrap
from pathlib import Path

import psutil
import pytest

from salvo._wire.game import encode_rules
from salvo.load.chaos.hosts import strike_hosts
from salvo.sdk import Bot, Client, Runner
from salvo.sdk._connection.client import connection_of
from salvo.sdk._connection.rpcs import Rpcs
from salvo.server.engine.clock import TimeControl, TimeoutPolicy
from salvo.server.engine.rules import Rules, ShipClass
from salvo.server.local import LocalReplica
from salvo.v1.accounts_pb2 import PLAYER_KIND_BOT
from salvo.v1.game_pb2 import REASON_FLEET_SUNK
from salvo.v1.hosting_pb2 import VERSION_STATE_ACCEPTED, VERSION_STATE_FAILED, VERSION_STATE_ON_TRIAL
from salvo.v1.ladder_pb2 import LadderId
from support.access import call
from support.command import salvo
from support.sandbox import needs_sandbox
from support.waiting import until
from support.wire import Wire


class InOrder(Bot):
    def fire(self, view):
        return view.open_cells[0]


def source(body="pass", square=0):
    """A bot that runs `body` before each shot, and fires at the first or the last open square."""
    return (
        "import os, time\nfrom salvo.sdk import Bot\nclass Hosted(Bot):\n    def fire(self, view):\n"
        f"{textwrap.indent(textwrap.dedent(body), ' ' * 8)}\n        return view.open_cells[{square}]\n"
    )


class Author:
    def __init__(self, client):
        self.rpcs, self.bot = Rpcs(connection_of(client)), f"b{secrets.token_hex(5)}"

    async def hand_in(self, text, file_name="bot.py", **fields):
        upload = secrets.token_hex(8)
        await self.rpcs.put_chunk(upload_id=upload, data=text.encode())
        made = await self.rpcs.submit(
            name=self.bot, upload_id=upload, chunk_count=1, file_name=file_name, **fields
        )

        async def tried():
            versions = (await self.rpcs.get_bot(name=self.bot)).bot.versions
            [version] = [each for each in versions if each.version == made.version]
            return version.state != VERSION_STATE_ON_TRIAL and version

        return await until(tried, 60)

    async def log(self, record):
        async def logs():
            kept = (await self.rpcs.get_bot_logs(name=self.bot)).logs
            return [log for log in kept if log.match_id == record["id"]]

        return (await until(logs))[0]

    def first_shot(self, record):
        return next(shot["at"] for shot in record["shots"] if record["players"][shot["seat"]] == self.bot)


@pytest.fixture(scope="module")
def hosting():
    with LocalReplica("--host-bots", house=False) as replica:
        yield replica


@pytest.fixture
async def author(hosting):
    async with Client(hosting.address) as client:
        await client.create_account(f"a{secrets.token_hex(5)}")
        yield Author(client)


@pytest.fixture
async def challenge(hosting, author):
    """Plays one game against the author's bot, as a stranger whose name begins with `name`."""

    async def play(name="rival", bot=InOrder, **terms):
        async with Client(hosting.address) as client:
            await client.create_account(f"{name}-{secrets.token_hex(5)}")
            async with Runner(client, bot) as runner:
                [record] = [each async for each in runner.challenge(author.bot, **terms)]
                return record

    return play


@needs_sandbox
async def test_a_bot_plays_challenges_and_only_its_own_faults_cost_it_a_game(author, challenge):
    version = await author.hand_in(
        source("""
            who = view.opponent.partition("-")[0]
            if not view.shots:
                print("against", who, "with", sorted(os.environ))
            if who == "crash":
                open("/etc/passwd")
            if who == "chatter":
                print("x" * 10_000)
            if who == "sleep" and not view.shots:
                time.sleep(2.5)
            while who == "spin" and time.process_time() < 60:
                pass
        """)
    )
    assert version.state == VERSION_STATE_ACCEPTED
    short = TimeControl(30_000, 2_000, 0, TimeoutPolicy.FORFEIT)
    plain, crash, chatter, sleep, spin = await asyncio.gather(
        *(challenge(name, time_control=short) for name in ("plain", "crash", "chatter", "sleep", "spin"))
    )
    assert [each["reason"] for each in (plain, chatter, sleep)] == ["fleet_sunk"] * 3
    assert (crash["reason"], spin["reason"]) == ("resigned", "timeout")
    assert author.bot not in [each["players"][each["winner"]] for each in (crash, spin)]

    log = await author.log(plain)
    assert log.text.startswith("against plain") and "SALVO" not in log.text
    assert (log.version, log.cut, list(log.faults)) == (version.version, False, [])
    log = await author.log(chatter)
    assert log.cut and len(log.text) <= 64 << 10
    [fault] = (await author.log(crash)).faults
    assert fault.kind == "crash" and "PermissionError" in fault.message
    assert [fault.kind for fault in (await author.log(spin)).faults] == ["slow"]


@needs_sandbox
async def test_a_version_plays_its_game_out_on_any_host_and_a_failed_one_never_plays(
    hosting, author, challenge
):
    old, later = await author.hand_in(source(square=0), ladder=True), []

    class Meddles(Bot):
        async def fire(self, view):
            if len(view.shots) == 1:
                later.append(await author.hand_in(source(square=-1), ladder=False))
            if len(view.shots) == 3:
                [host] = [it for it in psutil.Process(hosting.pid).children() if "host" in it.cmdline()]
                host.terminate()  # The replica starts another.
                await until(lambda: not host.is_running())
            return view.open_cells[0]

    async with Client(hosting.address) as client:
        await client.create_account(f"rival-{secrets.token_hex(5)}")
        async with Runner(client, Meddles) as runner:
            [during] = [each async for each in runner.ladder(games=1)]
    own = [shot["at"] for shot in during["shots"] if during["players"][shot["seat"]] == author.bot]
    assert own[:8] == [f"{column}1" for column in "ABCDEFGH"]
    assert (await author.log(during)).version == old.version

    failed = await author.hand_in(source("import no_such_package"))
    assert failed.state == VERSION_STATE_FAILED
    assert "no_such_package" in failed.faults[0].message and "numpy" in failed.faults[0].message
    after = await challenge()
    assert (author.first_shot(after), (await author.log(after)).version) == ("J10", later[0].version)


@needs_sandbox
async def test_a_python_bot_and_a_node_bot_play_rated_games_under_their_bundles_versions(hosting, author):
    script = (Path(__file__).parents[2] / "examples" / "hunter.js").read_text()
    async with Client(hosting.address) as client:
        await client.create_account(f"a{secrets.token_hex(5)}")
        other = Author(client)
        ours, theirs = await asyncio.gather(
            author.hand_in(source(), ladder=True), other.hand_in(script, "hunter.js", ladder=True)
        )

        async def results():
            return [each async for each in author.rpcs.list_results(ladder=ladder, player=other.bot)]

        ladder = LadderId(rules="classic", kind=PLAYER_KIND_BOT)
        result = (await until(results, 60))[0]
        for each in (author, other):
            await each.rpcs.stop_bot(name=each.bot)
    assert dict(zip(result.players, result.versions, strict=True)) == {
        author.bot: ours.version,
        other.bot: theirs.version,
    }
    assert result.reason == REASON_FLEET_SUNK


@needs_sandbox
async def test_games_outlast_a_frozen_host():
    assert await strike_hosts(1, print) == ({"freeze_host": 1}, [])


@needs_sandbox
def test_a_host_is_told_when_hosting_is_off(server):
    assert "--hosting" in salvo("host", "--server", server.address, status=2).stderr


@needs_sandbox
async def test_a_bot_with_only_fire_passes_its_trial_and_plays_under_volleys(author, challenge):
    version = await author.hand_in(source(), rules=["volley"])
    assert version.state == VERSION_STATE_ACCEPTED
    record = await challenge(rules="volley")
    own = [shot for shot in record["shots"] if record["players"][shot["seat"]] == author.bot]
    assert [shot["at"] for shot in own[:6]] == ["A1", "B1", "C1", "D1", "E1", "F1"]
    assert record["reason"] == "fleet_sunk" and not any(shot.get("automatic") for shot in own)


@needs_sandbox
async def test_a_bot_is_tried_and_plays_under_rules_that_an_admin_added(hosting, author, challenge):
    rules = Rules("narrow", (ShipClass("sloop", 2),) * 2, True, False, True, False, 12, 4, 3)
    await call(await Wire.new(hosting.address, scopes=["SCOPE_ADMIN"]), "AddRules", rules=encode_rules(rules))
    version = await author.hand_in(source("assert view.rules.width == 12"), rules=["Narrow"])
    assert (version.state, version.rules) == (VERSION_STATE_ACCEPTED, ["narrow"])
    record = await challenge(rules="narrow")
    assert (record["rules"], record["reason"]) == ("narrow", "fleet_sunk")

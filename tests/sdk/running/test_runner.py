import asyncio
import os
import threading
from pathlib import Path

import pytest

from salvo.sdk import Bot, Code, Phase, Refusal, Runner, TimeControl, TimeoutPolicy
from salvo.sdk._loading.loader import load_bot
from salvo.server.engine.rules import PRESETS
from support.waiting import until

FirstOpen = load_bot(str(Path(__file__).parents[3] / "examples/first_bot.py"))


async def play(client, bot, opponent="house:random", on_error=pytest.fail, **terms):
    async with Runner(client, bot, on_error=on_error) as runner:
        return [record async for record in runner.challenge(opponent, **terms)]


@pytest.mark.parametrize("rules", PRESETS)
async def test_the_five_line_bot_plays_a_whole_match(sign_up, rules):
    ada = await sign_up()
    [record] = await play(ada, FirstOpen, "house:hunter", rules=rules)
    assert (record["rules"], record["players"]) == (rules, [ada.player, "house:hunter"])
    assert record["reason"] == "fleet_sunk"
    assert record["ships_sunk"][record["winner"]] == len(PRESETS[rules].fleet)


async def test_a_series_alternates_the_first_shot_and_keeps_only_the_memory(sign_up):
    seen = []

    class Counter(Bot):
        def __init__(self):
            self.fired = 0

        async def fire(self, view):
            assert len(view.shots) == self.fired == 100 - len(view.open_cells)
            self.fired += 1
            return str(view.open_cells[0])

        def on_result(self, view):
            self.memory["games"] = self.memory.get("games", 0) + 1
            seen.append((self.memory["games"], view.won, len(view.enemy_fleet)))

    async with Runner(await sign_up(), Counter, on_error=pytest.fail) as runner:
        records = [record async for record in runner.challenge("house:random", games=4)]
        records += [record async for record in runner.challenge("house:hunter")]
    assert [record["first"] for record in records[:4]] in ([0, 1, 0, 1], [1, 0, 1, 0])
    assert seen == [(n, record["winner"] == 0, 5) for n, record in zip([1, 2, 3, 4, 1], records, strict=True)]


async def test_one_class_in_both_seats_sees_only_its_own_view(sign_up):
    views = {}

    class Twin(FirstOpen):
        def fire(self, view):
            views.setdefault(self, []).append(view)
            return super().fire(view)

    ada, bob = await sign_up(), await sign_up()
    async with Runner(bob, Twin) as other:
        heard = other.records()
        [record] = await play(ada, Twin, bob.player)
        assert await anext(heard) == record
    assert len(views) == 2
    for own in views.values():
        [(seat, fleet, secret)] = {(view.seat, view.fleet, view.enemy_fleet) for view in own}
        assert {ship.at for ship in fleet} == {ship["at"] for ship in record["fleets"][seat]}
        assert secret == ()


@pytest.mark.parametrize(
    ("hook", "fault", "cause"),
    [
        ("fire", lambda *_: 1 / 0, "test_runner.py"),
        ("fire", lambda *_: next(iter(())), "StopIteration"),
        ("fire", lambda *_: "A1", "A1, which it has fired at before"),
        ("place", lambda *_: [], "illegal fleet"),
        ("__init__", lambda self, needed: None, "needed"),
    ],
)
async def test_a_failing_bot_resigns_and_the_series_goes_on(sign_up, hook, fault, cause):
    errors = []
    bot = type("Faulty", (FirstOpen,), {hook: fault})
    records = await play(await sign_up(), bot, on_error=errors.append, games=2)
    assert [(record["reason"], record["winner"]) for record in records] == [("resigned", 1)] * 2
    assert [error.view.match_id for error in errors] == [record["id"] for record in records]
    assert cause in str(errors[0]) and "sdk/_running" not in str(errors[0])


async def test_many_matches_share_one_stream_and_a_crash_costs_only_one(sign_up, relay):
    live, most, errors = set(), [], []

    class Crowd(FirstOpen):
        def place(self, view):
            live.add(self)
            most.append(len(live))
            if len(most) == 24:
                raise RuntimeError("the last one")
            return super().place(view)

        def on_result(self, view):
            live.remove(self)

    ada = await sign_up(relay.address)
    records = await play(ada, Crowd, on_error=errors.append, games=24, concurrency=12)
    assert sorted(record["reason"] for record in records) == ["fleet_sunk"] * 23 + ["resigned"]
    assert (len(most), max(most), len(errors), relay.connections) == (24, 12, 1, 1)


@pytest.mark.parametrize("patience", [None, 0], ids=["blocked", "spinning"])
async def test_a_hung_fire_loses_on_time_while_the_other_match_goes_on(sign_up, patience):
    release, hung = threading.Event(), []

    class Hangs(FirstOpen):
        def fire(self, view):
            if not hung:
                hung.append(self)
                while not release.wait(patience):
                    os.getcwd()  # A system call lets other threads in at once, which keeps this test short.
            return super().fire(view)

    clock = TimeControl(30_000, 2_000, 0, TimeoutPolicy.FORFEIT)
    try:
        records = await play(await sign_up(), Hangs, games=2, concurrency=2, time_control=clock)
    finally:
        release.set()
    assert sorted(record["reason"] for record in records) == ["fleet_sunk", "timeout"]


async def test_a_shot_that_loses_the_race_with_its_clock_is_no_error(sign_up):
    ada = await sign_up()

    class Late(FirstOpen):
        async def fire(self, view):
            if not view.shots:
                async for update in ada.follow(view.match_id):
                    if update.view.shots:
                        break
            return view.open_cells[0]

    [record] = await play(ada, Late, time_control=TimeControl(30_000, 1_000, 0, TimeoutPolicy.AUTO_SHOT))
    assert record["reason"] == "fleet_sunk"


async def test_a_policy_declines_and_the_challenger_is_told(sign_up):
    ada, bob = await sign_up(), await sign_up()
    async with Runner(bob, FirstOpen, accept=lambda view: view.rules.name == "russian"):
        with pytest.raises(Refusal, match=f"{bob.player} is closed: declined"):
            await play(ada, FirstOpen, bob.player, rules="classic")
        assert len(await play(ada, FirstOpen, bob.player, rules="russian")) == 1


async def test_an_unknown_opponent_and_a_wrong_token_are_raised(sign_up):
    ada = await sign_up()
    with pytest.raises(Refusal) as refused:
        await play(ada, FirstOpen, "nobody-at-all")
    assert refused.value.code is Code.NOT_FOUND
    ada.token = "wrong"
    with pytest.raises(Refusal) as refused:
        await play(ada, FirstOpen)
    assert refused.value.code is Code.UNAUTHENTICATED


async def test_leaving_takes_back_an_open_challenge(sign_up):
    ada, bob = await sign_up(), await sign_up()
    match = await ada.challenge(bob.player)
    async with Runner(ada, FirstOpen) as runner:
        await until(lambda: any(seat.awaits_answer() for seat, _ in runner._seats.values()))
    assert (await bob.get_match(match.id))[-1].state.phase is Phase.WITHDRAWN


async def test_a_new_runner_takes_up_a_running_match(sign_up):
    ada, stuck = await sign_up(), asyncio.Event()

    class Stops(FirstOpen):
        async def fire(self, view):
            if len(view.shots) == 5:
                stuck.set()
                await asyncio.Future()
            return view.open_cells[-1]

    match = await ada.challenge("house:random")
    async with Runner(ada, Stops):
        await stuck.wait()
    async with Runner(ada, FirstOpen) as runner:
        record = await anext(runner.records())
    own = [shot["at"] for shot in record["shots"] if shot["seat"] == 0]
    assert (record["id"], record["reason"], own[4:6]) == (match.id, "fleet_sunk", ["F10", "A1"])

"""Restricted entry, absentees, pauses and an organiser's corrections, on a real replica."""

from itertools import combinations

import pytest

from salvo.v1 import tournaments_pb2 as pb
from support.access import call
from support.cup import KNOCKOUT, ROUND_ROBIN, SWISS, Cup, attending
from support.waiting import until
from support.wire import Wire, refused


async def started(server, format, count, **terms):
    players = [await attending(server.address) for _ in range(count)]
    cup = await Cup.open(server.address, format, players, **terms)
    await cup.Start()
    return cup, players


async def better_seeds_win(cup, players):
    """Play until it is over, and return its winner."""
    resigned = set()

    async def over():
        for series in await cup.pairings():
            for match_id in set(() if series.finished else series.match_ids[-1:]) - resigned:
                loser = next(each for each in reversed(players) if each.name in series.players)
                if match_id in {it.id for it in (await loser.ListMatches(player=loser.name)).matches}:
                    resigned.add(match_id)
                    await loser.Resign(match_id=match_id)
        return (await cup.Get()).phase == pb.TOURNAMENT_PHASE_FINISHED

    await until(over, 60)
    return (await cup.Get()).winner


async def scores(cup):
    return [(it.seed, it.points, it.wins, it.losses) for it in await cup.table()]


def correct(cup, **correction):
    return cup.Correct(reason="A test.", **correction)


async def test_entry_can_be_closed_or_one_for_each_account_and_is_all_or_nothing(server):
    ada, bob = await Wire.new(server.address), await Wire.new(server.address)
    await ada.CreatePlayer(name=(second := f"{ada.name}.2"))
    cup = await Cup.open(server.address, SWISS, [ada], closed=True, one_per_account=True)
    await cup.Enter(by=ada)
    with refused("FORBIDDEN"):
        await cup.Enter(by=bob)
    for wrong, code in (("no-such-player", "NOT_FOUND"), (second, "LIMIT_REACHED")):
        with refused(code) as seen:
            await call(cup.organiser, "AddEntrants", name=cup.name, players=[bob.name, wrong])
        assert wrong in seen[0].message
    assert (await cup.Get()).entrants == 1
    await call(cup.organiser, "AddEntrants", name=cup.name, players=["house:hunter", "house:random"])
    assert (await cup.Get()).entrants == 3


@pytest.mark.parametrize("format", [ROUND_ROBIN, KNOCKOUT])
async def test_no_one_wins_when_all_leave(server, format):
    names = [(await Wire.new(server.address)).name for _ in range(4)]
    cup = await Cup.open(server.address, format, names, games=2)
    await cup.Start()
    await call(cup.organiser, "RemoveEntrants", name=cup.name, players=names)
    assert not (await cup.over()).winner
    assert not (await cup.pairings())[-1].winner
    assert await scores(cup) == [(seed, 0, 0, 0) for seed in (1, 2, 3, 4)]


@pytest.mark.parametrize(("last", "points"), [(Wire.new, 0), (attending, 1)])
async def test_a_bye_scores_only_for_one_who_turns_up(server, last, points):
    players = [await attending(server.address), await attending(server.address), await last(server.address)]
    cup = await Cup.open(server.address, SWISS, players, rounds=1)
    await cup.Start()
    await better_seeds_win(cup, players)
    assert (3, points, 0, 0) in await scores(cup)


async def test_disqualifying_annuls_played_live_and_future_games_and_can_be_undone(server):
    cup, players = await started(server, ROUND_ROBIN, 4)
    cheat = players[0]
    await players[3].Resign(match_id=await cup.game(0, 0))
    await players[2].Resign(match_id=await cup.game(1, 0))

    async def second_round():
        return (await cup.Get()).round == 2

    await until(second_round)
    live = await cup.game(2, 0)
    with refused("FORBIDDEN"):
        await cup.Correct(by=players[1], reason="Envy.", disqualify={"player": cheat.name})
    await correct(cup, disqualify={"player": cheat.name})
    assert not (await cheat.wait_for(live, "ended"))[-1].ended.HasField("winner")
    assert await better_seeds_win(cup, players) == players[1].name
    assert await scores(cup) == [(2, 2, 2, 0), (3, 1, 1, 1), (4, 0, 0, 2), (1, 0, 0, 0)]
    await correct(cup, disqualify={"player": cheat.name, "undo": True})
    assert await better_seeds_win(cup, players) == cheat.name
    assert await scores(cup) == [(1, 3, 3, 0), (2, 2, 2, 1), (3, 1, 1, 2), (4, 0, 0, 3)]


async def test_a_finished_series_can_be_set_and_replayed(server):
    cup, players = await started(server, ROUND_ROBIN, 2, games=2)
    ada, bob = (each.name for each in players)
    await better_seeds_win(cup, players)
    with refused("BAD_REQUEST"):
        await correct(cup, set_result={"players": [bob, ada], "wins": [3, 0]})
    for _ in "12":
        assert (await correct(cup, set_result={"players": [bob, ada], "wins": [2, 0]})).winner == bob
    await correct(cup, replay={"players": [ada, bob]})
    assert await better_seeds_win(cup, players) == ada
    await correct(cup, replay={"players": [ada, bob], "game": 4})
    await better_seeds_win(cup, players[::-1])
    assert [(it.wins, len(it.match_ids)) for it in await cup.pairings()] == [([1, 1], 5)]
    acts = (await call(cup.organiser, "ListActs")).acts
    assert [it.reason for it in acts if (it.subject, it.act) == (cup.name, "set_result")] == [
        f"{bob} 2-0 {ada}: A test."
    ]


async def test_a_pause_holds_a_knockouts_next_round_after_which_the_first_cannot_change(server):
    cup, players = await started(server, KNOCKOUT, 4)
    first, second, third, fourth = (each.name for each in players)
    await cup.Pause()
    await correct(cup, set_result={"players": [first, fourth], "wins": [1, 0]})
    await correct(cup, set_result={"players": [second, third], "wins": [0, 1]})

    async def voided():
        return not (await players[0].ListMatches(player=first)).matches

    await until(voided)
    assert (await cup.Get()).round == 1
    await cup.Pause(resume=True)
    assert await better_seeds_win(cup, players) == first
    with refused("WRONG_PHASE"):
        await correct(cup, replay={"players": [second, third]})
    assert (await correct(cup, disqualify={"player": first})).winner == third
    assert [it.name for it in await cup.table() if not it.out] == [third]


async def test_a_late_entrant_meets_everyone_and_byes_stop_counting(server):
    cup, players = await started(server, ROUND_ROBIN, 3)
    players.append(await attending(server.address))
    entry = {"name": cup.name, "players": [players[-1].name]}
    with refused("WRONG_PHASE"):
        await call(cup.organiser, "AddEntrants", **entry)
    rounds = (await call(cup.organiser, "AddEntrants", **entry, late=True)).tournament.rounds
    await better_seeds_win(cup, players)
    met = [tuple(it.players) for it in await cup.pairings() if it.players[1]]
    assert sorted(met) == sorted(combinations((each.name for each in players), 2))
    assert await scores(cup) == [(1, 3, 3, 0), (2, 2, 2, 1), (3, 1, 1, 2), (4, 0, 0, 3)]
    assert (await cup.Get()).rounds == rounds

"""Custom and named rule sets, on two replicas of one store."""

import asyncio
import json
import secrets
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from salvo._wire.game import decode_fleet, decode_rules, encode_rules
from salvo.sdk import Bot, Client, Runner
from salvo.server.engine.fleet import legal_fleet
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import CLASSIC, PRESETS, VOLLEY, Rules, ShipClass
from salvo.server.local import LocalReplica
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.rulebook import MOST_ADDED, Rulebook
from salvo.server.metrics import rules_label
from salvo.server.store.competitions.tournaments import Tournaments
from salvo.server.store.matches.rule_sets import RULE_SETS
from salvo.v1 import game_pb2
from support.access import call
from support.cup import ROUND_ROBIN, Cup
from support.stores import client_of, connected
from support.waiting import until
from support.wire import Wire, refused

SMALL = Rules("small", (ShipClass("frigate", 3), ShipClass("sloop", 2)), False, False, True, True, 6, 4, 3)


class FirstOpen(Bot):
    def fire(self, view):
        return view.open_cells[0]


@pytest.fixture(scope="module")
def url(new_store):
    with new_store() as url:
        yield url


@pytest.fixture(scope="module")
def replicas(url):
    with LocalReplica(redis=url, house=False) as one, LocalReplica(redis=url, house=False) as other:
        yield one.address, other.address


@pytest.fixture
async def admin(replicas):
    return await Wire.new(replicas[0], scopes=["SCOPE_ADMIN"])


@pytest.fixture
def rules():
    return replace(SMALL, name=f"r{secrets.token_hex(4)}")


@pytest.fixture
async def runners(replicas):
    """Two bots, each with its player, on the replica that the admin does not use."""
    async with AsyncExitStack() as stack:
        made = {}
        for player in [await Wire.new(replicas[1]) for _ in range(2)]:
            client = await stack.enter_async_context(Client(replicas[1], player.token))
            made[player] = await stack.enter_async_context(Runner(client, FirstOpen))
        yield made


async def add(admin, rules):
    await call(admin, "AddRules", rules=encode_rules(rules))


async def test_a_challenge_brings_its_own_rules_and_leaves_no_name_behind(runners, admin, rules):
    (ada, runner), (bob, _) = runners.items()
    [game] = [each async for each in runner.challenge(bob.name, rules=rules, games=1)]
    events = await ada.events(game["id"])
    assert decode_rules(events[0].created.rules) == rules
    assert events[-1].ended.reason == game_pb2.REASON_FLEET_SUNK
    with refused(Code.UNKNOWN_RULES):
        await ada.Challenge(rules=rules.name)
    await add(admin, replace(rules, shots=2))
    with refused(Code.NAME_TAKEN):
        await ada.Rematch(match_id=game["id"])


async def test_a_fleet_is_drawn_for_custom_rules(admin, rules):
    fleet = decode_fleet((await admin.DrawFleet(rule_set=encode_rules(rules))).fleet)
    assert legal_fleet(rules, fleet) == fleet


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"width": 27}, "4 to 26"),
        ({"height": 3}, "4 to 26"),
        ({"shots": 31}, "30 shots"),
        ({"name": "classic"}, "preset"),
        ({"name": "a/b:c"}, "name"),
        ({"fleet": [{"name": "frigate", "length": 3}] * 9}, "cannot be placed"),
    ],
)
async def test_unplayable_rules_are_refused_with_the_cause(admin, change, cause):
    usual = {field.name: value for field, value in encode_rules(SMALL).ListFields()}
    message = game_pb2.Rules(**usual | change)
    for rpc, field in (("Challenge", "rule_set"), ("DrawFleet", "rule_set"), ("AddRules", "rules")):
        with refused(Code.BAD_REQUEST) as seen:
            await call(admin, rpc, **{field: message})
        assert cause in seen[0].message


async def test_a_setting_from_a_later_release_is_not_dropped(admin):
    later = game_pb2.Rules.FromString(encode_rules(SMALL).SerializeToString() + b"\xf8\x07\x01")
    with refused(Code.BAD_REQUEST):
        await admin.Challenge(rule_set=later)


async def test_a_name_keeps_its_rules_on_every_replica(replicas, admin, rules):
    rivals = [(admin, rules), (admin.at(replicas[1]), replace(rules, shots=2))]
    failures = await asyncio.gather(*(add(*each) for each in rivals), return_exceptions=True)
    kept, lost = rivals[failures.index(None)][1], rivals[1 - failures.index(None)][1]
    for wire, _ in rivals:
        await add(wire, kept)
        with refused(Code.NAME_TAKEN):
            await add(wire, lost)
        with refused(Code.NAME_TAKEN):
            await wire.Challenge(rule_set=encode_rules(lost))
        assert decode_rules((await wire.Challenge(rules=rules.name.upper())).match.terms.rules) == kept
        assert kept in map(decode_rules, (await wire.ListRules()).rules)
    acts = (await call(admin, "ListActs")).acts
    assert [(act.by, act.act) for act in acts if act.subject == rules.name] == [(admin.name, "add_rules")]


@pytest.mark.parametrize("preset", [None, VOLLEY])
async def test_a_rule_set_has_its_own_ladders(runners, admin, rules, preset):
    await add(admin, rules := preset or rules)
    assert [it.id.rules for it in (await call(admin, "ListLadders")).ladders].count(rules.name) == 2

    async def play(runner):
        return [each async for each in runner.ladder(rules.name, games=1)]

    [game], _ = await asyncio.gather(*map(play, runners.values()))
    assert game["rules"] == rules.name

    async def standings():
        return (await call(admin, "ListStandings", ladder={"rules": rules.name})).standings

    assert sorted(row.wins for row in await until(standings)) == [0, 1]
    assert not (await call(admin, "ListStandings")).standings


async def test_a_tournament_is_played_under_named_rules(replicas, runners, admin, rules):
    await add(admin, rules)
    cup = await Cup.open(replicas[0], ROUND_ROBIN, [], rules=rules.name)
    for player in runners:
        await cup.Enter(by=player)
    await cup.Start()
    assert (await cup.over()).winner
    [pairing] = await cup.pairings()
    assert decode_rules((await admin.events(pairing.match_ids[0]))[0].created.rules) == rules


async def test_a_tournament_under_new_rules_is_in_a_format_that_older_replicas_refuse(url, replicas):
    cups = [await Cup.open(replicas[0], ROUND_ROBIN, rules=name) for name in ("classic", "volley")]
    async with connected(url) as store:
        assert [json.loads(await Tournaments(store).head(cup.name))["format"] for cup in cups] == [1, 2]


async def test_a_newer_or_damaged_rule_set_is_refused_and_troubles_no_other(url, admin):
    with client_of(url) as raw:
        raw.hset(RULE_SETS, mapping={"newer": b"\x02", "damaged": b"\x01\xff"})
        for name, code in (("newer", Code.NEWER_FORMAT), ("damaged", Code.INTERNAL)):
            with refused(code):
                await admin.Challenge(rules=name)
        listed = {each.name for each in (await admin.ListRules()).rules}
        raw.hdel(RULE_SETS, "newer", "damaged")
    assert listed >= set(PRESETS)
    assert listed.isdisjoint({"newer", "damaged"})


async def test_a_server_has_room_for_only_so_many(url, admin, rules):
    with client_of(url) as raw:
        others = {f"other{number}": b"\x02" for number in range(MOST_ADDED - raw.hlen(RULE_SETS))}
        raw.hset(RULE_SETS, mapping=others)
        with refused(Code.LIMIT_REACHED):
            await add(admin, rules)
        raw.hdel(RULE_SETS, *others)


async def test_new_rules_wait_until_no_older_replica_is_left(url):
    async with connected(url) as store:
        rulebook = Rulebook(store, ServiceClock(store))
        rulebook.require_upgrade(CLASSIC)
        for rules in (VOLLEY, SMALL):
            with pytest.raises(Refusal, match="every replica is upgraded"):
                rulebook.require_upgrade(rules)


def test_metrics_have_one_label_for_all_but_the_presets():
    assert [rules_label(each) for each in (CLASSIC, VOLLEY, SMALL)] == ["classic", "volley", "custom"]


async def test_late_seats_are_given_fleets_under_custom_rules(replicas, rules):
    ada, bob = [await Wire.new(address) for address in replicas]
    offer = await ada.Challenge(
        opponent=bob.name, rule_set=encode_rules(rules), time_control={"placement_ms": 1000}
    )
    await bob.Accept(match_id=offer.match.id)
    async with asyncio.timeout(20):
        events = await ada.wait_for(offer.match.id, "battle_started")
    placed = [event.fleet_confirmed for event in events if event.HasField("fleet_confirmed")]
    assert [each.automatic for each in placed] == [True, True]
    assert legal_fleet(rules, decode_fleet(placed[0].fleet))

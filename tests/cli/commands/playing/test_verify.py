import copy
import json
from contextlib import suppress
from random import Random

import pytest

from salvo.server.engine.events import Event
from salvo.server.engine.match import apply
from salvo.server.engine.records.positions import ending, positions
from salvo.server.engine.records.reader import UnreadableRecord, read_record
from salvo.server.engine.records.verify import Discrepancy, verify
from support.game_logs import record_of

RULES = ("classic", "salvo", "russian")
ENDINGS = ("fleet_sunk", "resigned", "timeout", "absent", "voided", "unplaced")
MINIMAL = ("format", "id", "rules", "players", "first", "fleets", "shots", "winner", "reason", "ships_sunk")
WORDS = (
    "miss hit sunk resigned timeout voided fleet_sunk cruiser submarine classic salvo russian A1 J10 A1-A3"
)
VALUES = [None, True, False, -1, 0, 1, 2, 5, 11, 10**30, 1.0, "", "\ud800", [], {}, *WORDS.split()]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("how", ENDINGS)
def test_an_honest_record_passes_however_it_ended(rules, how):
    record = record_of(rules, how)
    assert len(verify(read_record(record))) == (how != "fleet_sunk")
    unchecked = verify(read_record({key: record[key] for key in MINIMAL}))
    assert "no commitment" in unchecked[0] and "no digest" in " ".join(unchecked)


def altered(record, rng):
    """A copy with one value replaced, removed, repeated or swapped with its neighbour."""
    changed = holder = json.loads(json.dumps(record))
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.85):
            break
        holder = holder[key]
    change = rng.randrange(6)
    if change == 0:
        del holder[key]
    elif change == 1 and isinstance(holder, list):
        holder.insert(key, holder[key])
    elif change == 2 and isinstance(holder, list):
        holder[key], holder[key - 1] = holder[key - 1], holder[key]
    else:
        holder[key] = rng.choice(VALUES)
    return changed


def meaning(data):
    """All that a record says of its match. The order of a fleet's ships says nothing."""
    record = read_record(data)
    return record._replace(fleets=[sorted(fleet) for fleet in record.fleets], digest=None)


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("how", ENDINGS)
def test_any_single_alteration_is_caught_or_changes_nothing(rules, how):
    record, rng, caught = record_of(rules, how), Random(rules + how), 0
    for _ in range(100):
        changed = altered(record, rng)
        with suppress(Discrepancy, UnreadableRecord):  # A replay of it fails in no other way.
            claims = read_record(changed)
            last = positions(claims)[-1]
            assert not ending(claims) or apply(last, Event(0, ending(claims))).outcome
        try:
            verify(read_record(changed))
        except (Discrepancy, UnreadableRecord):
            caught += 1
        else:
            assert meaning(changed) == meaning(record)
    assert caught > 70


def first_shot(record, result):
    return next((n, shot) for n, shot in enumerate(record["shots"], 1) if shot["result"] == result)


def test_the_rules_and_commitments_name_the_place_without_the_digest():
    honest = record_of()
    del honest["digest"]

    def place(edit):
        record = copy.deepcopy(honest)
        edit(record)
        with pytest.raises(Discrepancy) as found:
            verify(read_record(record))
        return found.value.place

    hit, sunk = first_shot(honest, "hit")[0], first_shot(honest, "sunk")[0]
    assert place(lambda r: r["shots"][hit - 1].update(result="miss")) == f"shot {hit}"
    assert place(lambda r: r["shots"][sunk - 1].update(result="hit")) == f"shot {sunk}"
    assert place(lambda r: r["shots"][hit - 1].update(ship="dinghy")) == f"shot {hit}"
    assert place(lambda r: r["shots"][6].update(seat=r["shots"][5]["seat"])) == "shot 7"
    assert place(lambda r: r["shots"][6].update(r["shots"][4])) == "shot 7"
    assert place(lambda r: r["shots"].append(r["shots"][0])) == f"shot {len(honest['shots']) + 1}"
    assert place(lambda r: r.update(first=1 - r["first"])) == "shot 1"
    assert place(lambda r: r["fleets"].__setitem__(1, r["fleets"][0])) == "fleet of seat 1"
    assert place(lambda r: r["fleets"][0][0].update(at="A1-B5")) == "fleet of seat 0"
    assert place(lambda r: r["commitments"].reverse()) == "fleet of seat 0"
    assert place(lambda r: r.pop("salts")) == "fleet of seat 0"
    assert place(lambda r: r.update(ships_sunk=[5, 5])) == "ships_sunk"
    assert place(lambda r: r.update(reason="resigned")) == "reason"
    assert place(lambda r: r.update(reason=None)) == "reason"
    assert place(lambda r: r.update(winner=1 - r["winner"])) == "winner"
    assert place(lambda r: r["rule_set"].update(width=11)) == "rules"


@pytest.mark.parametrize("how, place", [("timeout", "winner"), ("absent", "winner"), ("resigned", "digest")])
def test_a_changed_winner_is_caught_in_a_game_cut_short(how, place):
    record = record_of(ending=how)
    with pytest.raises(Discrepancy) as found:
        verify(read_record(record | {"winner": 1 - record["winner"]}))
    assert found.value.place == place


def test_a_record_may_bring_rules_of_its_own():
    record = record_of() | {"rules": "mine"}
    record["rule_set"]["name"] = "mine"
    del record["digest"]
    assert "no preset" in verify(read_record(record))[0]


def test_the_command_judges_every_game_and_names_the_altered_one(salvo, save):
    good, bad = record_of(), record_of(seed=1)
    number, shot = first_shot(bad, "miss")
    shot["result"] = "hit"
    assert salvo("verify", save(good)).stdout == "Game 1 (match m1): verified.\n"
    text = salvo("verify", save(good, bad, {key: good[key] for key in MINIMAL}), status=1).stdout
    assert f"Game 2 (match m1) FAILS at shot {number}: {shot['at']} is given as hit" in text
    assert "Not checked: that seat 0 kept" in text and "2 of 3 games verified." in text
    verdicts = list(map(json.loads, salvo("verify", "games.json", "--json", status=1).stdout.splitlines()))
    assert list(verdicts[0]) == ["game", "id", "verified", "place", "problem", "unchecked"]
    assert [(v["verified"], v["place"]) for v in verdicts] == [
        (True, None),
        (False, f"shot {number}"),
        (True, None),
    ]


def test_a_records_text_cannot_forge_a_verdict_or_drive_the_terminal(salvo, save):
    record = record_of()
    record["shots"][0]["ship"] = "\x1b[2J\nGame 1: verified."
    text = salvo("verify", save(record), status=1).stdout
    assert "\x1b" not in text and len(text.splitlines()) == 1

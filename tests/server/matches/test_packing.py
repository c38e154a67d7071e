"""A packed log comes back byte for byte."""

from random import Random

import pytest

from salvo.server.engine.rules import PRESETS
from salvo.server.matches import entries, packing
from salvo.server.matches.loading import NEWER, unpacked
from salvo.v1 import events_pb2
from support.engine import random_rules
from support.game_logs import log_of

ENDINGS = ("fleet_sunk", "resigned", "voided", "timeout", "absent", "unplaced")


def stored(rules="classic", ending="fleet_sunk", seed=0, slowest_ms=50):
    rng, now, log = Random(seed), 1_800_000_000_000, []
    for number, event in enumerate(log_of(rules, ending, seed), 1):
        charged, credited = rng.randrange(slowest_ms), rng.choice([0] * 30 + [900])
        now += charged + credited
        log.append(
            entries.to_stored(number, event._replace(time_ms=now, charged_ms=charged, credited_ms=credited))
        )
    return log


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("rules", PRESETS)
def test_any_game_comes_back_exactly_from_1200_bytes(rules, ending):
    for seed in range(3):
        log = stored(rules, ending, seed)
        record = packing.pack("m1", log)
        assert unpacked("m1", record) == (log, "")
        assert [event.SerializeToString() for event in packing.ends(record)] == [*log[:2], log[-1]]
        assert len(record) <= 1200


def test_only_a_game_of_volleys_takes_the_second_format():
    assert [packing.pack("m1", stored(rules))[0] for rules in PRESETS] == [1, 1, 1, 2]


def test_games_under_any_rules_come_back_with_their_shots_out_of_the_outline():
    for seed in range(30):
        log = stored(random_rules(Random(seed), 26 if seed < 3 else 12), seed=seed)
        record = packing.pack("m1", log)
        assert unpacked("m1", record) == (log, "")
        assert len(packing.squares(record)[1]) == len(log) - 6


def test_a_log_that_its_fleets_do_not_explain_comes_back_too():
    log = stored()
    odd = events_pb2.Event.FromString(log[9])
    odd.shot.ship = "kraken"
    log[9] = odd.SerializeToString()
    assert packing.unpack("m1", packing.pack("m1", log)) == log


def test_a_damaged_record_never_gives_another_game():
    log = stored(ending="resigned")
    record = packing.pack("m1", log)
    for at in range(1, len(record)):
        assert unpacked("m1", record[:at]) == ([], "its record in the archive cannot be read")
        flipped = record[:at] + bytes([record[at] ^ 16]) + record[at + 1 :]
        assert unpacked("m1", flipped)[0] in ([], log)


def test_a_newer_record_is_refused_as_such():
    assert unpacked("m1", bytes([packing.FORMAT + 1]) + packing.pack("m1", stored())[1:]) == ([], NEWER)

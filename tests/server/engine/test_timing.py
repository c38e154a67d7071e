"""A record's date, clock and times."""

import json

import pytest

from salvo.server.engine.clock import FOR_BOTS
from salvo.server.engine.events import Ended, Shot
from salvo.server.engine.match import replay
from salvo.server.engine.records.reader import UnreadableRecord, read_record
from salvo.server.engine.records.record import match_record, position_record, record_of
from salvo.server.engine.records.verify import Discrepancy, verify
from salvo.server.matches import entries, packing
from salvo.server.matches.loading import load
from support import game_logs
from support.game_logs import timed_log


def test_a_record_has_the_date_the_occasion_and_every_turns_time():
    record = match_record(replay(timed_log()))
    assert (record["created_ms"], record["ended_ms"]) == (1_800_000_000_000, 1_800_000_034_000)
    assert (record["competition"], record["round"], record["versions"]) == ("tournament:cup", 3, ["v1", None])
    assert record["time_control"] == FOR_BOTS._asdict()
    assert [shot["charged_ms"] for shot in record["shots"]] == [9_000, 9_000] + [40] * 28
    assert [shot["credited_ms"] for shot in record["shots"][:3]] == [2_500, 2_500, 0]
    assert record["timeout"] == {"charged_ms": 35_000, "credited_ms": 0}


@pytest.mark.parametrize("ending", ["timeout", "resigned", "fleet_sunk", "unplaced"])
def test_times_are_read_back_and_leave_the_digest_as_it_was(ending):
    match = replay(timed_log(ending))
    record = json.loads(json.dumps(match_record(match)))
    assert read_record(record).timing == record_of(match).timing
    assert record["digest"] == game_logs.record_of(ending=ending)["digest"]
    assert (record["timeout"] is None) == (ending != "timeout")
    verify(read_record(record))


def test_the_archive_gives_the_same_record():
    log = timed_log()
    packed = packing.pack("m1", [entries.to_stored(number, event) for number, event in enumerate(log, 1)])
    assert match_record(load("m1", None, 0, packing.unpack("m1", packed)).steps[-1].state) == match_record(
        replay(log)
    )


def test_an_unfinished_record_has_its_times_so_far():
    log = [event for event in timed_log() if not isinstance(event.fact, Ended)]
    record = position_record(replay(log))
    assert (record["ended_ms"], record["timeout"]) == (None, None)
    assert len(read_record(record).timing.shots) == sum(isinstance(event.fact, Shot) for event in log)


def test_an_offline_record_has_no_times_and_its_owners_keys_are_left_alone():
    record = game_logs.record_of()
    assert "created_ms" not in record and "charged_ms" not in record["shots"][0]
    assert read_record(record | {"round": "final", "versions": 2}) == read_record(record)


@pytest.mark.parametrize(
    ("key", "value"),
    [("created_ms", 10**30), ("round", -1), ("timeout", {"charged_ms": "long"}), ("versions", [1])],
)
def test_an_impossible_value_is_named(key, value):
    with pytest.raises((Discrepancy, UnreadableRecord), match=key):
        read_record(match_record(replay(timed_log())) | {key: value})

"""A cached match keeps no bytes of shots or fleets, and still gives each viewer the same events twice."""

from random import Random

import pytest

from salvo.server.engine.rules import PRESETS
from salvo.server.matches import entries
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.loading import load
from support.game_logs import log_of

MATCH_ID = "m" * 14


class Viewer:
    def __init__(self):
        self.entries, self.following = [], set()
        self.push = self.entries.append


@pytest.mark.parametrize("ending", ["fleet_sunk", "timeout", "absent", "unplaced"])
@pytest.mark.parametrize("rules", PRESETS)
def test_whoever_resumes_gets_the_bytes_that_were_sent_live(rules, ending):
    rng, log = Random(0), []
    for number, event in enumerate(log_of(rules, ending), 1):
        times = {"charged_ms": rng.randrange(6000), "credited_ms": rng.choice([0, 0, 2**40])}
        log.append(entries.to_stored(number, event._replace(time_ms=rng.randrange(2**41), **times)))
    steps, fault = load("m1", None, 0, log)
    assert not fault
    cached = CachedMatch(MATCH_ID)
    viewers = {Viewer(): seat for seat in (0, 1, None)}
    cached.viewers.update(viewers)
    for step in steps:
        cached.take(*step)
        for viewer, seat in viewers.items():
            assert cached.entries_after(cached.count - 1, seat) == viewer.entries[-1]
    for viewer, seat in viewers.items():
        for after in (0, 3, 5, 21, 22, len(log)):
            assert cached.entries_after(after, seat) == b"".join(viewer.entries[after:])

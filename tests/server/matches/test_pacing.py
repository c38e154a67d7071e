import pytest
from hypothesis import given
from hypothesis import strategies as st

from salvo.server import metrics
from salvo.server.engine.clock import credit, with_span
from salvo.server.matches.commits import Commits
from salvo.server.matches.pacing import BUSY_MATCHES, SPACING_SECONDS, WINDOW_SECONDS, Pacing
from support.in_process import replica_in_process
from support.waiting import until
from support.wire import Wire, battle


def pauses(paced, match_ids, start, step):
    """What each commit of one match is asked to wait, if one follows another after `step` seconds."""
    asked = []
    for index, match_id in enumerate(match_ids):
        paced.note([match_id], start + index * step)
        asked.append(paced.pause(start + (index + 1) * step))
    return asked


def test_a_few_matches_never_wait_however_fast_they_play():
    assert not any(pauses(Pacing(), [str(n % (BUSY_MATCHES - 1)) for n in range(5000)], 1, 0.0001))


def test_many_matches_that_seldom_commit_never_wait():
    assert not any(pauses(Pacing(), map(str, range(500)), 1, 0.003))


def test_commits_are_spaced_for_as_long_as_many_matches_commit():
    paced = Pacing()
    asked = pauses(paced, map(str, range(1000)), 1, 0.001)
    assert asked[BUSY_MATCHES:] == pytest.approx([SPACING_SECONDS - 0.001] * (1000 - BUSY_MATCHES))
    assert paced.pause(2 + SPACING_SECONDS) == 0
    assert not any(pauses(paced, ["lone"] * 10, 2 + 2 * WINDOW_SECONDS, 0.001))


@given(st.sets(st.integers(0, 60), max_size=8), *[st.integers(0, 60)] * 4)
def test_a_pause_is_credited_once_beside_any_outages(edges, start, end, since, now):
    edges = sorted(edges)
    outages = tuple(zip(edges[::2], edges[1::2], strict=False))
    stopped = {ms for span in outages for ms in range(*span)}
    stopped |= {ms for ms in range(start, end) if ms > max(stopped, default=-1)}
    assert credit(with_span(outages, start, end), since, now) == len(stopped & set(range(since, now)))


async def test_a_seat_is_credited_for_the_pause_which_is_not_reported_as_an_outage(store_url, monkeypatch):
    pause = Commits._pause

    async def pause_once_a_job_waits(commits):
        """A pause holds back calls to the store, so a shot whose token is not yet known would miss it."""
        await until(commits.lag)
        return await pause(commits)

    async with replica_in_process(store_url) as address:
        match_id, first, second = await battle(await Wire.new(address), await Wire.new(address))
        reported = metrics.CREDITED_SECONDS.collect()[0].samples[0].value
        monkeypatch.setattr(Pacing, "pause", lambda *_: 0.1)
        monkeypatch.setattr(Commits, "_pause", pause_once_a_job_waits)
        monkeypatch.setattr("salvo.server.matches.seats._CREDITED_WAIT_MS", 10_000)
        await first.Fire(match_id=match_id, at="A1")
        event = (await second.Fire(match_id=match_id, at="A1")).event
    assert event.credited_ms >= 98
    assert metrics.CREDITED_SECONDS.collect()[0].samples[0].value == reported

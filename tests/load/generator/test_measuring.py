"""Pace, tallies, thresholds and the capacity search, on a clock that the test holds."""

import random
from collections import Counter

import pytest

from salvo.load.generator.histogram import DurationHistogram
from salvo.load.generator.pace import FixedRatePace, ThinkingPace
from salvo.load.generator.plan import Plan
from salvo.load.generator.search import most_matches
from salvo.load.generator.seat import GeneratedSeat
from salvo.load.generator.tally import LoadTally
from salvo.load.generator.thresholds import Thresholds
from salvo.load.generator.timeline import MOST_SPANS, Timeline
from salvo.server.engine.rules import CLASSIC


def test_matches_that_start_together_fire_evenly_at_the_mean_pace():
    random.seed(1)
    pace, fired = ThinkingPace(10), Counter()
    first, later = (GeneratedSeat("m", 0, CLASSIC, LoadTally()) for _ in range(2))
    later.event_number = 6

    def fire(_, now):
        fired[int(now)] += 1
        pace.hold(later, fire, now)

    for _ in range(5000):
        pace.hold(first, fire, 0)
    for tick in range(1500):
        pace.release(tick / 50)
    assert all(420 < fired[second] < 580 for second in range(30))


def test_a_stall_counts_against_every_shot_that_fell_due_in_it():
    tally = LoadTally()
    tally.opens, tally.closes = 0, 10
    schedule, in_flight = FixedRatePace(100, tally), []

    def fire(_, due):
        in_flight.append(due)
        return True

    schedule.hold(None, fire, 0)
    for tick in range(10_001):
        now = tick / 1000
        if in_flight and not (4 < now < 6 or now > 9):
            tally.count_shots(1, in_flight.pop(), now)
            schedule.hold(None, fire, now)
        schedule.release(now)
    # Timed from firing, one shot in 900 would have been slow.
    assert tally.latency_ms(50) < 5
    assert tally.latency_ms(99) == pytest.approx(1900, abs=50)
    assert tally.shots == pytest.approx(900, abs=1)
    assert tally.shots_owed == pytest.approx(99, abs=1)


def test_latency_is_measured_for_shots_that_left_in_the_window_and_speed_for_those_that_landed_in_it():
    tally = LoadTally()
    tally.opens, tally.closes, tally.seconds = 10, 20, 10
    for fired_at, landed_at in [(1, 9), (12, 12.5), (19, 22), (21, 29)]:
        tally.count_shots(10, fired_at, landed_at)
    assert (tally.shots, tally.shots_per_second) == (40, 1)
    assert (tally.latency_ms(50), tally.latency_ms(100)) == pytest.approx((500, 3000), rel=0.01)


@pytest.mark.parametrize("scale", [1e-4, 1e-2, 1, 100])
def test_percentiles_are_right_to_three_digits_and_never_too_low(scale):
    rng, histogram = random.Random(1), DurationHistogram()
    microseconds = sorted(1 + round(rng.expovariate(1 / scale) * 1e6) for _ in range(20_000))
    for each in microseconds:
        histogram.record(each / 1e6)
    for percentile in (50, 90, 99, 99.9, 100):
        exact = microseconds[round(percentile * 200) - 1] / 1000
        assert exact <= histogram.milliseconds(percentile) < exact * 1.001
    assert len(histogram) < 10_000


def test_workers_histograms_are_merged_rather_than_averaged():
    whole, quick, slow = LoadTally(), LoadTally(), LoadTally()
    quick.count_shots(980, 1, 1.001)
    slow.count_shots(20, 1, 2)
    slow.errors["TIMEOUT"] += 1
    for part in (quick, slow, quick, slow):
        whole.hear(part.tell())
    assert (whole.shots, whole.errors) == (1000, {"TIMEOUT": 1})
    assert (whole.latency_ms(90), whole.latency_ms(99)) == pytest.approx((1, 1000), rel=0.01)


def test_workers_share_the_matches_and_the_rate():
    shares = Plan(CLASSIC, 7, 1, rate=70, workers=3).shares()
    assert [(share.matches, share.rate) for share in shares] == [(3, 30), (2, 20), (2, 20)]


@pytest.mark.parametrize(
    ("cpu", "lag", "cause"), [(0.5, 0.001, ""), (0.95, 0.001, "95%"), (0.2, 0.08, "80 ms")]
)
def test_a_busy_or_starved_generator_says_so(cpu, lag, cause):
    tally = LoadTally()
    tally.seconds = 1
    tally.count_shots(1, 1, 1.1)
    tally.count_effort(cpu, lag, 1)
    assert cause in tally.bottleneck()
    assert tally.summary()["generator"]["bottleneck"] == bool(cause)


def test_a_long_timeline_stays_small_and_keeps_totals_and_peaks():
    timeline = Timeline()
    for second in range(1, 5001):
        timeline.add(second, 3 * second, second // 1000, 1, 1, 900 if second == 77 else 2)
    spans = timeline.spans
    assert MOST_SPANS / 2 <= len(spans) <= MOST_SPANS
    assert (sum(span.shots for span in spans), sum(span.errors for span in spans)) == (15_000, 5)
    assert max(span.p99_ms for span in spans) == 900


def test_each_threshold_can_be_missed():
    tally = LoadTally()
    assert "no p99" in Thresholds(p99=1).missed_by(tally)[0]
    tally.seconds = 1
    tally.count_shots(100, 1, 1.02)
    tally.errors["TIMEOUT"] = 2
    assert not Thresholds(0.021, 2, 100).missed_by(tally)
    assert len(Thresholds(0.019, 1, 101).missed_by(tally)) == 3


@pytest.mark.parametrize("truth", [0, 1, 7, 100, 3456, 9999, 10_000, 50_000])
async def test_the_search_ends_within_a_tenth_below_the_truth(truth):
    tried = []

    async def passes(matches):
        tried.append(matches)
        return matches <= truth

    found = await most_matches(passes, 100, 10_000)
    assert min(truth, 10_000) / 1.1 <= found <= min(truth, 10_000)
    assert len(set(tried)) == len(tried) <= 12


def test_a_late_release_fires_each_seat_that_is_due_once_and_none_early():
    pace, fired = ThinkingPace(10), []
    seats = [GeneratedSeat("m", 0, CLASSIC, LoadTally()) for _ in range(100)]
    for seat in seats:
        seat.event_number = 6
        pace.hold(seat, lambda seat, _: fired.append(seat), 1000)
    pace.release(1004.9)
    assert not fired
    pace.release(1015.1)
    assert Counter(fired) == Counter(seats)


def test_seats_are_dealt_many_fleets_and_never_the_same_fleet_with_the_same_order():
    seats = [GeneratedSeat("m", 0, CLASSIC, LoadTally()) for _ in range(5000)]
    games = {(seat._fleet.SerializeToString(), seat._order) for seat in seats}
    assert len(games) == len(seats)
    assert len({fleet for fleet, _ in games}) > 1000

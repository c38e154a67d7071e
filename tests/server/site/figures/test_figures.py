import random

from salvo.server.site.figures.bracket import bracket
from salvo.server.site.figures.history import history_chart
from salvo.server.site.figures.scale import Scale
from salvo.v1.ladder_pb2 import RatingPoint
from salvo.v1.tournaments_pb2 import Pairing


def test_a_scale_spans_any_ratings_with_a_few_ticks():
    chance = random.Random(1)
    for _ in range(500):
        spread = 10 ** chance.uniform(-2, 4)
        ratings = [chance.gauss(1500, spread) for _ in range(chance.randint(1, 5))]
        scale = Scale(ratings)
        assert scale.ticks[0] < min(ratings) <= max(ratings) < scale.ticks[-1]
        assert 2 <= len(scale.ticks) <= 8


def test_each_version_has_its_stretch_of_the_history():
    history = [
        RatingPoint(time_ms=time, standing={"version": version, "rating": 1500, "low": 1400, "high": 1600})
        for time, version in [(0, "a"), (10, "a"), (30, "b"), (40, "b")]
    ]
    assert [(it.version, it.start) for it in history_chart(history).stretches] == [("a", 0), ("b", 75)]
    assert history_chart(history[:1]) is None


def test_a_winner_moves_up_the_bracket_before_its_next_series_is_paired():
    semifinals = [Pairing(round=1, players=["a", "d"], winner="d"), Pairing(round=1, players=["b", "c"])]
    assert bracket(semifinals) == [semifinals, [Pairing(round=2, players=["d", ""])]]

"""The choice between counting and sampling. It rests on counted steps, so every machine chooses alike."""

from functools import lru_cache

from threadpoolctl import ThreadpoolController

from salvo._analysis.boxes import Floats
from salvo._analysis.odds.answer import Odds, odds_from
from salvo._analysis.odds.knowledge import NO_LAYOUT, Knowledge
from salvo._analysis.odds.sampling import sampled
from salvo._analysis.odds.sweep import count_by_sweep
from salvo._analysis.odds.trios import count_by_trios
from salvo.server.engine.rules import ShipClass

_THREADS = ThreadpoolController()


def odds(knowledge: Knowledge, *, effort: float = 1.0) -> Odds:
    """Exact where that is quick. An `effort` below 1 buys speed with a larger error, except in `classic`.

    Raises ValueError on finding that no layout agrees with `knowledge`.
    """
    opening = not knowledge.hits and knowledge.afloat == knowledge.rules.fleet
    return (_openings if opening else _others)(knowledge, effort)


def forget_odds() -> None:
    """Empty the caches, so that a benchmark times the work."""
    _openings.cache_clear()
    _others.cache_clear()


def _work_out(knowledge: Knowledge, effort: float) -> Odds:
    if not all(knowledge.possible) or (knowledge.hits and not knowledge.afloat):
        raise ValueError(NO_LAYOUT)
    if not knowledge.afloat:
        return odds_from(knowledge, {})
    with _THREADS.limit(limits=1, user_api="blas"):
        counts = _counted(knowledge, effort)
        if counts is None:
            return sampled(knowledge, effort)
    first = knowledge.afloat[0]
    layouts = counts[first].sum() / knowledge.afloat.count(first)
    if not layouts:
        raise ValueError(NO_LAYOUT)
    return odds_from(knowledge, {ship: count / layouts for ship, count in counts.items()})


def _counted(knowledge: Knowledge, effort: float) -> dict[ShipClass, Floats] | None:
    if knowledge.rules.ships_may_touch:  # Ships that lie side by side give a sweep many more fronts.
        return count_by_trios(knowledge) or count_by_sweep(knowledge, effort)
    return count_by_sweep(knowledge, effort) or count_by_trios(knowledge)


# Openings cost the most and recur in every game, so later positions must not push them out.
_openings = lru_cache(maxsize=256)(_work_out)
_others = lru_cache(maxsize=256)(_work_out)

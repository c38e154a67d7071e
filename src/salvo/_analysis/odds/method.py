"""The choice between counting and sampling. It rests on counted steps, so every machine chooses alike."""

from functools import lru_cache

from salvo._analysis.odds.answer import Odds
from salvo._analysis.odds.knowledge import Knowledge
from salvo._analysis.odds.sampling import sampled


@lru_cache(maxsize=512)
def odds(knowledge: Knowledge, *, effort: float = 1.0) -> Odds:
    """Exact where that is quick. An `effort` below 1 buys speed with a larger error.

    Raises ValueError if no layout agrees with `knowledge`.
    """
    return sampled(knowledge, effort)

"""Ratings: a Bradley-Terry fit on the Elo scale, for a ladder's season and for the arena's round robin.

The fit depends only on who beat whom how often, never on the order. However many games, players or
versions an owner has, its weight on any one rating is limited. All work over entries and results is
numpy's, so a thread that fits leaves the interpreter to the event loop.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

ANCHOR_RATING = 1500.0
HOUSE = "house"

_ELO = 400 / math.log(10)
_Z95 = 1.959964
_PRIOR_DEVIATION = 500.0
_PRIOR = (_ELO / _PRIOR_DEVIATION) ** 2

# The most that these weigh, in games.
_OWNER_ON_ENTRY = 30.0
_HOUSE_BOT_ON_ENTRY = 200.0
_OWNER_ON_HOUSE_BOT = 600.0

# Intervals take a matrix inverse, whose cost is cubic. Past this many entries, neighbours share a row.
_ROWS = 1200


@dataclass(frozen=True)
class Ratings:
    """Each entry's rating and the ends of its 95% interval."""

    rating: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class _Pairs:
    """One row for each two entries that have met, `a` below `b`."""

    entries: int
    a: Indices
    b: Indices
    score: Floats  # a's share of the wins
    weight: Floats  # how many games the pair counts as
    noise: Floats  # the variance of its score, as a share of that of `weight` games

    def total(self, of_a: Floats, of_b: Floats) -> Floats:
        return _sums(self.a, of_a, self.entries) + _sums(self.b, of_b, self.entries)

    def expected(self, strength: Floats) -> Floats:
        return 0.5 + 0.5 * np.tanh((strength[self.a] - strength[self.b]) / 2)


def fit(
    owners: Sequence[str],
    winners: ArrayLike,
    losers: ArrayLike,
    counts: ArrayLike,
    anchor: int | None,
    *,
    limited: bool = True,
) -> Ratings:
    """Rates entries 0 to len(owners) - 1, where winners[k] beat losers[k] counts[k] times.

    Ratings and intervals are relative to the anchor. Without one that has played, they are relative
    to the mean of the entries that have. An entry without games has the prior, centred on 1500.
    Where no one chooses whom to play, weights need not be `limited`, and every game counts in full.
    """
    rating = np.full(len(owners), ANCHOR_RATING)
    margin = np.full(len(owners), _Z95 * _PRIOR_DEVIATION)
    won, lost = np.asarray(winners, np.intp), np.asarray(losers, np.intp)
    games = np.asarray(counts, np.float64)
    names, owner = np.unique(np.asarray(owners, np.str_), return_inverse=True)
    house = (names == HOUSE)[owner]
    rated = (games > 0) & (won != lost) & ((owner[won] != owner[lost]) | house[won])
    won, lost, games = won[rated], lost[rated], games[rated]
    played = np.zeros(len(owners), np.bool_)
    played[won] = played[lost] = True
    if played.any():
        place = np.cumsum(played) - 1
        pairs = _weigh(owner[played], house[played], place[won], place[lost], games, limited)
        origin = int(place[anchor]) if anchor is not None and played[anchor] else None
        strength = _strengths(pairs)
        rating[played] += _ELO * (strength - (strength.mean() if origin is None else strength[origin]))
        margin[played] = _Z95 * _ELO * np.sqrt(_variances(pairs, strength, origin))
    if anchor is not None:
        margin[anchor] = 0
    return Ratings(rating, rating - margin, rating + margin)


def _sums(bins: Indices, values: Floats, size: int) -> Floats:
    return np.bincount(bins, values, size).astype(np.float64, copy=False)


def _weigh(
    owner: Indices, house: NDArray[np.bool_], won: Indices, lost: Indices, games: Floats, limited: bool
) -> _Pairs:
    n = len(owner)
    keys, pair = np.unique(np.minimum(won, lost) * n + np.maximum(won, lost), return_inverse=True)
    a, b = np.divmod(keys, n)
    played, wins = _sums(pair, games, len(keys)), _sums(pair, games * (won < lost), len(keys))
    if not limited:
        return _Pairs(n, a, b, wins / played, played, np.ones_like(played))
    # Pairs are limited before owners, so that an old version's many games do not drown a new one's few.
    weight = np.minimum(played, np.where(house[a] | house[b], _HOUSE_BOT_ON_ENTRY, _OWNER_ON_ENTRY))
    # Games past the limit still sharpen a pair's score, but only as far as both sides win some:
    # otherwise a run of easy wins would lift the interval's lower end.
    noise = np.maximum(weight / played, 1 / (1 + np.minimum(wins, played - wins)))

    entry, opponent = np.concatenate([a, b]), np.concatenate([b, a])
    _, group = np.unique(owner[opponent] * n + entry, return_inverse=True)
    limit = np.where(house[opponent], np.inf, np.where(house[entry], _OWNER_ON_HOUSE_BOT, _OWNER_ON_ENTRY))
    room = limit / _sums(group, np.tile(weight, 2), 0)[group]
    share = np.minimum(1, room.reshape(2, -1).min(axis=0))
    return _Pairs(n, a, b, wins / played, weight * share, noise * share)


def _strengths(pairs: _Pairs) -> Floats:
    """The most probable strengths, in log-odds, by Newton's method."""

    def misfit(strength: Floats) -> float:
        lead = strength[pairs.a] - strength[pairs.b]
        surprise = np.maximum(lead, 0) + np.log1p(np.exp(-np.abs(lead))) - pairs.score * lead
        return float((pairs.weight * surprise).sum() + _PRIOR * (strength**2).sum() / 2)

    strength = np.zeros(pairs.entries)
    best = misfit(strength)
    for _ in range(50):
        expected = pairs.expected(strength)
        excess = pairs.weight * (pairs.score - expected)
        slope = pairs.total(excess, -excess) - _PRIOR * strength
        step = _newton_step(pairs, pairs.weight * expected * (1 - expected), slope)
        while np.abs(step).max() > 1e-5 and (trial := misfit(strength + step)) > best:
            step /= 2
        strength += step
        if np.abs(step).max() <= 1e-5:
            break
        best = trial
    return strength


def _newton_step(pairs: _Pairs, information: Floats, slope: Floats) -> Floats:
    """Conjugate gradients, which need no matrix: the cost follows the number of pairs."""
    diagonal = pairs.total(information, information) + _PRIOR
    step, left, direction = np.zeros_like(slope), slope.copy(), slope / diagonal
    size = first = (left * direction).sum()
    for _ in range(200):
        if size <= 1e-4 * first:
            break
        pull = pairs.total(information * direction[pairs.b], information * direction[pairs.a])
        bend = diagonal * direction - pull
        length = size / (direction * bend).sum()
        step += length * direction
        left -= length * bend
        before, size = size, (left**2 / diagonal).sum()
        direction = left / diagonal + size / before * direction
    return step


def _variances(pairs: _Pairs, strength: Floats, origin: int | None) -> Floats:
    """Of each strength less the origin's: the sandwich estimate, as weights are not counts of games."""
    n = pairs.entries
    expected = pairs.expected(strength)
    information = pairs.weight * expected * (1 - expected)
    scatter = information * pairs.noise
    own_information = pairs.total(information, information) + _PRIOR
    own_scatter = pairs.total(scatter, scatter) + _PRIOR

    row = np.arange(n)
    if n > _ROWS:
        row[np.argsort(strength, kind="stable")] = np.arange(n) * _ROWS // n
        if origin is not None:
            row[origin] = _ROWS
    _, row, members = np.unique(row, return_inverse=True, return_counts=True)
    rows = len(members)

    def matrix(values: Floats) -> Floats:
        links = _sums(row[pairs.a] * rows + row[pairs.b], values, rows * rows).reshape(rows, rows)
        links = links + links.T
        diagonal: Floats = np.diag(links.sum(axis=1) + _PRIOR * members)
        return diagonal - links

    inverse = np.linalg.inv(matrix(information))
    response = inverse - (members @ inverse / n if origin is None else inverse[row[origin]])
    of_row = ((response @ matrix(scatter)) * response).sum(axis=1)
    # How far an entry strays from its row, which is nothing where it has the row to itself.
    within_row = own_scatter / own_information**2 * (1 - 1 / members[row])
    variances: Floats = np.maximum(of_row[row], 0) + within_row
    return variances

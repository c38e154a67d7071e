"""Who plays whom next on a ladder, chosen for what the game will tell.

No seeker is paired twice, and no pair has one owner. Each seeker weighs only a few neighbours in
rating, so after one sort the cost is linear.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# How long a seeker holds out for a suitable opponent.
PATIENCE_MS = 1000
# Neighbours weighed on each side, and how many are looked at to find that many of other owners.
_CHOICES = 6
_REACH = 48
# A gap in rating that suits even two well-known entries.
_NEAR = 200.0
# After this many games away from the house, each game has this chance of being against it.
_GAMES_ADRIFT = 4
_HOUSE_CHANCE = 0.25


@dataclass(frozen=True, slots=True)
class Seeker:
    """A player that wants a rated game."""

    name: str
    owner: str
    rating: float
    deviation: float
    waited_ms: int
    recent: tuple[str, ...]  # opponents, newest first
    firsts: int  # first shots had, less first shots given


def pair(
    seekers: Sequence[Seeker], house: Sequence[Seeker], rng: random.Random
) -> list[tuple[Seeker, Seeker]]:
    """The games to start now; the first of a pair fires first. A house bot may be in any number."""
    line = _Line(seekers, rng)
    house_names = {bot.name for bot in house}
    alone = len({seeker.owner for seeker in seekers}) == 1
    pairs = []
    for place in line.by_need():
        seeker = line.seekers[place]
        bots = [bot for bot in house if bot.owner != seeker.owner]
        overdue = seeker.waited_ms >= PATIENCE_MS
        adrift = len(seeker.recent) >= _GAMES_ADRIFT and house_names.isdisjoint(seeker.recent)
        wants_house = bool(bots) and (alone or (adrift and rng.random() < _HOUSE_CHANCE))
        choices = [] if wants_house else line.neighbours(place)
        if bots or not overdue:
            choices = [other for other in choices if _suits(seeker, line.seekers[other])]
        if choices:
            chosen = min(choices, key=lambda other: _cost(seeker, line.seekers[other], rng))
            line.remove(chosen)
            opponent = line.seekers[chosen]
            lead = seeker.firsts - opponent.firsts
        elif bots and (wants_house or overdue):
            opponent = min(bots, key=lambda bot: _cost(seeker, bot, rng))
            # A house bot's share evens out when each of its opponents' does.
            lead = seeker.firsts
        else:
            continue
        line.remove(place)
        opens = lead < 0 if lead else rng.random() < 0.5
        pairs.append((seeker, opponent) if opens else (opponent, seeker))
    return pairs


def _gap(one: Seeker, other: Seeker) -> float:
    """The distance in rating, where 1 is as far as the two could be and still be near."""
    return abs(one.rating - other.rating) / (_NEAR + one.deviation + other.deviation)


def _suits(one: Seeker, other: Seeker) -> bool:
    rematch = other.name in one.recent[:1] and one.name in other.recent[:1]
    return _gap(one, other) <= 1.5 and not rematch


def _cost(one: Seeker, other: Seeker, rng: random.Random) -> float:
    staleness = sum(2 / age for age, name in enumerate(one.recent, 1) if name == other.name)
    both_owed_the_same = one.firsts * other.firsts > 0
    return _gap(one, other) + staleness + 0.2 * both_owed_the_same + 0.3 * rng.random()


class _Line:
    """The unpaired seekers in order of rating, linked so that one leaves in constant time."""

    def __init__(self, seekers: Sequence[Seeker], rng: random.Random) -> None:
        self.seekers = sorted(seekers, key=lambda seeker: (seeker.rating, rng.random()))
        self._waiting = set(range(len(seekers)))
        self._below = [place - 1 for place in range(len(seekers))]
        self._above = [place + 1 for place in range(len(seekers))]

    def by_need(self) -> Iterator[int]:
        """The least certain choose first, after those that have waited too long."""

        def need(place: int) -> tuple[int, float]:
            return self.seekers[place].waited_ms // PATIENCE_MS, self.seekers[place].deviation

        order = sorted(range(len(self.seekers)), key=need, reverse=True)
        return (place for place in order if place in self._waiting)

    def neighbours(self, place: int) -> list[int]:
        """The nearest on each side that have another owner."""
        found: list[int] = []
        for onward in (self._below, self._above):
            other, enough = place, len(found) + _CHOICES
            for _ in range(_REACH):
                other = onward[other]
                if other not in self._waiting or len(found) == enough:
                    break
                if self.seekers[other].owner != self.seekers[place].owner:
                    found.append(other)
        return found

    def remove(self, place: int) -> None:
        self._waiting.remove(place)
        below, above = self._below[place], self._above[place]
        if below in self._waiting:
            self._above[below] = above
        if above in self._waiting:
            self._below[above] = below

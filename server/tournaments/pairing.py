"""Who meets whom in a round, for each format. Entrants are seeds counted from 0, and a bye stands alone."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from salvo.server.tournaments.tournament import Format

Pair = tuple[int, ...]
_BYE = -1


def count_rounds(format: Format, entrants: int, asked: int) -> int:
    halvings = (entrants - 1).bit_length()
    if format is Format.ROUND_ROBIN:
        return entrants - 1 + entrants % 2
    if format is Format.SWISS:
        # Up to here each entrant has yet to meet half of the field, so `swiss` always finds new opponents.
        return min(asked or halvings, (entrants + 1) // 2)
    return halvings


def round_robin(entrants: int, played: int) -> list[Pair]:
    """The circle method: the first stays put while the others turn. The two best seeds meet last."""
    ring = [*range(1, entrants), *[_BYE] * (entrants % 2)]
    turn = len(ring) - played
    circle = [0, *ring[turn:], *ring[:turn]]
    return _tidy([(circle[place], circle[-1 - place]) for place in range(len(circle) // 2)])


def catching_up(entrants: int, earlier: Collection[Pair]) -> Iterator[list[Pair]]:
    """The rounds left in a round robin that has grown. Those with the most to play are paired first."""
    met = set(map(frozenset, earlier))
    seeds = range(entrants)
    unmet = [{other for other in seeds if other != seed and {seed, other} not in met} for seed in seeds]
    while any(unmet):
        waiting, pairs = sorted(seeds, key=lambda seed: -len(unmet[seed])), []
        while waiting:
            top = waiting.pop(0)
            if (opponent := next((seed for seed in waiting if seed in unmet[top]), None)) is not None:
                waiting.remove(opponent)
                unmet[top].remove(opponent)
                unmet[opponent].remove(top)
                pairs.append((top, opponent))
        yield _tidy(pairs)


def bracket(entrants: int) -> list[Pair]:
    """A knockout's first round, top to bottom. The best seeds get the byes, and meet as late as they can."""
    order = [0]
    while len(order) < entrants:
        order = [each for seed in order for each in (seed, 2 * len(order) - 1 - seed)]
    return [tuple(seed for seed in order[at : at + 2] if seed < entrants) for at in range(0, len(order), 2)]


def swiss(points: Mapping[int, float], earlier: Collection[Pair]) -> list[Pair]:
    """Pair the entrants in `points` with no repeat and no second bye, or return nothing if that fails."""
    met = {frozenset(pair if len(pair) == 2 else (*pair, _BYE)) for pair in earlier}

    def new(one: int, other: int) -> bool:
        return frozenset((one, other)) not in met

    waiting = sorted(points, key=lambda seed: (-points[seed], seed))
    pairs: list[Pair] = []
    bye: list[Pair] = []
    if len(waiting) % 2:
        resting = next((seed for seed in reversed(waiting) if new(seed, _BYE)), None)
        if resting is None:
            return []
        waiting.remove(resting)
        bye = [(resting, _BYE)]
    stuck = []
    while waiting:
        top = waiting.pop(0)
        opponent = next((seed for seed in _by_preference(top, waiting, points) if new(top, seed)), None)
        if opponent is None:
            stuck.append(top)
        else:
            waiting.remove(opponent)
            pairs.append((top, opponent))
    # Two that have met split the lowest pair that gives both a new opponent. The bye moves only if it must.
    pairs = bye + pairs
    for one, other in zip(stuck[::2], stuck[1::2], strict=True):
        ways = ((pair, way) for pair in reversed(pairs) for way in (pair, pair[::-1]))
        found = next(((pair, way) for pair, way in ways if new(one, way[0]) and new(other, way[1])), None)
        if found is None:
            return []
        pairs.remove(found[0])
        pairs += [(found[1][0], one), (found[1][1], other)]
    return _tidy(pairs)


def _by_preference(top: int, others: Sequence[int], points: Mapping[int, float]) -> list[int]:
    """Among equals the upper half meets the lower half. After them come those with fewer points."""
    equals = sum(points[seed] == points[top] for seed in others)
    middle = max(0, (equals - 1) // 2)
    return [*others[middle:equals], *reversed(others[:middle]), *others[equals:]]


def _tidy(pairs: Sequence[Pair]) -> list[Pair]:
    return sorted((tuple(sorted(set(pair) - {_BYE})) for pair in pairs), key=len, reverse=True)

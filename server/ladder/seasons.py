"""A ladder's calendar. Seasons never overlap, and one that has closed never opens again.

Seasons open and close by the clock alone: nothing has to run at the date.
"""

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.competitions.ladders import Ladder, Season

_MOST_SEASONS = 1000
_YEAR_3000_MS = 32_503_680_000_000


def latest(ladder: Ladder, now: int) -> Season | None:
    """The latest season that has opened."""
    return next((season for season in reversed(ladder.seasons) if season.opens_ms <= now), None)


def current(ladder: Ladder, now: int) -> Season | None:
    season = latest(ladder, now)
    return season if season and not has_closed(season, now) else None


def numbered(ladder: Ladder, number: int, now: int) -> Season | None:
    """The season that a request means, which with 0 is the latest, if there is one."""
    if number > len(ladder.seasons):
        message = f"The ladder {ladder.id} has no season {number}. It has had {len(ladder.seasons)}."
        raise Refusal(Code.NOT_FOUND, message)
    return ladder.seasons[number - 1] if number else latest(ladder, now)


def opened(ladder: Ladder, name: str, opens_ms: int, closes_ms: int, now: int) -> Ladder:
    """With a new last season. Naming the last season again moves its dates, unless it has opened."""
    _check_dates(opens_ms, closes_ms)
    seasons, opens_ms = list(ladder.seasons), max(opens_ms, now)
    if same := next((season for season in seasons if season.name == name), None):
        if has_closed(same, now):
            raise Refusal(Code.NAME_TAKEN, f"Season {same.number} was called {name}. Choose another name.")
        if same.opens_ms <= now or same != seasons[-1]:
            if closes_ms not in (0, same.closes_ms):
                raise Refusal(Code.NAME_TAKEN, f"The season {name} exists. Close it to give it another end.")
            return ladder
        seasons.pop()
        if seasons and seasons[-1].closes_ms == same.opens_ms:
            seasons[-1] = seasons[-1]._replace(closes_ms=0)
    if len(seasons) >= _MOST_SEASONS:
        raise Refusal(Code.LIMIT_REACHED, f"A ladder has at most {_MOST_SEASONS} seasons.")
    if closes_ms and closes_ms <= opens_ms:
        raise Refusal(Code.BAD_REQUEST, "A season must close in the future, and after it opens.")
    if seasons:
        last = seasons[-1]
        if opens_ms < last.opens_ms:
            message = f"The season {last.name} is set to open later. Open it again by name to move it."
            raise Refusal(Code.BAD_REQUEST, message)
        seasons[-1] = last._replace(closes_ms=min(last.closes_ms or opens_ms, opens_ms))
    return ladder._replace(seasons=(*seasons, Season(len(seasons) + 1, name, opens_ms, closes_ms)))


def closed(ladder: Ladder, closes_ms: int, now: int) -> Ladder:
    """With an end to the open season. If the latest has closed already, nothing changes."""
    _check_dates(closes_ms)
    season = latest(ladder, now)
    if season is None or (has_closed(season, now) and closes_ms > now):
        raise Refusal(Code.WRONG_PHASE, f"The ladder {ladder.id} has no open season.")
    if has_closed(season, now):
        return ladder
    earlier, later = ladder.seasons[: season.number - 1], ladder.seasons[season.number :]
    if later and closes_ms > later[0].opens_ms:
        raise Refusal(Code.BAD_REQUEST, f"The season {later[0].name} opens before that date.")
    return ladder._replace(seasons=(*earlier, season._replace(closes_ms=max(closes_ms, now)), *later))


def has_closed(season: Season, now: int) -> bool:
    return 0 < season.closes_ms <= now


def _check_dates(*dates: int) -> None:
    if not all(0 <= date < _YEAR_3000_MS for date in dates):
        raise Refusal(Code.BAD_REQUEST, "A date is in milliseconds since 1970, and before the year 3000.")

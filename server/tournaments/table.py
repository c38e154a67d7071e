"""The table: by points, then opponents' points, then games won less games lost, then seed.

Games count as they end, and points when their series does. The disqualified come last.
"""

from dataclasses import dataclass

from salvo.server.tournaments.tournament import Format, Schedule, Tournament


@dataclass
class Placing:
    seed: int
    out: bool
    disqualified: bool = False
    points: float = 0
    opponent_points: float = 0
    wins: int = 0
    losses: int = 0


def table(tournament: Tournament, schedule: Schedule) -> list[Placing]:
    terms = tournament.terms
    lines = [Placing(seed, seed in tournament.left) for seed in range(len(tournament.entrants))]
    for seed in tournament.disqualified:
        lines[seed].out = lines[seed].disqualified = True
    meetings = []
    for series in (series for pairings in schedule for series in pairings):
        score = terms.score(series)
        for seat, seed in enumerate(series.players):
            line = lines[seed]
            # A knockout's bracket can carry an absentee forward, which earns it nothing.
            if not line.disqualified and (score.wins[seat] or seat not in series.forfeited):
                line.points += score.points[seat]
            line.wins += score.wins[seat]
            line.losses += score.wins[1 - seat]
            if score.finished and len(series.players) == 2:
                if not series.annulled:
                    meetings.append((line, lines[series.players[1 - seat]], score.points[seat]))
                line.out |= terms.format is Format.SINGLE_ELIMINATION and score.winner != seat
    for line, opponent, taken in meetings:
        # In a round robin all have the same opponents, so only a weighted sum tells them apart.
        line.opponent_points += opponent.points * (taken if terms.format is Format.ROUND_ROBIN else 1)
    return sorted(
        lines, key=lambda it: (it.disqualified, -it.points, -it.opponent_points, it.losses - it.wins, it.seed)
    )

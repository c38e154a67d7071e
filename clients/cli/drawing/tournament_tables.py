"""A tournament for people to read: a heading over its table, its pairings or its bracket."""

from typing import NamedTuple

from salvo.cli.drawing.bracket import draw_bracket
from salvo.cli.drawing.tables import Row, moment, table
from salvo.cli.text import plain


class TournamentSnapshot(NamedTuple):
    """`rows` are what was asked for, and `bracket` the pairings if they are to be drawn instead."""

    tournament: Row
    rows: list[Row]
    bracket: list[Row]


def progress(it: Row) -> str:
    if it["phase"] == "registration" and it["closed"]:
        return f"starts {moment(it['starts_ms'])}" if it["starts_ms"] else "not started"
    if it["phase"] == "registration":
        return f"open until {moment(it['starts_ms'])}" if it["starts_ms"] else "open for entries"
    if it["phase"] == "running":
        return f"round {it['round']} of {it['rounds']}" + (", paused" if it["paused"] else "")
    return f"won by {it['winner']}" if it["winner"] else str(it["phase"])


def draw_tournament(snapshot: TournamentSnapshot, width: int, height: int | None = None) -> str:
    it = snapshot.tournament
    games = "1 game" if it["games"] == 1 else f"{it['games']} games"
    terms = f"{it['format'].replace('_', ' ')}, {it['rules']}, {games} a pairing"
    terms += ", closed entry" * it["closed"] + ", one player an account" * it["one_per_account"]
    heading = [f"{it['name']}: {progress(it)}", terms, ""]
    lines = table([_for_people(row) for row in snapshot.rows]) if snapshot.rows else ["Nothing to show yet."]
    legend = ["", "x: forfeited"] if any(pairing["no_shows"] for pairing in snapshot.bracket) else []
    legend += ["", "-: annulled"] if any(pairing["annulled"] for pairing in snapshot.bracket) else []
    # A live bracket that is too tall leaves out the rounds that are over, earliest first.
    for from_round in range(1, it["round"] + 1) if snapshot.bracket else ():
        lines = draw_bracket(snapshot.bracket, width, from_round) + legend
        if height is None or len(heading) + len(lines) <= height:
            break
    return plain("\n".join(heading + lines))


def _for_people(row: Row) -> Row:
    if "rank" in row:
        return {
            "rank": row["rank"],
            "name": row["name"]
            + (" (disqualified)" if row["disqualified"] else " (out)" if row["out"] else ""),
            "points": f"{row['points']:g}",
            "opponents' points": f"{row['opponent_points']:g}",
            "games": f"{row['wins']}-{row['losses']}",
            "seed": row["seed"],
        }
    bye = len(row["players"]) == 1
    result = "{}-{}".format(*row["wins"]) + ("" if row["finished"] else " so far")
    result = "annulled" if row["annulled"] else result + ", set by the organiser" * row["awarded"]
    return {
        "round": row["round"],
        "pairing": " v ".join(row["players"]),
        "games": "bye" if bye else result,
        "forfeited": row["no_shows"],
        "latest match": row["match_ids"][-1] if row["match_ids"] else None,
    }

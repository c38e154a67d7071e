"""A player's page and the lists of ladders and results, drawn from the rows that --json prints."""

from salvo.cli.drawing.tables import Row, moment, table
from salvo.cli.text import one_line

CHART_ROWS, CHART_COLUMNS = 10, 60


def ladders_table(rows: list[Row]) -> list[str]:
    return table(
        [
            {"rules": row["rules"], "kind": row["kind"], "season": row["season_name"]}
            | {"paused": row["paused"], "queued": row["queued"]}
            | {clock: f"{row[f'{clock}_ms'] / 1000:g} s" for clock in ("placement", "shot", "reserve")}
            | {"on_timeout": row["on_timeout"]}
            for row in rows
        ]
    )


def standings_table(rows: list[Row]) -> list[str]:
    keys = "place", "name", "rating", "low", "high", "games", "wins", "version"
    return table([{key: row[key] for key in keys} for row in rows])


def void_report(rows: list[Row]) -> list[str]:
    [row] = rows
    if "seasons" not in row:
        return table(rows, turned=True)
    done = "restored" if "restored" in row else "voided"
    lines = [f"Matches that would be {done}: {row[done]}"]
    for season in row["seasons"]:
        state = "closed" if season["closed"] else "open"
        title = f"{season['rules']}, season {season['season_name']} ({state}): {season['results']} {done}"
        moves = [
            {"name": move["name"], "place_now": move["before"], "place_then": move["after"]}
            for move in season["moves"]
        ]
        lines += ["", title, *(f"  {line}" for line in (table(moves) if moves else ["No place changes."]))]
    return lines


def player_page(rows: list[Row]) -> list[str]:
    [player] = rows
    lines = [
        f"{player['name']}, a {player['kind']}" + (f" of {player['account']}" if player["account"] else "")
    ]
    if player["eligibility"] in ("benched", "banned"):
        reason = f": {one_line(player['reason'])}" if player["reason"] else "."
        lines.append(player["eligibility"].title() + reason)
    if not (player["versions"] or player["recent"]):
        return [*lines, "No rated games on this ladder in this season."]
    versions = [
        {"version": each["version"], "place": each["place"]}
        | {key: each[key] for key in ("rating", "low", "high", "games", "wins")}
        for each in player["versions"]
    ]
    for title, section in (
        ("Rating (●) and its 95% interval (░)", rating_chart(player["history"])),
        ("Versions", table(versions)),
        ("Head to head", table(player["head_to_head"])),
        ("Recent matches", results_table(player["recent"])),
    ):
        lines += ["", title, *(f"  {line}" for line in section)]
    return lines


def rating_chart(history: list[Row]) -> list[str]:
    """Time runs to the right. Each column shows the rating that stood at its time."""
    if not history:
        return ["None."]
    began, ended = history[0]["time_ms"], history[-1]["time_ms"]
    times = [began + (ended - began) * column // (CHART_COLUMNS - 1) for column in range(CHART_COLUMNS)]
    shown = [next(point for point in reversed(history) if point["time_ms"] <= time) for time in times]
    # The first intervals are so wide that they would flatten the rest, and are cut off instead.
    levels = [point["rating"] for point in shown] + [shown[-1]["low"], shown[-1]["high"]]
    bottom, step = min(levels), max(1.0, (max(levels) - min(levels)) / (CHART_ROWS - 1))

    def mark(point: Row, row: int) -> str:
        low, rating, high = (round((point[key] - bottom) / step) for key in ("low", "rating", "high"))
        return "●" if row == rating else "░" if low <= row <= high else " "

    lines = [
        f"{bottom + row * step:5.0f} ┤{''.join(mark(point, row) for point in shown)}".rstrip()
        for row in reversed(range(CHART_ROWS))
    ]
    return [*lines, " " * 7 + moment(began) + moment(ended).rjust(CHART_COLUMNS - len(moment(began)))]


def results_table(results: list[Row]) -> list[str]:
    return table(
        [
            {
                "ended_ms": result["ended_ms"],
                "match": result["id"],
                "winner": result["players"][result["winner"]],
                "loser": result["players"][1 - result["winner"]],
                "reason": result["reason"].replace("_", " ") + (" (voided)" if result["voided"] else ""),
            }
            for result in results
        ]
    )

"""A hosted bot's versions and logs as text. What a bot wrote is indented, so it cannot pass for a heading."""

from salvo.cli.drawing.tables import Row, moment, table
from salvo.cli.text import one_line


def versions_page(bots: list[Row]) -> list[str]:
    lines = []
    for bot in bots:
        rows = [
            {key: value for key, value in each.items() if key != "faults"}
            | {"state": "in use" if each["version"] == bot["version"] else each["state"].replace("_", " ")}
            for each in bot["versions"]
        ]
        lines += ["", one_line(f"{bot['name']} {_state(bot)}"), *table(rows)]
    return lines[1:] or ["You have no hosted bots. Hand one in with `salvo bot submit`."]


def logs_page(logs: list[Row]) -> list[str]:
    lines = []
    for log in logs:
        title = f"Match {log['match_id']}" if log["match_id"] else "Trial"
        lines += ["", one_line(f"{title}, version {log['version']}, {moment(log['time_ms'])}")]
        lines += _indented(log["text"]) or ["It printed nothing."]
        lines += ["The log is cut: it printed more than is kept."] if log["cut"] else []
        lines += fault_lines(log["faults"])
    return lines[1:] or ["There are no logs."]


def fault_lines(faults: list[Row]) -> list[str]:
    return [
        line
        for fault in faults
        for line in (one_line(f"Fault: {fault['kind']}"), *_indented(fault["message"]))
    ]


def _state(bot: Row) -> str:
    if not bot["version"]:
        return "has no version that has passed its trial."
    if bot["stopped"]:
        return f"is stopped. To start it: salvo bot use {bot['name']} {bot['version']}"
    ladder = "on the ladder" if bot["ladder"] else "not on the ladder"
    return f"is {'running' if bot['running'] else 'waiting for a host'}, and is {ladder}."


def _indented(text: str) -> list[str]:
    return [f"  {one_line(line.expandtabs())}" for line in text.splitlines()]

"""A knockout bracket as lines of text, none wider than the terminal.

Long names are shortened first. Rounds that still do not fit go into a further drawing below.
"""

from collections.abc import Sequence
from typing import NamedTuple

from salvo.cli.drawing.tables import Row

_SHORTEST_NAME = 14
_JOINT = len(" ─┬─ ")


class _Slot(NamedTuple):
    name: str
    score: str = ""


def draw_bracket(pairings: Sequence[Row], width: int, from_round: int = 1) -> list[str]:
    columns = _columns(pairings)
    rounds, slots = len(columns) - 1, [slot for column in columns for slot in column]
    digits, longest = max(1, *(len(it.score) for it in slots)), max(len(it.name) for it in slots)
    extra, shown = 1 + digits + _JOINT, rounds - from_round + 1
    fitting = max((width - shown * extra) // (shown + 1), min(_SHORTEST_NAME, (width - extra) // 2), 2)
    name = min(max(longest, len("Round 1")), fitting)
    at_once = max(1, (width - name) // (name + extra))
    titles = [*(f"Round {number}" for number in range(1, rounds)), "Final", "Winner"]
    lines: list[str] = []
    for start in range(from_round - 1, rounds, at_once):
        part = slice(start, start + at_once + 1)
        heading = "".join(title[:name].ljust(name + extra) for title in titles[part])
        lines += ["", heading.rstrip(), *_tree(columns[part], name, digits)]
    return lines[1:]


def _columns(pairings: Sequence[Row]) -> list[list[_Slot]]:
    """Who stands in each round, and last of all the winner. A series' winner moves up at once."""
    columns: list[list[_Slot]] = []
    ahead: list[_Slot] = []
    while len(ahead) != 1:
        paired = [each for each in pairings if each["round"] == len(columns) + 1]
        columns.append([_slot(each, seat) for each in paired for seat in (0, 1)] or ahead)
        ahead = [_Slot(each["winner"] or "") for each in paired] or [_Slot("")] * (len(ahead) // 2)
    return [*columns, ahead]


def _slot(pairing: Row, seat: int) -> _Slot:
    players = pairing["players"]
    if len(players) == 1:
        return _Slot("(bye)" if seat else players[0])
    if pairing["annulled"]:
        return _Slot(players[seat], "-")
    return _Slot(players[seat], "x" if players[seat] in pairing["no_shows"] else str(pairing["wins"][seat]))


def _tree(columns: Sequence[Sequence[_Slot]], name_width: int, digits: int) -> list[str]:
    lines = [""] * (2 * len(columns[0]) - 1)
    for depth, column in enumerate(columns):
        left, step = depth * (name_width + 1 + digits + _JOINT), 2**depth
        for place, (name, score) in enumerate(column):
            row = (2 * place + 1) * step - 1
            text = name if len(name) <= name_width else name[: name_width - 1] + "…"
            if depth == len(columns) - 1:
                lines[row] = lines[row].ljust(left) + (text or "?")
                continue
            text = f"{text or '?':{name_width}} {score:>{digits}} ─"
            lines[row] = lines[row].ljust(left) + text + ("┘" if place % 2 else "┐")
            for between in range(row + 1, row + 2 * step) if place % 2 == 0 else ():
                joint = "├─" if between == row + step else "│"
                lines[between] = lines[between].ljust(left + len(text)) + joint
    return lines

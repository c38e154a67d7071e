"""What a bot printed and did wrong, within limits, in words for its author."""

import re
import sys
import time
from pathlib import Path

from salvo.host.driving.settings import BotSettings
from salvo.host.sandbox import explain
from salvo.sdk._game.conduct import BotError, Faulted, FaultKind
from salvo.sdk._game.view import View, match_of
from salvo.sdk._isolation.conversation import shortened
from salvo.v1 import hosting_pb2

MOST_FAULTS = 5
# What a bot may count on. Salvo's other dependencies may go in any release.
PACKAGES = ("numpy", "salvo.sdk")

_OUT_OF_MEMORY = re.compile(r"MemoryError|out of memory|bad_alloc|allocation failed|Cannot allocate memory")


class MatchLog:
    """It keeps the start of what is printed."""

    def __init__(self, most_bytes: int) -> None:
        self.faults: list[hosting_pb2.BotFault] = []
        self._most_bytes = most_bytes
        self._printed = bytearray()

    def write(self, data: bytes) -> None:
        self._printed += data[: self._most_bytes + 1 - len(self._printed)]

    def add(self, kind: FaultKind, message: str) -> None:
        if len(self.faults) < MOST_FAULTS:
            text = message.encode(errors="replace").decode()
            self.faults.append(hosting_pb2.BotFault(kind=kind, message=text))

    def message(self, match_id: str) -> hosting_pb2.BotLog:
        text = self._printed.decode(errors="replace").encode()
        return hosting_pb2.BotLog(
            match_id=match_id,
            time_ms=time.time_ns() // 1_000_000,
            text=text[: self._most_bytes].decode(errors="ignore"),
            cut=len(text) > self._most_bytes,
            faults=self.faults,
        )


def explained(fault: Faulted, folder: Path, settings: BotSettings) -> Faulted:
    """The same fault, with files named as in the bundle, and with what is different on a host."""
    kind, message = fault.kind, fault.error.message.replace(f"{folder}/", "")
    advice: str | None
    if kind == "memory" or (kind == "crash" and _OUT_OF_MEMORY.search(message)):
        kind, advice = "memory", f"A hosted bot may use {settings.memory_bytes >> 20} MiB of memory."
    elif "No module named" in message:
        python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
        advice = f"A host has {python} with its standard library, {' and '.join(PACKAGES)}. "
        advice += "Put any other module in the bundle."
    elif "Cannot find module" in message or "Cannot find package" in message:
        advice = "A host has only Node's built-in modules. Put any other in the bundle."
    else:
        advice = explain(message)
    message = shortened(message.encode(errors="replace").decode())
    return Faulted(kind, BotError(f"{message}\n{advice}" if advice else message, fault.error.view))


def with_position(error: BotError) -> str:
    view = error.view
    where = f"{view.rules.name} against {view.opponent}"
    if not match_of(view).sides[view.seat].placed:
        return f"{error.message}\n\nThe bot had yet to place its fleet, in {where}."
    heading = f"The position, in {where}, after the bot's {len(view.shots)} shots (for View.from_picture):"
    return f"{error.message}\n\n{heading}\n{_picture(view)}"


def _picture(view: View) -> str:
    marks = dict.fromkeys(sorted(view.rules.sea.bits), "~")
    wrecks = [cell for ship in view.sunk for cell in ship.cells]
    for mark, cells in ((".", view.open_cells), ("o", view.misses), ("x", view.hits), ("#", wrecks)):
        marks |= dict.fromkeys(cells, mark)
    rows = range(view.rules.height)
    return "\n".join(" ".join(mark for cell, mark in marks.items() if cell.row == row) for row in rows)

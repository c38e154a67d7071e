"""The fleets of a file: JSON lines as `salvo fleet random --json` prints them, or match records."""

from collections.abc import Iterator
from typing import Any

from salvo.cli.failure import Failure
from salvo.cli.inputs.record_file import objects_in, record_in
from salvo.server.engine.fleet import MAX_SHIPS, legal_fleet
from salvo.server.engine.records.verify import Discrepancy
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import Rules
from salvo.server.engine.ship import Fleet, Ship

MAX_FLEETS = 1_000_000


def fleets_in(path: str, rules: Rules) -> tuple[Fleet, ...]:
    """At least one, and each legal under `rules`. A record gives each fleet that it shows."""
    fleets: list[Fleet] = []
    for number, data in enumerate(objects_in(path, "fleet"), 1):
        try:
            fleets += [legal_fleet(rules, ships) for ships in _fleets(data, path, number)]
        except Refusal as refusal:
            problem = f"this is no {rules.name} fleet. {refusal.message} For other rules, give --rules."
            raise Failure(f"{path}, entry {number}: {problem}") from None
        except (ValueError, Discrepancy) as error:
            raise Failure(f"{path}, entry {number}: {error}") from None
        if len(fleets) > MAX_FLEETS:
            raise Failure(f"{path} holds more than the limit of {MAX_FLEETS:,} fleets.")
    if not fleets:
        raise Failure(f"{path} holds no fleet.")
    return tuple(fleets)


def _fleets(data: Any, path: str, number: int) -> Iterator[Fleet]:
    if isinstance(data, dict) and "fleets" in data:
        yield from filter(None, record_in(data, path, number).fleets)
        return
    ships = data.get("fleet") if isinstance(data, dict) else data
    if not isinstance(ships, list):
        raise ValueError('write a match record, or a fleet like {"fleet": ["A1-A5", "C1-C4", …]}.')
    yield tuple(map(_ship, ships[: MAX_SHIPS + 1]))


def _ship(entry: object) -> Ship:
    at, name = (entry.get("at"), entry.get("ship", "")) if isinstance(entry, dict) else (entry, "")
    if not (isinstance(at, str) and isinstance(name, str)):
        raise ValueError('write a ship like "A1-A5" or {"ship": "carrier", "at": "A1-A5"}.')
    return Ship.parse(at, name)

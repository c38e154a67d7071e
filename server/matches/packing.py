"""A finished log in its packed form, from which the same events come back, byte for byte.

Format 1 is the byte 1 and two zlib streams:

- The outline: every event but the shots, as the `events` of a PlayResponse, with `_WORDS` as the
  preset dictionary. A commitment is left out, since it follows from its fleet.
- The shots, which take the numbers that the outline skips. They are five columns of signed 64-bit
  little-endian numbers, in the order of `_Row`. Each column is written as its first bytes, then its
  second bytes and so on, which puts the zeros together. Results follow from the fleets.

Format 2 is the same after the byte 2, and is for games of volleys: a row can say that more shots follow.

A log that would not come back exactly from that goes whole into the outline.
What is here is stored for good: change none of it without a new format.
"""

import struct
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from salvo._wire.game import decode_fleet
from salvo.server.engine.cell import Cell
from salvo.server.engine.commitment import commitment
from salvo.server.engine.events import Event, Result
from salvo.server.engine.sea import sea_of
from salvo.server.engine.ship import Ship
from salvo.server.engine.shots import shared_shot
from salvo.server.matches import entries
from salvo.v1 import events_pb2, matches_pb2

FORMAT = 2
_WORDS = (
    b"house:random house:hunter house:density house:admiral tournament:ladder:russian salvo classic"
    b"\n\x0ctorpedo boat\x12\n\x07carrier\x12\n\x09submarine\x12\n\x09destroyer\x12"
    b"\n\x07cruiser\x12\n\x0abattleship\x12"
)
_MOST_BYTES = 1 << 20  # Of one stream, unpacked. The longest game on the largest sea needs a tenth of it.
_WIDTH = 8
_LEGIBLE_STEP = 16


class NewerFormat(ValueError):
    """The record was packed by a later Salvo."""


class _Row(NamedTuple):
    square: int  # Counted row by row.
    firer: int  # The seat, plus 2 if the shot was automatic, plus 4 if more of its volley follow.
    elapsed: int  # Since the event before.
    credited: int
    unexplained: int  # What is neither charged nor credited of the time elapsed.


def pack(match_id: str, log: Sequence[bytes]) -> bytes:
    record = join(*split(log))
    if unpack(match_id, record) == list(log):
        return record
    return join([events_pb2.Event.FromString(event) for event in log], b"")


def split(log: Sequence[bytes]) -> tuple[list[events_pb2.Event], bytes]:
    """The outline and the shots, not yet compressed."""
    events = [events_pb2.Event.FromString(event) for event in log]
    width, before = events[0].created.rules.width, 0
    others, rows = [], []
    for event in events:
        if event.HasField("shot"):
            shot, elapsed, credited = event.shot, event.time_ms - before, event.credited_ms
            row, column = Cell.parse(shot.at)
            firer = shot.seat + 2 * shot.automatic + 4 * shot.more
            rows.append(
                (row * width + column, firer, elapsed, credited, elapsed - event.charged_ms - credited)
            )
        else:
            if event.HasField("fleet_confirmed"):
                event.fleet_confirmed.commitment = ""
            others.append(event)
        before = event.time_ms
    columns = [struct.pack(f"<{len(rows)}q", *column) for column in zip(*rows, strict=True)]
    return others, b"".join([column[plane::_WIDTH] for column in columns for plane in range(_WIDTH)])


def join(outline: Sequence[events_pb2.Event], shots: bytes) -> bytes:
    packer = zlib.compressobj(zdict=_WORDS)
    packed = packer.compress(matches_pb2.PlayResponse(events=outline).SerializeToString()) + packer.flush()
    rules = outline[0].created.rules
    return (
        bytes([FORMAT if rules.shots or rules.shots_per_ship_afloat else 1]) + packed + zlib.compress(shots)
    )


def unpack(match_id: str, record: bytes) -> list[bytes]:
    """The log. Raises NewerFormat, or any other exception if the record is damaged."""
    others, rest = _outline(record)
    rows, rules = iter(_rows(rest)), others[0].created.rules
    ships: dict[tuple[int, Cell], Ship] = {}  # By the seat that fires at them.
    hits: Counter[tuple[int, Ship]] = Counter()
    log: list[bytes] = []
    time = 0
    for event in others:
        for number in range(len(log) + 1, event.number):
            square, firer, elapsed, credited, unexplained = next(rows)
            seat, cell = firer & 1, Cell(*divmod(square, rules.width))
            result, name, sunk = Result.MISS, None, None
            if ship := ships.get((seat, cell)):
                hits[seat, ship] += 1
                sunk = ship if hits[seat, ship] == len(ship.cells) else None
                result = Result.SUNK if sunk else Result.HIT
                name = ship.name if sunk or rules.hit_names_ship else None
            time += elapsed
            shot = shared_shot(seat, cell, result, name, sunk, bool(firer & 2), bool(firer & 4))
            log.append(
                entries.to_stored(number, Event(time, shot, elapsed - credited - unexplained, credited))
            )
        if event.HasField("fleet_confirmed"):
            placed = event.fleet_confirmed
            fleet = decode_fleet(placed.fleet)
            ships |= {(1 - placed.seat, cell): ship for ship in fleet for cell in ship.cells}
            placed.commitment = placed.commitment or commitment(match_id, placed.seat, placed.salt, fleet)
        time = event.time_ms
        log.append(event.SerializeToString())
    return log


def ends(record: bytes) -> list[events_pb2.Event]:
    """The two events that open the log, and its last. This is far quicker than unpacking it."""
    others, _ = _outline(record)
    return [*others[:2], others[-1]]


def squares(record: bytes) -> tuple[list[events_pb2.Event], list[tuple[int, Cell]]]:
    """The outline, and the seat and square of each shot that is not in it."""
    others, rest = _outline(record)
    cells = sea_of(others[0].created.rules.width, others[0].created.rules.height).cells
    return others, [(firer & 1, cells[square]) for square, firer, _, _, _ in _rows(rest)]


def with_outline(record: bytes, change: Callable[[events_pb2.Event], bool]) -> bytes:
    """The record after `change`, which alters an event of the outline in place and says whether it did."""
    others, rest = _outline(record)
    return join(others, _inflate(rest)[0]) if sum(map(change, others)) else record


def legible(record: bytes) -> bytes:
    """As much of the outline as can be unpacked, even from a damaged record."""
    unpacker, content = zlib.decompressobj(zdict=_WORDS), b""
    with suppress(zlib.error):
        for start in range(1, len(record), _LEGIBLE_STEP):
            content += unpacker.decompress(record[start : start + _LEGIBLE_STEP])
            if unpacker.eof or len(content) > _MOST_BYTES:
                break
    return content


def _outline(record: bytes) -> tuple[list[events_pb2.Event], bytes]:
    if record[0] > FORMAT:
        raise NewerFormat
    outline, rest = _inflate(record[1:])
    return entries.from_entries(outline), rest


def _rows(stream: bytes) -> list[tuple[int, ...]]:
    planes, _ = _inflate(stream)
    count = len(planes) // (_WIDTH * len(_Row._fields))
    columns = []
    for index in range(len(_Row._fields)):
        column = bytearray(count * _WIDTH)
        for plane in range(_WIDTH):
            start = (index * _WIDTH + plane) * count
            column[plane::_WIDTH] = planes[start : start + count]
        columns.append(struct.unpack(f"<{count}q", column))
    return list(zip(*columns, strict=True))


def _inflate(data: bytes) -> tuple[bytes, bytes]:
    """The content of the stream that the data starts with, and what follows that stream."""
    unpacker = zlib.decompressobj(zdict=_WORDS)
    content = unpacker.decompress(data, _MOST_BYTES)
    if not unpacker.eof:
        raise ValueError("The record is cut short, or too large.")
    return content, unpacker.unused_data

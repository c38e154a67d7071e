"""Salted hashes that bind a seat to its fleet without showing it."""

import hashlib
from functools import lru_cache

from salvo.server.engine.ship import Fleet, Ship

_written = lru_cache(maxsize=8192)(Ship.__str__)


def commitment(match_id: str, seat: int, salt: str, fleet: Fleet) -> str:
    """SHA-256, in hex, of five lines: a tag, the match, the seat, the salt and the sorted ships."""
    ships = ",".join(sorted(map(_written, fleet)))
    return hashlib.sha256(f"salvo-fleet-1\n{match_id}\n{seat}\n{salt}\n{ships}".encode()).hexdigest()

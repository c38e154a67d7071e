"""Many sets at once. A set is a column of 64-bit words, and member `n` is bit `n % 64` of word `n // 64`."""

import numpy as np
from numpy.typing import NDArray

from salvo._analysis.boxes import Floats

Indices = NDArray[np.intp]
Words = NDArray[np.uint64]

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_NTH_BIT = np.argsort(1 - _BITS, axis=1, kind="stable").ravel()
_EACH_BYTE = np.uint64(0x0101010101010101)
_TOP_BITS = np.uint64(0x8080808080808080)


def packed(flags: NDArray[np.bool_]) -> Words:
    """A set for each row of `flags`, of at least one word."""
    padded = np.zeros((len(flags), max(64, -(-flags.shape[1] // 64) * 64)), bool)
    padded[:, : flags.shape[1]] = flags
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little").view("<u8").T)


def sizes(sets: Words) -> NDArray[np.uint16]:
    counts: NDArray[np.uint16] = np.bitwise_count(sets).sum(axis=0, dtype=np.uint16)
    return counts


def members(sets: Words, ranks: NDArray[np.uint16]) -> Indices:
    """For each set, the member that has `rank` smaller ones. An empty set gives some bit of its words."""
    rows, word = np.zeros(len(ranks), np.intp), sets[0]
    if len(sets) > 1:
        rest, through = ranks.copy(), np.zeros_like(ranks)
        for count in np.bitwise_count(sets[:-1]):
            through += count
            beyond = through <= ranks
            rest -= count * beyond
            rows += beyond
        word, ranks = sets.ravel().take(rows * len(ranks) + np.arange(len(ranks))), rest
    # Byte `n` of `totals` counts the members in bytes 0 to `n`. All eight meet the rank at once.
    rank = ranks.astype(np.uint64)
    totals = np.bitwise_count(word.view(np.uint8)).view(np.uint64) * _EACH_BYTE
    shift = (np.bitwise_count((rank * _EACH_BYTE | _TOP_BITS) - totals & _TOP_BITS) * 8 & 63).astype(
        np.uint64
    )
    entry = (word >> shift & 255) * 8 + rank - (totals << 8 >> shift & 255)
    found: Indices = rows * 64 + shift.view(np.intp) + _NTH_BIT.take(entry.view(np.intp))
    return found


def weight_by_member(sets: Words, weights: Floats) -> Floats:
    """For each bit, the weight of the sets that have it."""
    octets = sets.astype("<u8", copy=False).view(np.uint8).reshape(len(sets), -1, 8)
    by_value = [np.bincount(octet, weights, 256) for word in octets for octet in word.T]
    sums: Floats = np.einsum("ov,vb->ob", by_value, _BITS).ravel()
    return sums

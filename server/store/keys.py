"""The partitions, and the keys of matches and accounts. Nothing outside this package spells a key.

Data lives in 32 partitions. All keys of a partition share a hash tag, so one
script may touch them together on Redis Cluster. A match's partition is the
first character of its id, and a player's inbox is in its owner's partition.
"""

import itertools
import re
import zlib
from binascii import crc_hqx
from typing import Literal

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
PARTITIONS = len(ID_ALPHABET)
DIRECTORY = 0
"""The partition of what exists once: accounts, heartbeats and the public lists."""

ID_LENGTH = 14
MATCH_ID = re.compile(f"[{ID_ALPHABET}]{{{ID_LENGTH}}}")

_CLUSTER_SLOTS = 16384


def _tag_in_share(partition: int) -> tuple[bytes, int]:
    """The first tag whose slot lies in the partition's share of the slots, so that shards get equal parts."""
    tags = (b"%d" % number for number in itertools.count())
    slots = ((tag, crc_hqx(tag, 0) % _CLUSTER_SLOTS) for tag in tags)
    return next((tag, slot) for tag, slot in slots if slot * PARTITIONS // _CLUSTER_SLOTS == partition)


_TAGS = [_tag_in_share(partition) for partition in range(PARTITIONS)]
SLOTS = [slot for _, slot in _TAGS]
_PREFIXES = [b"salvo:{%s}:" % tag for tag, _ in _TAGS]


def partition_of_match(match_id: str) -> int:
    return ID_ALPHABET.index(match_id[0])


def partition_of_account(account: str) -> int:
    return zlib.crc32(account.lower().encode()) % PARTITIONS


def _each(name: bytes) -> list[bytes]:
    return [prefix + name for prefix in _PREFIXES]


DEADLINES = _each(b"deadlines")  # sorted set: match id, by when its clock runs out
FOLLOWERS = _each(b"followers")  # hash: match id -> the replicas to wake
OUTBOX = _each(b"outbox")  # sorted set: "match id:event count" still to be filed, by when to retry
FENCE = _each(b"fence")  # a write for WAIT to wait on
WAKES = _each(b"wake:")  # channel, completed by a replica's id
APPENDS = b":appends"  # follows that id in the channel of wakes that carry events; `commit.lua` spells it too


def log(match_id: str) -> bytes:
    """List: the match's events."""
    return _PREFIXES[partition_of_match(match_id)] + b"log:" + match_id.encode()


def archived(match_id: str) -> bytes:
    """String: the match's packed log. `commit.lua` spells this too, from the log's key."""
    return _PREFIXES[partition_of_match(match_id)] + b"archive:" + match_id.encode()


ANY_LOG, ANY_ARCHIVED = b"salvo:{*}:log:*", b"salvo:{*}:archive:*"  # Patterns for SCAN.


ANY = b"salvo:{*}:*"
_PARTITION_OF_PREFIX = {prefix: partition for partition, prefix in enumerate(_PREFIXES)}


def split(key: bytes) -> tuple[int, str]:
    """A key's partition and the rest of its name. For a key that is not Salvo's, the rest is empty."""
    tag, colon, rest = key.partition(b"}:")
    partition = _PARTITION_OF_PREFIX.get(tag + colon)
    return (DIRECTORY, "") if partition is None else (partition, rest.decode(errors="replace"))


def match_of(key: bytes, kind: Literal["log", "archive"]) -> str:
    """The match whose log, or record in the archive, the key is. Otherwise an empty string."""
    start, _, match_id = split(key)[1].partition(":")
    return match_id if start == kind and MATCH_ID.fullmatch(match_id) else ""


def is_damaged(key: bytes) -> bool:
    return split(key)[1].startswith("damaged:")


def logs_of(partition: int) -> bytes:
    """What the keys of a partition's logs start with."""
    return _PREFIXES[partition] + b"log:"


def visits(match_id: str) -> bytes:
    """Hash: "seat replica" -> "how time", for each replica that has heard from a seat of a live match."""
    return _PREFIXES[partition_of_match(match_id)] + b"visits:" + match_id.encode()


def damaged(key: bytes) -> bytes:
    """Where the content of a damaged key is kept for the operator to look at."""
    return key.replace(b"}:", b"}:damaged:", 1)


def directory(name: str) -> bytes:
    return _PREFIXES[DIRECTORY] + name.encode()


META = directory("meta")  # hash: format, secret, counts of changes, outages
BEATS = directory("beats")  # hash: replica -> its last heartbeat
DUTIES = directory("duties")  # hash: replica -> its duty, last heartbeat and level
ASIDE = directory("aside")  # hash: a match's id or a key -> JSON
PLAYERS = directory("players")  # hash: lower-case name -> JSON
TOKENS = directory("tokens")  # hash: a token's SHA-256 -> JSON
ACCOUNTS = directory("accounts")  # sorted set: lower-case names
INVITATIONS = directory("invitations")  # hash: id -> JSON
PUBLIC_LIVE = directory("public:live")  # lists of matches are sorted sets of "time in hex + id"
PUBLIC_ENDED = directory("public:ended")


def of_account(account: str, part: str) -> bytes:
    """`players` (set of names) or `tokens` (hash: token id -> its SHA-256)."""
    return directory(f"account:{account.lower()}:{part}")


def registrations(network: str) -> bytes:
    """List: when accounts were made from a network, newest first."""
    return directory(f"registrations:{network}")


def seats_taken(account: str) -> list[bytes]:
    """Two sets: the live matches that count against an account's limit, and its open challenges."""
    prefix = _PREFIXES[partition_of_account(account)]
    return [prefix + f"{part}:{account.lower()}".encode() for part in ("seats", "challenges")]


def withdrawals(account: str, opponent: str) -> bytes:
    """Sorted set: an account's withdrawn challenges to one player, by time. It lasts a minute."""
    name = f"withdrawals:{account.lower()}:{opponent.lower()}"
    return _PREFIXES[partition_of_account(account)] + name.encode()


def inbox(account: str, player: str, part: str) -> bytes:
    """`live` or `ended` (lists), `holders` (match -> client) or `attendants` (client -> replica).

    `holders2` and `attendants2` are the same, for the rule sets that need `salvo-plays: 2`.
    """
    return _PREFIXES[partition_of_account(account)] + f"player:{player.lower()}:{part}".encode()

"""The keys of hosted bots. All lie in one partition, so that a hand-in is a single step.

Whatever lasts can be found from an account: it lists its bots, and a bot's record lists its versions.
"""

from salvo.server.store import keys

BOTS = keys.directory("bots")  # hash: lower-case name -> JSON
DEADLINE = keys.directory("hand-in-deadline")  # hash: format, closes_ms


def extension(account: str) -> bytes:
    """Hash: as DEADLINE, for one account."""
    return keys.of_account(account, "extension")


def bots_of(account: str) -> bytes:
    """Set: lower-case names."""
    return keys.of_account(account, "bots")


def hand_ins(account: str) -> bytes:
    """List: when the account's last hand-ins were made, newest first. It lasts an hour."""
    return keys.of_account(account, "hand-ins")


def uploads(account: str) -> bytes:
    """Sorted set: the ids of the account's open uploads, by when they expire."""
    return keys.of_account(account, "uploads")


def upload(account: str, upload_id: str) -> bytes:
    """Hash: index -> chunk. It expires."""
    return keys.of_account(account, f"upload:{upload_id}")


def staged(stage_id: str) -> bytes:
    """Hash: index -> chunk of a clean bundle. It expires unless a hand-in takes it."""
    return keys.directory(f"staged:{stage_id}")


def bundle(name: str, version: str) -> bytes:
    """Hash: index -> chunk, and "trial" -> the log of the version's last trial."""
    return keys.directory(f"bot:{name.lower()}:bundle:{version}")


def logs(name: str) -> tuple[bytes, bytes]:
    """A hash, "match id:host id" -> log, and a list of its fields, newest first."""
    return keys.directory(f"bot:{name.lower()}:logs"), keys.directory(f"bot:{name.lower()}:logged")

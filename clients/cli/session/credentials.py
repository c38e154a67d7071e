"""The tokens that this user has saved, by server and account.

The file is readable by its owner alone and is replaced whole, so a reader never sees half of it.
Writers take turns through a lock. A file that cannot be understood is never overwritten.
"""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import platformdirs

from salvo._wire.tokens import id_of
from salvo.cli.failure import Failure

FORMAT = 1


@dataclass
class Credential:
    """One account's token, and every address by which its service has been reached."""

    servers: list[str]
    account: str
    token: str
    extra_scopes: list[str]


def credentials_path() -> Path:
    return platformdirs.user_config_path("salvo") / "credentials.json"


def read_credentials() -> list[Credential]:
    path = credentials_path()
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise Failure(f"{path} was written by a newer Salvo (format {stored['format']}). Upgrade Salvo.")
        return [
            Credential(
                [*map(str, entry["servers"])],
                str(entry["account"]),
                str(entry["token"]),
                [*map(str, entry["extra_scopes"])],
            )
            for entry in stored["accounts"]
        ]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Failure(f"{path} is damaged. Mend it, or move it away to start with a new account.") from None


@contextmanager
def editing_credentials() -> Iterator[list[Credential]]:
    """The saved list, kept from other processes until the block ends, and then saved if it has changed."""
    path = credentials_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path.with_suffix(".lock"), "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        credentials = read_credentials()
        yield credentials
        if credentials != read_credentials():
            _replace(path, {"format": FORMAT, "accounts": [asdict(each) for each in credentials]})


def replace_token(old_id: str, token: str) -> None:
    """Follow a rotation, if the old token is saved."""
    if any(id_of(each.token) == old_id for each in read_credentials()):
        with editing_credentials() as credentials:
            for each in credentials:
                if id_of(each.token) == old_id:
                    each.token = token


def _replace(path: Path, content: object) -> None:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".credentials-")  # Its mode is 0600.
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            json.dump(content, file, indent=2)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)

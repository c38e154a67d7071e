"""What the store keeps of a hosted bot. It is read on every lease, so files and logs are kept apart."""

import json
from functools import lru_cache
from typing import Literal, NamedTuple

from salvo.server.engine.refusal import Code, Refusal

BOT_FORMAT = 1
"""It covers a bot's record, its bundles and its logs."""


class StoredVersion(NamedTuple):
    """`wanted` says that it is to play once it passes: nothing has been chosen since it was handed in."""

    version: str
    state: Literal["on_trial", "accepted", "failed"]
    run: str
    params: tuple[str, ...]
    rules: tuple[str, ...]
    bundle_bytes: int
    chunk_count: int
    upload_id: str = ""
    submitted_ms: int = 0
    wanted: bool = False


class StoredBot(NamedTuple):
    """`version` is the one that plays, if any, and `rules` are those that it has passed a trial on.

    `declared` are the versions under which its player was rated before it was hosted, with unknown code.
    """

    name: str
    account: str
    version: str = ""
    rules: tuple[str, ...] = ()
    stopped: bool = False
    ladder: bool = False
    versions: tuple[StoredVersion, ...] = ()  # Newest first.
    declared: tuple[str, ...] = ()

    def find(self, version: str) -> StoredVersion | None:
        return next((each for each in self.versions if each.version == version), None)

    @property
    def playing(self) -> StoredVersion | None:
        """The version that plays. It goes on doing so while it is tried on further rule sets."""
        found = self.find(self.version)
        return found._replace(state="accepted", rules=self.rules) if found else None

    @property
    def on_trial(self) -> list[StoredVersion]:
        return [each for each in self.versions if each.state == "on_trial"]


def check_format(number: int) -> None:
    if number > BOT_FORMAT:
        message = f"A hosted bot is in format {number}; this Salvo reads up to {BOT_FORMAT}. Upgrade it."
        raise Refusal(Code.NEWER_FORMAT, message)


def encoded(bot: StoredBot) -> str:
    versions = [each._asdict() for each in bot.versions]
    return json.dumps({"format": BOT_FORMAT, **bot._asdict(), "versions": versions})


@lru_cache(maxsize=4096)
def decoded(stored: bytes) -> StoredBot:
    fields = json.loads(stored)
    check_format(fields.pop("format"))
    versions = tuple(
        StoredVersion(**each | {"params": tuple(each["params"]), "rules": tuple(each["rules"])})
        for each in fields["versions"]
    )
    lists = {name: tuple(fields[name]) for name in ("rules", "declared")}
    return StoredBot(**fields | lists | {"versions": versions})

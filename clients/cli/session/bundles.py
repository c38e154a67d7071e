"""Sending a bundle to the service and fetching one, in chunks, and waiting for a trial's outcome."""

import asyncio
import secrets
import time

from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell
from salvo.sdk import Client
from salvo.v1 import hosting_pb2 as pb

CHUNK_BYTES = 256 << 10
HOST_WAIT_SECONDS = 30
_ASK_SECONDS = 0.5


async def upload(client: Client, bundle: bytes) -> tuple[str, int]:
    """The upload's id, and its number of chunks."""
    upload_id, starts = secrets.token_hex(16), range(0, len(bundle), CHUNK_BYTES)
    for index, start in enumerate(starts):
        chunk = bundle[start : start + CHUNK_BYTES]
        await rpcs(client).put_chunk(upload_id=upload_id, index=index, data=chunk)
    return upload_id, len(starts)


async def fetch(client: Client, name: str, version: pb.BotVersion) -> bytes:
    chunks = [
        (await rpcs(client).get_chunk(name=name, version=version.version, index=index)).data
        for index in range(version.chunk_count)
    ]
    return b"".join(chunks)


async def after_trial(client: Client, name: str, version: str) -> pb.HostedBot:
    """The bot, once that version's trial is over. It waits for as long as there is a host to hold it."""
    no_host_since = None
    while True:
        answer = await rpcs(client).get_bot(name=name)
        if version_named(answer.bot, version).state != pb.VERSION_STATE_ON_TRIAL:
            return answer.bot
        if answer.hosts:
            no_host_since = None
        elif no_host_since is None:
            no_host_since = time.monotonic()
            tell(f"No host is up to run it. Waiting up to {HOST_WAIT_SECONDS} s for one.")
        elif time.monotonic() - no_host_since > HOST_WAIT_SECONDS:
            raise Failure(
                f"Version {version} is stored, and will have its trial when the operator starts a host. "
                f"See how it went with: salvo bot versions {name}",
                ExitStatus.UNREACHABLE,
            )
        await asyncio.sleep(_ASK_SECONDS)


def version_named(bot: pb.HostedBot, start: str) -> pb.BotVersion:
    """A version may be shortened to its first characters."""
    found = [each for each in bot.versions if start and each.version.startswith(start.lower())]
    if len(found) != 1:
        problem = "more than one version that starts with" if found else "no version"
        kept = ", ".join(each.version for each in bot.versions) or "none"
        raise Failure(f"{bot.name} has {problem} {start[:40]!r}. Its versions: {kept}.")
    return found[0]

"""Hosted bots as the API's messages."""

from collections.abc import Mapping, Sequence

from salvo.server.store.submissions.records import StoredBot, StoredVersion
from salvo.v1 import hosting_pb2 as pb

_STATES = {
    "on_trial": pb.VERSION_STATE_ON_TRIAL,
    "accepted": pb.VERSION_STATE_ACCEPTED,
    "failed": pb.VERSION_STATE_FAILED,
}


def encode_version(version: StoredVersion, faults: Sequence[pb.BotFault] = ()) -> pb.BotVersion:
    return pb.BotVersion(
        version=version.version,
        state=_STATES[version.state],
        run=version.run,
        params=version.params,
        rules=version.rules,
        submitted_ms=version.submitted_ms,
        bundle_bytes=version.bundle_bytes,
        chunk_count=version.chunk_count,
        faults=faults,
    )


def encode_bot(bot: StoredBot, faults: Mapping[str, Sequence[pb.BotFault]], *, running: bool) -> pb.HostedBot:
    return pb.HostedBot(
        name=bot.name,
        version=bot.version,
        stopped=bot.stopped,
        ladder=bot.ladder,
        running=running,
        versions=[encode_version(each, faults.get(each.version, ())) for each in bot.versions],
    )

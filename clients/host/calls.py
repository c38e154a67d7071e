"""What a host asks of the service outside play. A refusal that waiting can cure is waited out."""

import asyncio
import itertools
import secrets
from collections.abc import Sequence

from salvo._wire.game import decode_rules
from salvo.sdk._connection.attempts import breakage, pause_before
from salvo.sdk._connection.connection import Connection, Method, Request, Response
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import Rules, rules_named
from salvo.v1 import hosting_pb2 as pb
from salvo.v1.hosting_pb2_grpc import BotServiceStub as Bots
from salvo.v1.hosting_pb2_grpc import HostServiceStub as Hosts
from salvo.v1.matches_pb2 import ListRulesRequest
from salvo.v1.matches_pb2_grpc import MatchServiceStub as Matches


class HostCalls:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.host_id = secrets.token_hex(16)

    async def lease(self, most_bots: int, most_games: int) -> pb.LeaseResponse:
        request = pb.LeaseRequest(host_id=self.host_id, most_bots=most_bots, most_games=most_games)
        return await self._call(lambda to: Hosts(to).Lease, request)

    async def leave(self) -> None:
        await self._call(lambda to: Hosts(to).Lease, pb.LeaseRequest(host_id=self.host_id, leaving=True))

    async def version(self, name: str, version: str) -> pb.BotVersion:
        request = pb.GetVersionRequest(name=name, version=version)
        return (await self._call(lambda to: Hosts(to).GetVersion, request)).version

    async def bundle(self, name: str, version: pb.BotVersion) -> bytes:
        chunks = []
        for index in range(version.chunk_count):
            request = pb.GetChunkRequest(name=name, version=version.version, index=index)
            chunks.append((await self._call(lambda to: Bots(to).GetChunk, request)).data)
        return b"".join(chunks)

    async def rules(self, names: Sequence[str]) -> list[Rules]:
        """The rule sets that the service knows by these names."""
        answer = await self._call(lambda to: Matches(to).ListRules, ListRulesRequest())
        known = {rules.name: rules for rules in answer.rules}
        return [decode_rules(known[name]) if name in known else rules_named(name) for name in names]

    async def report_trial(self, name: str, log: pb.BotLog) -> None:
        request = pb.ReportTrialRequest(host_id=self.host_id, name=name, log=log)
        await self._call(lambda to: Hosts(to).ReportTrial, request)

    async def report_log(self, name: str, log: pb.BotLog) -> None:
        request = pb.ReportLogRequest(host_id=self.host_id, name=name, log=log)
        await self._call(lambda to: Hosts(to).ReportLog, request)

    async def _call(self, method: "Method[Request, Response]", request: Request) -> Response:
        retries = itertools.count()
        while True:
            try:
                return await self.connection.call(method, request)
            except Refusal as refusal:
                await asyncio.sleep(breakage(refusal).retry_after or pause_before(next(retries)))

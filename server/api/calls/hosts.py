"""HostService."""

from collections.abc import Iterable

from salvo.server.api.calls.bot_messages import encode_version
from salvo.server.api.gate import allow
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.hosts.leases import Leased
from salvo.server.replica import Replica
from salvo.server.store.hosts.roll import LiveHost
from salvo.server.store.submissions.bots import no_such_bot
from salvo.server.submissions.handing_in import checked_random_id
from salvo.server.submissions.reports import LARGEST_REPORT
from salvo.server.submissions.versions import version_named
from salvo.v1 import hosting_pb2 as pb


class HostService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @allow(Scope.HOST)
    async def Lease(self, caller: Caller, request: pb.LeaseRequest) -> pb.LeaseResponse:
        settings, leases = self._replica.settings, self._replica.leases
        host_id = checked_random_id(request.host_id, "host_id")
        if request.leaving:
            await leases.leave(host_id)
            return pb.LeaseResponse()
        if not settings.takes_bots:
            raise Refusal(Code.WRONG_PHASE, "This server does not host bots. Start it with --hosting.")
        bots, trials = await leases.renew(LiveHost(host_id, request.most_bots, request.most_games))
        return pb.LeaseResponse(
            bots=_encoded(bots),
            trials=_encoded(trials),
            log_bytes=settings.bot_log_kib * 1024,
            patience_ms=int(settings.host_patience * 1000),
        )

    @allow(Scope.HOST)
    async def GetVersion(self, caller: Caller, request: pb.GetVersionRequest) -> pb.GetVersionResponse:
        bot = await self._replica.bots.get(request.name)
        if bot is None or not await self._replica.leases.is_leased(bot.name, request.version):
            raise no_such_bot(request.name)
        return pb.GetVersionResponse(version=encode_version(version_named(bot, request.version)))

    @allow(Scope.HOST, largest=LARGEST_REPORT)
    async def ReportTrial(self, caller: Caller, request: pb.ReportTrialRequest) -> pb.ReportTrialResponse:
        await self._replica.reports.note_trial(request.name, request.log)
        return pb.ReportTrialResponse()

    @allow(Scope.HOST, largest=LARGEST_REPORT)
    async def ReportLog(self, caller: Caller, request: pb.ReportLogRequest) -> pb.ReportLogResponse:
        await self._replica.reports.note_match(request.host_id, request.name, request.log)
        return pb.ReportLogResponse()


def _encoded(leased: Iterable[Leased]) -> list[pb.LeasedBot]:
    return [pb.LeasedBot(name=name, version=encode_version(version)) for name, version in leased]

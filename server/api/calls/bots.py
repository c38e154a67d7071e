"""BotService. To anyone but its owner or an admin, a hosted bot looks like one that does not exist."""

from salvo.server.api.calls.bot_messages import encode_bot
from salvo.server.api.gate import allow, check_scope
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.replica import Replica
from salvo.server.store.submissions.bots import no_such_bot
from salvo.server.store.submissions.chunks import CHUNK_BYTES
from salvo.server.store.submissions.records import StoredBot
from salvo.server.submissions import versions
from salvo.server.submissions.handing_in import may_manage
from salvo.v1 import hosting_pb2 as pb

_LARGEST_CHUNK_REQUEST = CHUNK_BYTES * 3 // 2  # In JSON, bytes take a third more.


class BotService:
    """Every call needs the scope PLAY or ADMIN. Each counts as reading, so that no upload slows a game."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @allow(Scope.READ, HEAVY_COST, largest=_LARGEST_CHUNK_REQUEST)
    async def PutChunk(self, caller: Caller, request: pb.PutChunkRequest) -> pb.PutChunkResponse:
        _check_author(caller)
        await self._replica.handing_in.put_chunk(caller, request.upload_id, request.index, request.data)
        return pb.PutChunkResponse()

    @allow(Scope.READ, HEAVY_COST)
    async def Submit(self, caller: Caller, request: pb.SubmitRequest) -> pb.SubmitResponse:
        _check_author(caller)
        await self._replica.rulings.check_may_add(caller.account, request.name)
        bot, version = await self._replica.handing_in.submit(caller, request)
        return pb.SubmitResponse(bot=await self._shown(bot), version=version, hosts=await self._hosts())

    @allow(Scope.READ, HEAVY_COST)
    async def ListBots(self, caller: Caller, request: pb.ListBotsRequest) -> pb.ListBotsResponse:
        _check_author(caller)
        account = request.account[:64] or caller.account
        if account.lower() != caller.account.lower():
            check_scope(caller, Scope.ADMIN)
        bots, running = await self._replica.bots.of_account(account), await self._replica.leases.running()
        return pb.ListBotsResponse(
            bots=[encode_bot(bot, {}, running=bot.name in running) for bot in bots],
            closes_ms=await self._replica.hand_in_deadline.closes_ms(account),
        )

    @allow(Scope.READ, HEAVY_COST)
    async def GetBot(self, caller: Caller, request: pb.GetBotRequest) -> pb.GetBotResponse:
        bot = await self._own(caller, request.name)
        return pb.GetBotResponse(bot=await self._shown(bot), hosts=await self._hosts())

    @allow(Scope.READ, HEAVY_COST)
    async def UseVersion(self, caller: Caller, request: pb.UseVersionRequest) -> pb.UseVersionResponse:
        own = await self._own(caller, request.name)
        bot = await self._replica.bots.change(
            own.name, lambda bot: versions.used(bot, request.version), by=caller.account
        )
        return pb.UseVersionResponse(bot=await self._shown(bot))

    @allow(Scope.READ, HEAVY_COST)
    async def StopBot(self, caller: Caller, request: pb.StopBotRequest) -> pb.StopBotResponse:
        own = await self._own(caller, request.name)
        bot = await self._replica.bots.change(own.name, versions.stopped, by=caller.account)
        return pb.StopBotResponse(bot=await self._shown(bot))

    @allow(Scope.READ, HEAVY_COST)
    async def GetChunk(self, caller: Caller, request: pb.GetChunkRequest) -> pb.GetChunkResponse:
        bot = await self._to_run(caller, request) or await self._own(caller, request.name)
        found = versions.version_named(bot, request.version)
        data = await self._replica.chunks.of_bundle(bot.name, found.version, request.index)
        if data is None:
            raise Refusal(
                Code.NOT_FOUND, f"The bundle has no chunk {request.index}; it has {found.chunk_count}."
            )
        return pb.GetChunkResponse(data=data)

    @allow(Scope.READ, HEAVY_COST)
    async def GetBotLogs(self, caller: Caller, request: pb.GetBotLogsRequest) -> pb.GetBotLogsResponse:
        bot = await self._own(caller, request.name)
        return pb.GetBotLogsResponse(logs=await self._replica.reports.logs(bot, request.match_id))

    async def _own(self, caller: Caller, name: str) -> StoredBot:
        _check_author(caller)
        bot = await self._replica.bots.get(name)
        if bot is None or not may_manage(caller, bot):
            raise no_such_bot(name)
        return bot

    async def _to_run(self, caller: Caller, request: pb.GetChunkRequest) -> StoredBot | None:
        """The bot, if the caller is a host and a host has been given it."""
        if Scope.HOST in caller.scopes and await self._replica.leases.is_leased(
            request.name, request.version
        ):
            return await self._replica.bots.get(request.name)
        return None

    async def _shown(self, bot: StoredBot) -> pb.HostedBot:
        running = bot.name in await self._replica.leases.running()
        return encode_bot(bot, await self._replica.reports.faults(bot), running=running)

    async def _hosts(self) -> int:
        return len(await self._replica.leases.hosts())


def _check_author(caller: Caller) -> None:
    if Scope.ADMIN not in caller.scopes:
        check_scope(caller, Scope.PLAY)

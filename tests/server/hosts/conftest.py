"""A service that takes bots, and hosts that are nothing but calls: no bot's code runs in these tests."""

import secrets

import pytest

from salvo.server.local import LocalReplica
from salvo.v1 import hosting_pb2, hosting_pb2_grpc
from support.stores import back_end
from support.waiting import until
from support.wire import Wire


class ScriptedHost:
    def __init__(self, address, wire, most_bots):
        self.id, self.wire = secrets.token_hex(8), wire
        self._address, self._most_bots = address, most_bots
        self._stub = hosting_pb2_grpc.HostServiceStub(wire.channel)

    async def lease(self, **fields):
        fields = {"host_id": self.id, "most_bots": self._most_bots, "most_games": 10} | fields
        return await self._stub.Lease(hosting_pb2.LeaseRequest(**fields), metadata=self.wire.metadata)

    async def bots(self):
        return {bot.name for bot in (await self.lease()).bots}

    async def pass_trial(self, name):
        async def trial():
            return next((it for it in (await self.lease()).trials if it.name == name), None)

        log = hosting_pb2.BotLog(version=(await until(trial)).version.version)
        report = hosting_pb2.ReportTrialRequest(host_id=self.id, name=name, log=log)
        await self._stub.ReportTrial(report, metadata=self.wire.metadata)

    def acting_as(self, name):
        return Wire(self._address, name, self.wire.token)


class Owner:
    def __init__(self, wire):
        self.wire, self._names = wire, []
        self._stub = hosting_pb2_grpc.BotServiceStub(wire.channel)

    async def hand_in(self):
        name, upload_id = f"bot{secrets.token_hex(4)}", secrets.token_hex(8)
        code = b"from salvo.sdk import Bot\n\n\nclass Pilot(Bot):\n    pass\n"
        await self._call("PutChunk", upload_id=upload_id, data=code)
        await self._call("Submit", name=name, upload_id=upload_id, chunk_count=1, file_name="bot.py")
        self._names.append(name)
        return name

    async def accepted_bot(self, host):
        await host.pass_trial(name := await self.hand_in())
        return name

    async def stop(self, *names):
        for name in names or self._names:
            await self._call("StopBot", name=name)

    def _call(self, rpc, **fields):
        request = getattr(hosting_pb2, f"{rpc}Request")(**fields)
        return getattr(self._stub, rpc)(request, metadata=self.wire.metadata)


@pytest.fixture(scope="module")
def hosting(tmp_path_factory):
    with (
        back_end("redis-single", tmp_path_factory.mktemp("hosting")) as store,
        LocalReplica("--hosting", "--host-patience", "2s", redis=store.url, house=False) as replica,
    ):
        yield replica


@pytest.fixture
async def new_host(hosting):
    hosts = []

    async def make(most_bots=10):
        wire = await Wire.new(hosting.address, scopes=["SCOPE_HOST"])
        hosts.append(ScriptedHost(hosting.address, wire, most_bots))
        return hosts[-1]

    yield make
    for host in hosts:
        await host.lease(leaving=True)


@pytest.fixture
async def host(new_host):
    return await new_host()


@pytest.fixture
async def owner(hosting):
    owner = Owner(await Wire.new(hosting.address))
    yield owner
    await owner.stop()


@pytest.fixture
async def bot(owner, host):
    """A hosted bot, as its host plays it."""
    return host.acting_as(await owner.accepted_bot(host))


@pytest.fixture
async def ada(hosting):
    return await Wire.new(hosting.address)

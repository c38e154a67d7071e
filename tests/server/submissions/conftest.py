import pytest

from salvo.server.local import LocalReplica
from support.wire import Wire


@pytest.fixture(scope="module")
def hosting(new_store):
    """A replica with small limits, on a store of its own."""
    limits = {"bundle-mib": 1, "unpacked-mib": 2, "bot-log-kib": 1, "bot-logs": 2, "bot-versions": 2}
    limits |= {"account-bots": 2, "account-hand-ins": 4}
    flags = [f"--{name}={value}" for name, value in limits.items()] + ["--web=127.0.0.1:0"]
    with new_store() as url, LocalReplica("--hosting", *flags, redis=url, house=False) as replica:
        replica.store_url = url
        yield replica


@pytest.fixture
async def ada(hosting):
    return await Wire.new(hosting.address)


@pytest.fixture
async def host(hosting):
    return await Wire.new(hosting.address, scopes=["SCOPE_HOST"])

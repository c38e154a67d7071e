from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from salvo.server.local import LocalReplica
from support.access import OPERATOR_TOKEN
from support.wire import Wire


@pytest.fixture(scope="session")
def modes(store_url):
    """A replica in each registration mode, on the store of `server`, which is in local mode."""
    flags = {
        "open": ["--address-accounts", "2"],
        "invitation": ["--operator-token", OPERATOR_TOKEN],
        "closed": ["--operator-token", OPERATOR_TOKEN],
    }
    with ExitStack() as stack:

        def start(mode):
            replica = LocalReplica("--registration", mode, *flags[mode], redis=store_url, house=False)
            return stack.enter_context(replica).address

        with ThreadPoolExecutor() as pool:
            addresses = dict(zip(flags, pool.map(start, flags), strict=True))
        yield addresses


@pytest.fixture
async def operator(modes):
    return Wire(modes["closed"], "operator", OPERATOR_TOKEN)


@pytest.fixture
async def ada(server):
    return await Wire.new(server.address)

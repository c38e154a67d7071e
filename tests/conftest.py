import gc
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from support.home import own_home  # noqa: F401
from support.scratch import keep_temporary_files_in_memory
from support.stores import BACK_ENDS, back_end

_TOOLS = Path(__file__).parents[1] / ".tools"
os.environ["PATH"] = os.pathsep.join([f"{_TOOLS}/nodejs/bin", os.environ["PATH"], f"{_TOOLS}/bin"])
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
keep_temporary_files_in_memory()


def pytest_addoption(parser):
    parser.addoption("--store", choices=BACK_ENDS, help="what is behind store_url (default: a private store)")
    parser.addoption(
        "--record", action="store_true", help="add what is new to the snapshots in tests/release"
    )


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk all the modules and tests.


@pytest.fixture(scope="session")
def new_store(tmp_path_factory, pytestconfig):
    """Starts an empty store of the kind that --store names, and gives its URL."""

    @contextmanager
    def started():
        folder = tmp_path_factory.mktemp("store")
        if name := pytestconfig.getoption("store"):
            with back_end(name, folder) as store:
                yield store.url
        else:
            with private_store(folder) as url:
                yield url

    return started


@pytest.fixture(scope="session")
def store_url(new_store):
    with new_store() as url:
        yield url


@pytest.fixture(scope="session")
def server(store_url):
    with LocalReplica(redis=store_url) as replica:
        yield replica


@pytest.fixture(scope="session")
def web_server(store_url):
    with LocalReplica("--web", "127.0.0.1:0", redis=store_url) as replica:
        yield replica

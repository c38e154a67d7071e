"""A test that asks for `old` or `mixed` runs once for each line of releases.txt."""

import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from faults.service import Service

from support.home import own_home  # noqa: F401
from support.installation import Installation

HERE = Path(__file__).parent


@pytest.fixture(scope="session", params=(HERE / "releases.txt").read_text().split())
def old(request):
    home = HERE.parent / ".tools/releases" / request.param
    assert (home / "installed").exists(), f"Release {request.param} is not installed. Run: make test-upgrade"
    release = Installation(str(home / "bin/python"))
    # If it found today's code, through PYTHONPATH say, every test here would pass and show nothing.
    where = subprocess.check_output([release.python, "-c", "import salvo; print(salvo.__file__)"], text=True)
    assert Path(where.strip()).resolve().is_relative_to(home.resolve())
    return release


@pytest.fixture(scope="session")
def new():
    return Installation(sys.executable)


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
async def mixed(stack, tmp_path, old, new):
    """A service half-way through an upgrade: `mixed.replicas` is an old replica and a new one."""
    return await Service.start(stack, tmp_path / "data", [old.python, new.python])

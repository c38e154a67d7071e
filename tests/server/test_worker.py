import asyncio
import os

import pytest

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.worker import Worker


@pytest.fixture
def worker():
    worker = Worker("adding", most_jobs=2)
    yield worker
    worker.close()


async def test_a_job_runs_in_another_process_and_its_error_comes_back(worker):
    assert await worker.run(os.getpid) != os.getpid()
    assert await worker.run(print, "not an outcome", flush=True) is None
    with pytest.raises(ValueError, match="seven"):
        await worker.run(int, "seven")


async def test_a_job_that_ends_the_process_fails_alone(worker):
    with pytest.raises(Refusal, match="failed while adding"):
        await worker.run(os._exit, 1)
    assert await worker.run(sum, [1, 2]) == 3


async def test_jobs_past_the_limit_are_refused(worker):
    *done, refused = await asyncio.gather(*(worker.run(abs, -n) for n in range(3)), return_exceptions=True)
    assert done == [0, 1]
    assert refused.code is Code.OVERLOADED

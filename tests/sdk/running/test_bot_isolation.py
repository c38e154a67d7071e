"""What passes between a bot and the process that runs it: no secret goes in, and no failure goes unseen."""

import asyncio
import sys

from salvo.sdk import Bot, Runner
from salvo.sdk._loading.program import Program


async def test_a_bot_that_awaits_a_cancelled_task_is_reported_and_resigns(sign_up):
    class Careless(Bot):
        async def fire(self, view):
            search = asyncio.create_task(asyncio.Event().wait())
            search.cancel()
            await search

    errors = []
    async with Runner(await sign_up(), Careless, on_error=errors.append) as runner:
        [record] = [record async for record in runner.challenge("house:random")]
    [error] = errors
    assert record["reason"] == "resigned"
    assert "fire() raised CancelledError" in error.message
    assert "await search" in error.message


def test_a_program_gets_the_environment_without_its_secrets(monkeypatch):
    secrets = {"SALVO_TOKEN", "SALVO_OPERATOR_TOKEN", "SALVO_REDIS"}
    for name in (*secrets, "SALVO_RULES"):
        monkeypatch.setenv(name, "set")
    program = Program([sys.executable, "-c", "import json, os; input(); print(json.dumps({**os.environ}))"])
    try:
        seen = program.ask({}, 30).keys()
    finally:
        program.close()
    assert "SALVO_RULES" in seen
    assert not secrets & seen

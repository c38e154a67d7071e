"""The child as a host drives it: from an event loop, with several games open, and trusting nothing."""

import asyncio
from asyncio.subprocess import PIPE
from dataclasses import replace

import pytest
from msgspec import structs

from salvo.sdk import Cell, View
from salvo.sdk._game.conduct import Faulted
from salvo.sdk._game.view import match_of
from salvo.sdk._isolation.conversation import COMMAND, INTERRUPT, Conversation, check_loaded, move_in
from salvo.sdk._loading.program import parse_answer
from salvo.server.engine.rules import CLASSIC

WIDE = replace(CLASSIC, width=26, height=26)
BOT = """
import sys
from salvo.sdk import Bot

def forbid(event, _):
    assert not event.startswith("socket."), event

sys.addaudithook(forbid)

class Counting(Bot):
    calls = 0

    async def fire(self, view):
        import asyncio
        self.calls += await asyncio.to_thread(int, "1")
        if view.hits:
            print("stuck", flush=True) or sum(1 for _ in range(10**9))
        return view.open_cells[-self.calls - len(view.shots)]
"""


def view(match_id, picture="."):
    match = match_of(View.from_picture(picture, WIDE))
    return View(structs.replace(match, terms=match.terms._replace(id=match_id)), 0)


async def test_one_child_plays_two_games_without_sockets_and_shows_where_it_was_interrupted(tmp_path):
    (bot := tmp_path / "counting.py").write_text(BOT)
    child = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    talk = Conversation()

    async def ask(request):
        child.stdin.write(request)
        return parse_answer(await child.stdout.readline())

    async def fire(seen):
        return str(move_in(await ask(talk.call("fire", seen)), "fire", seen)[0])

    try:
        check_loaded(await ask(talk.load(str(bot), {})))
        assert [await ask(talk.begin(view(game), 1)) for game in "ab"] == [{}, {}]
        assert [await fire(seen) for seen in (view("a"), view("b", "o o"), view("a"))] == [
            "Z26",
            "X26",
            "Y26",
        ]
        stuck = asyncio.create_task(fire(view("b", "o o x")))
        await child.stderr.readuntil(b"stuck\n")
        child.send_signal(INTERRUPT)
        with pytest.raises(Faulted) as failed:
            await stuck
        assert failed.value.kind == "slow" and 'print("stuck"' in failed.value.error.message
        assert await ask(talk.abandon(view("b"))) == {}
        assert await fire(view("a")) == str(Cell(25, 23))
        child.stdin.close()
        assert await child.wait() == 0
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()


@pytest.mark.parametrize(
    ("hook", "answer"),
    [
        ("fire", {}),
        ("fire", {"at": "A1"}),
        ("fire", {"at": {"row": 1}}),
        ("place", {"fleet": [{"at": 3}]}),
        ("place", {"fleet": [{"at": "A1"}] * 5000}),
        ("fire", {"fault": [], "message": 3}),
        ("fire", {"fault": "slow", "message": "\ud800" * 100_000}),
    ],
)
def test_a_forged_answer_is_a_fault_with_a_bounded_message(hook, answer):
    with pytest.raises(Faulted) as failed:
        move_in(answer, hook, view("a", "o"))
    assert 0 < len(failed.value.error.message.encode()) < 30_000

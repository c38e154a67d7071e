"""What is graded once, what is kept, and what waits for what."""

import asyncio

import pytest

from salvo.server.engine.match import replay
from salvo.server.engine.records.record import record_of
from salvo.server.site import coaching as module
from salvo.server.site.coach_queue import Asker
from salvo.server.site.coaching import Coaching
from salvo.server.site.record_viewer import _answer_of
from support.game_logs import timed_log

ADA, BOB = Asker("near", "ada"), Asker("far", "bob")


def game(match_id, rules="classic", side=10):
    answer = _answer_of(record_of(replay(timed_log()))._replace(id=match_id))
    answer.match.terms.rules.name = rules
    answer.match.terms.rules.width = answer.match.terms.rules.height = side
    return answer


@pytest.fixture
def graded(monkeypatch):
    """The ids that reach a worker. Each review is ten bytes, and that of the game "long" never comes."""
    ids = []

    async def run(worker, function, answer):
        ids.append(answer.match.id)
        await (asyncio.Event().wait() if answer.match.id == "long" else asyncio.sleep(0))
        return answer.match.id.encode().ljust(10)

    monkeypatch.setattr(module.Worker, "run", run)
    return ids


async def test_a_game_is_graded_once_for_all_until_others_push_it_out(graded, monkeypatch):
    monkeypatch.setattr(module, "MOST_KEPT_BYTES", 20)
    coaching = Coaching()
    await asyncio.gather(*(coaching.respond(game("a"), asker) for asker in (ADA, ADA, ADA, BOB)))
    for match_id in "bacab":
        assert (await coaching.respond(game(match_id), ADA)).body.strip() == match_id.encode()
    assert graded == list("abcb")


@pytest.mark.parametrize(("long", "short"), [(("pond", 10), ("classic", 10)), (("ocean", 13), ("pond", 12))])
async def test_a_long_game_holds_up_none_of_a_quicker_kind(graded, monkeypatch, long, short):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.05)
    coaching = Coaching()
    for _ in range(2):
        assert (await coaching.respond(game("long", *long), BOB)).status == 202
    assert (await coaching.respond(game("a", *short), ADA)).status == 200
    assert graded == ["long", "a"]
    await coaching.close(None)

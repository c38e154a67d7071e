import asyncio
import re
from signal import SIGINT

import pytest
from rich.text import Text

from salvo.cli.session.sign_in import signed_in
from salvo.sdk import Client
from support.command import running, salvo

LEAVE_FULL_SCREEN = "\x1b[?1049l"
TILED, COMPACT = "A  B  C", "A B C"


@pytest.fixture
def match_id(user, server, monkeypatch):
    """A russian battle after one shot, between two players of the user's with the longest of names."""
    for name in ("COLUMNS", "LINES", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

    async def begin():
        async with signed_in(server.address, None) as one, Client(server.address, one.token) as other:
            for client, letter in ((one, "a"), (other, "b")):
                client.player = (await client.create_player(user.ljust(32, letter))).name
            match = await one.challenge(other.player, rules="russian")
            await other.accept(match.id)
            for client in (one, other):
                await client.confirm_fleet(match.id, await client.draw_fleet("russian"))
            now = (await one.get_match(match.id))[-1]
            await (one if now.state.turn == now.seat else other).fire(match.id, "E5")
            return match.id

    return asyncio.run(begin())


def resign(server, player, match_id):
    async def call():
        async with signed_in(server.address, None) as client:
            client.player = player
            await client.resign(match_id)

    asyncio.run(call())


def left_behind(watch):
    return Text.from_ansi(watch.text.rpartition(LEAVE_FULL_SCREEN)[2].replace("\r", "")).plain.splitlines()


def test_it_follows_a_resize_and_leaves_a_result_that_fits(user, server, match_id):
    with running("watch", match_id, terminal=True) as watch:
        watch.expect(f"(?s){TILED}.*fires at E5")
        for size, shown in {(70, 24): COMPACT, (30, 8): "Make the terminal larger", (80, 24): TILED}.items():
            watch.resize(*size)
            watch.expect(shown)
        assert not re.search(r"\d .*■.*\d ", Text.from_ansi(watch.text.replace("\r", "")).plain), (
            "a fleet shows"
        )
        resign(server, user.ljust(32, "a"), match_id)
        assert watch.status() == 0
        lines = left_behind(watch)
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert sum(line.count("■") for line in lines) >= 40 and "resigned" in " ".join(lines)


def test_it_can_do_without_colour_and_unicode_and_gives_the_screen_back(match_id, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    with running("watch", match_id, "--ascii", terminal=True) as watch:
        watch.expect(r"fires at E5: (mimo|ranil|ubil)")
        watch.process.send_signal(SIGINT)
        assert watch.status() == 130
        shown = watch.text
    assert shown.isascii() and LEAVE_FULL_SCREEN in shown
    assert {*";".join(re.findall(r"\x1b\[([\d;]*)m", shown)).split(";")} <= {"0", "1", "2"}


def test_plain_and_a_pipe_get_a_line_for_each_event(user, server, match_id):
    resign(server, user.ljust(32, "a"), match_id)
    piped = salvo("watch", match_id, "--cyrillic").stdout
    assert "fires at Д5" in piped and "\x1b" not in piped
    with running("watch", match_id, "--cyrillic", "--plain", terminal=True) as watch:
        assert watch.status() == 0
        assert "confirms a fleet" in watch.text and LEAVE_FULL_SCREEN not in watch.text
